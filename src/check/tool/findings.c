/* Works out what a bad access means, and writes it to the journal. Much of this runs in signal handlers. */
#include "check/tool/buffers.h"
#include "check/tool/host.h"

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

static SavedSite saveSite(Site site)
{
    SavedSite saved = {.call = frameAt(site.call)};
    if (site.place)
        strncpy(saved.place, site.place, sizeof saved.place - 1);
    return saved;
}

static void beginFinding(Cause cause, const char *name)
{
    finding = (CheckFinding){.cause = cause};
    if (name)
        strncpy(finding.name, name, sizeof finding.name - 1);
}

static void beginFindingOn(Cause cause, const Buffer *buffer)
{
    beginFinding(cause, buffer ? buffer->name : NULL);
    if (!buffer)
        return;
    finding.isUserBlock = buffer->kind == BUFFER_USER_BLOCK;
    finding.firstOffset = (int64_t)buffer->baseOffset;
    finding.size = sizeOf(buffer->device);
    finding.movedToDevice = buffer->movedToDevice;
    finding.mapped = saveSite(buffer->mapped);
    finding.moved = saveSite(buffer->moved);
    finding.released = saveSite(buffer->released);
}

static void setOffset(int64_t offset)
{
    finding.hasOffset = true;
    finding.offset = offset;
}

static void setDeviceAddress(const Buffer *buffer, uintptr_t address)
{
    if (buffer)
        setOffset((int64_t)(address - buffer->device.begin + buffer->baseOffset));
}

static void writeFinding(void)
{
    char path[NAME_BYTES];
    snprintf(path, sizeof path, "%s/" FINDINGS_FILE, journalDirectory);
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0 || write(file, &finding, sizeof finding) != sizeof finding)
        FETCH_ADD(counters->lostFindings, 1);
    if (file >= 0)
        close(file);
}

void endAfterFinding(void)
{
    FETCH_ADD(counters->stoppedProcesses, 1);
    fcloseall();
    _exit(EXIT_FAILURE);
}

static Cause causeOfStray(const Buffer *buffer, uintptr_t address)
{
    if (!buffer || buffer->released.call)
        return CAUSE_RELEASED;
    return address < buffer->device.begin ? CAUSE_BEFORE_SECTION : CAUSE_AFTER_SECTION;
}

/* The host may have put the old value back, or freed the original. */
static bool isStillStale(const Buffer *buffer, uintptr_t address)
{
    size_t offset = address - buffer->device.begin;
    return buffer->hostSnapshot && offset < sizeOf(buffer->host) &&
           buffer->hostSnapshot[offset] != *viewOf(VIEW_OPEN, buffer->home + offset);
}

static void beginWildFinding(const Fault *fault)
{
    Explanation explanation = explainHostAddress(fault->address);
    if (explanation.buffer)
        beginFindingOn(explanation.cause, explanation.buffer);
    else
        beginFinding(explanation.cause, explanation.name);
    if (explanation.name || explanation.buffer)
        setOffset(explanation.offset);
    finding.address = fault->address;
}

bool reportKernelFault(const Fault *fault)
{
    static const Cause byState[] = {
        [BYTE_UNWRITTEN] = CAUSE_UNWRITTEN, [BYTE_STALE] = CAUSE_STALE_DEVICE, [BYTE_RESENT] = CAUSE_RESENT};
    if (fault->isWild) {
        beginWildFinding(fault);
    } else {
        Buffer *buffer = fault->state == BYTE_OUTSIDE ? findNearestBuffer(fault->address) : findBuffer(fault->address);
        Cause cause = fault->state == BYTE_OUTSIDE ? causeOfStray(buffer, fault->address) : byState[fault->state];
        if (cause == CAUSE_STALE_DEVICE && !(buffer && isStillStale(buffer, fault->address)))
            return false;
        if (buffer && fault->state == BYTE_OUTSIDE && fault->isWrite)
            buffer->hasOverrun = true;
        if (isRepeat(cause, buffer ? buffer->name : NULL, fault->stack.frames[0].address))
            return true;
        beginFindingOn(cause, buffer);
        setDeviceAddress(buffer, fault->address);
    }
    finding.isWrite = fault->isWrite;
    finding.stack = fault->stack;
    finding.construct = saveSite(siteOf(runningConstruct));
    writeFinding();
    return true;
}

void reportOverrun(Buffer *buffer, uintptr_t address)
{
    buffer->hasOverrun = true;
    Cause cause = causeOfStray(buffer, address);
    if (isRepeat(cause, buffer->name, buffer->mapped.call))
        return;
    beginFindingOn(cause, buffer);
    setDeviceAddress(buffer, address);
    finding.isWrite = true;
    writeFinding();
}

bool reportHostRead(const Access *read, uintptr_t address, bool isUnwritten, uintptr_t instruction)
{
    const Buffer *buffer = findBufferOfHost(address);
    /* The C library's string functions read on beyond their own strings. */
    if (!buffer || (isWithin(instruction, libcCode) && !isWithin(read->range.begin, buffer->host)))
        return false;
    Cause cause = isUnwritten ? CAUSE_UNWRITTEN_ON_HOST : buffer->released.call ? CAUSE_DROPPED : CAUSE_STALE_HOST;
    if (!isRepeat(cause, buffer->name, instruction)) {
        beginFindingOn(cause, buffer);
        setOffset((int64_t)(address - buffer->host.begin + buffer->baseOffset));
        captureStack(&finding.stack, instruction);
        writeFinding();
    }
    clearMarks(buffer->host); /* the rest of the loop can run at full speed */
    return true;
}

void reportDevicePointer(uintptr_t address, bool isWrite, uintptr_t instruction)
{
    const Buffer *buffer = findNearestBuffer(address);
    beginFindingOn(CAUSE_DEVICE_POINTER, buffer);
    setDeviceAddress(buffer, address);
    finding.isWrite = isWrite;
    captureStack(&finding.stack, instruction);
    writeFinding();
}

void reportOversized(const Buffer *buffer, Range block)
{
    if (isRepeat(CAUSE_OVERSIZED, buffer->name, buffer->mapped.call))
        return;
    beginFindingOn(CAUSE_OVERSIZED, buffer);
    setOffset((int64_t)(block.end - buffer->host.begin + buffer->baseOffset));
    writeFinding();
}

static void reportLeak(const Buffer *buffer)
{
    if (isRepeat(CAUSE_LEAK, buffer->name, buffer->mapped.call))
        return;
    beginFindingOn(CAUSE_LEAK, buffer);
    writeFinding();
}

void reportLeaks(void)
{
    FOR_EACH_BUFFER(buffer, &liveBuffers)
    {
        checkEdges(buffer);
        if (buffer->kind == BUFFER_MAPPING)
            reportLeak(buffer);
    }
    FOR_EACH_BUFFER(buffer, &userBlocks)
    {
        checkEdges(buffer);
        reportLeak(buffer);
    }
}
