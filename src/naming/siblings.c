/* An optimiser may leave `s` or `k` of `s[k].a[0:n], s[k].b[0:n]` without a value. The list still has the pointers that
 * it attaches, and those are as far apart as the members. */
#include "naming/candidates.h"

static bool isPointerAt(const GccList *list, size_t at)
{
    return meaningAt(list, at).role == ROLE_ATTACH || meaningAt(list, at).role == ROLE_DETACH;
}

/* The first of the only two pointers at that distance, or zero. */
static uintptr_t findOnlyPair(const GccList *list, uintptr_t distance)
{
    uintptr_t found = 0;
    for (size_t one = 0; one < list->count; one++) {
        for (size_t other = 0; other < list->count && isPointerAt(list, one); other++) {
            if (!isPointerAt(list, other) || addressAt(list, other) - addressAt(list, one) != distance)
                continue;
            if (found)
                return 0;
            found = addressAt(list, one);
        }
    }
    return found;
}

static bool isLostPointer(const Designated *what)
{
    return what->parent && what->object.location.kind == NOWHERE && isIndirect(&what->object);
}

static bool areSiblings(const Designated *one, const Designated *other)
{
    return isLostPointer(other) && strcmp(one->parent, other->parent) == 0;
}

static void placeMembers(Candidates *candidates, Designated known, uintptr_t address)
{
    FOR_EACH (each, candidates->all)
        if (areSiblings(&known, &each->what))
            each->what.object.location = (Location){IN_MEMORY, address - known.offset + each->what.offset};
}

void placeSiblings(Candidates *candidates, const GccList *list)
{
    FOR_EACH (one, candidates->all) {
        FOR_EACH (other, candidates->all) {
            uintptr_t distance = other->what.offset - one->what.offset;
            bool isPair = distance && isLostPointer(&one->what) && areSiblings(&one->what, &other->what);
            uintptr_t address = isPair ? findOnlyPair(list, distance) : 0;
            if (address)
                placeMembers(candidates, one->what, address);
        }
    }
}
