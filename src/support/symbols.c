#include "support/symbols.h"

#include "support/elf.h"
#include "support/index.h"
#include "support/loaded.h"
#include "support/lock.h"
#include "support/memory.h"

DEFINE_LOCK(symbolLock, RANK_LEAF, NULL); /* guards the next two */
static Index readObjects;                 /* by their first addresses */
static Index symbols;

typedef struct {
    uintptr_t bias;
    const char *sourceFile; /* a file's symbol comes before its local ones */
    const char *keptCopy;   /* of that name, once one of them needs it */
} SymbolWalk;

static void addSymbol(void *context, const ElfSymbol *symbol)
{
    SymbolWalk *walk = context;
    if (symbol->type == STT_FILE)
        *walk = (SymbolWalk){walk->bias, symbol->name, NULL};
    if ((symbol->type != STT_OBJECT && symbol->type != STT_FUNC) || !symbol->size || symbol->section == SHN_UNDEF)
        return;
    uintptr_t begin = walk->bias + symbol->address;
    if (findExactly(&symbols, begin))
        return;
    if (symbol->isLocal && walk->sourceFile && !walk->keptCopy)
        walk->keptCopy = copyText(walk->sourceFile);
    HostSymbol *kept = allocZeroed(1, sizeof *kept);
    *kept =
        (HostSymbol){{begin, begin + symbol->size}, copyText(symbol->name), symbol->isLocal ? walk->keptCopy : NULL};
    insertKey(&symbols, begin, kept);
}

HostSymbol findHostSymbol(uintptr_t address)
{
    LoadedObject object;
    if (!findLoadedObject(address, &object))
        return (HostSymbol){0};
    lock(&symbolLock);
    if (!findExactly(&readObjects, object.extent.begin)) {
        insertKey(&readObjects, object.extent.begin, &readObjects);
        forEachSymbolInFile(object.path, addSymbol, &(SymbolWalk){.bias = object.bias});
    }
    const HostSymbol *symbol = findAtOrBelow(&symbols, address).value;
    unlock(&symbolLock);
    return symbol && address < symbol->range.end ? *symbol : (HostSymbol){0};
}
