#include "runtime/execute.h"

#include "device/async.h"
#include "mapping/diagnose.h"
#include "mapping/rules.h"
#include "mapping/unlisted.h"
#include "readers/tool.h"
#include "runtime/ahead.h"
#include "runtime/described.h"
#include "runtime/duplicates.h"
#include "runtime/fallback.h"
#include "runtime/gccmodule.h"
#include "runtime/groupprivate.h"
#include "runtime/module.h"
#include "runtime/reduction.h"
#include "support/libomp.h"

#include <unistd.h>

int omp_get_default_device(void);
int __kmpc_global_thread_num(void *location);
bool __kmpc_omp_has_task_team(int thread);
void **__kmpc_omp_get_target_async_handle_ptr(int thread);

/* Each has a queue with pinned memory. Beyond this many, a nowait region waits on its own thread. */
enum { RUNNING_REGION_LIMIT = 64 };
static unsigned runningRegions;

enum { EXIT_GRACE_SECONDS = 5 };

/* Null for a data directive. The library is held for good, as the process is about to end. */
static COLD const char *nameOfKernel(const void *key)
{
    HeldLibrary held;
    if (!key || !holdLibraryOfKernel(key, &held))
        return NULL;
    FOR_EACH (symbol, held.library->contents.symbols)
        if (symbol->host == (uintptr_t)key)
            return symbol->name;
    return NULL;
}

void abandonConstruct(const Construct *construct, Status status)
{
    /* A thread that outlives main must not turn a clean exit into a failure. It does not wait for
     * ever, because a destructor may be waiting for it. */
    if (status == FERRY_SHUT_DOWN && gettid() != getpid())
        sleep(EXIT_GRACE_SECONDS);
    addKernelsInFlight();
    bool lacksName = !construct->kernelName && status != FERRY_SHUT_DOWN;
    Construct named = *construct;
    named.kernelName = lacksName ? nameOfKernel(construct->kernelKey) : construct->kernelName;
    addConstructContext(status, &named);
    exitWithFailure();
}

static ALWAYS_INLINE void require(const Construct *construct, Status status)
{
    if (UNLIKELY(status != FERRY_OK))
        abandonConstruct(construct, status);
}

NOINLINE void leaveToHost(const Site *site, const GccTraits *traits, int64_t deviceNumber, Status lookup)
{
    Status status =
        lookup == FERRY_OK || lookup == FERRY_NOT_FOUND ? fallBackWithoutDevice(site, deviceNumber, lookup) : lookup;
    if (status != FERRY_OK) {
        addDirectiveContext(status, site->kind, traits,
                            placeOfDirective(site->place, nameOfKernel(site->kernelKey), NULL), (int)deviceNumber);
        exitWithFailure();
    }
}

int defaultDeviceNumber(void)
{
    __auto_type getDefault = LIBOMP(omp_get_default_device);
    return LIKELY(getDefault) ? getDefault() : 0;
}

ALWAYS_INLINE Target *findTarget(const Site *site, int64_t deviceNumber)
{
    if (deviceNumber == DEFAULT_DEVICE)
        deviceNumber = defaultDeviceNumber();
    Target *target;
    Status status = getTarget(deviceNumber, &target);
    if (LIKELY(status == FERRY_OK && target))
        return target;
    leaveToHost(site, &(GccTraits){0}, deviceNumber, status);
    return NULL;
}

Construct *openConstruct(const Site *site, Target *target)
{
    revealUnlistedItems(&target->table);
    Construct *construct = takeConstruct(site->kind, &target->table);
    construct->isNowait = site->isNowait;
    construct->place = site->place;
    construct->callSite = site->callSite;
    construct->kernelKey = site->kernelKey;
    return construct;
}

static Target *targetOf(const Construct *construct)
{
    return CONTAINER_OF(construct->table, Target, table);
}

ALWAYS_INLINE void beginWork(Construct *construct)
{
    Device *device = construct->table->device;
    require(construct, UNLIKELY(construct->gcc.isAsync)
                           ? takeAsyncQueue(device, construct->gcc.asyncQueue, &construct->queue)
                           : takeQueueForConstruct(device, &construct->queue));
    if (UNLIKELY(construct->queue->mayRunAhead))
        restrictRunningAhead(targetOf(construct), construct);
    construct->span.id = 0;
    if (OBSERVING) {
        construct->span = (Event){.kind = EVENT_CONSTRUCT,
                                  .construct = construct,
                                  .device = construct->table->device,
                                  .queue = construct->queue};
        beginSpan(&construct->span);
    }
}

ALWAYS_INLINE void endWork(Construct *construct)
{
    if (UNLIKELY(construct->span.id)) {
        if (options.debug && options.runAhead)
            explainEndOfRunningAhead(construct);
        endSpan(&construct->span);
    }
    returnQueue(construct->queue);
    returnConstruct(construct);
}

/* use_device_ptr and use_device_addr. */
static void returnAddresses(const Construct *construct, void **answers)
{
    FOR_EACH (translation, construct->translations) {
        const MapItem *item = &construct->items.at[translation->item];
        const Use *use = useOf(construct, item);
        answers[translation->slot] = (void *)translate(construct, translation);
        if (item->use)
            require(construct, exposeStorage(construct->table->device, use->host.begin + use->offset));
    }
}

void executeData(Construct *construct, void **answers)
{
    Target *target = targetOf(construct);
    bool hasDuplicates = LOAD(target->hasDuplicates);
    beginWork(construct);
    if (UNLIKELY(hasDuplicates))
        require(construct, reconcileNamedDuplicates(target, construct));
    if (construct->kind == CONSTRUCT_ENTER_DATA) {
        require(construct, enterConstruct(construct));
        require(construct, finishEntry(construct));
        returnAddresses(construct, answers);
    } else {
        require(construct, construct->kind == CONSTRUCT_UPDATE ? updateData(construct) : exitData(construct));
    }
    if (UNLIKELY(hasDuplicates))
        require(construct, reconcileNamedDuplicates(target, construct));
    endWork(construct);
}

uintptr_t exposeDeviceAddress(Target *target, uintptr_t host)
{
    uintptr_t address = findDeviceAddress(&target->table, host);
    if (address && exposeStorage(&target->device, address) != FERRY_OK) {
        addKernelsInFlight();
        addContext(FERRY_FAILED, "giving the program an address on device %d", target->device.number);
        exitWithFailure();
    }
    EMIT(.kind = EVENT_EXPOSE, .device = &target->device, .deviceAddress = address);
    return address;
}

Status failUnknownEnvironment(const Kernel *kernel)
{
    return failForUnknownRelease(moduleOf(kernel)->library->dialect.releases, "the arguments that a kernel takes");
}

static NOINLINE KeptReduction *prepareGpuLaunch(Construct *construct, const Region *region, PreparedLaunch *prepared)
{
    Target *target = targetOf(construct);
    const KernelTraits *traits = &prepared->kernel->traits;
    if (prepared->kernel->gcc) {
        require(construct, prepareGccLaunch(construct, &region->request, prepared));
        return NULL;
    }
    if (UNLIKELY(hasGroupMemory(region))) {
        require(construct, prepareGroupMemory(construct, region, prepared));
        return NULL;
    }
    require(construct, chooseGeometry(&target->device.info, traits, &region->request, &prepared->launch));
    bool isReducing = traits->reductionBytes && prepared->environmentSlot != NO_ENVIRONMENT_SLOT;
    return isReducing ? prepareReduction(target, construct, prepared) : NULL;
}

bool hasRunningRegions(void)
{
    return LOAD(runningRegions) > 0;
}

bool mayLeaveRegionRunning(void)
{
    return LOAD(runningRegions) < RUNNING_REGION_LIMIT;
}

/* Hands the region to libomp, which polls it between other tasks, so that its thread is free meanwhile. */
static NOINLINE bool leaveRunning(Construct *construct)
{
    if (construct->gcc.convention != FERRY_CALL_LLVM) {
        FETCH_ADD(runningRegions, construct->gcc.staysRunning);
        return construct->gcc.staysRunning;
    }
    __auto_type getThread = LIBOMP(__kmpc_global_thread_num);
    __auto_type hasTaskTeam = LIBOMP(__kmpc_omp_has_task_team);
    __auto_type getHandle = LIBOMP(__kmpc_omp_get_target_async_handle_ptr);
    bool staysOnThread = toolsTaskCalls || READERS_NEED(NEEDS_ONE_THREAD);
    if (!getHandle || staysOnThread || !mayLeaveRegionRunning() || !hasTaskTeam(getThread(NULL)))
        return false;
    void **handle = getHandle(getThread(NULL));
    if (!handle)
        return false;
    FETCH_ADD(runningRegions, 1);
    STORE(*handle, construct);
    return true;
}

void finishRunningRegion(Construct *construct)
{
    FETCH_ADD(runningRegions, -1);
    require(construct, leaveRegion(construct));
    endWork(construct);
}

bool tryToFinishRegion(Construct *construct)
{
    if (!isQueueReady(construct->queue))
        return false;
    finishRunningRegion(construct);
    return true;
}

bool executeRegion(Construct *construct, const Region *region)
{
    Target *target = targetOf(construct);
    const Kernel *kernel;
    Status status = getKernel(target, construct->kernelKey, &kernel);
    if (UNLIKELY(status != FERRY_OK)) {
        require(construct, status == FERRY_NOT_FOUND ? fallBackWithoutKernel(construct) : status);
        returnConstruct(construct);
        return false;
    }
    construct->kernelName = kernel->name;
    construct->requestedTeams = region->request.hasTeams ? region->request.teams[0] : 1;
    PreparedLaunch prepared;
    require(construct, prepareLaunch(region, kernel, construct->arguments.at, construct->arguments.count, &prepared));
    beginWork(construct);
    if (UNLIKELY(construct->queue->examinesWords))
        examineLiterals(construct);
    KeptReduction *pinnedResults = isGpu(&target->device) ? prepareGpuLaunch(construct, region, &prepared) : NULL;

    bool hasItems = construct->items.count > 0;
    bool hasDuplicates = LOAD(target->hasDuplicates);
    if (UNLIKELY(hasDuplicates))
        require(construct, reconcileNamedDuplicates(target, construct));
    if (hasItems)
        require(construct, enterConstruct(construct));
    FOR_EACH (translation, construct->translations)
        construct->arguments.at[translation->slot] = translate(construct, translation);
    if (UNLIKELY(construct->describedArguments.count))
        require(construct, passDescriptors(construct));
    if (UNLIKELY(construct->queue->examinesWords))
        examineUnmappedPointers(construct, kernel);
    if (UNLIKELY(hasDuplicates))
        require(construct, reconcileBeforeKernel(target, construct, moduleOf(kernel)));
    if (UNLIKELY(kernel->gcc))
        require(construct, passArgumentBlock(construct, &prepared));
    require(construct, launchPrepared(construct->queue, &prepared, construct));
    if (UNLIKELY(hasDuplicates))
        require(construct, reconcileAfterKernel(target, construct, moduleOf(kernel)));
    if (pinnedResults)
        construct->queue->needsWait = true;
    if (OBSERVING && pinnedResults)
        emitPinnedResults(construct, pinnedResults);
    if (construct->isNowait && construct->queue->isBusy && leaveRunning(construct))
        return true;
    require(construct, hasItems ? leaveRegion(construct) : finishOrDefer(construct->queue));
    if (pinnedResults)
        finishReduction(construct->queue, pinnedResults);
    endWork(construct);
    return true;
}
