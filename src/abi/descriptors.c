#include "abi/descriptors.h"

#include "observe/event.h"

/* CFI_cdesc_t as flang lays it out. Its dimensions follow, and for a derived type an addendum. */
typedef struct {
    uintptr_t data;
    size_t elementSize;
    int32_t version;
    uint8_t rank, type, attribute, extra;
} ArrayDescriptor;

enum { FLANG_CFI_VERSION = 20240719, DIMENSION_BYTES = 24 };

typedef struct StandIn {
    struct StandIn *next;
    void **bases; /* tells its region */
    ArrayDescriptor descriptor;
} StandIn;

THREAD_LOCAL StandIn *standIns;

/* An allocatable or a pointer comes as a descriptor without its first word, then that word, then the data. */
static bool isSplitDescriptor(const MapList *list, int32_t at)
{
    return at > 0 && at + 2 < list->count && list->sizes[at - 1] == 0 && list->sizes[at + 1] == sizeof(void *) &&
           list->begins[at - 1] == list->begins[at + 1] &&
           (uintptr_t)list->begins[at] == (uintptr_t)list->begins[at + 1] + sizeof(void *) &&
           (list->types[at + 2] & TYPE_POINTER_AND_OBJECT);
}

static bool isDescriptor(Range range)
{
    ArrayDescriptor head;
    size_t size = range.end - range.begin;
    if (size < sizeof head)
        return false;
    memcpy(&head, (const void *)range.begin, sizeof head);
    return head.version == FLANG_CFI_VERSION && size >= sizeof head + (size_t)head.rank * DIMENSION_BYTES;
}

/* `mapped` is an address in the data that should be present. If it is not, the host's address stays. */
static void *addStandIn(Target *target, void **bases, Range original, uintptr_t mapped)
{
    size_t size = original.end - original.begin;
    StandIn *added = allocZeroed(1, offsetof(StandIn, descriptor) + size);
    *added = (StandIn){.next = standIns, .bases = bases};
    standIns = added;
    memcpy((char *)added + offsetof(StandIn, descriptor), (const void *)original.begin, size);
    uintptr_t onDevice = findDeviceAddress(&target->table, mapped);
    if (onDevice)
        added->descriptor.data += onDevice - mapped;
    EMIT(.kind = EVENT_EXPOSE, .device = &target->device, .deviceAddress = onDevice);
    return &added->descriptor;
}

void returnDescriptors(Target *target, const MapList *list)
{
    for (int32_t at = 0; at < list->count; at++) {
        int64_t type = list->types[at];
        if (!(type & TYPE_RETURNED))
            continue;
        bool isSplit = isSplitDescriptor(list, at);
        /* An assumed-shape array comes as its descriptor alone, which is always copied, and so can be read. */
        bool mayBeWhole = type == (TYPE_RETURNED | MAP_ALWAYS | MAP_TO);
        Range range = {(uintptr_t)list->begins[at + isSplit], (uintptr_t)list->begins[at] + (size_t)list->sizes[at]};
        if ((isSplit || mayBeWhole) && isDescriptor(range))
            list->bases[at] = addStandIn(target, list->bases, range,
                                         isSplit ? (uintptr_t)list->begins[at + 2] : readPointer(range.begin));
    }
}

void dropDescriptors(const MapList *list)
{
    while (standIns && standIns->bases == list->bases) {
        StandIn *dropped = standIns;
        standIns = dropped->next;
        free(dropped);
    }
}
