#include "dialect/externs.h"

#include "support/elf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A kernel's section .nv.info.NAME is a row of these. cuobjdump calls the one that matters EIATTR_EXTERNS. */
typedef struct {
    uint8_t format;
    uint8_t kind;
    uint16_t value; /* with FORMAT_SIZED, the number of bytes that follow */
} Attribute;

enum { FORMAT_SIZED = 4, KIND_EXTERNS = 0x0f };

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
    size_t size, at = 0;
    const char *bytes = findElfSection(image, sectionName, &size);
    free(sectionName);
    for (Attribute attribute; at + sizeof attribute <= size;) {
        memcpy(&attribute, bytes + at, sizeof attribute);
        at += sizeof attribute;
        size_t length = attribute.format == FORMAT_SIZED ? attribute.value : 0;
        if (attribute.format == 0 || attribute.format > FORMAT_SIZED || length > size - at ||
            (attribute.kind == KIND_EXTERNS && listsSymbol(bytes + at, length, symbol)))
            return true;
        at += length;
    }
    return size == 0 || at != size;
}
