#include "device/exposure.h"

#include "device/device.h"
#include "support/log.h"

/* Examining has a budget, in bytes. The first allowance costs a program some milliseconds, and each later one less than
 * it has saved. */
#define FIRST_ALLOWANCE (64 * MIB)
#define ALLOWANCE_PER_SAVED_COPY (32 * KIB)
#define COST_OF_A_QUESTION (4 * KIB)
/* An argument below this may be an address only in a program that is not position-independent. */
#define LOWEST_USUAL_ADDRESS ((uintptr_t)1 << 32)

DEFINE_LOCK(exposureLock, RANK_LEAF, NULL); /* guards changes to the next two */
static Index exposedAddresses;
static size_t exposedCount;
static bool isExposedForGood;
static bool isUnsure;                    /* something has been exposed, or has gone unexamined */
static int64_t budget = FIRST_ALLOWANCE; /* atomic */

void beginExposure(uintptr_t address)
{
    STORE(isUnsure, true);
    if (!isRunAheadConsidered())
        return;
    lock(&exposureLock);
    bool isNew = !findExactly(&exposedAddresses, address);
    if (isNew) {
        insertKey(&exposedAddresses, address, &exposedAddresses);
        FETCH_ADD(exposedCount, 1);
    }
    bool isFirst = isNew && exposedCount == 1;
    unlock(&exposureLock);
    if (isFirst && options.runAhead)
        debug("no construct runs ahead while the program holds the device address %#zx", address);
}

void endExposure(Range storage)
{
    if (!LOAD(exposedCount))
        return;
    lock(&exposureLock);
    for (IndexHit hit = findAbove(&exposedAddresses, storage.begin - 1); hit.value && hit.key < storage.end;
         hit = findAbove(&exposedAddresses, hit.key)) {
        removeKey(&exposedAddresses, hit.key);
        FETCH_ADD(exposedCount, -1);
    }
    unlock(&exposureLock);
}

void exposeForGood(void)
{
    STORE(isUnsure, true);
    STORE(isExposedForGood, true);
}

void allowMoreExamining(void)
{
    FETCH_ADD(budget, ALLOWANCE_PER_SAVED_COPY);
}

/* Returns whether the work is to be done. */
static bool spend(size_t cost)
{
    if (LOAD(isExposedForGood))
        return false;
    bool isAffordable = isRunningAhead() || cost <= (size_t)(LOAD(budget) > 0 ? LOAD(budget) : 0);
    if (!isAffordable)
        STORE(isUnsure, true);
    else if (!isRunningAhead())
        FETCH_ADD(budget, -(int64_t)cost);
    return isAffordable;
}

static void askDriverAbout(Device *device, uintptr_t address)
{
    bool isAsked = spend(COST_OF_A_QUESTION);
    if (!isAsked || !device->plugin->isDriverMemory(device->handle, (const void *)address))
        return;
    exposeForGood();
    if (options.runAhead)
        debug("no construct runs ahead from now on: both the program and its kernels can reach the memory at %#zx",
              address);
}

static void judgeSuspects(Device *device)
{
    if (LIKELY(!LOAD(device->suspects.hasPages)))
        return;
    Pages pages = takeSuspects(&device->suspects);
    FOR_EACH (page, pages)
        askDriverAbout(device, *page);
    free(pages.at);
}

bool isAnythingExposed(Device *device)
{
    if (!LOAD(exposedCount))
        judgeSuspects(device);
    return LOAD(exposedCount) || LOAD(isExposedForGood);
}

bool isWorthExamining(void)
{
    return !LOAD(isUnsure);
}

bool isSurelyUnexposed(Device *device)
{
    if (isWorthExamining())
        judgeSuspects(device);
    return !LOAD(isUnsure);
}

void examineUpload(Device *device, Range host)
{
    bool isExamined = spend(host.end - host.begin);
    bool hasTooMany = isExamined && !addSuspects(&device->suspects, host);
    if (hasTooMany)
        judgeSuspects(device);
}

/* Other libraries' addresses had to go to the device first. A prefetch cares only for the pool's. */
void examineDownload(Device *device, Range host)
{
    if (isRunningAhead()) {
        examineUpload(device, host);
        return;
    }
    bool isExamined = spend(host.end - host.begin);
    Range span = findChunkSpan(&device->pool.chunks);
    for (uintptr_t word; isExamined && (word = findWordIn(span, &host.begin, host.end));)
        if (findChunkAround(&device->pool.chunks, word).end)
            exposeForGood();
}

bool examineArgument(Device *device, uintptr_t word)
{
    if (!containsRange(findAddressSpace(), (Range){word, word + 1}) || word == UINTPTR_MAX)
        return false;
    examineUpload(device, (Range){(uintptr_t)&word, (uintptr_t)(&word + 1)});
    return word >= LOWEST_USUAL_ADDRESS;
}
