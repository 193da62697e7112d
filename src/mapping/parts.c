/* An update or an exit that names more than one entry holds acts on each mapped part. */
#include "mapping/diagnose.h"
#include "mapping/rules.h"

void splitIntoMappedParts(Construct *construct, size_t position)
{
    MapItem whole = construct->items.at[position];
    whole.name = shownNameOf(construct, &construct->items.at[position]);
    size_t mappedBytes = 0;
    Sighting seen, lowest = {0};
    for (Range rest = rangeOf(&whole); rest.begin < rest.end; rest.end = seen.host.begin) {
        if (lookupMapping(construct->table, rest, &seen) == MATCH_ABSENT)
            break;
        Range part = {maxSize(rest.begin, seen.host.begin), minSize(rest.end, seen.host.end)};
        addItem(construct, part.begin, part.end - part.begin, whole.base, whole.name,
                (whole.flags & ~(uint32_t)MAP_COUNTED_APART) | MAP_PART);
        mappedBytes += part.end - part.begin;
        lowest = seen;
    }
    /* The parts stand for it from here on. */
    construct->items.at[position].flags = MAP_LOOKUP;
    if (lowest.mapping && mappedBytes < whole.size)
        warnPartlyMapped(construct, &whole, &lowest, mappedBytes);
}
