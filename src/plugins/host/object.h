/* A CPU image as the dynamic loader will see it: through its segments, not its sections. */
#ifndef FERRY_HOST_OBJECT_H
#define FERRY_HOST_OBJECT_H

#include "host.h"

#include <elf.h>

typedef struct {
    const Elf64_Rela *items;
    size_t count;
} Relocations;

/* Points into the image's bytes. */
typedef struct {
    const char *bytes;
    const Elf64_Phdr *segments;
    size_t segmentCount;
    const Elf64_Dyn *tags;
    size_t tagCount;
    uint64_t tagAddress;
    const Elf64_Sym *symbols;
    size_t symbolCount;
    const char *strings;
    size_t stringBytes;
    Relocations dataRelocations;
    Relocations callRelocations;
} SharedObject;

/* Refuses an image whose tables would lead the dynamic loader astray. */
FerryStatus readSharedObject(const FerryImage *image, SharedObject *object);
/* Zero for a tag that the object lacks. */
uint64_t tagValue(const SharedObject *object, int64_t tag);
/* Whether the range lies in one loaded segment with all these PF_ flags. */
bool isLoaded(const SharedObject *object, uint64_t address, uint64_t size, uint32_t flags);

/* Whether it leads to constructors or destructors. */
static inline bool isLifetimeTag(int64_t tag)
{
    return tag == DT_INIT || tag == DT_FINI || tag == DT_INIT_ARRAY || tag == DT_FINI_ARRAY;
}

static inline size_t countRelocations(const SharedObject *object)
{
    return object->dataRelocations.count + object->callRelocations.count;
}

static inline const Elf64_Rela *relocationAt(const SharedObject *object, size_t index)
{
    size_t dataCount = object->dataRelocations.count;
    return index < dataCount ? &object->dataRelocations.items[index]
                             : &object->callRelocations.items[index - dataCount];
}

#endif
