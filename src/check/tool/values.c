/* Storage for the descriptors, bounds and firstprivate scalars that GCC passes as items. A region may have dozens,
 * which its loops read again and again, and no index of the program's can stray from one. So they share pages that need
 * no watching. */
#include "check/tool/buffers.h"

#include "dialect/names.h"
#include "mapping/construct.h"

enum { SLOT_BYTES = 512, SLOT_COUNT = 512 };

static Range slots;
static uint16_t freeSlots[SLOT_COUNT];
static size_t freeCount;

static bool isPassedAsValue(const Construct *construct, const MapItem *item)
{
    enum { LARGEST_SCALAR = 16 };
    bool isInNoClause = !item->name || isImplicitName(item->name) || isTemporaryName(item->name);
    return (item->flags & MAP_AUXILIARY) ||
           (isOpenAcc(construct) && item->flags == MAP_TO && item->size <= LARGEST_SCALAR && isInNoClause);
}

/* The pool serves a construct's requests in their order. */
static bool isValueRequested(const Construct *construct)
{
    FOR_EACH (request, construct->requests) {
        if (request->storage.address)
            continue;
        const Use *use = &construct->uses.at[request->owner];
        const MapItem *item = &construct->items.at[use->firstItem];
        return isPassedAsValue(construct, item) && sizeOf(use->host) == item->size;
    }
    return false;
}

static void prepareSlots(void)
{
    size_t size = (size_t)SLOT_BYTES * SLOT_COUNT;
    uintptr_t first = takeStorage(size, false);
    slots = (Range){first, first ? first + size : 0};
    setStates(slots, BYTE_VALID);
    for (; first && freeCount < SLOT_COUNT; freeCount++)
        freeSlots[freeCount] = (uint16_t)(SLOT_COUNT - 1 - freeCount);
}

uintptr_t takeValueStorage(size_t size)
{
    const Construct *region = runningConstruct;
    if (!region || region->kind != CONSTRUCT_TARGET || region->gcc.convention == FERRY_CALL_LLVM || size > SLOT_BYTES ||
        region->items.count > LONG_LIST || !isValueRequested(region))
        return 0;
    if (!slots.end)
        prepareSlots();
    return freeCount ? slots.begin + (size_t)freeSlots[--freeCount] * SLOT_BYTES : 0;
}

bool isValueStorage(uintptr_t home)
{
    return isWithin(home, slots);
}

void releaseValueStorage(uintptr_t home)
{
    setStates((Range){home, home + SLOT_BYTES}, BYTE_VALID);
    freeSlots[freeCount++] = (uint16_t)((home - slots.begin) / SLOT_BYTES);
}
