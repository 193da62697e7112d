/* Follows a kernel's loads of unwritten bytes to their use; see check/trail/trail.h. */
#include "check/device/device.h"

enum { SITE_BITS = 12 };

/* Hashes of the instructions that have loaded unwritten bytes in this launch. */
static bool knownSites[1 << SITE_BITS];
static bool hasKnownSites;
static int64_t stepAllowance;

static THREAD_LOCAL int stepsLeft;
static THREAD_LOCAL bool hasLoaded;

static uint64_t findUnwrittenBytes(Range range)
{
    uintptr_t home = homeOf(range.begin);
    if (!home || !homeOf(range.end) || !((*flagsOf(home) | *flagsOf(home + sizeOf(range))) & PAGE_UNWRITTEN))
        return 0;
    uint64_t bytes = 0;
    for (size_t at = 0; at < sizeOf(range); at++)
        bytes |= (uint64_t)isByteUnwritten(home + at) << at;
    hasLoaded |= bytes != 0;
    return bytes;
}

static bool isWholeVariable(Range range)
{
    return isInGuardedView(range.begin) && *viewOf(VIEW_STATES, range.begin) != BYTE_OUTSIDE &&
           *viewOf(VIEW_STATES, range.begin - 1) == BYTE_OUTSIDE && *viewOf(VIEW_STATES, range.end) == BYTE_OUTSIDE;
}

static const WatchedMemory deviceMemory = {findUnwrittenBytes, isWholeVariable};

void prepareToFollow(int64_t allowance)
{
    stepAllowance = allowance;
    for (size_t at = 0; hasKnownSites && at < COUNT_OF(knownSites); at++)
        knownSites[at] = false;
    hasKnownSites = false;
}

static bool endTrail(void)
{
    stepsLeft = 0;
    forgetTrail();
    return false;
}

/* Each instruction's first load is followed, so copying much padding does not hide a bug elsewhere in the kernel. */
static bool decideToGoOn(uintptr_t instruction)
{
    bool *isKnown = &knownSites[hashAddress(instruction, SITE_BITS)];
    if (hasLoaded && (!*isKnown || LOAD(stepAllowance) > 0)) {
        stepsLeft = TRAIL_STEPS;
        *isKnown = hasKnownSites = true;
    }
    hasLoaded = false;
    return stepsLeft > 0 && isFollowing() ? true : endTrail();
}

/* An unwatched write of a byte or two may happen to have stored what POISON has there. */
static bool isCertain(UnwrittenUse use)
{
    return use.size >= sizeof POISON || !(*flagsOf(homeOf(use.origin)) & PAGE_EVER_UNWATCHED);
}

static bool follow(const ucontext_t *context)
{
    uintptr_t instruction = instructionOf(context);
    UnwrittenUse use = followInstruction(context, isImageCode(instruction) ? &deviceMemory : NULL);
    if (!use.origin || !isCertain(use))
        return decideToGoOn(instruction);
    reportFault(use.origin, BYTE_UNWRITTEN, false, instruction);
    hasLoaded = false;
    return endTrail();
}

void followFault(ucontext_t *context)
{
    bool isSeenAlready = stepsLeft > 0;
    if (!isSeenAlready && follow(context))
        setStepping(context, true);
}

bool followStep(const ucontext_t *context)
{
    if (stepsLeft <= 0)
        return false;
    stepsLeft--;
    FETCH_ADD(stepAllowance, -1);
    FETCH_ADD(CHANNEL->watchedAccesses, STEP_COST);
    /* A system call may write anywhere, block SIGTRAP, or start a thread that inherits the stepping. */
    return decodeAt(context).isSystemCall ? endTrail() : follow(context);
}

bool followKernelsCopy(Range to, uintptr_t from, uintptr_t caller, uintptr_t stackPointer)
{
    if (stepsLeft <= 0 && !(homeOf(from) && (*flagsOf(homeOf(from)) & PAGE_UNWRITTEN)))
        return false;
    forgetTrailOfCall(stackPointer);
    followCopy(to, from, &deviceMemory);
    return decideToGoOn(caller);
}
