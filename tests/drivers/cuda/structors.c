#include "structors.h"

#include "../common/calls.h"
#include "../common/elfview.h"
#include "../common/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *kernel, *prefix, *start, *end;
} Phase;

static const Phase phases[] = {
    {"nvptx$device$init", "__init_array_object_", "__init_array_start", "__init_array_end"},
    {"nvptx$device$fini", "__fini_array_object_", "__fini_array_start", "__fini_array_end"},
};

typedef struct {
    uint32_t symbolIndex, priority;
} Token;

static bool belongsTo(const Phase *phase, SymbolTable symbols, const Elf64_Sym *symbol)
{
    return strncmp(symbols.names + symbol->st_name, phase->prefix, strlen(phase->prefix)) == 0;
}

void markStructors(const Module *module)
{
    SymbolTable symbols = elfSymbols(moduleImage(module));
    for (const Elf64_Sym *symbol = symbols.begin; symbol != symbols.end; symbol++) {
        if (!belongsTo(&phases[0], symbols, symbol) && !belongsTo(&phases[1], symbols, symbol))
            continue;
        const char *name = symbols.names + symbol->st_name;
        Token token = {symbol - symbols.begin, strtoul(strrchr(name, '_') + 1, NULL, 10)};
        size_t size;
        copyMemory(findModuleGlobal(module, name, &size), &token, sizeof token);
    }
}

static const Token *readPointer(const Module *module, const char *name)
{
    const Token *pointer;
    size_t size;
    copyMemory((void *)&pointer, findModuleGlobal(module, name, &size), sizeof pointer);
    return pointer;
}

static void checkPhase(const Module *module, const Phase *phase)
{
    const Token *start = readPointer(module, phase->start);
    size_t count = readPointer(module, phase->end) - start;
    requireRegion(phase->kernel, REGION_ANY, start, count * sizeof *start);
    Token *tokens = allocateOrAbort(count * sizeof *tokens);
    copyMemory(tokens, start, count * sizeof *tokens);

    size_t expected = 0;
    SymbolTable symbols = elfSymbols(moduleImage(module));
    for (const Elf64_Sym *symbol = symbols.begin; symbol != symbols.end; symbol++) {
        if (!belongsTo(phase, symbols, symbol))
            continue;
        size_t i = 0;
        while (i < count && tokens[i].symbolIndex != symbol - symbols.begin)
            i++;
        if (i == count || (i > 0 && tokens[i - 1].priority > tokens[i].priority))
            misuse("%s: %s is missing from the array, or out of order", phase->kernel, symbols.names + symbol->st_name);
        expected++;
    }
    if (count != expected)
        misuse("%s: the array has %zu functions instead of %zu", phase->kernel, count, expected);
    free(tokens);
}

void checkStructorArray(const Module *module, const char *kernel)
{
    for (size_t i = 0; i < sizeof phases / sizeof *phases; i++)
        if (strcmp(kernel, phases[i].kernel) == 0)
            checkPhase(module, &phases[i]);
}
