#include "runtime/ahead.h"

#include "device/exposure.h"
#include "device/numbered.h"
#include "mapping/diagnose.h"
#include "runtime/execute.h"
#include "support/libomp.h"
#include "support/log.h"

int omp_get_num_threads(void);

enum { LISTED_PLACE_LIMIT = 12 };

static int countGpus(void)
{
    int count = 0;
    while (count < MAX_DEVICES && LOAD(targets[count]) && targets[count]->device.kind != PLUGIN_HOST)
        count++;
    return count;
}

/* A kernel of such a team may be waiting for a teammate's next construct, which must not queue up behind it. */
static bool isInTeamThatSharesGpus(void)
{
    __auto_type countThreads = LIBOMP(omp_get_num_threads);
    return countThreads && countThreads() > countGpus();
}

void restrictRunningAhead(const Target *target, Construct *construct)
{
    if (construct->isNowait || LOAD(target->hasDuplicates) || isInTeamThatSharesGpus())
        construct->queue->mayRunAhead = false;
}

void examineLiterals(Construct *construct)
{
    FOR_EACH (translation, construct->translations)
        construct->arguments.at[translation->slot] = 0;
    FOR_EACH (described, construct->describedArguments)
        construct->arguments.at[described->slot] = 0;
    size_t narrowSeen = 0;
    for (size_t at = FIRST_ARGUMENT; at < construct->arguments.count; at++) {
        if (narrowSeen < construct->narrowSlots.count && construct->narrowSlots.at[narrowSeen] == at)
            narrowSeen++;
        else if (construct->arguments.at[at])
            construct->queue->mayRunAhead &= !examineArgument(construct->table->device, construct->arguments.at[at]);
    }
}

void examineUnmappedPointers(const Construct *construct, const Kernel *kernel)
{
    Queue *queue = construct->queue;
    FOR_EACH (translation, construct->translations)
        if (!construct->items.at[translation->item].use)
            queue->mayRunAhead &= !examineArgument(queue->device, translate(construct, translation));
    judgeUnattachedPointers(queue->device);
    queue->mayRunAhead &= !kernel->mayPrint && !kernel->printBuffer && !kernel->callsHost;
    queue->kernel = (KernelInFlight){kernel->name, construct->place};
}

Status exposeStorage(Device *device, uintptr_t deviceAddress)
{
    if (device->info.hostAddressable)
        return FERRY_OK;
    beginExposure(deviceAddress);
    return settleDevice(device);
}

void exposeAssociatedStorage(const Device *device, uintptr_t deviceAddress)
{
    if (device->info.hostAddressable)
        return;
    if (options.runAhead)
        debug("no construct runs ahead from now on: the program has associated its memory at %#zx", deviceAddress);
    exposeForGood();
}

static Span findHolderOf(const Construct *construct, uintptr_t location)
{
    Range word = {location, location + 1};
    FOR_EACH (item, construct->items) {
        uintptr_t offset = useOf(construct, item)->offset;
        Range host = {item->begin, item->begin + item->size}, device = {host.begin + offset, host.end + offset};
        if (containsRange(host, word) || containsRange(device, word))
            return itemName(shownNameOf(construct, item));
    }
    return (Span){"an argument or other data", sizeof "an argument or other data" - 1};
}

void explainEndOfRunningAhead(const Construct *construct)
{
    Suspect culprit;
    if (!takeCulprit(construct->table->device, &culprit))
        return;
    fail(FERRY_FAILED, "%.*s holds the address %#zx, which both the program and its kernels can reach",
         SPAN_ARGUMENTS(findHolderOf(construct, culprit.location)), culprit.word);
    addConstructContext(FERRY_FAILED, construct);
    debug("no construct runs ahead from now on: %s", failureText());
}

static Status settleTarget(Target *target)
{
    if (!LOAD(target->isStarted))
        return FERRY_OK;
    TRY(closeBacklog(&target->device));
    TRY(settleNumberedQueues(&target->device));
    /* A program that has waited for everything may have reset the GPU, and its streams are then gone. */
    return hasRunningRegions() ? awaitStacks(&target->device) : FERRY_OK;
}

static void settleAll(void)
{
    for (int number = 0; number < MAX_DEVICES && LOAD(targets[number]); number++) {
        Status status = settleTarget(targets[number]);
        if (status == FERRY_OK || status == FERRY_SHUT_DOWN)
            continue;
        addKernelsInFlight();
        addContext(status, "at exit, on device %d", number);
        exitWithFailure();
    }
}

void settleAtExit(void)
{
    atexit(settleAll);
}

static size_t countLaunches(const Backlog *backlog, const KernelInFlight *kernel, size_t end)
{
    size_t count = 0;
    for (size_t at = 0; at < end; at++)
        count += backlog->kernels[at].name == kernel->name;
    return count;
}

static void addLine(const KernelInFlight *kernel, size_t launches)
{
    SourcePlace place = placeOfDirective(kernel->place, kernel->name, NULL);
    const char *plural = launches == 1 ? "" : "es";
    if (place.line && hasFile(place))
        fail(FERRY_FAILED, "%s\n  in flight: %.*s:%u: target in %.*s, %zu launch%s", failureText(),
             SPAN_ARGUMENTS(place.file), place.line, SPAN_ARGUMENTS(place.name), launches, plural);
    else
        fail(FERRY_FAILED, "%s\n  in flight: the kernel %s, %zu launch%s", failureText(), kernel->name, launches,
             plural);
}

static void listKernels(const Backlog *backlog)
{
    size_t places = 0;
    for (size_t at = 0; at < backlog->kernelCount; at++) {
        const KernelInFlight *kernel = &backlog->kernels[at];
        if (countLaunches(backlog, kernel, at) > 0)
            continue;
        places++;
        if (places <= LISTED_PLACE_LIMIT)
            addLine(kernel, countLaunches(backlog, kernel, backlog->kernelCount));
    }
    if (places > LISTED_PLACE_LIMIT)
        fail(FERRY_FAILED, "%s\n  in flight: %zu more regions", failureText(), places - LISTED_PLACE_LIMIT);
    addAdvice(FERRY_FAILED,
              "the host ran ahead of these regions, so the fault may be any of theirs. Run without --ahead "
              "(FERRY_RUN_AHEAD=off), and the one that faults is named");
}

void addKernelsInFlight(void)
{
    char *cause = copyText(failureText());
    for (int number = 0; number < MAX_DEVICES && LOAD(targets[number]); number++) {
        if (!LOAD(targets[number]->isStarted) || !hasBacklogFailed(&targets[number]->device))
            continue;
        fail(FERRY_FAILED, "%s", cause);
        listKernels(&targets[number]->device.queues.backlog);
        break;
    }
    free(cause);
}
