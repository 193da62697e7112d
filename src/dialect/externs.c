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

/* The object NAME.kd says which registers the hardware fills for a kernel. The AMDGPU usage guide calls it the kernel
 * descriptor, and the bit ENABLE_SGPR_DISPATCH_ID. */
enum { DESCRIPTOR_BYTES = 64, PROPERTIES_OFFSET = 56, HAS_DISPATCH_ID = 1 << 4 };

typedef struct {
    const char *kernelName;
    bool mayRead;
} DispatchIdSearch;

static void noteDispatchId(void *context, const ElfObject *object)
{
    DispatchIdSearch *search = context;
    size_t length = strlen(search->kernelName);
    if (object->bytes && object->size == DESCRIPTOR_BYTES && strncmp(object->name, search->kernelName, length) == 0 &&
        strcmp(object->name + length, ".kd") == 0)
        search->mayRead = ((const uint8_t *)object->bytes)[PROPERTIES_OFFSET] & HAS_DISPATCH_ID;
}

bool mayReadDispatchId(FerryImage image, const char *kernelName)
{
    DispatchIdSearch search = {kernelName, true};
    forEachElfObject(image, noteDispatchId, &search);
    return search.mayRead;
}
