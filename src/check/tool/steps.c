/* The handlers for the program's faults and single steps; see host.h. */
#include "check/tool/buffers.h"
#include "check/tool/host.h"
#include "check/tool/order/hooks.h"
#include "check/trail/trail.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>

#define LARGEST_FRAME (1024 * MIB)

Range libcCode, libompCode;
static Range libgompCode;
bool hasMpi;
THREAD_LOCAL sigjmp_buf *faultEscape;

/* A function whose entry changes the course of a stretch. */
typedef enum {
    LANDMARK_NONE,
    LANDMARK_CONSTRUCT, /* the stretch is suspended, as stepping through the runtime would use it up */
    LANDMARK_FORK,      /* the stretch ends on its return, as other threads will have written unwatched */
    LANDMARK_END,       /* the stretch ends now: other threads may have written, or the program is ending */
} Landmark;

static struct {
    const char *name;
    Landmark kind;
    uintptr_t address;
} landmarks[] = {
    {"__tgt_target_kernel", LANDMARK_CONSTRUCT, 0},
    {"__tgt_target_data_begin_mapper", LANDMARK_CONSTRUCT, 0},
    {"__tgt_target_data_end_mapper", LANDMARK_CONSTRUCT, 0},
    {"__tgt_target_data_update_mapper", LANDMARK_CONSTRUCT, 0},
    {"GOMP_target_ext", LANDMARK_CONSTRUCT, 0},
    {"GOMP_target_data_ext", LANDMARK_CONSTRUCT, 0},
    {"GOMP_target_enter_exit_data", LANDMARK_CONSTRUCT, 0},
    {"GOMP_target_update_ext", LANDMARK_CONSTRUCT, 0},
    {"GOACC_parallel_keyed", LANDMARK_CONSTRUCT, 0},
    {"GOACC_data_start", LANDMARK_CONSTRUCT, 0},
    {"GOACC_enter_data", LANDMARK_CONSTRUCT, 0},
    {"GOACC_exit_data", LANDMARK_CONSTRUCT, 0},
    {"GOACC_update", LANDMARK_CONSTRUCT, 0},
    {"GOMP_parallel", LANDMARK_FORK, 0},
    {"GOMP_barrier", LANDMARK_END, 0},
    {"GOMP_taskwait", LANDMARK_END, 0},
    {"GOMP_taskgroup_end", LANDMARK_END, 0},
    {"__kmpc_fork_call", LANDMARK_FORK, 0},
    {"__kmpc_fork_teams", LANDMARK_FORK, 0},
    {"__kmpc_barrier", LANDMARK_END, 0},
    {"__kmpc_omp_taskwait", LANDMARK_END, 0},
    {"__kmpc_end_taskgroup", LANDMARK_END, 0},
    {"pthread_join", LANDMARK_END, 0},
    {"pthread_barrier_wait", LANDMARK_END, 0},
    {"exit", LANDMARK_END, 0},
};

static THREAD_LOCAL int64_t stepsLeft;
static THREAD_LOCAL uintptr_t lastStackPointer;
static THREAD_LOCAL uintptr_t forkStackPointer;
/* A stretch that began at a fault may be inside a parallel loop, so it ends on reaching libomp. */
static THREAD_LOCAL bool beganAtFault;
static THREAD_LOCAL bool isInHandler;
static THREAD_LOCAL unsigned skippedCalls;
static THREAD_LOCAL uint64_t knownOpenings;
/* Lies on the closed page that is open while this thread runs one instruction. Zero if none is. */
static THREAD_LOCAL uintptr_t openedAddress;

void pauseStepping(void)
{
    setOwnStepping(false);
    if (stepsLeft > 0 && !isInHandler)
        forgetTrail();
}

void resumeStepping(void)
{
    if (stepsLeft > 0 && !isInHandler && !skippedCalls)
        setOwnStepping(true);
}

void beginSkippedCall(void)
{
    pauseStepping();
    skippedCalls++;
}

void endSkippedCall(void)
{
    skippedCalls--;
    resumeStepping();
}

void suspendStretch(void)
{
    if (stepsLeft > 0)
        forgetTrail();
    stepsLeft = 0;
}

void endStretch(void)
{
    suspendStretch();
    forgetOpenMarks();
    loseEpilogue();
}

static bool hasWorkForSteps(void)
{
    return hasOpenMarks() || hasOpenGuards() || isFollowing() || isWatchingEpilogue();
}

static void beginStretchUnder(const sigset_t *blocked)
{
    stepsLeft = stepAllowance();
    lastStackPointer = forkStackPointer = 0;
    beganAtFault = isInHandler;
    if (!hasWorkForSteps() || sigismember(blocked, SIGTRAP))
        endStretch();
}

void beginStretch(void)
{
    sigset_t blocked;
    NEXT(pthread_sigmask)(SIG_BLOCK, NULL, &blocked);
    beginStretchUnder(&blocked);
}

static Landmark landmarkAt(const ucontext_t *context)
{
    for (size_t at = 0; at < COUNT_OF(landmarks); at++)
        if (instructionOf(context) == landmarks[at].address)
            return landmarks[at].kind;
    return LANDMARK_NONE;
}

bool isHostRuntime(uintptr_t instruction)
{
    return isWithin(instruction, libompCode) || isWithin(instruction, libgompCode);
}

/* SIGTRAP would be fatal if the call blocked it, and a new thread or program must not inherit the stepping. */
static bool endsStepping(const Instruction *instruction, const ucontext_t *context)
{
    switch (instruction->isSystemCall ? context->uc_mcontext.gregs[REG_RAX] : -1) {
    case SYS_rt_sigprocmask:
    case SYS_rt_sigreturn:
    case SYS_clone:
    case SYS_clone3:
    case SYS_fork:
    case SYS_vfork:
    case SYS_execve:
    case SYS_execveat:
        return true;
    default:
        return landmarkAt(context) == LANDMARK_END || (beganAtFault && isHostRuntime(instructionOf(context)));
    }
}

static bool isWholeGlobal(Range range)
{
    Range global = findGlobal(range.begin).range;
    return global.begin == range.begin && global.end == range.end;
}

static void followOnHost(const ucontext_t *context)
{
    static const WatchedMemory hostMemory = {findUnwrittenOnHost, isWholeGlobal};
    uintptr_t at = instructionOf(context);
    UnwrittenUse use = followInstruction(context, isWithin(at, libcCode) ? NULL : &hostMemory);
    /* A byte or two that an unwatched kernel wrote may look unwritten, but not the whole word that they are taken from,
     * as an exponent is for printing. */
    Range word = {use.origin, use.origin + sizeof POISON};
    if (!use.origin || (use.size < sizeof POISON && findUnwrittenOnHost(word) != (1U << sizeof POISON) - 1))
        return;
    reportHostRead(&(Access){word, true, false}, use.origin, true, at);
    forgetTrail();
}

/* Returns whether stepping can go on. */
static bool judgeStep(const ucontext_t *context, uintptr_t faultAddress)
{
    uintptr_t at = instructionOf(context), stackPointer = (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
    if (lastStackPointer && stackPointer - lastStackPointer < LARGEST_FRAME)
        clearMarks((Range){lastStackPointer, stackPointer});
    lastStackPointer = stackPointer;
    Instruction instruction = decodeAt(context);
    judgeEpilogueStep(&instruction, at, stackPointer);
    bool isProgram = !isInRuntime && !isWithin(at, coreCode) && !isWithin(at, toolCode);
    if (isProgram)
        followOnHost(context);
    else
        forgetTrail();
    for (size_t index = 0; index < instruction.count; index++) {
        Access access = instruction.accesses[index];
        /* Each repetition traps by itself, so only this page is at stake. */
        if (instruction.isRepeated)
            access.range = partOnPage(access.range, faultAddress ? faultAddress : access.range.begin);
        access.reads &= isProgram;
        judgeHostAccess(&access, at);
    }
    if (!forkStackPointer && landmarkAt(context) == LANDMARK_FORK)
        forkStackPointer = stackPointer;
    return !endsStepping(&instruction, context) && !(forkStackPointer && stackPointer > forkStackPointer);
}

static void closeOpenedPage(void)
{
    int savedError = errno;
    isInHandler = true;
    enterChecker();
    closeAfterRead(openedAddress);
    leaveChecker();
    openedAddress = 0;
    isInHandler = false;
    errno = savedError;
}

/* The C library's string functions read on beyond their own strings, and how far is not known here. */
static void onWatchpoint(uintptr_t address, const ucontext_t *context)
{
    uintptr_t at = instructionOf(context) - 1;
    if (isInChecker || isInRuntime || isWithin(at, coreCode) || isWithin(at, toolCode) || isWithin(at, libcCode))
        return;
    int savedError = errno;
    isInHandler = true;
    enterChecker();
    judgeWatchedAccess(address, at);
    leaveChecker();
    isInHandler = false;
    errno = savedError;
}

static void onStep(int number, siginfo_t *info, void *context)
{
    enum { TRAP_FROM_WATCHPOINT = 6 }; /* TRAP_PERF, which the C library lacks */
    if (info->si_code == TRAP_FROM_WATCHPOINT) {
        onWatchpoint((uintptr_t)info->si_addr, context);
        return;
    }
    if (info->si_code != TRAP_TRACE) {
        passOnSignal(number, info, context);
        return;
    }
    if (isInChecker) /* the checker is about to call pauseStepping */
        return;
    if (holdsHeapLock) /* the checker's lock comes before that one */
        return;
    if (openedAddress) {
        closeOpenedPage();
        setStepping(context, stepsLeft > 0);
        if (stepsLeft <= 0)
            return;
    }
    if (stepsLeft > 0 && landmarkAt(context) == LANDMARK_CONSTRUCT) {
        isInRuntime = true;
        suspendStretch();
        setStepping(context, false);
        return;
    }
    int savedError = errno;
    isInHandler = true;
    bool goesOn = stepsLeft > 1 && tryToEnterChecker();
    if (goesOn) {
        stepsLeft--;
        spend(COST_STEP, 1);
        goesOn = judgeStep(context, 0) && hasWorkForSteps();
        leaveChecker();
    }
    if (!goesOn) {
        endStretch();
        setStepping(context, false);
    }
    isInHandler = false;
    errno = savedError;
}

/* Not for the C library: what it reads may be on its way to a system call, so the page is left open. */
static bool mayOpenForOneRead(const ucontext_t *context)
{
    return !openedAddress && !isInRuntime && !isWriteFault(context) && !isWithin(instructionOf(context), libcCode) &&
           !sigismember(&context->uc_sigmask, SIGTRAP) && !decodeAt(context).isRepeated;
}

/* Returns whether the instruction may be tried again. */
static bool passAccess(uintptr_t address, ucontext_t *context)
{
    if (!isHostPageClosed(address)) { /* another thread may have opened it since the fault */
        bool mayHaveOpened = knownOpenings != countOpenings();
        knownOpenings = countOpenings();
        return mayHaveOpened;
    }
    spend(COST_PAGE, 1);
    if (stepsLeft <= 0) {
        lastStackPointer = 0;
        bool mayStep = judgeStep(context, address) && isFollowing() && canAffordWatching();
        if (mayStep) {
            beginStretchUnder(&context->uc_sigmask);
            setStepping(context, stepsLeft > 0);
        } else {
            forgetTrail();
        }
    }
    if (mayOpenForOneRead(context) && openForOneRead(address)) {
        openedAddress = address;
        setStepping(context, true);
        return true;
    }
    openPagesOf((Range){address, address + 1});
    if (stepsLeft > 0)
        return true;
    if (!isInRuntime && canAffordWatching())
        beginStretchUnder(&context->uc_sigmask);
    else if (!isInRuntime)
        endStretch();
    setStepping(context, stepsLeft > 0 || openedAddress);
    return true;
}

static void onFault(int number, siginfo_t *info, void *context)
{
    if (faultEscape)
        siglongjmp(*faultEscape, 1);
    int savedError = errno;
    uintptr_t address = (uintptr_t)info->si_addr;
    bool isHandled = false;
    if (!isInChecker && info->si_code > 0) {
        isInHandler = true;
        enterChecker();
        if (homeOf(address) && !isForkedChild) {
            runningMpiCall = findMpiRoutineOnStack();
            reportDevicePointer(address, isWriteFault(context), instructionOf(context));
            endAfterFinding();
        }
        isHandled = passAccess(address, context);
        leaveChecker();
        isInHandler = false;
    }
    errno = savedError;
    if (!isHandled)
        passOnSignal(number, info, context);
}

void prepareHostWatch(void)
{
    prepareTrails();
    libompCode = segmentAround(dlsym(RTLD_DEFAULT, "__kmpc_global_num_threads"));
    libgompCode = segmentAround(dlsym(RTLD_DEFAULT, "GOACC_get_num_threads"));
    hasMpi = isMpiLinked();
    libcCode = segmentAround((const void *)NEXT(sigaction));
    for (size_t at = 0; at < COUNT_OF(landmarks); at++)
        landmarks[at].address = (uintptr_t)dlsym(RTLD_DEFAULT, landmarks[at].name);
}

void startHostWatch(void)
{
    keepSignal(SIGSEGV, onFault);
    keepSignal(SIGTRAP, onStep);
}
