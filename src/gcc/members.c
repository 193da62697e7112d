#include "gcc/members.h"

#include "mapping/presence.h"
#include "runtime/launch.h"

/* The list does not give a struct's size. */
#define LARGEST_STRUCT (64 * MIB)

static bool willBePresent(const Construct *construct, uintptr_t address)
{
    Range host = {address, address + 1};
    FOR_EACH (item, construct->items)
        if (item->size && !(item->flags & MAP_LOOKUP) && containsRange(rangeOf(item), host))
            return true;
    return findPresence(construct, host, &(Range){0}) != MATCH_ABSENT;
}

/* A struct comes with its other members, or as a section of no length. */
static bool mayBeStruct(const GccList *list, size_t at)
{
    Role role = meaningAt(list, at).role;
    return role == ROLE_STRUCT || role == ROLE_EMPTY_SECTION ||
           (role == ROLE_DATA && list->sizes[at] == 0 && !isMislabelledAttachment(list, at));
}

/* A pointer that no clause names is a section of no length too, but comes before all structs. A struct is followed by
 * its members, a section, and the attachment of that, so it reaches at least that far. */
static bool pointsIntoLaterStruct(const GccList *list, size_t at)
{
    for (size_t other = at + 1; other < list->count; other++) {
        size_t attach = other + 2 + (meaningAt(list, other).role == ROLE_STRUCT ? list->sizes[other] : 0);
        if (mayBeStruct(list, other) && attach < list->count && meaningAt(list, attach).role == ROLE_ATTACH &&
            addressAt(list, other) < addressAt(list, at) && addressAt(list, at) <= addressAt(list, attach))
            return true;
    }
    return false;
}

/* Zero if the list has none. */
static uintptr_t findStructOf(const GccList *list, uintptr_t member)
{
    uintptr_t base = 0;
    for (size_t at = 0; at < list->count; at++)
        if (mayBeStruct(list, at) && member - addressAt(list, at) < LARGEST_STRUCT && !pointsIntoLaterStruct(list, at))
            base = maxSize(base, addressAt(list, at));
    return base;
}

static MapItem *findSpan(const Construct *construct, uintptr_t base)
{
    FOR_EACH (item, construct->items)
        if ((item->flags & MAP_SPANS_MEMBERS) && item->base == base)
            return item;
    return NULL;
}

/* In Fortran the pointer begins a descriptor, and the kernel reads the bounds there too. */
static Range findMember(const GccList *list, uintptr_t pointer)
{
    for (size_t at = 0; at < list->count; at++)
        if (meaningAt(list, at).role == ROLE_DESCRIPTOR && addressAt(list, at) == pointer)
            return rangeAt(list, at);
    return (Range){pointer, pointer + sizeof pointer};
}

static void addMember(Construct *construct, const GccList *list, uintptr_t base, Range member)
{
    if (!findSpan(construct, base))
        addItem(construct, member.begin, member.end - member.begin, base, NULL, MAP_SPANS_MEMBERS);
    MapItem *span = findSpan(construct, base);
    Range extended = unionOf(rangeOf(span), member);
    span->begin = extended.begin;
    span->size = extended.end - extended.begin;
    FOR_EACH (translation, construct->translations)
        if (translation->hostBase == base && mayBeStruct(list, translation->slot - FIRST_ARGUMENT))
            translation->item = (uint32_t)(span - construct->items.at);
}

void mapAttachedMembers(Construct *construct, const GccList *list)
{
    FOR_EACH (attach, construct->attaches) {
        if (!(construct->items.at[attach->holder].flags & MAP_LOOKUP) || willBePresent(construct, attach->pointer))
            continue;
        uintptr_t base = findStructOf(list, attach->pointer);
        if (base && (findSpan(construct, base) || !willBePresent(construct, base)))
            addMember(construct, list, base, findMember(list, attach->pointer));
    }
}
