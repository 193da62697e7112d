#include "device/device.h"

typedef struct {
    Range range;
    size_t requests;
} LockedRange;

/* Guards the rest, and is held across the driver's calls so that the two agree. */
DEFINE_LOCK(lockedLock, RANK_LEAF, NULL);
static Index byBegin[PLUGIN_COUNT];
static Slab records;

static Status addRequest(Device *device, Range range)
{
    LockedRange *known = findAtOrBelow(&byBegin[device->kind], range.end - 1).value;
    if (known && containsRange(known->range, range)) {
        known->requests++;
        return FERRY_OK;
    }
    if (known && rangesOverlap(known->range, range))
        return fail(FERRY_FAILED, "the range partly overlaps the locked range [%#zx, %#zx)", known->range.begin,
                    known->range.end);
    if (device->plugin->lockHost)
        TRY(device->plugin->lockHost(device->handle, (void *)range.begin, range.end - range.begin));
    known = takeRecord(&records, sizeof *known);
    *known = (LockedRange){range, 1};
    insertKey(&byBegin[device->kind], range.begin, known);
    return FERRY_OK;
}

static Status dropRequest(Device *device, uintptr_t address)
{
    LockedRange *known = findAtOrBelow(&byBegin[device->kind], address).value;
    if (!known || address >= known->range.end)
        return fail(FERRY_NOT_FOUND, "%#zx is not in a locked range", address);
    if (--known->requests > 0)
        return FERRY_OK;
    uintptr_t begin = known->range.begin;
    removeKey(&byBegin[device->kind], begin);
    recycleRecord(&records, known);
    return device->plugin->unlockHost ? device->plugin->unlockHost(device->handle, (void *)begin) : FERRY_OK;
}

Status lockHostRange(Device *device, Range range)
{
    lock(&lockedLock);
    Status status = addRequest(device, range);
    unlock(&lockedLock);
    return status;
}

Status unlockHostRange(Device *device, uintptr_t address)
{
    lock(&lockedLock);
    Status status = dropRequest(device, address);
    unlock(&lockedLock);
    return status;
}
