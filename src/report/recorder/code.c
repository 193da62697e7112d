#include "report/recorder/code.h"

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

/* __omp_offloading_DEVICE_FILE_FUNCTION_lLINE, and sometimes _COUNT. */
static bool readKernelName(const char *name, CodePlace *place)
{
    int prefixLength = 0;
    sscanf(name, "__omp_offloading_%*[0-9a-f]_%*[0-9a-f]_%n", &prefixLength);
    const char *function = name + prefixLength;
    const char *mark = NULL;
    for (const char *next = function; (next = strstr(next, "_l")); next++)
        mark = next;
    if (!prefixLength || !mark)
        return false;
    place->line = (unsigned)strtoul(mark + 2, NULL, 10);
    setFunction(place, function, (size_t)(mark - function));
    return true;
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
    *place = (CodePlace){.module = "", .path = object.path, .offset = call - object.bias};
    if (isLoaded)
        place->module = object.isProgram ? program_invocation_short_name : basename(object.path);
    bool isNamed = kernelName && readKernelName(kernelName, place);
    if (isLoaded && !isNamed)
        forEachSymbolInFile(object.path, nameIfItHoldsPlace, place);
}
