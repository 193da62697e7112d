/* Copies and fills within host memory. One core cannot saturate memory, so large ones are shared
 * among helper threads. */
#ifndef FERRY_DEVICE_HOSTCOPY_H
#define FERRY_DEVICE_HOSTCOPY_H

#include "ferry/plugin.h"
#include "support/base.h"

#include <string.h>

#define SHARED_COPY_MINIMUM (512 * KIB)

/* `totalSize` is that of the whole transfer, of which this may be a part. */
void copyLarge(void *to, const void *from, size_t size, size_t totalSize);
void fillBytes(void *to, uint8_t value, size_t size);
void copyRows(const FerryCopy *copy);

/* The two sides may overlap. */
static inline void copyBytes(void *to, const void *from, size_t size)
{
    if (LIKELY(size < SHARED_COPY_MINIMUM))
        memmove(to, from, size);
    else
        copyLarge(to, from, size, size);
}

#endif
