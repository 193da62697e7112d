/* The marks on host bytes, and the closing of their pages; see host.h. */
#include "check/tool/buffers.h"
#include "check/tool/host.h"
#include "check/tool/order/hooks.h"

#include <string.h>
#include <sys/mman.h>

typedef struct {
    uint64_t era; /* on an open page, the marks count only while this equals the global `era` */
    bool isClosed;
    bool wasClosed;
    bool staysOpen;
    uint16_t readsLeft;
    uint16_t markCount;
    uint8_t marks[PAGE_BYTES];
    uint8_t snapshot[PAGE_BYTES]; /* the marked bytes when they were marked; all the bytes, if it is closed */
} HostPage;

static Index pages;
static uint64_t era = 1; /* raised to forget the marks of all open pages at once */
static uint64_t countedEra;
static size_t openMarkCount; /* in countedEra */
static uint64_t openings;
static Range toClose;

void forgetOpenMarks(void)
{
    FETCH_ADD(era, 1);
}

uint64_t countOpenings(void)
{
    return LOAD(openings);
}

bool mayHaveMarks(Range host)
{
    IndexHit last = findAtOrBelow(&pages, host.end - 1);
    return host.begin < host.end && last.value && last.key >= pageOf(host.begin);
}

static bool isCurrent(const HostPage *page)
{
    return page && page->markCount && (page->isClosed || page->era == LOAD(era));
}

bool hasOpenMarks(void)
{
    return countedEra == LOAD(era) && openMarkCount > 0;
}

/* Every change to a page is made between these two, which drop forgotten marks and keep openMarkCount. */
static void beginChange(HostPage *page)
{
    uint64_t now = LOAD(era);
    if (countedEra != now)
        openMarkCount = 0;
    countedEra = now;
    if (!page->isClosed && page->era == now) {
        openMarkCount -= page->markCount;
    } else if (!page->isClosed && page->markCount) {
        memset(page->marks, MARK_NONE, PAGE_BYTES);
        page->markCount = 0;
    }
    page->era = now;
}

static void endChange(const HostPage *page)
{
    openMarkCount += page->isClosed ? 0 : page->markCount;
}

static uint16_t countMarks(const uint8_t *marks, size_t size)
{
    uint16_t count = 0;
    for (size_t at = 0; at < size; at++)
        count += marks[at] != MARK_NONE;
    return count;
}

static HostPage *findPage(uintptr_t address)
{
    return findExactly(&pages, pageOf(address));
}

static HostPage *getPage(uintptr_t address)
{
    HostPage *page = findPage(address);
    if (!page)
        insertKey(&pages, pageOf(address), page = allocZeroed(1, sizeof *page));
    return page;
}

#define FOR_EACH_PAGE(hit, host)                                                 \
    for (IndexHit hit = findAbove(&pages, maxSize(pageOf((host).begin), 1) - 1); \
         hit.value && hit.key < (host).end && (host).begin < (host).end; hit = findAbove(&pages, hit.key))

const uint8_t *readableHost(uintptr_t address)
{
    const HostPage *page = findPage(address);
    return page && page->isClosed ? page->snapshot + address % PAGE_BYTES : (const uint8_t *)address;
}

static void setClosed(HostPage *page, bool isClosed)
{
    beginChange(page);
    page->isClosed = isClosed;
    endChange(page);
}

void closeMarkedPages(void)
{
    if (sizeOf(toClose) && mprotect((void *)toClose.begin, sizeOf(toClose), PROT_NONE) != 0)
        FOR_EACH_PAGE (hit, toClose)
            setClosed(hit.value, false);
    toClose = (Range){0, 0};
}

static void queueClosing(HostPage *page, uintptr_t begin)
{
    if (page->isClosed || page->staysOpen)
        return;
    if (toClose.end != begin) {
        closeMarkedPages();
        toClose.begin = begin;
    }
    toClose.end = begin + PAGE_BYTES;
    memcpy(page->snapshot, (const void *)begin, PAGE_BYTES);
    page->wasClosed = true;
    page->readsLeft = PAGE_BYTES; /* enough to read it byte by byte */
    setClosed(page, true);
}

void closeAgain(uintptr_t address)
{
    HostPage *page = findPage(address);
    if (page && page->wasClosed && currentMarks(pagesOf((Range){address, address + 1})))
        queueClosing(page, pageOf(address));
    closeMarkedPages();
}

void closeUnmarkedPages(Range host)
{
    FOR_EACH_PART (part, host)
        queueClosing(getPage(part.begin), part.begin);
    closeMarkedPages();
}

bool isHostPageClosed(uintptr_t address)
{
    const HostPage *page = findPage(address);
    return page && page->isClosed;
}

bool openForOneRead(uintptr_t address)
{
    HostPage *page = findPage(address);
    if (!isHostPageClosed(address) || !page->markCount || !page->readsLeft || !payForHostRead())
        return false;
    page->readsLeft--;
    return mprotect((void *)pageOf(address), PAGE_BYTES, PROT_READ) == 0;
}

void closeAfterRead(uintptr_t address)
{
    if (isHostPageClosed(address))
        mprotect((void *)pageOf(address), PAGE_BYTES, PROT_NONE);
}

void markChangedBytes(Range part, const uint8_t *restrict device, const uint8_t *restrict deviceBefore, bool mayClose)
{
    HostPage *page = getPage(part.begin);
    uint8_t *restrict marks = page->marks + part.begin % PAGE_BYTES;
    uint8_t *restrict host = page->snapshot + part.begin % PAGE_BYTES;
    if (!page->isClosed)
        memcpy(host, (const void *)part.begin, sizeOf(part));
    beginChange(page);
    for (size_t at = 0; at < sizeOf(part); at++) {
        uint8_t mark = device[at] != host[at] ? MARK_STALE : MARK_NONE;
        marks[at] = device[at] != deviceBefore[at] ? mark : marks[at];
    }
    /* A kernel that sets the pointers of a deep copy stores device addresses, which the host has no use for. */
    for (size_t at = -part.begin % sizeof(uintptr_t); at + sizeof(uintptr_t) <= sizeOf(part); at += sizeof(uintptr_t))
        if (isInGuardedView(*(const uintptr_t *)(device + at)))
            memset(marks + at, MARK_NONE, sizeof(uintptr_t));
    page->markCount = countMarks(page->marks, PAGE_BYTES);
    endChange(page);
    if (mayClose && page->markCount)
        queueClosing(page, pageOf(part.begin));
}

void markUnwrittenBytes(Range part, uintptr_t home, bool mayClose)
{
    HostPage *page = getPage(part.begin);
    if (page->isClosed)
        return;
    beginChange(page);
    size_t run = 0, longestRun = 0;
    for (uintptr_t at = part.begin; at < part.end; at++, home++) {
        bool isUnwritten = *viewOf(VIEW_STATES, home) == BYTE_UNWRITTEN && *(const uint8_t *)at == poisonAt(home);
        if (isUnwritten)
            page->marks[at % PAGE_BYTES] = MARK_UNWRITTEN;
        run = isUnwritten ? run + 1 : 0;
        longestRun = maxSize(longestRun, run);
    }
    memcpy(page->snapshot + part.begin % PAGE_BYTES, (const void *)part.begin, sizeOf(part));
    page->markCount = countMarks(page->marks, PAGE_BYTES);
    endChange(page);
    /* A few unwritten bytes may be padding, and closing their page would slow down a correct program.
     * MPI may have another process fetch the written part of a page. */
    enum { LONGEST_PADDING = 127 };
    if (mayClose && (longestRun == sizeOf(part) || (longestRun > LONGEST_PADDING && !hasMpi)))
        queueClosing(page, pageOf(part.begin));
}

const uint8_t *currentMarks(Range part)
{
    const HostPage *page = findPage(part.begin);
    size_t offset = part.begin % PAGE_BYTES;
    if (!isCurrent(page) || !countMarks(page->marks + offset, sizeOf(part)))
        return NULL;
    const uint8_t *now = readableHost(part.begin);
    for (size_t at = 0; at < sizeOf(part) && !page->isClosed; at++)
        if (page->marks[offset + at] && now[at] != page->snapshot[offset + at])
            return NULL;
    return page->marks + offset;
}

static void openRun(Range run)
{
    if (!sizeOf(run))
        return;
    /* Opening part of a closed range fails at the operating system's limit on mappings. Opening all merges them. */
    if (mprotect((void *)run.begin, sizeOf(run), PROT_READ | PROT_WRITE) != 0) {
        FOR_EACH_HIT (hit, &pages) {
            if (((HostPage *)hit.value)->isClosed || isWithin(hit.key, run))
                mprotect((void *)hit.key, PAGE_BYTES, PROT_READ | PROT_WRITE);
            setClosed(hit.value, false);
        }
    }
    FETCH_ADD(openings, 1);
}

void openPagesOf(Range host)
{
    Range run = {0, 0};
    FOR_EACH_PAGE (hit, host) {
        if (!((HostPage *)hit.value)->isClosed)
            continue;
        if (run.end != hit.key) {
            openRun(run);
            run.begin = hit.key;
        }
        run.end = hit.key + PAGE_BYTES;
        setClosed(hit.value, false);
    }
    openRun(run);
}

void clearMarks(Range host)
{
    openPagesOf(host);
    FOR_EACH_PAGE (hit, host) {
        HostPage *page = hit.value;
        Range part = partOnPage(host, hit.key);
        if (!isCurrent(page))
            continue;
        beginChange(page);
        page->markCount -= countMarks(page->marks + part.begin % PAGE_BYTES, sizeOf(part));
        memset(page->marks + part.begin % PAGE_BYTES, MARK_NONE, sizeOf(part));
        endChange(page);
    }
}

void releaseMarks(Range host)
{
    clearMarks(host);
    FOR_EACH_PAGE (hit, host) {
        if (!isCurrent(hit.value)) {
            removeKey(&pages, hit.key);
            free(hit.value);
        }
    }
}

void openPermanently(Range host)
{
    openPagesOf(host);
    FOR_EACH_PAGE (hit, host)
        ((HostPage *)hit.value)->staysOpen = true;
}

void neverClose(uintptr_t address)
{
    getPage(address)->staysOpen = true;
}

void forgetAllMarks(void)
{
    clearMarks((Range){0, UINTPTR_MAX});
}

/* Another thread or a system call may have written over a mark, which shows in the word around it. */
static bool isMarkCurrent(uintptr_t address)
{
    return currentMarks((Range){address & -(uintptr_t)8, alignUp(address + 1, 8)}) != NULL;
}

uint64_t findUnwrittenOnHost(Range host)
{
    uint64_t bytes = 0;
    FOR_EACH_PAGE (hit, host) {
        const HostPage *page = hit.value;
        Range part = partOnPage(host, hit.key);
        for (uintptr_t at = part.begin; isCurrent(page) && at < part.end; at++)
            if (page->marks[at % PAGE_BYTES] == MARK_UNWRITTEN && isMarkCurrent(at))
                bytes |= (uint64_t)1 << (at - host.begin);
    }
    return bytes;
}

static uintptr_t findStaleMark(const HostPage *page, Range part)
{
    const uint8_t *marks = page->marks + part.begin % PAGE_BYTES;
    const uint8_t *stale = isCurrent(page) ? memchr(marks, MARK_STALE, sizeOf(part)) : NULL;
    uintptr_t found = stale ? part.begin + (uintptr_t)(stale - marks) : 0;
    return found && isMarkCurrent(found) ? found : 0;
}

void judgeHostAccess(const Access *access, uintptr_t instruction)
{
    judgeHostOrder(access, instruction);
    FOR_EACH_PAGE (hit, access->range) {
        uintptr_t stale = access->reads ? findStaleMark(hit.value, partOnPage(access->range, hit.key)) : 0;
        bool isReported = stale && reportHostRead(access, stale, false, instruction);
        if (isReported)
            break;
    }
    if (access->writes)
        clearMarks(access->range);
}
