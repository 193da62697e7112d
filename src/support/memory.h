/* Host memory for the runtime's own records. Running out of it ends the process with a message. */
#ifndef FERRY_SUPPORT_MEMORY_H
#define FERRY_SUPPORT_MEMORY_H

#include "support/base.h"

#include <stdlib.h>

#define NEVER_NULL __attribute__((returns_nonnull))

NEVER_NULL void *allocZeroed(size_t count, size_t size);
/* Zeroed, and sharing no cache line with anything else. */
NEVER_NULL void *allocCacheLines(size_t size);
NEVER_NULL void *resizeArray(void *array, size_t count, size_t size);
NEVER_NULL char *copyText(const char *text);

/* A growing array. All zeros is an empty one, and free(vector.at) disposes of it. */
#define VECTOR(Type)     \
    struct {             \
        Type *at;        \
        size_t count;    \
        size_t capacity; \
    }

NEVER_NULL NOINLINE void *growArray(void *array, size_t *capacity, size_t needed, size_t size);

#define RESERVE(vector, needed)                      \
    (void)(UNLIKELY((needed) > (vector).capacity) && \
           ((vector).at =                            \
                growArray((void *)(vector).at, &(vector).capacity, (needed), sizeof(__typeof__(*(vector).at)))))

/* The address of a new last element. */
#define PUSH(vector) (RESERVE(vector, (vector).count + 1), &(vector).at[(vector).count++])

#define FOR_EACH(element, vector)                                                                      \
    for (__typeof__(*(vector).at) *element = (vector).at,                                              \
                                  *element##End = (vector).count ? element + (vector).count : element; \
         element != element##End; element++)

/* Hands out records of one size. Their memory is never given back or used for anything else, so a
 * thread without the owner's lock may still read a record that has been recycled. */
typedef struct {
    VECTOR(void *) recycled;
    VECTOR(char *) blocks;
    char *unused;
    char *unusedEnd;
} Slab;

/* A new record is zeroed, and a recycled one is as it was left. */
NEVER_NULL void *takeNewRecord(Slab *slab, size_t size);

static inline void *takeRecord(Slab *slab, size_t size)
{
    return slab->recycled.count ? slab->recycled.at[--slab->recycled.count] : takeNewRecord(slab, size);
}

static inline void recycleRecord(Slab *slab, void *record)
{
    *PUSH(slab->recycled) = record;
}

void destroySlab(Slab *slab);

#endif
