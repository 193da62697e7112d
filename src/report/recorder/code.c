#include "report/recorder/code.h"

#include "dialect/names.h"
#include "support/elf.h"
#include "support/loaded.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A program with C++ names has brought it along. */
__attribute__((weak)) char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

/* "void f<int>(int*)" becomes "f<int>". */
static const char *trimSignature(char *name)
{
    char *begin = name;
    char *parameters = strrchr(name, ')');
    for (int depth = 0; parameters && parameters > name; parameters--) {
        depth += (*parameters == ')') - (*parameters == '(');
        if (depth == 0)
            break;
    }
    if (parameters && parameters > name)
        *parameters = '\0';
    int depth = 0;
    for (char *at = name; *at && strncmp(at, "operator", strlen("operator")) != 0; at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (*at == ' ' && depth == 0)
            begin = at + 1;
    }
    return begin;
}

static void setFunction(CodePlace *place, const char *symbol, size_t length)
{
    /* What follows a dot is the compiler's, as in main.omp_outlined. */
    char *plain = strndup(symbol, minSize(length, strcspn(symbol, ".")));
    bool isMangled = plain && __cxa_demangle && strncmp(plain, "_Z", 2) == 0;
    char *readable = isMangled ? __cxa_demangle(plain, NULL, NULL, NULL) : NULL;
    snprintf(place->function, sizeof place->function, "%s", readable ? trimSignature(readable) : plain ? plain : "");
    free(readable);
    free(plain);
}

static void nameIfItHoldsPlace(void *context, const ElfSymbol *symbol)
{
    CodePlace *place = context;
    if (symbol->type == STT_FUNC && place->offset - symbol->address < symbol->size && !*place->function)
        setFunction(place, symbol->name, strlen(symbol->name));
}

void describeCode(const void *address, const char *kernelName, CodePlace *place)
{
    /* A return address belongs to whatever follows the call. */
    uintptr_t call = (uintptr_t)address - 1;
    LoadedObject object;
    bool isLoaded = findLoadedObject(call, &object);
    *place = (CodePlace){.module = "", .offset = call - object.bias};
    if (isLoaded)
        place->module = object.isProgram ? program_invocation_short_name : basename(object.path);
    SourcePlace kernel = parseKernelName(kernelName);
    place->line = kernel.line;
    if (kernel.line)
        setFunction(place, kernel.name.begin, (size_t)kernel.name.length);
    else if (isLoaded)
        forEachSymbolInFile(object.path, nameIfItHoldsPlace, place);
}
