/* Looks through a function's machine code for a call of an import. */
#include "module.h"

#include "support/elf.h"

#include <stdlib.h>
#include <string.h>

/* From the image's symbols, sorted by address. */
struct FunctionTable {
    size_t count;
    Range functions[];
};

enum { CALL = 0xe8, JUMP = 0xe9 };

/* Addresses in this file are the image's own, before loading. */
static bool readImage(const FerryModule *module, uint64_t address, void *value, size_t size)
{
    if (!isLoaded(&module->object, address, size, PF_R))
        return false;
    memcpy(value, module->base + address, size);
    return true;
}

static void countSymbol(void *count, const ElfSymbol *symbol)
{
    *(size_t *)count += symbol->type == STT_FUNC;
}

static void addFunction(void *context, const ElfSymbol *symbol)
{
    FunctionTable *table = context;
    if (symbol->type == STT_FUNC)
        table->functions[table->count++] = (Range){symbol->address, symbol->address + symbol->size};
}

static int compareStarts(const void *left, const void *right)
{
    return compareAddresses(((const Range *)left)->begin, ((const Range *)right)->begin);
}

/* Threads that race here each make a table, and the first one stays. */
static void listFunctions(FerryModule *module)
{
    size_t count = 0;
    forEachElfSymbol(module->image, countSymbol, &count);
    FunctionTable *table = calloc(1, sizeof *table + count * sizeof(Range)), *none = NULL;
    if (!table)
        return;
    forEachElfSymbol(module->image, addFunction, table);
    qsort(table->functions, table->count, sizeof(Range), compareStarts);
    bool isFirst = atomic_compare_exchange_strong(&module->functionTable, &none, table);
    if (!isFirst)
        free(table);
}

/* The address itself if no function starts there. */
static uint64_t findEnd(const FerryModule *module, uint64_t function)
{
    const FunctionTable *table = module->functionTable;
    const Range *found =
        bsearch(&(Range){function, function}, table->functions, table->count, sizeof(Range), compareStarts);
    return found ? found->end : function;
}

/* Where `call *slot(%rip)` or `jmp *slot(%rip)` at this address leads, or null. */
static Function followSlot(const FerryModule *module, uint64_t address)
{
    struct __attribute__((packed)) {
        uint16_t operation;
        int32_t distance;
    } code;
    uintptr_t slotValue;
    if (!readImage(module, address, &code, sizeof code) || (code.operation != 0x15ff && code.operation != 0x25ff) ||
        !readImage(module, address + sizeof code + code.distance, &slotValue, sizeof slotValue))
        return NULL;
    return findRedirection(module, slotValue);
}

/* Where a direct call or jump at this address leads, or zero. */
static uint64_t followDirect(const FerryModule *module, uint64_t address)
{
    struct __attribute__((packed)) {
        uint8_t operation;
        int32_t distance;
    } code;
    if (!readImage(module, address, &code, sizeof code) || (code.operation != CALL && code.operation != JUMP))
        return 0;
    return address + sizeof code + code.distance;
}

/* An entry of the procedure linkage table may begin with endbr64. */
static bool isEntryOf(const FerryModule *module, uint64_t address, Function callee)
{
    return followSlot(module, address) == callee || followSlot(module, address + sizeof(uint32_t)) == callee;
}

static bool findCall(const FerryModule *module, uint64_t function, Function callee, int depth)
{
    uint64_t end = findEnd(module, function);
    if (!isLoaded(&module->object, function, end - function, PF_X))
        return false;
    for (uint64_t address = function; address < end; address++) {
        uint64_t target = followDirect(module, address);
        if (followSlot(module, address) == callee || (target && isEntryOf(module, target, callee)))
            return true;
        if (target && depth > 0 && findCall(module, target, callee, depth - 1))
            return true;
    }
    return false;
}

/* With debugging information, clang puts a region's code in a second function. */
bool seemsToCall(FerryModule *module, Function caller, Function callee)
{
    if (!module->functionTable)
        listFunctions(module);
    return module->functionTable && findCall(module, (uintptr_t)caller - (uintptr_t)module->base, callee, 1);
}
