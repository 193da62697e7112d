/* Finds scalars that are mapped, and yet firstprivate in a region, as they are unless its own clauses name them.
 * That is a bug only if the region assigns to one. An optimiser deletes such an assignment, so the journal gets every
 * candidate, and `ferry check` looks at the source. */
#include "check/tool/findings.h"
#include "check/tool/host.h"

#include "dialect/names.h"
#include "mapping/construct.h"

#include <string.h>

enum { LARGEST_SCALAR = 32 };

static bool holdsValueOf(const MapItem *clause, const Buffer *buffer)
{
    uint64_t value;
    size_t size = sizeOf(buffer->host);
    return size <= sizeof value && tryToReadHost(&value, buffer->host) && memcmp(&value, &clause->base, size) == 0;
}

static bool isListed(const Buffer *buffer)
{
    FOR_EACH (clause, runningConstruct->clauses)
        if (!(clause->flags & MAP_FIRSTPRIVATE) && isWithin(clause->begin, buffer->host))
            return true;
    return false;
}

/* GCC does not mark what is implicit. OpenACC's copy is an item that is copied in, and OpenMP's mostly a bare value. */
static bool mayBeGccCopyOf(const MapItem *clause, const Buffer *buffer)
{
    bool isItself = clause->begin == buffer->host.begin && clause->size == sizeOf(buffer->host);
    if (isOpenAcc(runningConstruct))
        return isItself && clause->flags == MAP_TO && isImplicitName(clause->name);
    return (clause->flags & MAP_FIRSTPRIVATE) &&
           (clause->size ? isItself : holdsValueOf(clause, buffer) && !isListed(buffer));
}

static bool mayBeCopyOf(const MapItem *clause, const Buffer *buffer)
{
    size_t size = sizeOf(buffer->host);
    if (runningConstruct->gcc.convention != FERRY_CALL_LLVM)
        return mayBeGccCopyOf(clause, buffer);
    if (!(clause->flags & MAP_FIRSTPRIVATE) || !(clause->flags & MAP_IMPLICIT))
        return false;
    if (clause->size != size)
        return false;
    if (size > sizeof(uint64_t)) /* passed by its address */
        return clause->begin == buffer->host.begin;
    if (!isFlangName(clause->name))
        return clause->name && strcmp(clause->name, buffer->name) == 0;
    return holdsValueOf(clause, buffer); /* flang passes it with no name */
}

static void reportCandidate(Cause cause, const Buffer *buffer)
{
    if (isRepeat(cause, buffer->name, buffer->firstprivateIn.call))
        return;
    CheckFinding *finding = beginFindingOn(cause, buffer);
    finding->construct = saveSite(buffer->firstprivateIn);
    finding->isMatchedByValue = buffer->isMatchedByValue;
    writeFinding();
}

void findFirstprivateScalars(void)
{
    FOR_EACH_BUFFER (buffer, &liveBuffers) {
        spend(COST_BYTE, 100 * (1 + runningConstruct->clauses.count));
        if (buffer->kind != BUFFER_MAPPING || buffer->isRegionsOwn || !buffer->name ||
            sizeOf(buffer->host) > LARGEST_SCALAR)
            continue;
        FOR_EACH (clause, runningConstruct->clauses) {
            if (mayBeCopyOf(clause, buffer)) {
                buffer->firstprivateIn = siteOf(runningConstruct);
                buffer->isMatchedByValue = !clause->size || (isFlangName(clause->name) && !isOpenAcc(runningConstruct));
                reportCandidate(CAUSE_FIRSTPRIVATE, buffer);
            }
        }
    }
}

void followScalarCopy(const Event *event)
{
    Buffer *buffer = findBuffer(event->deviceAddress);
    if (!buffer)
        return;
    buffer->wasUploaded |= event->kind == EVENT_COPY_TO_DEVICE;
    if (event->kind == EVENT_COPY_FROM_DEVICE && event->isEnd && buffer->firstprivateIn.call && !buffer->wasUploaded &&
        !buffer->wasChanged)
        reportCandidate(CAUSE_FIRSTPRIVATE_UNWRITTEN, buffer);
}
