/* Keeps suspect pages (see shared.h) closed, so that each access of a kernel faults. It is checked, and let through. */
#include "check/device/device.h"

#include <asm/prctl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOVED_BITS = 16 };

/* A copy of a faulting instruction with a GS prefix, which redirects its access to the open view, and then a jump
 * back. The page stays closed, so no other thread gets through unchecked, and no single step is needed. */
typedef struct {
    uint8_t code[40];
    uintptr_t original;
} MovedInstruction;

static MovedInstruction *moved;
static size_t movedCount;
static pthread_mutex_t moving = PTHREAD_MUTEX_INITIALIZER;

/* Each reason for watching has an allowance of its own, so that filling a large array cannot use up the one for a
 * stale read. Edge pages are spread over many by their address. */
enum { EDGE_BITS = 8, FOR_UNWRITTEN = 1 << EDGE_BITS, FOR_STALE, FOR_GAPS, ALLOWANCE_COUNT };
static int64_t allowances[ALLOWANCE_COUNT];
/* All edges together get no more than this many would. */
enum { FULL_EDGES = 16 };
static int64_t allEdgesAllowance, edgeAccesses;

/* The pages that are open while this thread runs one instruction. */
static THREAD_LOCAL uintptr_t openedPages[32];
static THREAD_LOCAL size_t openedCount;

static void closePages(Range pages)
{
    mprotect((void *)pages.begin, sizeOf(pages), PROT_NONE);
}

static void closeEverything(void)
{
    closePages((Range){GUARDED_BEGIN, GUARDED_BEGIN + VIEW_BYTES});
    for (const Image *image = images; image; image = image->next)
        if (image->home)
            closePages(image->variables);
}

static void openPages(Range pages)
{
    /* Fails at the operating system's limit on mappings. Closed neighbours merge into one, which makes room. */
    if (mprotect((void *)pages.begin, sizeOf(pages), PROT_READ | PROT_WRITE) != 0) {
        closeEverything();
        mprotect((void *)pages.begin, sizeOf(pages), PROT_READ | PROT_WRITE);
    }
}

void prepareGuard(void)
{
    Channel *channel = CHANNEL;
    if (channel->closingCount > CLOSING_LIMIT)
        closeEverything();
    else
        for (size_t at = 0; at < channel->closingCount; at++)
            closePages(channel->closing[at]);
    for (size_t at = 0; at < ALLOWANCE_COUNT; at++)
        allowances[at] = channel->accessAllowance;
    allEdgesAllowance = channel->accessAllowance;
    edgeAccesses = 0;
    prepareToFollow(channel->accessAllowance);
    forgetReportedFaults();
}

static bool needsNoWatch(uintptr_t page)
{
    uintptr_t home = homeOf(page);
    uint8_t flags = home ? *flagsOf(home) : 0;
    return (flags & PAGE_LIVE) && (!(flags & PAGE_SUSPECT) || (flags & (PAGE_UNWATCHED | PAGE_EDGE)) == PAGE_UNWATCHED);
}

static void openRunAround(uintptr_t page)
{
    Range run = {page, page + PAGE_BYTES};
    while (needsNoWatch(run.begin - PAGE_BYTES))
        run.begin -= PAGE_BYTES;
    while (needsNoWatch(run.end))
        run.end += PAGE_BYTES;
    openPages(run);
}

static bool isOnlyUnwritten(uintptr_t page)
{
    return isInGuardedView(page) && (*flagsOf(page) & (PAGE_SUSPECT | PAGE_UNWATCHED)) == PAGE_UNWRITTEN;
}

/* A launch that is not watched would fill a new array at the cost of a fault for each page, so it gets a run of them.
 */
static void stopWatching(uintptr_t page)
{
    enum { LONGEST_RUN = 64 * PAGE_BYTES };
    Range run = {page, page + PAGE_BYTES};
    while (!CHANNEL->accessAllowance && sizeOf(run) < LONGEST_RUN && isOnlyUnwritten(run.end))
        run.end += PAGE_BYTES;
    FOR_EACH_PART (part, run)
        __atomic_fetch_or(flagsOf(homeOf(part.begin)), PAGE_UNWATCHED | PAGE_EVER_UNWATCHED, __ATOMIC_SEQ_CST);
    FETCH_ADD(CHANNEL->unwatchedPages, 1);
    openPages(run);
}

static size_t allowanceFor(uintptr_t page)
{
    uint8_t flags = *flagsOf(homeOf(page));
    if (flags & PAGE_EDGE)
        return hashAddress(page, EDGE_BITS);
    return !(flags & PAGE_LIVE) ? FOR_GAPS : flags & PAGE_STALE ? FOR_STALE : FOR_UNWRITTEN;
}

static bool spendAllowance(uintptr_t page, int64_t cost)
{
    size_t reason = allowanceFor(page);
    int64_t left = FETCH_ADD(allowances[reason], -cost);
    int64_t onEdges = reason < FOR_UNWRITTEN ? FETCH_ADD(edgeAccesses, cost) : 0;
    if (left <= 0 || onEdges / FULL_EDGES >= allEdgesAllowance)
        return false;
    FETCH_ADD(CHANNEL->watchedAccesses, cost);
    return true;
}

void forgetMovedInstructions(void)
{
    madvise(moved, sizeof *moved << MOVED_BITS, MADV_DONTNEED);
    movedCount = 0;
}

static void writeMoved(MovedInstruction *slot, uintptr_t original, size_t length)
{
    static const uint8_t segmentPrefix = 0x65, jumpToNextWord[] = {0xff, 0x25, 0, 0, 0, 0};
    uintptr_t next = original + length;
    uint8_t *code = mempcpy(slot->code, &segmentPrefix, 1);
    code = mempcpy(code, (const void *)original, length);
    code = mempcpy(code, jumpToNextWord, sizeof jumpToNextWord);
    memcpy(code, &next, sizeof next);
    slot->original = original;
}

static bool runMoved(ucontext_t *context, size_t length)
{
    uintptr_t original = instructionOf(context);
    size_t at = hashAddress(original, MOVED_BITS);
    pthread_mutex_lock(&moving);
    while (moved[at].original && moved[at].original != original)
        at = (at + 1) % (1 << MOVED_BITS);
    if (!moved[at].original && movedCount < 1 << (MOVED_BITS - 1)) {
        writeMoved(&moved[at], original, length);
        movedCount++;
    }
    bool isMoved = moved[at].original == original;
    pthread_mutex_unlock(&moving);
    if (isMoved)
        context->uc_mcontext.gregs[REG_RIP] = (greg_t)moved[at].code;
    return isMoved;
}

static void openForOneStep(ucontext_t *context, uintptr_t page)
{
    openedPages[openedCount++] = page;
    openPages((Range){page, page + PAGE_BYTES});
    setStepping(context, true);
}

static void onStep(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    while (openedCount) {
        uintptr_t page = openedPages[--openedCount];
        closePages((Range){page, page + PAGE_BYTES});
    }
    if (isStepping(context))
        setStepping(context, followStep(context));
}

static void judgeInstruction(const Instruction *instruction, uintptr_t address, const ucontext_t *context)
{
    uintptr_t at = instructionOf(context);
    bool isJudged = false;
    for (size_t index = 0; index < instruction->count; index++) {
        Access access = instruction->accesses[index];
        if (instruction->isRepeated)
            access.range = partOnPage(access.range, address);
        /* The C library's string functions read whole vectors, beyond what they use. */
        if (isImageCode(at) || access.writes) {
            judgeAccess(&access, at);
            isJudged = true;
        }
    }
    if (!isJudged && !(*flagsOf(homeOf(address)) & PAGE_LIVE))
        reportFault(address, BYTE_OUTSIDE, isWriteFault(context), at);
}

/* For a page that is closed only for the trace. When the allowance is used up, its first write is still to be seen. */
static void passTraced(const Instruction *instruction, uintptr_t address, ucontext_t *context)
{
    bool isMovable = instruction->isMovable && isInGuardedView(address);
    int64_t cost = isMovable ? 1 : STEP_COST;
    bool isAllowed = FETCH_ADD(CHANNEL->trace.allowance, -cost) > 0;
    if (isAllowed && !instruction->isRepeated && openedCount < COUNT_OF(openedPages)) {
        FETCH_ADD(CHANNEL->watchedAccesses, cost);
        bool hasRun = isMovable && runMoved(context, instruction->length);
        if (!hasRun)
            openForOneStep(context, pageOf(address));
        return;
    }
    FETCH_ADD(CHANNEL->unwatchedPages, 1);
    bool isReadable = !isWriteFault(context) && mprotect((void *)pageOf(address), PAGE_BYTES, PROT_READ) == 0;
    if (!isReadable)
        openPages(pagesOf((Range){address, address + 1}));
}

static void passAccess(uintptr_t address, ucontext_t *context)
{
    uintptr_t page = pageOf(address);
    if (needsNoWatch(page) && !isTracing()) {
        openRunAround(page);
        return;
    }
    Instruction instruction = decodeAt(context);
    traceInstruction(&instruction);
    if (needsNoWatch(page)) {
        passTraced(&instruction, address, context);
        return;
    }
    if (!openedCount) {
        if (*flagsOf(homeOf(address)) & PAGE_UNWRITTEN)
            followFault(context);
        judgeInstruction(&instruction, address, context);
    }
    bool isMovable = instruction.isMovable && isInGuardedView(address);
    if (instruction.isRepeated || openedCount == COUNT_OF(openedPages) ||
        !spendAllowance(page, isMovable ? 1 : STEP_COST))
        stopWatching(page);
    else if (!isMovable || !runMoved(context, instruction.length))
        openForOneStep(context, page);
}

/* Before clang 23, CPU code calls an `indirect` function at its host address. So does GCC's, which does not tell which
 * functions those are. */
static bool redirectCall(ucontext_t *context)
{
    for (const Image *image = images; image; image = image->next) {
        if (image->shift && image->device == CHANNEL->number &&
            isWithin(instructionOf(context) + image->shift, image->code)) {
            context->uc_mcontext.gregs[REG_RIP] += (greg_t)image->shift;
            return true;
        }
        for (size_t at = 0; at < image->indirectCallCount; at++) {
            if (image->indirectCalls[at].host == instructionOf(context) && image->device == CHANNEL->number) {
                context->uc_mcontext.gregs[REG_RIP] = (greg_t)image->indirectCalls[at].device;
                return true;
            }
        }
    }
    return false;
}

static void onFault(int number, siginfo_t *info, void *context)
{
    (void)number;
    int savedError = errno;
    uintptr_t address = (uintptr_t)info->si_addr;
    if (address != instructionOf(context) && homeOf(address)) {
        passAccess(address, context);
        errno = savedError;
        return;
    }
    if (redirectCall(context))
        return;
    /* The fault for a non-canonical address does not carry the address. */
    if (info->si_code == SI_KERNEL)
        address = decodeAt(context).accesses[0].range.begin;
    if (address == instructionOf(context)) { /* a call of a host function; name the caller */
        greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
        registers[REG_RIP] = *(const greg_t *)registers[REG_RSP] - 1;
        registers[REG_RSP] += sizeof(greg_t);
    }
    reportFault(address, BYTE_OUTSIDE, isWriteFault(context), instructionOf(context));
    _exit(1);
}

bool startGuard(void)
{
    prepareTrails();
    moved =
        mmap(NULL, sizeof *moved << MOVED_BITS, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return moved != MAP_FAILED && syscall(SYS_arch_prctl, ARCH_SET_GS, viewOf(VIEW_OPEN, 0)) == 0;
}

void catchFaults(void)
{
    /* The unwinder reads an image's variables, and so may fault inside the handler. */
    enum { FLAGS = SA_SIGINFO | SA_NODEFER };
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = onFault, .sa_flags = FLAGS}, NULL);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = onStep, .sa_flags = FLAGS}, NULL);
}
