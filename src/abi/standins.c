#include "abi/standins.h"

#include "abi/dialects.h"
#include "dialect/fortran.h"
#include "runtime/execute.h"

typedef struct StandIn {
    struct StandIn *next;
    void **bases;           /* tells its region */
    uintptr_t descriptor[]; /* the first word is the data's address */
} StandIn;

THREAD_LOCAL StandIn *standIns;

/* If the data is not present, the host's address stays. */
static void *addStandIn(Target *target, void **bases, const ReturnedDescriptor *returned)
{
    size_t size = returned->descriptor.end - returned->descriptor.begin;
    StandIn *added = allocZeroed(1, sizeof *added + size);
    *added = (StandIn){.next = standIns, .bases = bases};
    standIns = added;
    memcpy(added->descriptor, (const void *)returned->descriptor.begin, size);
    uintptr_t onDevice = exposeDeviceAddress(target, returned->data);
    if (onDevice)
        added->descriptor[0] += onDevice - returned->data;
    return added->descriptor;
}

void returnStandIns(Target *target, const MapList *list)
{
    if (!findListDialect(list).isFortran)
        return;
    for (int32_t at = 0; at < list->count; at++) {
        ReturnedDescriptor returned;
        if (!findReturnedDescriptor(list, at, &returned))
            continue;
        void *standIn = addStandIn(target, list->bases, &returned);
        for (int32_t slot = returned.firstSlot; slot <= at; slot++)
            list->bases[slot] = standIn;
    }
}

void dropStandIns(const MapList *list)
{
    while (standIns && standIns->bases == list->bases) {
        StandIn *dropped = standIns;
        standIns = dropped->next;
        free(dropped);
    }
}
