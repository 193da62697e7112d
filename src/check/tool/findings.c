/* Works out what a bad access means, and writes it to the journal. Much of this runs in signal handlers. */
#include "check/tool/host.h"
#include "check/tool/links.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { WRITTEN_BITS = 14 };

static CheckFinding finding;

/* `ferry check` folds repeats by their lines. This keeps the journal short. */
static bool isRepeat(Cause cause, const char *name, uintptr_t where)
{
    static uintptr_t written[1 << WRITTEN_BITS];
    uintptr_t key = (hashAddress(where, 64) + (uintptr_t)name) * CAUSE_COUNT + cause;
    uintptr_t *slot = &written[hashAddress(key, WRITTEN_BITS)];
    bool wasWritten = *slot == key;
    *slot = key;
    return wasWritten;
}

static Origination originationOf(Moment moment)
{
    Origination origination = {.call = frameAt(moment.call)};
    if (moment.place)
        strncpy(origination.place, moment.place, sizeof origination.place - 1);
    return origination;
}

static void beginFinding(Cause cause, const char *name)
{
    finding = (CheckFinding){.cause = cause};
    if (name)
        strncpy(finding.name, name, sizeof finding.name - 1);
}

static void beginFindingOn(Cause cause, const Link *link)
{
    beginFinding(cause, link ? link->name : NULL);
    if (!link)
        return;
    finding.isUserBlock = link->kind == LINK_USER_BLOCK;
    finding.firstOffset = (int64_t)link->lead;
    finding.size = sizeOf(link->device);
    finding.movedToDevice = link->movedToDevice;
    finding.mapped = originationOf(link->mapped);
    finding.moved = originationOf(link->moved);
    finding.released = originationOf(link->released);
}

static void setOffset(int64_t offset)
{
    finding.hasOffset = true;
    finding.offset = offset;
}

static void setDeviceAddress(const Link *link, uintptr_t address)
{
    if (link)
        setOffset((int64_t)(address - link->device.begin + link->lead));
}

static void writeFinding(void)
{
    char path[NAME_BYTES];
    snprintf(path, sizeof path, "%s/" FINDINGS_FILE, journalDirectory);
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0 || write(file, &finding, sizeof finding) != sizeof finding)
        FETCH_ADD(tally->lostFindings, 1);
    if (file >= 0)
        close(file);
}

void endAfterFinding(void)
{
    FETCH_ADD(tally->stoppedProcesses, 1);
    fcloseall();
    _exit(EXIT_FAILURE);
}

static Cause causeOfStray(const Link *link, uintptr_t address)
{
    if (!link || link->released.call)
        return CAUSE_RELEASED;
    return address < link->device.begin ? CAUSE_BEFORE_SECTION : CAUSE_AFTER_SECTION;
}

/* The host may have put the old value back, or be gone. */
static bool isStillStale(const Link *link, uintptr_t address)
{
    size_t offset = address - link->device.begin;
    return link->hostSeen && offset < sizeOf(link->host) &&
           link->hostSeen[offset] != *viewOf(VIEW_OPEN, link->home + offset);
}

static void beginWildFinding(const Fault *fault)
{
    Suspect suspect = explainHostAddress(fault->address);
    if (suspect.link)
        beginFindingOn(suspect.cause, suspect.link);
    else
        beginFinding(suspect.cause, suspect.name);
    if (suspect.name || suspect.link)
        setOffset(suspect.offset);
    finding.address = fault->address;
}

bool reportKernelFault(const Fault *fault)
{
    static const Cause byState[] = {
        [BYTE_UNWRITTEN] = CAUSE_UNWRITTEN, [BYTE_STALE] = CAUSE_STALE_DEVICE, [BYTE_RESENT] = CAUSE_RESENT};
    if (fault->isWild) {
        beginWildFinding(fault);
    } else {
        Link *link = fault->state == BYTE_OUTSIDE ? findNearestLink(fault->address) : findLink(fault->address);
        Cause cause = fault->state == BYTE_OUTSIDE ? causeOfStray(link, fault->address) : byState[fault->state];
        if (cause == CAUSE_STALE_DEVICE && !(link && isStillStale(link, fault->address)))
            return false;
        if (link && fault->state == BYTE_OUTSIDE && fault->isWrite)
            link->hasOverrun = true;
        if (isRepeat(cause, link ? link->name : NULL, fault->trace.frames[0].address))
            return true;
        beginFindingOn(cause, link);
        setDeviceAddress(link, fault->address);
    }
    finding.isWrite = fault->isWrite;
    finding.trace = fault->trace;
    finding.construct = originationOf(momentOf(runningConstruct));
    writeFinding();
    return true;
}

void reportOverrun(Link *link, uintptr_t address)
{
    link->hasOverrun = true;
    Cause cause = causeOfStray(link, address);
    if (isRepeat(cause, link->name, link->mapped.call))
        return;
    beginFindingOn(cause, link);
    setDeviceAddress(link, address);
    finding.isWrite = true;
    writeFinding();
}

bool reportHostRead(const Access *read, uintptr_t address, bool isUnwritten, uintptr_t instruction)
{
    const Link *link = findLinkOfHost(address);
    /* The C library's string functions read on beyond their own strings. */
    if (!link || (isWithin(instruction, libcCode) && !isWithin(read->range.begin, link->host)))
        return false;
    Cause cause = isUnwritten ? CAUSE_UNWRITTEN_ON_HOST : link->released.call ? CAUSE_DROPPED : CAUSE_STALE_HOST;
    if (!isRepeat(cause, link->name, instruction)) {
        beginFindingOn(cause, link);
        setOffset((int64_t)(address - link->host.begin + link->lead));
        captureTrace(&finding.trace, instruction);
        writeFinding();
    }
    clearMarks(link->host); /* the rest of the loop can run at full speed */
    return true;
}

void reportDevicePointer(uintptr_t address, bool isWrite, uintptr_t instruction)
{
    const Link *link = findNearestLink(address);
    beginFindingOn(CAUSE_DEVICE_POINTER, link);
    setDeviceAddress(link, address);
    finding.isWrite = isWrite;
    captureTrace(&finding.trace, instruction);
    writeFinding();
}

void reportOversized(const Link *link, Range block)
{
    if (isRepeat(CAUSE_OVERSIZED, link->name, link->mapped.call))
        return;
    beginFindingOn(CAUSE_OVERSIZED, link);
    setOffset((int64_t)(block.end - link->host.begin + link->lead));
    writeFinding();
}

static void reportLeak(const Link *link)
{
    if (isRepeat(CAUSE_LEAK, link->name, link->mapped.call))
        return;
    beginFindingOn(CAUSE_LEAK, link);
    writeFinding();
}

void reportLeaks(void)
{
    FOR_EACH_LINK (link, &liveLinks) {
        checkEdges(link);
        if (link->kind == LINK_MAPPING)
            reportLeak(link);
    }
    FOR_EACH_LINK (link, &userBlocks) {
        checkEdges(link);
        reportLeak(link);
    }
}
