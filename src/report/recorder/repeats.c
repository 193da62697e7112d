#include "report/recorder/repeats.h"

#include "device/device.h"
#include "report/recorder/contents.h"

enum { SET_BITS = 14, WAYS = 4 };

typedef struct HistoryEntry {
    uintptr_t key;
    uint64_t age;      /* the number of the execution that wrote it; zero if it is free */
    uint64_t contents; /* the hash of a copy, or the variable of an allocation */
    Ref row;
    bool wasReturned;
} HistoryEntry;

/* Stores the entry, and returns the previous one of the same range. That has no row if there was none. */
static HistoryEntry remember(HistoryEntry entry)
{
    if (!session.history)
        session.history = allocZeroed(WAYS << SET_BITS, sizeof(HistoryEntry));
    HistoryEntry *set = session.history + WAYS * hashAddress(entry.key, SET_BITS);
    HistoryEntry *chosen = set;
    for (HistoryEntry *way = set; way < set + WAYS && chosen->key != entry.key; way++)
        if (way->key == entry.key || way->age < chosen->age)
            chosen = way;
    HistoryEntry previous = chosen->key == entry.key ? *chosen : (HistoryEntry){0};
    entry.age = session.executionCount;
    *chosen = entry;
    return previous;
}

static uintptr_t keyOfRange(const Event *event, bool isAllocation)
{
    /* omp_target_memcpy may fill several blocks from one host array, which is no repeat. A mapping's device address
     * is left out, as it may change each time that the range is mapped. */
    uintptr_t destination = event->construct ? 0 : event->deviceAddress;
    uintptr_t parts[] = {(uintptr_t)event->device->number,
                         event->host,
                         event->size,
                         event->rows.count,
                         event->rows.count ? event->rows.hostPitch : 0,
                         destination};
    return keyOf(parts, sizeof parts, isAllocation);
}

static Cause causeOfRepeat(Movement movement, bool wasReturned)
{
    static const Cause causes[][2] = {[SENT_BY_MAP] = {CAUSE_MAPPED_AGAIN, CAUSE_BOUNCED_BY_MAP},
                                      [SENT_BY_UPDATE] = {CAUSE_UPDATED_AGAIN, CAUSE_BOUNCED_BY_UPDATE},
                                      [SENT_PRIVATELY] = {CAUSE_PRIVATE_AGAIN, CAUSE_PRIVATE_AGAIN},
                                      [RETURNED] = {CAUSE_RETURNED_UNCHANGED, CAUSE_RETURNED_AGAIN}};
    return causes[movement][wasReturned];
}

bool noteContents(const Event *copy, Movement movement, FlowRecord *flow, uint64_t hash)
{
    HistoryEntry previous = remember((HistoryEntry){keyOfRange(copy, false), 0, hash, flow->row, movement == RETURNED});
    bool isRepeat = previous.row && previous.contents == hash;
    if (isRepeat)
        addWaste(flow, causeOfRepeat(movement, previous.wasReturned), bytesOf(copy), previous.row);
    return isRepeat;
}

/* The heap and the stack give one address to many variables, so the variable must be the same too. */
void noteAllocation(const Event *creation, FlowRecord *flow)
{
    HistoryEntry previous = remember((HistoryEntry){keyOfRange(creation, true), 0, flow->variable, flow->row, false});
    if (previous.row && previous.contents == flow->variable)
        addWaste(flow, CAUSE_ALLOCATED_AGAIN, creation->size, previous.row);
}
