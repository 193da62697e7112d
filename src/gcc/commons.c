#include "gcc/commons.h"

#include "gcc/objects.h"
#include "mapping/linked.h"
#include "mapping/presence.h"
#include "support/log.h"

static bool isMemberOf(const GccList *list, size_t at, size_t block)
{
    Role role = meaningAt(list, at).role;
    return at != block && (role == ROLE_DATA || role == ROLE_FIRSTPRIVATE) &&
           containsRange(rangeAt(list, block), rangeAt(list, at));
}

bool hasListedMember(const GccList *list, size_t at)
{
    for (size_t other = 0; other < list->count; other++)
        if (isMemberOf(list, other, at))
            return true;
    return false;
}

bool isPartlyPresentBlock(const Construct *construct, const GccList *list, size_t at)
{
    return (liesInStatics(addressAt(list, at)) || addressAt(list, at) > (uintptr_t)__builtin_frame_address(0)) &&
           findPresence(construct, rangeAt(list, at), &(Range){0}) == MATCH_PARTIAL && hasListedMember(list, at);
}

/* The part that is present is enough if it has all the members that the region uses. */
static Status requireOneEntry(const Construct *construct, const GccList *list, size_t at)
{
    Range entry;
    findPresence(construct, rangeAt(list, at), &entry);
    for (size_t other = 0; other < list->count; other++) {
        if (!isMemberOf(list, other, at) || containsRange(entry, rangeAt(list, other)))
            continue;
        fail(FERRY_UNSUPPORTED, "the region reaches its variables through their common block or equivalence, whose "
                                "members have been mapped apart");
        if (isGpu(construct->table->device))
            return addAdvice(FERRY_UNSUPPORTED, "map one variable that spans them all, move them to a module, or pass "
                                                "them as arguments to the procedure that has the region");
        return addAdvice(FERRY_UNSUPPORTED, "map one variable that spans them all; for a common block, compile with "
                                            "-fPIE, link with -pie, and do not strip the program");
    }
    return FERRY_OK;
}

Status completeBlock(Construct *construct, const GccList *list, size_t at, uint32_t flags)
{
    Range block = rangeAt(list, at), extent;
    if (!findLinkedRange(construct->table, block))
        return requireOneEntry(construct, list, at);
    for (uintptr_t begin = block.begin; begin < block.end; begin = extent.end)
        if (findPresence(construct, (Range){begin, begin + 1}, &extent) == MATCH_ABSENT)
            addItem(construct, begin, minSize(extent.end, block.end) - begin, begin, gccNameAt(list, at), flags);
    return FERRY_OK;
}
