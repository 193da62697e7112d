#include "device/device.h"

typedef struct {
    Range range;
    size_t requests;
} LockedRange;

static Status addRequest(Device *device, Range range)
{
    LockedRange *known = findAtOrBelow(&device->locked.byBegin, range.end - 1).value;
    if (known && containsRange(known->range, range)) {
        known->requests++;
        return FERRY_OK;
    }
    if (known && rangesOverlap(known->range, range))
        return fail(FERRY_FAILED, "the range partly overlaps the locked range [%#zx, %#zx)", known->range.begin,
                    known->range.end);
    if (device->plugin->lockHost)
        TRY(device->plugin->lockHost(device->handle, (void *)range.begin, range.end - range.begin));
    known = takeRecord(&device->locked.records, sizeof *known);
    *known = (LockedRange){range, 1};
    insertKey(&device->locked.byBegin, range.begin, known);
    return FERRY_OK;
}

static Status dropRequest(Device *device, uintptr_t address)
{
    LockedRange *known = findAtOrBelow(&device->locked.byBegin, address).value;
    if (!known || address >= known->range.end)
        return fail(FERRY_NOT_FOUND, "%#zx is not in a locked range", address);
    if (--known->requests > 0)
        return FERRY_OK;
    uintptr_t begin = known->range.begin;
    removeKey(&device->locked.byBegin, begin);
    recycleRecord(&device->locked.records, known);
    return device->plugin->unlockHost ? device->plugin->unlockHost(device->handle, (void *)begin) : FERRY_OK;
}

Status lockHostRange(Device *device, Range range)
{
    lock(&device->locked.lock);
    Status status = addRequest(device, range);
    unlock(&device->locked.lock);
    return status;
}

Status unlockHostRange(Device *device, uintptr_t address)
{
    lock(&device->locked.lock);
    Status status = dropRequest(device, address);
    unlock(&device->locked.lock);
    return status;
}
