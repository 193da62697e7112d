/* The extents of the host's global variables, from the symbol tables of the loaded files. */
#include "check/tool/buffers.h"
#include "support/elf.h"
#include "support/loaded.h"

#include <string.h>

typedef struct {
    size_t size;
    const char *name;
} Variable;

typedef struct {
    const char *path;
    Index variables; /* by their addresses in the file */
} SymbolTable;

Range segmentAround(const void *address)
{
    LoadedObject object;
    findLoadedObject((uintptr_t)address, &object);
    return object.segment;
}

static void addIfVariable(void *variables, const ElfSymbol *symbol)
{
    if (symbol->type != STT_OBJECT || !symbol->size || !symbol->address || symbol->section == SHN_UNDEF)
        return;
    Variable *variable = findExactly(variables, symbol->address);
    if (!variable) {
        variable = allocZeroed(1, sizeof *variable);
        insertKey(variables, symbol->address, variable);
    }
    if (symbol->size > variable->size)
        *variable = (Variable){symbol->size, keepText(symbol->name)};
}

static const Index *variablesOf(const char *path)
{
    static VECTOR(SymbolTable *) tables;
    FOR_EACH (table, tables)
        if (strcmp((*table)->path, path) == 0)
            return &(*table)->variables;
    SymbolTable *table = *PUSH(tables) = allocZeroed(1, sizeof *table);
    table->path = keepText(path);
    forEachSymbolInFile(path, addIfVariable, &table->variables);
    return &table->variables;
}

HostBlock findGlobal(uintptr_t address)
{
    LoadedObject object;
    if (!findLoadedObject(address, &object))
        return (HostBlock){0};
    IndexHit hit = findAtOrBelow(variablesOf(object.path), address - object.bias);
    const Variable *variable = hit.value;
    Range range = {object.bias + hit.key, object.bias + hit.key + (variable ? variable->size : 0)};
    return variable && isWithin(address, range) ? (HostBlock){range, variable->name, object.isWritable, false}
                                                : (HostBlock){0};
}

void forEachGlobal(uintptr_t object, void (*visit)(HostBlock global, uintptr_t argument), uintptr_t argument)
{
    LoadedObject loaded;
    if (!findLoadedObject(object, &loaded))
        return;
    FOR_EACH_HIT (hit, variablesOf(loaded.path))
        if (!isConstantData(loaded.bias + hit.key))
            visit(findGlobal(loaded.bias + hit.key), argument);
}
