/* Works out what a bad access means. Much of this runs in signal handlers. */
#include "check/tool/findings.h"
#include "check/tool/host.h"
#include "support/units.h"

#include <stdio.h>
#include <unistd.h>

static void setDeviceAddress(CheckFinding *finding, const Buffer *buffer, uintptr_t address)
{
    if (buffer)
        setOffset(finding, (int64_t)(address - buffer->device.begin + buffer->baseOffset));
}

void endAfterFinding(void)
{
    FETCH_ADD(counters->stoppedProcesses, 1);
    failKeepingFortranOutput();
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

bool reportKernelFault(const Fault *fault)
{
    static const Cause byState[] = {[BYTE_UNWRITTEN] = CAUSE_UNWRITTEN,
                                    [BYTE_STALE] = CAUSE_STALE_DEVICE,
                                    [BYTE_RESENT] = CAUSE_RESENT,
                                    [BYTE_AWAITED] = CAUSE_AWAITED_RECEIVE};
    if (fault->isWild) {
        reportWildAccess(fault);
        return true;
    }
    Buffer *buffer = fault->state == BYTE_OUTSIDE ? findNearestBuffer(fault->address) : findBuffer(fault->address);
    Cause cause = fault->state == BYTE_OUTSIDE ? causeOfStray(buffer, fault->address) : byState[fault->state];
    if (cause == CAUSE_STALE_DEVICE && !buffer)
        return reportUnsentStatic(fault);
    if (cause == CAUSE_STALE_DEVICE && !isStillStale(buffer, fault->address))
        return false;
    if (buffer && fault->state == BYTE_OUTSIDE && fault->isWrite)
        buffer->hasOverrun = true;
    if (isRepeat(cause, buffer ? buffer->name : NULL, fault->stack.frames[0].address))
        return true;
    CheckFinding *finding = beginFindingOn(cause, buffer);
    setDeviceAddress(finding, buffer, fault->address);
    setFault(finding, fault);
    writeFinding();
    return true;
}

void reportOverrun(Buffer *buffer, uintptr_t address)
{
    buffer->hasOverrun = true;
    Cause cause = causeOfStray(buffer, address);
    if (isRepeat(cause, buffer->name, buffer->mapped.call))
        return;
    CheckFinding *finding = beginFindingOn(cause, buffer);
    setDeviceAddress(finding, buffer, address);
    finding->isWrite = true;
    writeFinding();
}

bool reportHostRead(const Access *read, uintptr_t address, bool isUnwritten, uintptr_t instruction)
{
    const Buffer *buffer = findBufferOfHost(address);
    /* The C library's string functions read on beyond their own strings. */
    if (!buffer || (isWithin(instruction, libcCode) && !isWithin(read->range.begin, buffer->host)))
        return false;
    Cause ifUnwritten = buffer->holdsUnwrittenCopy ? CAUSE_UNWRITTEN_COPY_ON_HOST : CAUSE_UNWRITTEN_ON_HOST;
    Cause cause = isUnwritten ? ifUnwritten : buffer->released.call ? CAUSE_DROPPED : CAUSE_STALE_HOST;
    if (!isRepeat(cause, buffer->name, instruction)) {
        CheckFinding *finding = beginFindingOn(cause, buffer);
        setOffset(finding, (int64_t)(address - buffer->host.begin + buffer->baseOffset));
        captureStack(&finding->stack, instruction);
        writeFinding();
    }
    clearMarks(buffer->host); /* the rest of the loop can run at full speed */
    return true;
}

void reportDevicePointer(uintptr_t address, bool isWrite, uintptr_t instruction)
{
    const Buffer *buffer = findNearestBuffer(address);
    CheckFinding *finding = beginFindingOn(CAUSE_DEVICE_POINTER, buffer);
    setDeviceAddress(finding, buffer, address);
    finding->isWrite = isWrite;
    captureStack(&finding->stack, instruction);
    writeFinding();
}

void reportOversized(const Buffer *buffer, Range block)
{
    if (isRepeat(CAUSE_OVERSIZED, buffer->name, buffer->mapped.call))
        return;
    CheckFinding *finding = beginFindingOn(CAUSE_OVERSIZED, buffer);
    setOffset(finding, (int64_t)(block.end - buffer->host.begin + buffer->baseOffset));
    writeFinding();
}

void reportMpiWarning(Cause cause, uintptr_t deviceAddress, uintptr_t instruction)
{
    const Buffer *buffer = findNearestBuffer(deviceAddress);
    if (isRepeat(cause, buffer ? buffer->name : NULL, instruction))
        return;
    CheckFinding *finding = beginFindingOn(cause, buffer);
    setDeviceAddress(finding, buffer, deviceAddress);
    captureStack(&finding->stack, instruction);
    writeFinding();
}

void reportReason(Cause cause, const char *text)
{
    if (isRepeat(cause, NULL, 0))
        return;
    saveText(beginFinding(cause, NULL)->text, text);
    writeFinding();
}

static void judgeAtExit(Buffer *buffer, bool looksForLeaks)
{
    checkEdges(buffer);
    if (looksForLeaks && !isRepeat(CAUSE_LEAK, buffer->name, buffer->mapped.call)) {
        beginFindingOn(CAUSE_LEAK, buffer);
        writeFinding();
    }
}

/* A program that gives up, as with `error stop` or MPI_Abort, has had no occasion to release anything. */
void reportAtExit(int status)
{
    FOR_EACH_BUFFER (buffer, &liveBuffers)
        judgeAtExit(buffer, status == 0 && buffer->kind == BUFFER_MAPPING && !buffer->isDeclaredLocal);
    FOR_EACH_BUFFER (buffer, &userBlocks)
        judgeAtExit(buffer, status == 0);
}
