#include "abi/copies.h"

#include "abi/exports.h"
#include "device/direct.h"
#include "support/log.h"

#include <errno.h>

/* Programs seldom test the result, so a copy that is refused also says so. */
static COLD int refuse(const char *routine, const char *reason)
{
    say("warning: %s failed: %s", routine, reason);
    return EINVAL;
}

int omp_target_memcpy(void *to, const void *from, size_t size, size_t toOffset, size_t fromOffset, int toNumber,
                      int fromNumber)
{
    Device *toDevice = requireDevice(toNumber, __func__);
    Device *fromDevice = requireDevice(fromNumber, __func__);
    if (size == 0)
        return 0;
    if (!to || !from || size > PTRDIFF_MAX)
        return refuse(__func__, to && from ? "the size is negative" : "a pointer is null");
    if (copyMemory(toDevice, (uintptr_t)to + toOffset, fromDevice, (uintptr_t)from + fromOffset, size) != FERRY_OK)
        abandonRoutine(__func__);
    return 0;
}

static bool fitsWithin(size_t offset, size_t count, size_t dimension)
{
    return count <= dimension && offset <= dimension - count;
}

int omp_target_memcpy_rect(void *to, const void *from, size_t elementSize, int dimensionCount, const size_t *volume,
                           const size_t *toOffsets, const size_t *fromOffsets, const size_t *toDimensions,
                           const size_t *fromDimensions, int toNumber, int fromNumber)
{
    if (!to && !from)
        return MAX_DIMENSIONS;
    Device *toDevice = requireDevice(toNumber, __func__);
    Device *fromDevice = requireDevice(fromNumber, __func__);
    if (!to || !from || !volume || !toOffsets || !fromOffsets || !toDimensions || !fromDimensions)
        return refuse(__func__, "a pointer is null");
    if (dimensionCount < 1 || dimensionCount > MAX_DIMENSIONS)
        return refuse(__func__, "the number of dimensions is below 1 or above the limit");
    Section section;
    section.to = (uintptr_t)to;
    section.from = (uintptr_t)from;
    section.elementSize = elementSize;
    section.dimensionCount = (size_t)dimensionCount;
    size_t toPitch = elementSize;
    size_t fromPitch = elementSize;
    for (int at = dimensionCount; at-- > 0;) {
        /* The outermost size decides no address, and programs often pass anything for it. */
        if (volume[at] > PTRDIFF_MAX || (at > 0 && !(fitsWithin(toOffsets[at], volume[at], toDimensions[at]) &&
                                                     fitsWithin(fromOffsets[at], volume[at], fromDimensions[at]))))
            return refuse(__func__, "the volume reaches outside an array");
        section.dimensions[at] = (Dimension){volume[at], toPitch, fromPitch};
        section.to += toOffsets[at] * toPitch;
        section.from += fromOffsets[at] * fromPitch;
        toPitch *= toDimensions[at];
        fromPitch *= fromDimensions[at];
    }
    if (copySection(toDevice, fromDevice, &section) != FERRY_OK)
        abandonRoutine(__func__);
    return 0;
}

void *omp_target_memset(void *address, int value, size_t size, int number)
{
    Device *device = requireDevice(number, __func__);
    if (size > PTRDIFF_MAX) {
        refuse(__func__, "the size is negative");
        return NULL;
    }
    if (address && size && fillMemory(device, address, (uint8_t)value, size) != FERRY_OK)
        abandonRoutine(__func__);
    return address;
}
