/* The compilers' map lists, and their decoding into a construct's items. */
#ifndef FERRY_ABI_MAPS_H
#define FERRY_ABI_MAPS_H

#include "abi/types.h"
#include "mapping/construct.h"

#include <string.h>

typedef void Mapper(void *handle, void *base, void *begin, int64_t size, int64_t type, const char *name);

typedef struct {
    int32_t count;
    void **bases;
    void **begins;
    const int64_t *sizes;
    const int64_t *types;
    const char *const *names; /* null without -g */
    Mapper *const *mappers;   /* null if no item has one */
} MapList;

static inline uintptr_t readPointer(uintptr_t address)
{
    uintptr_t value;
    memcpy(&value, (const void *)address, sizeof value);
    return value;
}

/* What a lambda's field points at. For `this`, clang gives the field instead. */
static inline uintptr_t capturedAddress(uintptr_t field, uintptr_t given)
{
    return given == field ? readPointer(field) : given;
}

/* Expands mappers. For a region, also appends the kernel's arguments. */
Status decodeMaps(Construct *construct, const MapList *list);

/* An item of a non-contiguous update. */
typedef struct {
    uintptr_t base;
    uintptr_t first; /* the address of its first element, or zero to work that out from the base */
    const void *records;
    int64_t size; /* as the compiler gives it */
    const char *name;
} StridedItem;

Status decodeSection(const StridedItem *item, const void *callSite, Section *section, Range *bounds);

#endif
