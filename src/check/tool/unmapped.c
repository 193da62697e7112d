/* Looks for the pointer that led a kernel to a host address: among its arguments, and in its data. */
#include "check/tool/buffers.h"

#include "mapping/construct.h"

#include <string.h>

/* How far an access may be from its pointer, in memory of unknown extent such as a stack. */
#define REACH (8 * MIB)

typedef struct {
    uintptr_t address;
    Range plausible;
    size_t distance;
    Explanation best;
} Search;

static void consider(Search *search, uintptr_t pointer, Explanation explanation)
{
    size_t distance = pointer <= search->address ? search->address - pointer : REACH + (pointer - search->address);
    if (isWithin(pointer, search->plausible) && distance < search->distance) {
        search->distance = distance;
        search->best = explanation;
    }
}

static void considerItem(Search *search, const MapItem *item)
{
    if (item->name)
        consider(search, item->base,
                 (Explanation){CAUSE_UNMAPPED_ITEM, item->name, (int64_t)(search->address - item->base), NULL});
}

static void considerContents(Search *search, const Buffer *buffer)
{
    size_t first = -buffer->device.begin % sizeof(uintptr_t);
    for (size_t at = first; buffer->home && at + sizeof(uintptr_t) <= sizeOf(buffer->device); at += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, viewOf(VIEW_OPEN, buffer->home + at), sizeof word);
        if (word)
            consider(search, word,
                     (Explanation){CAUSE_UNMAPPED_MEMBER, buffer->name, (int64_t)(buffer->baseOffset + at), buffer});
    }
}

Explanation explainHostAddress(uintptr_t address)
{
    HostBlock block = findHostBlock(address);
    Search search = {address,
                     {address - minSize(address, REACH), address + 1},
                     SIZE_MAX,
                     {CAUSE_UNMAPPED_ADDRESS, block.name, (int64_t)(address - block.range.begin), NULL}};
    if (block.range.end)
        search.plausible = (Range){block.range.begin, block.range.end + 1};
    if (runningConstruct) {
        FOR_EACH (item, runningConstruct->items)
            if (!item->use && !(item->flags & MAP_LOOKUP))
                considerItem(&search, item);
        FOR_EACH (clause, runningConstruct->clauses)
            if ((clause->flags & MAP_FIRSTPRIVATE) && clause->base)
                considerItem(&search, clause);
    }
    FOR_EACH_BUFFER(buffer, &liveBuffers)
    considerContents(&search, buffer);
    return search.best;
}
