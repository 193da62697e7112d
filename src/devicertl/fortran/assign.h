/* Copying elements and arrays of any type. */
#ifndef FERRY_DEVICERTL_ASSIGN_H
#define FERRY_DEVICERTL_ASSIGN_H

#include "characters.h"
#include "derived.h"

/* `target` is an element of `to`, and `source` one of `from`. Allocated components are shared if the type is null. */
void copyElement(const Descriptor *to, char *target, const Descriptor *from, const char *source,
                 const DerivedType *type, Copying how) INTERNAL(copyElement);
/* Between arrays of one shape that do not overlap, or from a scalar. */
void copyElements(const Descriptor *to, const Descriptor *from, const DerivedType *type, Copying how)
    INTERNAL(copyElements);

/* Gives an unallocated variable the dynamic type and length of another. */
void takeType(Descriptor *to, const Descriptor *from) INTERNAL(takeType);
void takeBounds(Descriptor *to, const Descriptor *from) INTERNAL(takeBounds);

/* In the heap. */
Descriptor *copyDescriptor(const Descriptor *array, Place place) INTERNAL(copyDescriptor);
/* A contiguous copy of the values, with a descriptor of its own. */
Descriptor *copyToHeap(const Descriptor *from, Place place) INTERNAL(copyToHeap);
void freeCopy(Descriptor *copy) INTERNAL(freeCopy);

#endif
