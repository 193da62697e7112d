#include "dialect/externs.h"

#include "support/cubin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* cuobjdump calls it EIATTR_EXTERNS. */
enum { ATTRIBUTE_EXTERNS = 0x0f };

static void notePrintf(void *found, const ElfSymbol *symbol)
{
    if (symbol->section == SHN_UNDEF && strcmp(symbol->name, "vprintf") == 0)
        *(uint32_t *)found = symbol->number;
}

uint32_t findPrintfImport(FerryImage image)
{
    uint32_t found = 0;
    forEachElfSymbol(image, notePrintf, &found);
    return found;
}

static bool listsSymbol(const char *numbers, size_t size, uint32_t symbol)
{
    for (size_t at = 0; at + sizeof symbol <= size; at += sizeof symbol)
        if (memcmp(numbers + at, &symbol, sizeof symbol) == 0)
            return true;
    return false;
}

bool mayCallImport(FerryImage image, const char *kernelName, uint32_t symbol)
{
    char *sectionName;
    if (asprintf(&sectionName, ".nv.info.%s", kernelName) < 0)
        return true;
    CubinAttributes each = openCubinAttributes(image, sectionName);
    free(sectionName);
    while (readCubinAttribute(&each))
        if (each.kind == ATTRIBUTE_EXTERNS && (!each.bytes || listsSymbol(each.bytes, each.value, symbol)))
            return true;
    return !each.next || each.left > 0;
}
