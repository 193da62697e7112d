/* What sending and receiving mean to the checker. On the device, they are like a kernel's reads and writes. On the
 * host, they are like system calls, since another process or a network card may do the copying. */
#include "check/mpi/calls.h"
#include "check/tool/host.h"
#include "check/tool/order/hooks.h"

#include <string.h>

static void blameOn(const Call *call)
{
    const char *name = call->routine->name;
    runningMpiCall = name + (name[0] == 'P');
}

static void reportByte(uintptr_t address, ByteState state, bool isWrite, const Call *call)
{
    static Fault fault; /* too large for a small stack */
    fault.address = address;
    fault.state = state;
    fault.isWrite = isWrite;
    captureStack(&fault.stack, call->caller);
    reportKernelFault(&fault);
}

static Range homesOf(Range device)
{
    return (Range){homeOf(device.begin), homeOf(device.begin) + sizeOf(device)};
}

/* The bytes up to the first that lies in no buffer, which is reported. */
static Range keepInBounds(Range device, bool isWrite, const Call *call)
{
    const uint8_t *states = viewOf(VIEW_STATES, homeOf(device.begin));
    const uint8_t *outside = memchr(states, BYTE_OUTSIDE, sizeOf(device));
    if (!outside)
        return device;
    device.end = device.begin + (size_t)(outside - states);
    reportByte(device.end, BYTE_OUTSIDE, isWrite, call);
    return device;
}

static Range offsetsIn(const Buffer *buffer, Range device)
{
    return (Range){device.begin - buffer->device.begin, minSize(device.end, buffer->device.end) - buffer->device.begin};
}

static bool isValueUnwritten(Range homes)
{
    /* An unwatched write of a byte or two may happen to have stored what POISON has there. */
    if (sizeOf(homes) < sizeof POISON && (*flagsOf(homes.begin) & PAGE_EVER_UNWATCHED))
        return false;
    while (homes.begin < homes.end && isByteUnwritten(homes.begin))
        homes.begin++;
    return homes.begin == homes.end;
}

/* What is wrong with the device's bytes in one message. An address is that of the first such byte, or zero. */
typedef struct {
    uintptr_t unwritten, stale;
    ByteState howStale;
    bool hasWritten;
} Flaws;

static void findUnwritten(Flaws *flaws, Range device, size_t valueBytes)
{
    Range homes = homesOf(device);
    for (uintptr_t home = homes.begin; home < homes.end && !(flaws->unwritten && flaws->hasWritten);) {
        bool isSuspect = *flagsOf(home) & PAGE_UNWRITTEN;
        size_t size = isSuspect ? valueBytes : alignUp(pageOf(home) + PAGE_BYTES - home, valueBytes);
        /* The last value of a run of bytes overlaps the one before, and so is no smaller. */
        uintptr_t end = minSize(home + size, homes.end), begin = maxSize(end - valueBytes, homes.begin);
        if (!isSuspect || !isValueUnwritten((Range){begin, end}))
            flaws->hasWritten = true;
        else if (!flaws->unwritten)
            flaws->unwritten = device.begin + (begin - homes.begin);
        home = end;
    }
}

static void judgeSentRun(Flaws *flaws, const Run *run, bool isWatched, const Call *call)
{
    Range device = keepInBounds(run->bytes, false, call);
    Buffer *buffer = sizeOf(device) ? findBuffer(device.begin) : NULL;
    if (!buffer)
        return;
    noteDeviceUse(device, false, call->caller);
    findUnwritten(flaws, device, run->valueBytes);
    if (!isWatched || flaws->stale)
        return;
    findChangesOnBothSides(buffer, offsetsIn(buffer, device));
    Range homes = homesOf(device);
    for (ByteState state = BYTE_STALE; state <= BYTE_RESENT && !flaws->stale; state++) {
        uintptr_t stale = findStaleByte(homes, state);
        flaws->stale = stale ? device.begin + (stale - homes.begin) : 0;
        flaws->howStale = state;
    }
}

static void judgeSent(const Runs *sent, bool isWatched, const Call *call)
{
    Flaws flaws = {0};
    FOR_EACH (run, *sent)
        if (homeOf(run->bytes.begin))
            judgeSentRun(&flaws, run, isWatched, call);
    if (flaws.stale)
        reportByte(flaws.stale, flaws.howStale, false, call);
    /* Halo buffers often have room that neither side looks at, and a use of it is still found at the receiver. */
    if (flaws.unwritten && flaws.hasWritten)
        reportMpiWarning(CAUSE_PARTLY_UNWRITTEN, flaws.unwritten, call->caller);
    else if (flaws.unwritten)
        reportByte(flaws.unwritten, BYTE_UNWRITTEN, false, call);
}

static bool isUnwrittenOnHost(const Runs *runs)
{
    FOR_EACH (run, *runs) {
        for (uintptr_t at = run->bytes.begin; at < run->bytes.end; at += 64) {
            Range piece = {at, minSize(at + 64, run->bytes.end)};
            if ((size_t)__builtin_popcountll(findUnwrittenOnHost(piece)) < sizeOf(piece))
                return false;
        }
    }
    return true;
}

/* A halo that goes by way of the host, and that no kernel had packed. The receiver cannot tell. */
static void judgeSentFromHost(const Runs *sent, const Call *call)
{
    if (countBytes(sent) < sizeof POISON || !mayHaveMarks(sent->at[0].bytes))
        return;
    Access first = {sent->at[0].bytes, true, false};
    enterChecker();
    if (isUnwrittenOnHost(sent))
        reportHostRead(&first, first.range.begin, true, call->caller);
    leaveChecker();
}

/* Returns whether any run is on the device. */
static bool openHostRuns(const Runs *runs, SystemUse use, const Call *call)
{
    bool hasDeviceRun = false;
    FOR_EACH (run, *runs) {
        if (homeOf(run->bytes.begin))
            hasDeviceRun = true;
        else
            openForSystem(run->bytes, use, call->caller);
    }
    return hasDeviceRun;
}

static void forDeviceRuns(const Runs *runs, void (*work)(Range homes))
{
    FOR_EACH (run, *runs) {
        if (!homeOf(run->bytes.begin))
            continue;
        work(homesOf(run->bytes));
        spend(COST_BYTE, 4 * sizeOf(run->bytes) + PAGE_BYTES);
    }
}

void beginExchange(Exchange *exchange, Call *call)
{
    blameOn(call);
    judgeSentFromHost(&exchange->sent, call);
    bool sendsFromDevice = openHostRuns(&exchange->sent, SYSTEM_READS, call);
    exchange->isActive = openHostRuns(&exchange->received, SYSTEM_WRITES, call);
    bool outlastsCall = exchange->isActive && findArgument(call, 'q');
    if (sendsFromDevice || outlastsCall) {
        enterChecker();
        bool isWatched = shouldWatchConstruct((const void *)call->caller);
        judgeSent(&exchange->sent, isWatched, call);
        exchange->isAwaited = outlastsCall && isWatched;
        if (exchange->isAwaited)
            forDeviceRuns(&exchange->received, beginAwaiting);
        leaveChecker();
    }
    runningMpiCall = NULL;
}

static void markReceived(Range bytes, bool isWatched, const Call *call)
{
    Range device = keepInBounds(bytes, true, call);
    Buffer *buffer = sizeOf(device) ? findBuffer(device.begin) : NULL;
    if (!buffer)
        return;
    noteDeviceUse(device, true, call->caller);
    acceptOutsideWrite(buffer, offsetsIn(buffer, device), isWatched);
}

static size_t countReceivedBytes(const void *status)
{
    int isCancelled = false;
    int64_t bytes = 0;
    mpi.Test_cancelled(status, &isCancelled);
    if (!isCancelled)
        mpi.Get_elements_x(status, mpi.byte, &bytes);
    return (size_t)bytes;
}

void endExchange(Exchange *exchange, const void *status, const Call *call)
{
    if (!exchange->isActive)
        return;
    exchange->isActive = false;
    size_t left = status && exchange->routine->pattern == POINT_TO_POINT ? countReceivedBytes(status) : SIZE_MAX;
    blameOn(call);
    enterChecker();
    bool isWatched = shouldWatchConstruct((const void *)call->caller);
    if (exchange->isAwaited)
        forDeviceRuns(&exchange->received, endAwaiting);
    FOR_EACH (run, exchange->received) {
        size_t size = minSize(sizeOf(run->bytes), left);
        left -= size;
        if (size && homeOf(run->bytes.begin))
            markReceived((Range){run->bytes.begin, run->bytes.begin + size}, isWatched, call);
    }
    if (isWatched)
        beginStretch();
    runningMpiCall = NULL;
    leaveChecker();
}

void disposeOfExchange(Exchange *exchange)
{
    free(exchange->sent.at);
    free(exchange->received.at);
}

void noteUncoveredUse(uintptr_t address, const Call *call)
{
    if (!homeOf(address)) {
        openArguments(&(long){(long)address}, 1, PTRDIFF_MAX);
        return;
    }
    blameOn(call);
    enterChecker();
    reportMpiWarning(CAUSE_UNCOVERED_CALL, address, call->caller);
    Buffer *buffer = findBuffer(address);
    if (buffer && !buffer->isUncovered) {
        buffer->isUncovered = true;
        setStates(homesOf(buffer->device), BYTE_VALID);
        stopFollowingHost(buffer);
    }
    runningMpiCall = NULL;
    leaveChecker();
}
