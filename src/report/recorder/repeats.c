#include "report/recorder/repeats.h"

#include "device/device.h"
#include "report/recorder/contents.h"

enum { SET_BITS = 14, WAYS = 4 };

typedef struct Memory {
    uintptr_t key;
    uint64_t age;      /* the number of the execution that wrote it; zero if it is free */
    uint64_t contents; /* of an allocation, its variable */
    Ref row;
    bool wasReturned;
} Memory;

/* Stores the new memory, and returns the one that it replaces. That has no row if the range is new. */
static Memory remember(Memory memory)
{
    if (!session.history)
        session.history = allocZeroed(WAYS << SET_BITS, sizeof(Memory));
    Memory *set = session.history + WAYS * hashAddress(memory.key, SET_BITS);
    Memory *chosen = set;
    for (Memory *way = set; way < set + WAYS && chosen->key != memory.key; way++)
        if (way->key == memory.key || way->age < chosen->age)
            chosen = way;
    Memory previous = chosen->key == memory.key ? *chosen : (Memory){0};
    memory.age = session.executionCount;
    *chosen = memory;
    return previous;
}

static uintptr_t keyOfRange(const Event *event, bool isAllocation)
{
    /* A routine may fill several blocks from one host array, and a mapping has only one counterpart. */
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
    Memory previous = remember((Memory){keyOfRange(copy, false), 0, hash, flow->row, movement == RETURNED});
    bool isRepeat = previous.row && previous.contents == hash;
    if (isRepeat)
        addWaste(flow, causeOfRepeat(movement, previous.wasReturned), bytesOf(copy), previous.row);
    return isRepeat;
}

/* The heap and the stack give one address to many variables, so the variable must be the same too. */
void noteAllocation(const Event *creation, FlowRecord *flow)
{
    Memory previous = remember((Memory){keyOfRange(creation, true), 0, flow->variable, flow->row, false});
    if (previous.row && previous.contents == flow->variable)
        addWaste(flow, CAUSE_ALLOCATED_AGAIN, creation->size, previous.row);
}
