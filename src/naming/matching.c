#include "naming/matching.h"

enum { LARGEST_SCALAR = 16 };

typedef struct {
    const GccCallFacts *facts;
    const GccList *list;
    Candidates *candidates;
    ItemMatch *matches;
    bool allowsAliases;
    bool hasChosenAlias;
    bool isDeducing;
} Matcher;

static Role roleAt(const GccList *list, size_t at)
{
    return meaningAt(list, at).role;
}

static bool leadsToData(Role role)
{
    return role == ROLE_DESCRIPTOR || role == ROLE_POINTER || role == ROLE_ATTACH || role == ROLE_DETACH;
}

static bool isData(Role role)
{
    return !leadsToData(role) && role != ROLE_STRUCT && role != ROLE_UNKNOWN;
}

/* The data that the pointer at this position leads to: usually just before it, but later releases sort the list. */
static size_t findPointee(const GccList *list, size_t at)
{
    uintptr_t value = 0;
    bool isKnown = readMemory(addressAt(list, at), &value, sizeof value);
    uintptr_t section = value + (roleAt(list, at) == ROLE_DESCRIPTOR ? 0 : list->sizes[at]);
    for (size_t step = 1; isKnown && value && step < list->count; step++) {
        size_t other = (at + list->count - step) % list->count;
        if (isData(roleAt(list, other)) && roleAt(list, other) != ROLE_VALUE && addressAt(list, other) == section)
            return other;
    }
    return at;
}

/* GCC names a pointer member, or a component's descriptor, beside the pointer that is attached there. */
static bool onlyHoldsPointer(const GccList *list, size_t at, size_t pointer)
{
    return at != pointer && list->addresses[at] == list->addresses[pointer] &&
           (roleAt(list, at) == ROLE_DESCRIPTOR || roleAt(list, at) == ROLE_EMPTY_SECTION ||
            (roleAt(list, at) == ROLE_DATA && !(meaningAt(list, at).flags & (MAP_TO | MAP_FROM | MAP_PRESENT))));
}

static void findOwners(const GccList *list, ItemMatch *matches)
{
    for (size_t at = 0; at < list->count; at++) {
        Role role = roleAt(list, at);
        bool followsData =
            at > 0 && (role == ROLE_POINTER || role == ROLE_DESCRIPTOR) && roleAt(list, at - 1) != ROLE_STRUCT;
        size_t owner = role == ROLE_ATTACH || role == ROLE_DETACH ? findPointee(list, at) : at;
        matches[at].owner = followsData ? matches[at - 1].owner : owner;
    }
    for (size_t at = 0; at < list->count; at++)
        if (roleAt(list, at) == ROLE_ATTACH || roleAt(list, at) == ROLE_DETACH)
            for (size_t holder = 0; holder < list->count; holder++)
                if (onlyHoldsPointer(list, holder, at) && matches[at].owner != holder)
                    matches[holder].owner = matches[at].owner;
}

static bool isOpen(const Matcher *matcher, size_t at)
{
    const ItemMatch *match = &matcher->matches[at];
    Role role = roleAt(matcher->list, at);
    return match->owner == at && !match->candidate && (isData(role) || role == ROLE_ATTACH || role == ROLE_DETACH);
}

static bool isReachedThrough(const Matcher *matcher, size_t at, uintptr_t holder)
{
    for (size_t other = 0; other < matcher->list->count; other++)
        if (other != at && matcher->matches[other].owner == at &&
            (!holder || addressAt(matcher->list, other) == holder))
            return true;
    return false;
}

static bool isScalar(const Candidate *candidate)
{
    const Object *object = &candidate->what.object;
    return !isArray(object) && !isStruct(object) && !isPointer(object) && sizeOfType(object) - 1 < LARGEST_SCALAR;
}

/* A scalar may be passed as its value, or as a copy that the compiler has made. */
static bool mayBeScalar(const Matcher *matcher, size_t at)
{
    Role role = roleAt(matcher->list, at);
    return matcher->facts->kind == CONSTRUCT_TARGET && !isReachedThrough(matcher, at, 0) &&
           (role == ROLE_VALUE ||
            ((role == ROLE_DATA || role == ROLE_FIRSTPRIVATE) && matcher->list->sizes[at] - 1 < LARGEST_SCALAR));
}

static bool hasSameValue(const GccList *list, size_t at, const Object *object)
{
    size_t size = sizeOfType(object);
    int64_t value, passed = (int64_t)addressAt(list, at);
    if (!readValue(object, &value))
        return false;
    if (roleAt(list, at) != ROLE_VALUE && (list->sizes[at] != size || !readMemory(addressAt(list, at), &passed, size)))
        return false;
    return memcmp(&value, &passed, size) == 0;
}

static bool goesSameWay(const Matcher *matcher, size_t at, const Candidate *candidate)
{
    const GccCallFacts *facts = matcher->facts;
    uint32_t ways = facts->isStructured || facts->kind == CONSTRUCT_TARGET || facts->kind == CONSTRUCT_UPDATE
                        ? MAP_TO | MAP_FROM
                    : facts->kind == CONSTRUCT_ENTER_DATA ? MAP_TO
                                                          : MAP_FROM;
    uint32_t flags = meaningAt(matcher->list, at).flags;
    return candidate->clause && !(flags & MAP_IMPLICIT) &&
           (!*candidate->clause || !((flags ^ directionOfClause(candidate->clause)) & ways));
}

/* Each weighs more than all those before it. */
enum {
    FITS = 0x1,
    FITS_CLAUSE = 0x2,
    FITS_IN_SOURCE = 0x4, /* it is more than visible */
    FITS_ADDRESS = 0x8,
    FITS_BEGINNING = 0x10,
    FITS_SIZE = 0x20,
    FITS_HOLDER = 0x40,
    FITS_SLOT = 0x80,
};

static unsigned scoreAddress(const Matcher *matcher, size_t at, const Designated *what)
{
    const Object *object = &what->object;
    uintptr_t begin = addressAt(matcher->list, at),
              own = object->location.kind == IN_MEMORY ? object->location.word : 0;
    size_t size = matcher->list->sizes[at];
    Range data = dataOf(object);
    unsigned holder = own && isIndirect(object) && isReachedThrough(matcher, at, own) ? FITS_HOLDER : 0;
    if (!begin)
        return holder;
    if (what->first)
        return begin == what->first ? FITS_ADDRESS | FITS_BEGINNING | holder : 0;
    if (begin == data.begin)
        return FITS_ADDRESS | FITS_BEGINNING | holder | (size == data.end - data.begin ? FITS_SIZE : 0);
    if (begin == own && isIndirect(object) && !what->isSection)
        return FITS_ADDRESS | FITS_BEGINNING | (size == sizeOfType(object) ? FITS_SIZE : 0);
    return (isArray(object) && begin > data.begin && begin < data.end ? FITS_ADDRESS : 0) | holder;
}

/* Whether the item cannot be the candidate, whose address is known. */
static bool isElsewhere(const Matcher *matcher, size_t at, const Candidate *candidate)
{
    const Designated *what = &candidate->what;
    Range data = dataOf(&what->object);
    bool isKnown = what->first || (!isPointer(&what->object) && !isScalar(candidate) && data.end > data.begin);
    return isKnown && !scoreAddress(matcher, at, what);
}

static unsigned score(const Matcher *matcher, size_t at, const Candidate *candidate)
{
    const GccList *list = matcher->list;
    const Object *object = &candidate->what.object;
    bool isValue = roleAt(list, at) == ROLE_VALUE;
    unsigned total = isValue ? 0 : scoreAddress(matcher, at, &candidate->what);
    if (isScalar(candidate) && !isValue && list->sizes[at] && list->sizes[at] != sizeOfType(object))
        return 0;
    if (!total && candidate->evidence != FROM_SCOPE && !candidate->what.isSection && mayBeScalar(matcher, at))
        total = hasSameValue(list, at, object) ? FITS : 0;
    if (candidate->slot < list->count && matcher->matches[candidate->slot].owner == at &&
        !isElsewhere(matcher, at, candidate))
        total |= FITS_SLOT;
    if (!total)
        return 0;
    return total | (goesSameWay(matcher, at, candidate) ? FITS_CLAUSE : 0) |
           (candidate->evidence != FROM_SCOPE ? FITS_IN_SOURCE : 0);
}

static void assign(Matcher *matcher, size_t at, Candidate *candidate)
{
    matcher->matches[at].candidate = candidate;
    matcher->matches[at].isProvisional = matcher->hasChosenAlias || candidate->evidence == FROM_SCOPE;
    matcher->matches[at].isDeduced = matcher->isDeducing;
    candidate->isTaken = true;
}

static bool areAlike(const GccList *list, size_t one, size_t other)
{
    return list->addresses[one] == list->addresses[other] && list->sizes[one] == list->sizes[other] &&
           list->kinds[one] == list->kinds[other];
}

/* Two variables may share their storage now and not later, so at first a pair counts only if neither has an equal. */
static bool isBestPair(const Matcher *matcher, const uint8_t *scores, size_t at, size_t chosen)
{
    size_t count = matcher->candidates->all.count;
    uint8_t own = scores[at * count + chosen];
    if (!own || matcher->candidates->all.at[chosen].isTaken)
        return false;
    bool mayTie = matcher->allowsAliases && (own & FITS_BEGINNING);
    for (size_t other = 0; other < count; other++)
        if (other != chosen && !matcher->candidates->all.at[other].isTaken &&
            scores[at * count + other] >= own + mayTie)
            return false;
    for (size_t other = 0; other < matcher->list->count; other++)
        if (other != at && !matcher->matches[other].candidate &&
            scores[other * count + chosen] >= own + (mayTie && areAlike(matcher->list, at, other)))
            return false;
    return true;
}

static void matchByScore(Matcher *matcher)
{
    size_t count = matcher->candidates->all.count;
    uint8_t *scores = allocZeroed(matcher->list->count + 1, count + 1);
    for (size_t at = 0; at < matcher->list->count; at++)
        for (size_t other = 0; other < count && isOpen(matcher, at); other++)
            scores[at * count + other] = (uint8_t)score(matcher, at, &matcher->candidates->all.at[other]);
    for (bool hasAssigned = true; hasAssigned;) {
        hasAssigned = false;
        for (size_t at = 0; at < matcher->list->count; at++) {
            for (size_t other = 0; other < count && isOpen(matcher, at); other++) {
                if (isBestPair(matcher, scores, at, other)) {
                    matcher->hasChosenAlias = matcher->allowsAliases;
                    assign(matcher, at, &matcher->candidates->all.at[other]);
                    hasAssigned = true;
                }
            }
        }
    }
    free(scores);
}

/* OpenMP's exit data lists an array's descriptor as if it were data. */
static void findReleasedDescriptors(Matcher *matcher)
{
    for (size_t at = 0; at < matcher->list->count; at++) {
        const Candidate *candidate = matcher->matches[at].candidate;
        const Object *object = candidate ? &candidate->what.object : NULL;
        if (!object || !isArray(object) || !isIndirect(object) || object->location.kind != IN_MEMORY)
            continue;
        for (size_t other = 0; other < matcher->list->count; other++)
            if (isOpen(matcher, other) && addressAt(matcher->list, other) == object->location.word)
                matcher->matches[other].owner = at;
    }
}

/* A region's scalars are left out, as the compiler adds some of its own. */
static bool isLeft(const Matcher *matcher, const Candidate *candidate)
{
    return !candidate->isTaken && candidate->evidence != FROM_SCOPE &&
           !(matcher->facts->kind == CONSTRUCT_TARGET && isScalar(candidate));
}

static bool couldBe(const Matcher *matcher, size_t at, const Candidate *candidate)
{
    bool isImplicit = meaningAt(matcher->list, at).flags & MAP_IMPLICIT;
    bool mayBeImplicit = isImplicit || matcher->facts->isOpenAcc || roleAt(matcher->list, at) == ROLE_EMPTY_SECTION ||
                         isIndirect(&candidate->what.object);
    return isOpen(matcher, at) && !mayBeScalar(matcher, at) && isLeft(matcher, candidate) &&
           (candidate->clause ? goesSameWay(matcher, at, candidate) : mayBeImplicit) &&
           !isElsewhere(matcher, at, candidate);
}

/* For variables that an optimiser has left without a location: the only item that one could be, if no other could. */
static bool matchByElimination(Matcher *matcher, Candidate *candidate)
{
    size_t chosen = 0, count = 0;
    for (size_t at = 0; at < matcher->list->count; at++) {
        if (couldBe(matcher, at, candidate)) {
            chosen = at;
            count++;
        }
    }
    if (count != 1)
        return false;
    FOR_EACH (other, matcher->candidates->all)
        if (other != candidate && couldBe(matcher, chosen, other))
            return false;
    assign(matcher, chosen, candidate);
    return true;
}

/* Among the clauses that go one way, gfortran keeps the order of the list items. The C and C++ compilers reverse it,
 * and once more when they split a combined directive. Components are sorted in other ways. */
static void matchInOrder(Matcher *matcher, const Candidate *first, bool isReversed)
{
    VECTOR(Candidate *) left = {0};
    VECTOR(size_t) items = {0};
    for (size_t at = 0; at < matcher->list->count; at++)
        if (couldBe(matcher, at, first))
            *PUSH(items) = at;
    bool fits = true;
    FOR_EACH (candidate, matcher->candidates->all) {
        size_t count = 0;
        for (size_t at = 0; at < matcher->list->count; at++)
            count += couldBe(matcher, at, candidate);
        size_t shared = 0;
        FOR_EACH (at, items)
            shared += couldBe(matcher, *at, candidate);
        if (shared)
            *PUSH(left) = candidate;
        fits = fits &&
               (!shared || (shared == items.count && count == shared && candidate->clause && !candidate->what.isPart));
    }
    for (size_t at = 0; fits && left.count == items.count && at < left.count; at++)
        assign(matcher, items.at[isReversed ? left.count - 1 - at : at], left.at[at]);
    free((void *)left.at);
    free(items.at);
}

/* What no variable of the region could be is a bound, a stride or a length that the compiler passes. */
static bool isTemporary(const Matcher *matcher, size_t at)
{
    const GccList *list = matcher->list;
    if (!matcher->candidates->hasAllOfRegion || !isOpen(matcher, at) || !mayBeScalar(matcher, at) ||
        (meaningAt(list, at).flags & MAP_PRESENT))
        return false;
    FOR_EACH (candidate, matcher->candidates->all) {
        const Object *object = &candidate->what.object;
        int64_t value;
        if (candidate->isTaken || candidate->evidence == FROM_SCOPE)
            continue;
        bool mayHaveSize = roleAt(list, at) == ROLE_VALUE
                               ? !isArray(object) && !isStruct(object)
                               : isIndirect(object) || !sizeOfType(object) || sizeOfType(object) == list->sizes[at];
        if (mayHaveSize && !isElsewhere(matcher, at, candidate) &&
            (candidate->what.isSection || !readValue(object, &value) || hasSameValue(list, at, object)))
            return false;
    }
    return true;
}

static size_t countMisfits(const Matcher *matcher)
{
    size_t count = 0;
    FOR_EACH (candidate, matcher->candidates->all)
        count += candidate->clause && !candidate->isTaken;
    for (size_t at = 0; at < matcher->list->count; at++) {
        const Candidate *candidate = matcher->matches[at].candidate;
        count += candidate ? candidate->clause && !goesSameWay(matcher, at, candidate)
                           : isOpen(matcher, at) && !mayBeScalar(matcher, at);
    }
    return count;
}

static void matchByDeduction(Matcher *matcher)
{
    Candidates *candidates = matcher->candidates;
    if (!candidates->hasAllWritten || (matcher->facts->function && !candidates->hasAllOfRegion))
        return;
    matcher->isDeducing = true;
    for (bool hasAssigned = true; hasAssigned;) {
        hasAssigned = false;
        FOR_EACH (candidate, candidates->all)
            hasAssigned |= matchByElimination(matcher, candidate);
    }
    FOR_EACH (candidate, candidates->all)
        if (candidate->clause && candidates->isOrderKnown)
            matchInOrder(matcher, candidate, candidates->areReversed);
}

Matching matchItems(const GccCallFacts *facts, const Call *call, const Written *written)
{
    const GccList *list = facts->list;
    Matching matching = {findCandidates(facts, call, written), allocZeroed(list->count + 1, sizeof(ItemMatch)), 0,
                         false};
    Matcher matcher = {.facts = facts, .list = list, .candidates = &matching.candidates, .matches = matching.items};
    findOwners(list, matching.items);
    matchByScore(&matcher);
    matcher.allowsAliases = true;
    matchByScore(&matcher);
    findReleasedDescriptors(&matcher);
    matchByDeduction(&matcher);
    for (size_t at = 0; at < list->count; at++) {
        matching.items[at].isTemporary = isTemporary(&matcher, at);
        matching.hasDeduced |= matching.items[at].isDeduced;
    }
    matching.misfits = countMisfits(&matcher);
    return matching;
}

void destroyMatching(Matching *matching)
{
    free(matching->items);
    free(matching->candidates.all.at);
}
