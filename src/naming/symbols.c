#include "naming/symbols.h"

#include "support/elf.h"
#include "support/memory.h"

#include <search.h>
#include <string.h>

typedef struct {
    const char *name;
    Range range; /* before loading */
} NamedRange;

typedef struct {
    char *path;
    void *symbols; /* a tree of NamedRange */
    void *exported;
} SymbolTable;

static int compareNames(const void *left, const void *right)
{
    return strcmp(((const NamedRange *)left)->name, ((const NamedRange *)right)->name);
}

static void addSymbol(void *context, const ElfSymbol *symbol)
{
    SymbolTable *table = context;
    if ((symbol->type != STT_OBJECT && symbol->type != STT_FUNC) || symbol->section == SHN_UNDEF)
        return;
    NamedRange *added = allocZeroed(1, sizeof *added);
    *added = (NamedRange){copyText(symbol->name), {symbol->address, symbol->address + symbol->size}};
    NamedRange **kept =
        (NamedRange **)tsearch(added, symbol->isDynamic ? &table->exported : &table->symbols, compareNames);
    if (kept && *kept != added) /* static variables of several units */
        (*kept)->range = added->range = (Range){0, 0};
} /* NOLINT(clang-analyzer-unix.Malloc): the tree holds it. */

static Range findSymbolIn(const LoadedObject *object, const char *symbol, bool mustBeExported)
{
    static VECTOR(SymbolTable) tables;
    SymbolTable *table = NULL;
    FOR_EACH (known, tables)
        table = strcmp(known->path, object->path) == 0 ? known : table;
    if (!table) {
        *(table = PUSH(tables)) = (SymbolTable){.path = copyText(object->path)};
        forEachSymbolInFile(object->path, addSymbol, table);
    }
    NamedRange **found = (NamedRange **)tfind(&(NamedRange){.name = symbol},
                                              mustBeExported ? &table->exported : &table->symbols, compareNames);
    return found && (*found)->range.end
               ? (Range){object->bias + (*found)->range.begin, object->bias + (*found)->range.end}
               : (Range){0, 0};
}

bool isHostObject(const LoadedObject *object)
{
    return object->isProgram || strncmp(object->path, "/proc/", strlen("/proc/")) != 0;
}

static bool keepIfExported(void *wanted, const LoadedObject *object)
{
    NamedRange *symbol = wanted;
    symbol->range = isHostObject(object) ? findSymbolIn(object, symbol->name, true) : (Range){0, 0};
    return symbol->range.begin;
}

/* A program that names a library's variable has the copy that both use. */
Range findSymbol(const LoadedObject *user, const char *symbol)
{
    NamedRange own = {symbol, findSymbolIn(user, symbol, false)};
    if (!own.range.begin || (!user->isProgram && findSymbolIn(user, symbol, true).begin))
        searchLoadedObjects(keepIfExported, &own);
    return own.range;
}
