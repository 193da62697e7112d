#include "gcc/directives.h"

#include "device/async.h"
#include "gcc/allocatables.h"
#include "gcc/decode.h"
#include "gcc/naming.h"
#include "gcc/recount.h"
#include "gcc/shortcut.h"
#include "mapping/openacc.h"
#include "mapping/unlisted.h"

static COLD Target *leaveNamedToHost(const Directive *directive, int number, Status lookup)
{
    Directive named;
    bool isSpokenOf = OBSERVING || (lookup != FERRY_OK && lookup != FERRY_NOT_FOUND) ||
                      (countTargets() ? lookup != FERRY_OK : options.offload == OFFLOAD_MANDATORY);
    leaveToHost(&(isSpokenOf ? nameDirective(directive, &named) : directive)->site, &directive->traits, number, lookup);
    return NULL;
}

ALWAYS_INLINE Target *findGccTarget(const Directive *directive, int number)
{
    Target *target;
    number = number == INITIAL_DEVICE ? countTargets() : number;
    Status status = getTarget(number, &target);
    return LIKELY(status == FERRY_OK && target) ? target : leaveNamedToHost(directive, number, status);
}

static COLD Status decodeWithNames(Construct *construct, Target *target, const Directive *directive,
                                   uint32_t extraFlags)
{
    Directive named;
    construct->place = nameDirective(directive, &named)->site.place;
    construct->callSite = named.site.callSite;
    return decodeGccList(construct, target, &named.list, extraFlags);
}

ALWAYS_INLINE Construct *decodeDirective(const Directive *directive, Target *target, uint32_t extraFlags)
{
    Construct *construct = openConstruct(&directive->site, target);
    construct->gcc = directive->traits;
    construct->gccDirective = directive;
    Status status = OBSERVING ? decodeWithNames(construct, target, directive, extraFlags)
                              : decodeGccList(construct, target, &directive->list, extraFlags);
    if (UNLIKELY(status != FERRY_OK))
        abandonConstruct(construct, status);
    return construct;
}

static ALWAYS_INLINE Region regionOf(const Directive *directive, const LaunchRequest *request)
{
    return (Region){
        .request = *request, .isNowait = directive->site.isNowait, .convention = directive->traits.convention};
}

static NOINLINE bool runRegionFully(const Directive *directive, Target *target, const LaunchRequest *request)
{
    Region region = regionOf(directive, request);
    return executeRegion(decodeDirective(directive, target, 0), &region);
}

static COLD void finishRecalledGccRegion(const Directive *directive, Target *target)
{
    Construct *construct = decodeDirective(directive, target, 0);
    construct->attaches.count = 0; /* the loan has counted none */
    finishRecalledRegion(construct, false);
}

/* The loan can end as soon as the kernel is queued, since storage that is unmapped is kept for the steps so far. */
static ALWAYS_INLINE Status queueOnLoan(const Directive *directive, Target *target, const Kernel *kernel,
                                        const Region *region, const Privates *privates, uint64_t *words)
{
    Queue *queue;
    PreparedLaunch prepared;
    TRY(takeAsyncQueue(&target->device, directive->traits.asyncQueue, &queue));
    TRY(prepareLaunch(region, kernel, words, FIRST_ARGUMENT + directive->list.count, &prepared));
    void *block = privates->used ? movePrivatesToHeap(&directive->list, privates, words + FIRST_ARGUMENT) : NULL;
    return launchLater(queue, kernel->handle, &prepared.launch, block);
}

/* False, with nothing done, if the region must go the full way. */
static ALWAYS_INLINE bool runRegionOnLoan(const Directive *directive, Target *target, const LaunchRequest *request,
                                          bool isAsync)
{
    const Kernel *kernel = findLoadedKernel(target, directive->site.kernelKey);
    if (UNLIKELY(!kernel || !mayTryGccShortcut(target, &directive->list)))
        return false;
    bool isPaused = countDownPause(kernel);
    if (isPaused || (isAsync && hasAsyncCopies(&target->device) && awaitsCopyIntoGccList(target, &directive->list)))
        return false;
    uint64_t words[FIRST_ARGUMENT + LOAN_LIMIT];
    Privates privates;
    Loan loan = prepareLoan(&target->table);
    if (UNLIKELY(!borrowGccList(&loan, &directive->list, &privates, words + FIRST_ARGUMENT) ||
                 (isAsync && loan.unlistedCount))) {
        closeLoan(&loan);
        pauseShortcut(kernel);
        return false;
    }
    runLoan(&loan);
    Region region = regionOf(directive, request);
    Status status = isAsync
                        ? queueOnLoan(directive, target, kernel, &region, &privates, words)
                        : launchOnLoan(target, kernel, &region, words, FIRST_ARGUMENT + directive->list.count, NULL);
    if (UNLIKELY(status != FERRY_OK))
        abandonConstruct(decodeDirective(directive, target, 0), status);
    bool isRepaid = UNLIKELY(loan.unlistedCount) ? repayWithUnlisted(loan) : repayLoan(&loan);
    if (UNLIKELY(!isRepaid))
        finishRecalledGccRegion(directive, target);
    return true;
}

/* GCC copies the scalars of `kernels` and `serial` back, loop counters and its own temporaries too. By then the host
 * may have moved on or returned. With libgomp on a GPU, such a copy makes the host wait. */
static NOINLINE bool mayWriteDeadVariable(const GccList *list, Target *target)
{
    const size_t largestScalar = 256, stackReach = 64 * MIB;
    for (size_t at = 0; at < list->count; at++) {
        Range host = {addressAt(list, at), addressAt(list, at) + list->sizes[at]};
        bool isOnStack = host.begin - (uintptr_t)__builtin_frame_address(0) < stackReach;
        if ((meaningAt(list, at).flags & MAP_FROM) && host.begin && (isOnStack || list->sizes[at] <= largestScalar) &&
            !isWhollyPresent(&target->table, host))
            return true;
    }
    return false;
}

static NOINLINE bool runAsyncRegion(const Directive *directive, Target *target, const LaunchRequest *request)
{
    if (runRegionOnLoan(directive, target, request, true))
        return true;
    bool mustWait = mayWriteDeadVariable(&directive->list, target);
    bool hasRun = runRegionFully(directive, target, request);
    if (mustWait)
        awaitAsync(&target->device, directive->traits.asyncQueue, NO_QUEUE);
    return hasRun;
}

bool runGccRegion(const Directive *directive, Target *target, const LaunchRequest *request)
{
    followAllocations(directive, target);
    if (UNLIKELY(directive->traits.isAsync))
        return runAsyncRegion(directive, target, request);
    followAsyncWork(&directive->traits, target);
    return runRegionOnLoan(directive, target, request, false) || runRegionFully(directive, target, request);
}

void runGccDataPlainly(const Directive *directive, Target *target)
{
    followAsyncWork(&directive->traits, target);
    executeData(decodeDirective(directive, target, 0), NULL);
}

Construct *startGccRegion(const Directive *directive, Target *target, const LaunchRequest *request)
{
    followAllocations(directive, target);
    followAsyncWork(&directive->traits, target);
    Directive running = *directive;
    running.traits.staysRunning = true;
    Construct *construct = decodeDirective(&running, target, 0);
    Region region = regionOf(directive, request);
    if (!executeRegion(construct, &region))
        return NULL;
    construct->gccDirective = NULL; /* it is on the stack */
    return construct;
}

void runGccData(const Directive *directive, Target *target, uint32_t extraFlags)
{
    followAllocations(directive, target);
    followAsyncWork(&directive->traits, target);
    bool isDone = directive->site.kind == CONSTRUCT_UPDATE
                      ? !directive->traits.isAsync && updateGccListOnLoan(target, &directive->list)
                      : !extraFlags && recountGccList(directive, target);
    if (!isDone)
        executeData(decodeDirective(directive, target, extraFlags), directive->list.addresses);
}
