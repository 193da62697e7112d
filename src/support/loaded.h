/* The program and the shared libraries that the dynamic loader has mapped.
 * Unlike dladdr, these functions do not wait for a dlopen in another thread, whose constructors may be waiting for
 * the caller. So they may be called with Ferry's locks held. They allocate nothing. */
#ifndef FERRY_SUPPORT_LOADED_H
#define FERRY_SUPPORT_LOADED_H

#include "support/base.h"

#include <elf.h>

/* Its pointers last until the object is unloaded. */
typedef struct {
    const char *path; /* as it was given to the loader, so perhaps relative; "/proc/self/exe" for the program */
    bool isProgram;
    uintptr_t bias; /* an address in memory, less the same address in the file's own tables */
    Range extent;   /* from its first loaded segment to its last */
    const Elf64_Phdr *headers;
    size_t headerCount;
    /* The segment that holds the address. Only findLoadedObject sets these. */
    Range segment;
    bool isWritable;
} LoadedObject;

/* False, with `found` zeroed, if no object has a segment at the address. */
bool findLoadedObject(uintptr_t address, LoadedObject *found);

/* Whether the address is in an object's memory that the program cannot write. */
bool isConstantData(uintptr_t address);

/* Visits the oldest first, until a visit returns true. Returns whether one did. A visit must not call the loader. */
typedef bool LoadedObjectVisitor(void *context, const LoadedObject *object);
bool searchLoadedObjects(LoadedObjectVisitor *visit, void *context);

static inline Range segmentRange(const LoadedObject *object, const Elf64_Phdr *header)
{
    return (Range){object->bias + header->p_vaddr, object->bias + header->p_vaddr + header->p_memsz};
}

#endif
