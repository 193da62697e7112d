/* What a decoder may ask about the device's data, while it adds a construct's items. Another thread may change the
 * answer at once, unless the program itself keeps the data mapped. */
#ifndef FERRY_MAPPING_PRESENCE_H
#define FERRY_MAPPING_PRESENCE_H

#include "mapping/construct.h"

/* `extent` gets the entry that was met, or the whole gap around an absent range. The range is not empty. */
static inline Match findPresence(const Construct *construct, Range host, Range *extent)
{
    Sighting seen;
    Match match = followHint(&currentThread->aggregateHint, construct->table, host, &seen)
                      ? MATCH_INSIDE
                      : lookupMapping(construct->table, host, &seen);
    *extent = seen.host;
    return match;
}

/* Of the entry that holds the range, or zero if none does. */
static inline size_t countReferences(const Construct *construct, Range host)
{
    Sighting seen;
    if (host.begin >= host.end || lookupMapping(construct->table, host, &seen) != MATCH_INSIDE)
        return 0;
    return isPermanent(seen.state) ? SIZE_MAX : (size_t)seen.state.dynamic + seen.state.hold;
}

#endif
