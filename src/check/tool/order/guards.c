/* Guards the host storage that a pending construct copies. The host may not write it, nor read what is copied back.
 * Accesses are seen as for stale bytes (see host.h), on closed pages and in single steps, or by a watchpoint. A write
 * that those miss is found at the wait, by comparing the storage with a copy. */
#include "check/tool/findings.h"
#include "check/tool/host.h"
#include "check/tool/order/order.h"

#include <string.h>
#include <unistd.h>

enum { GUARD_LIMIT = 256 };
#define COPIED_BYTES_LIMIT (256 * MIB)

struct Guard {
    Buffer buffer; /* as it was, for its name; the real one may be retired */
    Site site;
    Range host;
    Range written;
    Range closedPages;
    Watchpoint watchpoint;
    uint8_t *copy; /* of `host`; null if there is none to compare */
    bool isArmed;
    bool isSpent;
};

static size_t copiedBytes;
static size_t openGuards; /* armed ones with a part that is not on closed pages */

bool hasOpenGuards(void)
{
    return openGuards > 0 && !isForkedChild;
}

static bool isOpen(const Guard *guard)
{
    return guard->isArmed && !containsRange(guard->closedPages, guard->host);
}

/* A system call fails on a closed page, so it must hold nothing that the program may still use. */
static Range closablePages(const Buffer *buffer, Range written)
{
    if (!buffer->openPages || !sizeOf(written) || !containsRange(buffer->host, written))
        return (Range){0, 0};
    Range pages = {written.begin == buffer->host.begin ? pageOf(written.begin) : alignUp(written.begin, PAGE_BYTES),
                   written.end == buffer->host.end ? alignUp(written.end, PAGE_BYTES) : pageOf(written.end)};
    return overlapOf(pages, buffer->ownPages);
}

void addGuard(Pending *pending, const Buffer *buffer, Range host, Range written)
{
    if (isPrivateTo(pending, buffer->host))
        return;
    findHeapBlock(host.begin); /* asks to be told when it is freed */
    Guard added = {.buffer = *buffer,
                   .site = pending->site,
                   .host = host,
                   .written = written,
                   .closedPages = closablePages(buffer, written)};
    FOR_EACH (guard, pending->guards) {
        if (!guard->isArmed && guard->host.begin == host.begin && guard->host.end == host.end) {
            *guard = sizeOf(guard->written) && !sizeOf(written) ? *guard : added;
            return;
        }
    }
    if (pending->guards.count < GUARD_LIMIT)
        *PUSH(pending->guards) = added;
}

static void dropCopy(Guard *guard)
{
    copiedBytes -= guard->copy ? sizeOf(guard->host) : 0;
    free(guard->copy);
    guard->copy = NULL;
}

static void takeCopy(Guard *guard)
{
    /* Kernels reach pinned memory directly, so the host need not be who changes it. */
    if (copiedBytes + sizeOf(guard->host) > COPIED_BYTES_LIMIT || isInGuardedView(guard->host.begin - VIEW_BYTES))
        return;
    guard->copy = resizeArray(NULL, sizeOf(guard->host), 1);
    copiedBytes += sizeOf(guard->host);
    spend(COST_BYTE, 4 * sizeOf(guard->host));
    if (!tryToReadHost(guard->copy, guard->host))
        dropCopy(guard);
}

void closeGuardedPages(Pending *pending)
{
    FOR_EACH (guard, pending->guards)
        if (guard->isArmed)
            closeUnmarkedPages(guard->closedPages);
}

void armGuards(Pending *pending)
{
    FOR_EACH (guard, pending->guards) {
        if (guard->isArmed || guard->isSpent)
            continue;
        takeCopy(guard);
        spend(COST_PAGE, sizeOf(guard->closedPages) / PAGE_BYTES);
        if (!isWithin(guard->written.begin, guard->closedPages))
            guard->watchpoint = setWatchpoint(guard->written, pending->creator);
        guard->isArmed = true;
        openGuards += isOpen(guard);
    }
    closeGuardedPages(pending);
}

/* For good. This may be a signal handler, so the copy is not freed yet. */
static void disarm(Guard *guard)
{
    openGuards -= isOpen(guard);
    if (guard->isArmed)
        openPagesOf(guard->closedPages);
    removeWatchpoint(&guard->watchpoint);
    guard->isArmed = false;
    guard->isSpent = true;
}

void releaseGuards(Pending *pending)
{
    FOR_EACH (guard, pending->guards) {
        disarm(guard);
        dropCopy(guard);
    }
    free(pending->guards.at);
}

/* The address of the first byte that differs from the copy, or zero. */
static uintptr_t findChange(const Guard *guard)
{
    uint8_t now[PAGE_BYTES];
    FOR_EACH_PART (part, guard->host) {
        if (!guard->isArmed || !guard->copy || !tryToReadHost(now, part))
            break;
        const uint8_t *before = guard->copy + (part.begin - guard->host.begin);
        if (memcmp(now, before, sizeOf(part)) == 0)
            continue;
        size_t at = 0;
        while (now[at] == before[at])
            at++;
        return part.begin + at;
    }
    return 0;
}

bool isThreadsWorkspace(Pending *pending, bool isWrite)
{
    if (!pending->runner || pending->isWorkspace || pending->runner != gettid())
        return pending->isWorkspace;
    pending->isWorkspace = isWrite;
    FOR_EACH (guard, pending->guards)
        pending->isWorkspace = pending->isWorkspace || findChange(guard);
    return pending->isWorkspace;
}

/* `instruction` is zero if the access was not seen. */
static void reportUse(Cause cause, Pending *pending, Guard *guard, uintptr_t address, bool isWrite,
                      uintptr_t instruction)
{
    const Buffer *buffer = &guard->buffer;
    /* Who made an unseen change is not known, so it may have been the task's thread. */
    pending->isWorkspace |= pending->runner && !instruction;
    if (!isThreadsWorkspace(pending, isWrite) && !isRepeat(cause, buffer->name, guard->site.call + instruction)) {
        CheckFinding *finding = beginFindingOn(cause, buffer);
        if (isWithin(address, buffer->host))
            setOffset(finding, (int64_t)(address - buffer->host.begin + buffer->baseOffset));
        finding->isWrite = isWrite;
        finding->isDeferredWrite = isWithin(address, guard->written);
        finding->isDeferredByTask = pending->runner;
        finding->isOpenAcc = pending->isQueued;
        finding->deferred = saveSite(guard->site);
        finding->moved = (SavedSite){0};
        if (instruction)
            captureStack(&finding->stack, instruction);
        writeFinding();
    }
    disarm(guard); /* the rest of the loop can run at full speed */
}

static void compareWithCopy(Pending *pending, Guard *guard)
{
    uintptr_t changed = findChange(guard);
    if (changed)
        reportUse(CAUSE_UNORDERED_CHANGE, pending, guard, changed, true, 0);
    dropCopy(guard);
}

void liftGuards(Pending *pending)
{
    FOR_EACH (guard, pending->guards) {
        compareWithCopy(pending, guard);
        if (guard->isArmed)
            openPagesOf(guard->closedPages);
    }
}

#define FOR_EACH_GUARD_ON(guard, pending, range) \
    FOR_EACH_PENDING (pending)                   \
        FOR_EACH (guard, pending->guards)        \
            if (guard->isArmed && rangesOverlap(guard->host, range))

void expectHostChange(Range host)
{
    FOR_EACH_GUARD_ON (guard, pending, host)
        compareWithCopy(pending, guard);
}

static bool readsWrittenPart(const Access *access, const Guard *guard, uintptr_t instruction)
{
    if (!access->reads || !sizeOf(guard->written))
        return false;
    /* The C library's string functions read on beyond their own strings. */
    if (isWithin(instruction, libcCode))
        return isWithin(access->range.begin, guard->written) && isCertainOverlap(access->range, guard->written);
    return sizeOf(access->range) < WIDE_LOAD_BYTES ? rangesOverlap(access->range, guard->written)
                                                   : isCertainOverlap(access->range, guard->written);
}

void judgeHostOrder(const Access *access, uintptr_t instruction)
{
    if (!isAnyPending() || isInRuntime || isWithin(instruction, coreCode))
        return;
    FOR_EACH_GUARD_ON (guard, pending, access->range) {
        bool isRead = readsWrittenPart(access, guard, instruction);
        uintptr_t address = maxSize(access->range.begin, isRead ? guard->written.begin : guard->host.begin);
        if ((isRead || access->writes) && !isOrderedAfter(pending))
            reportUse(CAUSE_UNORDERED_HOST, pending, guard, address, access->writes, instruction);
    }
}

void judgeWatchedAccess(uintptr_t address, uintptr_t instruction)
{
    Range byte = {address, address + 1};
    FOR_EACH_GUARD_ON (guard, pending, byte) {
        Range watched = guard->watchpoint.range;
        if (watched.begin != address || isOrderedAfter(pending))
            continue;
        const uint8_t *before = guard->copy ? guard->copy + (address - guard->host.begin) : NULL;
        bool isChanged = before && memcmp(readableHost(address), before, sizeOf(watched)) != 0;
        reportUse(CAUSE_UNORDERED_HOST, pending, guard, address, isChanged, instruction);
    }
}

void judgeHostFree(Range block)
{
    loseEpilogue(); /* a task's constructs may have used the block, which the allocator hands on to anybody */
    if (!isAnyPending())
        return;
    FOR_EACH_GUARD_ON (guard, pending, block) {
        if (!isOrderedAfter(pending))
            reportUse(CAUSE_UNORDERED_FREE, pending, guard, guard->host.begin, true,
                      (uintptr_t)__builtin_return_address(0) - 1);
        disarm(guard);
    }
}
