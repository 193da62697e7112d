/* Finds scalars that are mapped, and yet firstprivate in a region, as they are unless its own clauses name them.
 * That is a bug only if the region assigns to one. An optimiser deletes such an assignment, so the journal gets every
 * candidate, and `ferry check` looks at the source. */
#include "check/tool/findings.h"
#include "check/tool/host.h"

#include "dialect/names.h"
#include "mapping/construct.h"

#include <string.h>

enum { LARGEST_SCALAR = 32 };

static bool mayBeCopyOf(const MapItem *clause, const Buffer *buffer)
{
    size_t size = sizeOf(buffer->host);
    if (clause->size != size)
        return false;
    if (size > sizeof(uint64_t)) /* passed by its address */
        return clause->begin == buffer->host.begin;
    if (!isFlangName(clause->name))
        return clause->name && strcmp(clause->name, buffer->name) == 0;
    /* flang passes the value, with no name. */
    uint64_t value;
    return tryToReadHost(&value, buffer->host) && memcmp(&value, &clause->base, size) == 0;
}

static void reportCandidate(Cause cause, const Buffer *buffer)
{
    if (isRepeat(cause, buffer->name, buffer->firstprivateIn.call))
        return;
    CheckFinding *finding = beginFindingOn(cause, buffer);
    finding->construct = saveSite(buffer->firstprivateIn);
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
            bool isImplicitCopy = (clause->flags & MAP_FIRSTPRIVATE) && (clause->flags & MAP_IMPLICIT);
            if (isImplicitCopy && mayBeCopyOf(clause, buffer)) {
                buffer->firstprivateIn = siteOf(runningConstruct);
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
