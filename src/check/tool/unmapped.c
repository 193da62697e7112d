/* Looks for the pointer that led a kernel to a host address: among its arguments, and in its data. */
#include "check/tool/links.h"

#include "mapping/construct.h"

#include <string.h>

/* How far an access may be from its pointer, in memory of unknown extent such as a stack. */
#define REACH (8 * MIB)

typedef struct {
    uintptr_t address;
    Range plausible;
    size_t distance;
    Suspect best;
} Search;

static void consider(Search *search, uintptr_t pointer, Suspect suspect)
{
    size_t distance = pointer <= search->address ? search->address - pointer : REACH + (pointer - search->address);
    if (isWithin(pointer, search->plausible) && distance < search->distance) {
        search->distance = distance;
        search->best = suspect;
    }
}

static void considerItem(Search *search, const MapItem *item)
{
    if (item->name)
        consider(search, item->base,
                 (Suspect){CAUSE_UNMAPPED_ITEM, item->name, (int64_t)(search->address - item->base), NULL});
}

static void considerContents(Search *search, const Link *link)
{
    size_t first = -link->device.begin % sizeof(uintptr_t);
    for (size_t at = first; link->home && at + sizeof(uintptr_t) <= sizeOf(link->device); at += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, viewOf(VIEW_OPEN, link->home + at), sizeof word);
        if (word)
            consider(search, word, (Suspect){CAUSE_UNMAPPED_MEMBER, link->name, (int64_t)(link->lead + at), link});
    }
}

Suspect explainHostAddress(uintptr_t address)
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
    FOR_EACH_LINK (link, &liveLinks)
        considerContents(&search, link);
    return search.best;
}
