/* Copying elements and arrays of any type. */
#ifndef FERRY_DEVICERTL_ASSIGN_H
#define FERRY_DEVICERTL_ASSIGN_H

#include "characters.h"
#include "derived.h"

/* `target` is an element of `to`, and `source` one of `from`. Allocated components are shared if the type is null. */
void copyElement(const ArrayDescriptor *to, char *target, const ArrayDescriptor *from, const char *source,
                 const DerivedType *type, Copying how) INTERNAL(copyElement);
/* Between arrays of one shape that do not overlap, or from a scalar. */
void copyElements(const ArrayDescriptor *to, const ArrayDescriptor *from, const DerivedType *type, Copying how)
    INTERNAL(copyElements);

/* Gives an unallocated variable the dynamic type and length of another. */
void takeType(ArrayDescriptor *to, const ArrayDescriptor *from) INTERNAL(takeType);
void takeBounds(ArrayDescriptor *to, const ArrayDescriptor *from) INTERNAL(takeBounds);

/* In the heap. */
ArrayDescriptor *copyDescriptor(const ArrayDescriptor *array, Place place) INTERNAL(copyDescriptor);
/* A contiguous copy of the values, with a descriptor of its own. */
ArrayDescriptor *copyToHeap(const ArrayDescriptor *from, Place place) INTERNAL(copyToHeap);
void freeCopy(ArrayDescriptor *copy) INTERNAL(freeCopy);

#endif
