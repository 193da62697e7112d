/* The attributes that NVIDIA's assembler writes into a cubin's sections .nv.info.KERNEL and .nv.compat. */
#ifndef FERRY_SUPPORT_CUBIN_H
#define FERRY_SUPPORT_CUBIN_H

#include "support/elf.h"

#include <string.h>

typedef struct {
    const char *next;
    size_t left; /* bytes; not zero after the last attribute if the rest cannot be read */
    uint8_t kind;
    uint16_t value;
    const char *bytes; /* `value` of them, or null if the value is all that the attribute has */
} CubinAttributes;

static inline CubinAttributes openCubinAttributes(FerryImage image, const char *section)
{
    CubinAttributes attributes = {0};
    attributes.next = findElfSection(image, section, &attributes.left);
    return attributes;
}

/* Moves to the next one, if there is any. */
static inline bool readCubinAttribute(CubinAttributes *attributes)
{
    enum { FORMAT_SIZED = 4 };
    struct {
        uint8_t format, kind;
        uint16_t value;
    } header;
    if (attributes->left < sizeof header)
        return false;
    memcpy(&header, attributes->next, sizeof header);
    size_t size = sizeof header + (header.format == FORMAT_SIZED ? header.value : 0);
    if (header.format == 0 || header.format > FORMAT_SIZED || size > attributes->left)
        return false;
    const char *bytes = header.format == FORMAT_SIZED ? attributes->next + sizeof header : NULL;
    *attributes = (CubinAttributes){attributes->next + size, attributes->left - size, header.kind, header.value, bytes};
    return true;
}

#endif
