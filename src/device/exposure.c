#include "device/exposure.h"

#include "device/device.h"
#include "support/log.h"

/* Examining has a budget, in bytes. The first allowance costs a program about a millisecond, once, and each later one
 * less than it has saved. */
#define FIRST_ALLOWANCE (8 * MIB)
#define ALLOWANCE_PER_SAVED_COPY (16 * KIB)
#define COST_OF_A_QUESTION (4 * KIB)
/* An argument below this may be an address only in a program that is not position-independent. */
#define LOWEST_USUAL_ADDRESS ((uintptr_t)1 << 32)

DEFINE_LOCK(exposureLock, RANK_LEAF, NULL); /* guards changes to the next three */
static Index exposedAddresses;
static size_t exposedCount;
static Suspect culprit; /* the word that has ended running ahead, until that has been explained */
static bool isExposedForGood;
static bool isUnsure; /* something has been exposed, or has gone unexamined */
/* Atomic. Racing threads may lose a change, which only moves the end of prefetching. */
static size_t budget = FIRST_ALLOWANCE;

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
    STORE(budget, LOAD(budget) + ALLOWANCE_PER_SAVED_COPY);
}

/* Returns whether the work is to be done. */
static bool spend(size_t cost)
{
    if (LOAD(isExposedForGood))
        return false;
    if (isRunningAhead())
        return true;
    size_t left = LOAD(budget);
    if (cost <= left)
        STORE(budget, left - cost);
    else
        STORE(isUnsure, true);
    return cost <= left;
}

static COLD void convict(Suspect suspect)
{
    lock(&exposureLock);
    if (!LOAD(isExposedForGood))
        culprit = suspect;
    exposeForGood();
    unlock(&exposureLock);
}

/* The program gets the address of a mapping's storage only from Ferry or from a kernel, and both are noticed. So one
 * that goes to the device tells nothing new. Usually it is a leftover of Ferry's, on the stack or the heap. */
static bool isStorageOfMappings(Device *device, Range page)
{
    return containsRange(findChunkAround(&device->pool.chunks, page.begin), page) && !overlapsUserBlock(device, page);
}

static bool isReachedByBoth(Device *device, const Suspect *suspect)
{
    if (!suspect->hasComeBack && isStorageOfMappings(device, pageAround(suspect->word)))
        return false;
    return device->plugin->isDriverMemory(device->handle, (const void *)suspect->word);
}

static void judgeSuspects(Device *device)
{
    if (LIKELY(!LOAD(device->suspects.hasNews) || LOAD(isExposedForGood)))
        return;
    uintptr_t unexpected;
    SuspectList pages = takeSuspects(&device->suspects, &unexpected);
    if (unexpected)
        convict((Suspect){.word = unexpected});
    FOR_EACH (suspect, pages) {
        bool isAsked = spend(COST_OF_A_QUESTION);
        if (isAsked && isReachedByBoth(device, suspect))
            convict(*suspect);
    }
    free(pages.at);
}

static void judgeHostPointer(Suspect suspect)
{
    bool isAsked = spend(COST_OF_A_QUESTION);
    if (isAsked && isHostData(suspect.word))
        convict(suspect);
}

void judgeUnattachedPointers(Device *device)
{
    if (LIKELY(!LOAD(device->suspects.unattachedCount)))
        return;
    SuspectList pointers = takeUnattachedSuspects(&device->suspects);
    FOR_EACH (pointer, pointers)
        judgeHostPointer(*pointer);
    free(pointers.at);
}

bool takeCulprit(Device *device, Suspect *taken)
{
    judgeSuspects(device);
    lock(&exposureLock);
    *taken = culprit;
    culprit.word = 0;
    unlock(&exposureLock);
    return taken->word != 0;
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

static void examineBytes(Device *device, ExaminedBytes bytes)
{
    bool isExamined = spend(bytes.host.end - bytes.host.begin);
    bool hasTooMany = isExamined && !addSuspects(&device->suspects, bytes);
    if (hasTooMany) {
        judgeSuspects(device);
        judgeUnattachedPointers(device);
    }
}

void examineUpload(Device *device, Range host, uintptr_t counterpart)
{
    examineBytes(device, (ExaminedBytes){host, device->info.readsHostMemory ? counterpart : 0, false});
}

void noteAttachedPointer(Device *device, uintptr_t location)
{
    if (LOAD(device->suspects.unattachedCount))
        dropUnattachedSuspect(&device->suspects, location);
}

/* Other libraries' addresses had to go to the device first. A prefetch cares only for the pool's. */
void examineDownload(Device *device, Range host)
{
    if (isRunningAhead()) {
        examineBytes(device, (ExaminedBytes){host, 0, true});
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
    examineUpload(device, (Range){(uintptr_t)&word, (uintptr_t)(&word + 1)}, 0);
    if (device->info.readsHostMemory)
        judgeHostPointer((Suspect){.word = word});
    return word >= LOWEST_USUAL_ADDRESS;
}
