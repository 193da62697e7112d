#include "mapping/entry.h"

enum { NAME_BITS = 13, NAME_PROBES = 8, NO_NUMBER = LARGEST_TAG };

/* A name's number is its position here plus one, and zero stands for none. Names are never taken out. */
static const char *numberedNames[(1 << NAME_BITS) + NAME_PROBES];

static ALWAYS_INLINE size_t numberOfName(const char *name)
{
    if (!name)
        return 0;
    size_t first = hashAddress((uintptr_t)name, NAME_BITS);
    for (size_t at = first; at < first + NAME_PROBES; at++) {
        if (UNLIKELY(!LOAD(numberedNames[at])))
            __sync_bool_compare_and_swap(&numberedNames[at], NULL, name);
        if (LIKELY(LOAD(numberedNames[at]) == name))
            return at + 1;
    }
    return NO_NUMBER;
}

EntryDetails readDetails(const Mapping *mapping)
{
    uint64_t counterpart = LOAD(mapping->counterpart);
    Range host = hostRangeOf(mapping);
    size_t number = tagOf(counterpart);
    if (number != LARGEST_TAG)
        return (EntryDetails){host, host.begin, withoutTag(counterpart),
                              number ? LOAD(numberedNames[number - 1]) : NULL, NULL};
    const EntryDetails *details = (const EntryDetails *)withoutTag(counterpart);
    return (EntryDetails){host, LOAD(details->hostBase), LOAD(details->device), LOAD(details->name),
                          LOAD(details->attachments)};
}

ALWAYS_INLINE void writeDetails(Mapping *mapping, const EntryDetails *given, bool needsRecord, Slab *slab)
{
    size_t size = given->host.end - given->host.begin;
    bool hostFits = size < LARGEST_TAG && !tagOf(given->host.begin);
    STORE(mapping->host, hostFits ? withTag(given->host.begin, size) : withTag(0, LARGEST_TAG));
    bool mayFit = !needsRecord && hostFits && given->hostBase == given->host.begin && !tagOf(given->device);
    size_t number = mayFit ? numberOfName(given->name) : NO_NUMBER;
    if (number != NO_NUMBER) {
        STORE(mapping->counterpart, withTag(given->device, number));
        return;
    }
    EntryDetails *details = takeRecord(slab, sizeof *details);
    STORE(details->host.begin, given->host.begin);
    STORE(details->host.end, given->host.end);
    STORE(details->hostBase, given->hostBase);
    STORE(details->device, given->device);
    STORE(details->name, given->name);
    STORE(details->attachments, NULL);
    STORE(mapping->counterpart, withTag((uintptr_t)details, LARGEST_TAG));
}
