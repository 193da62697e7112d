#include "runtime/target.h"

#include "device/plugins.h"
#include "readers/ompt.h"
#include "runtime/ahead.h"
#include "runtime/module.h"
#include "support/log.h"

#include <stdio.h>
#include <string.h>

Target *targets[MAX_DEVICES];
THREAD_LOCAL unsigned preparationDepth;

DEFINE_LOCK(setupLock, RANK_SETUP, NULL); /* guards changes to `targets` and the next three, and getPlugin */
static int targetCount;
static uint64_t numberedLibrary; /* the libraries up to this serial have had their devices numbered */
static char obstacles[1024];     /* why the images so far have no device */

/* Reasons are joined into one line, each once. */
static void addReason(char *reasons, size_t capacity, const char *subject, const char *reason)
{
    char entry[512];
    snprintf(entry, sizeof entry, "%s%s%.*s", subject, *subject ? ": " : "", (int)strcspn(reason, "\n"), reason);
    size_t length = strlen(reasons);
    if (!strstr(reasons, entry))
        snprintf(reasons + length, capacity - length, "%s%s", length ? "; " : "", entry);
}

static Status checkImage(const Library *library, const Image *image, const Device *device)
{
    if (library->contents.requirements & REQUIRES_REVERSE_OFFLOAD)
        return fail(FERRY_UNSUPPORTED, "requires reverse_offload is not supported");
    if ((library->contents.requirements & REQUIRES_UNIFIED_SHARED_MEMORY) && !device->info.readsHostMemory)
        return fail(FERRY_UNSUPPORTED, "%s cannot use host memory, and the program requires unified_shared_memory%s",
                    device->info.name, device->info.vendor == FERRY_VENDOR_AMD ? " (HSA_XNACK=1 may change that)" : "");
    return image->isHostCode ? FERRY_OK : device->plugin->checkImage(device->ordinal, &image->elf);
}

Status chooseImage(const Library *library, const Device *device, const Image **chosen)
{
    char reasons[1024] = "";
    if (library->whyUnusable)
        return fail(FERRY_NOT_FOUND, "%s", library->whyUnusable);
    /* Of several that suit, such as sm_80 and sm_86, the last named is usually the most specific. PTX is a last
     * resort. */
    *chosen = NULL;
    FOR_EACH (image, library->contents.images) {
        if (image->whyUnusable)
            addReason(reasons, sizeof reasons, "", image->whyUnusable);
        else if (image->plugin != device->kind)
            continue;
        else if (checkImage(library, image, device) != FERRY_OK)
            addReason(reasons, sizeof reasons, "", failureText());
        else if (!*chosen || (*chosen)->isPtx || !image->isPtx)
            *chosen = image;
    }
    if (*chosen)
        return FERRY_OK;
    if (*reasons)
        return fail(FERRY_NOT_FOUND, "%s", reasons);
    return fail(FERRY_NOT_FOUND, "%s has no image for %s (%s)", libraryName(library), device->info.name,
                device->info.architecture);
}

static bool isNumbered(PluginKind kind, int ordinal)
{
    for (int number = 0; number < targetCount; number++)
        if (targets[number]->device.kind == kind && targets[number]->device.ordinal == ordinal)
            return true;
    return false;
}

static Status considerDevice(const Library *library, PluginKind kind, const Plugin *plugin, int ordinal)
{
    if (targetCount == MAX_DEVICES)
        return fail(FERRY_UNSUPPORTED, "there are more than %d devices", MAX_DEVICES);
    Target *target = allocCacheLines(sizeof *target);
    Device *device = &target->device;
    device->number = targetCount;
    device->ordinal = ordinal;
    device->kind = kind;
    device->plugin = plugin->calls;
    const Image *image;
    Status status = plugin->calls->describeDevice(ordinal, &device->info);
    if (status == FERRY_OK)
        status = chooseImage(library, device, &image);
    if (status != FERRY_OK) {
        free(target);
        return status;
    }
    device->followsDefaultQueue = library->isHostCode;
    debug("device %d is %s (%s), from the %s plugin", targetCount, device->info.name, device->info.architecture,
          pluginNames[kind]);
    STORE(targets[targetCount], target);
    STORE(targetCount, targetCount + 1);
    return FERRY_OK;
}

static void numberDevicesOfPlugin(const Library *library, PluginKind kind)
{
    bool hasImage = false;
    FOR_EACH (image, library->contents.images) {
        if (image->whyUnusable)
            addReason(obstacles, sizeof obstacles, "", image->whyUnusable);
        else
            hasImage |= image->plugin == kind;
    }
    if (!hasImage)
        return;
    const Plugin *plugin = getPlugin(kind);
    if (plugin->whyNoDevices)
        addReason(obstacles, sizeof obstacles, pluginNames[kind], plugin->whyNoDevices);
    for (int ordinal = 0; ordinal < plugin->deviceCount; ordinal++)
        if (!isNumbered(kind, ordinal) && considerDevice(library, kind, plugin, ordinal) != FERRY_OK)
            addReason(obstacles, sizeof obstacles, pluginNames[kind], failureText());
}

static COLD void numberNewDevices(uint64_t latest)
{
    VECTOR(HeldLibrary) held = {0};
    HeldLibrary next;
    for (uint64_t serial = LOAD(numberedLibrary); holdNextLibrary(serial, &next); serial = next.library->serial)
        *PUSH(held) = next;
    FOR_EACH (each, held)
        FOR_EACH (image, each->library->contents.images)
            if (!image->whyUnusable)
                loadPlugin(image->plugin);
    lock(&setupLock);
    for (PluginKind kind = 0; kind < PLUGIN_COUNT; kind++)
        FOR_EACH (each, held)
            if (each->library->serial > numberedLibrary)
                numberDevicesOfPlugin(each->library, kind);
    STORE(numberedLibrary, maxSize(numberedLibrary, latest));
    unlock(&setupLock);
    FOR_EACH (each, held) {
        watchForExit(each->library);
        letGo(each);
    }
    free(held.at);
}

int countTargets(void)
{
    uint64_t latest = LOAD(latestLibrary);
    if (UNLIKELY(LOAD(numberedLibrary) < latest) && options.offload != OFFLOAD_DISABLED)
        numberNewDevices(latest);
    return LOAD(targetCount);
}

bool hasDevices(PluginKind kind)
{
    loadPlugin(kind);
    lock(&setupLock);
    int count = getPlugin(kind)->deviceCount;
    unlock(&setupLock);
    return count > 0;
}

Target *peekTarget(int number)
{
    return number >= 0 && number < countTargets() ? LOAD(targets[number]) : NULL;
}

const char *whyNoTargets(void)
{
    if (options.offload == OFFLOAD_DISABLED)
        return "OMP_TARGET_OFFLOAD is disabled";
    return *obstacles ? obstacles : "the program has no device image; build it with -fopenmp-targets or --offload-arch";
}

/* A tool hears of the start with no lock held, and may use the device at once. */
static Status startTarget(Target *target)
{
    connectOmpt(countTargets);
    Event span = {.kind = EVENT_DEVICE_START, .device = &target->device};
    Status status = FERRY_OK;
    lock(&setupLock);
    bool starts = !target->isStarted;
    if (starts && OBSERVING)
        beginSpan(&span);
    if (starts)
        status = startDevice(&target->device);
    if (starts && status == FERRY_OK) {
        initLock(&target->lock, RANK_LIBRARY, forgetVanishedLoaders);
        initTable(&target->table, &target->device);
        updateAllowsLoans(target);
        STORE(target->isStarted, true);
    }
    /* Not for ever: the tool may be waiting for this thread. */
    for (struct timespec deadline = secondsFromNow(1); !starts && !target->isAnnounced;)
        if (!awaitChangeUntil(&setupLock, deadline))
            break;
    unlock(&setupLock);
    if (!starts || status != FERRY_OK)
        return status;
    if (!target->device.info.hostAddressable)
        settleAtExit();
    preparationDepth++;
    if (span.id)
        endSpan(&span);
    preparationDepth--;
    lock(&setupLock);
    STORE(target->isAnnounced, true);
    unlock(&setupLock);
    announceChange(&setupLock);
    return FERRY_OK;
}

/* A library that has only kernels is loaded when one of them is launched. */
static Status loadStatefulLibraries(Target *target, uint64_t latest)
{
    HeldLibrary held;
    for (uint64_t serial = LOAD(target->currentLibrary); holdNextLibrary(serial, &held);) {
        Module *module;
        Status status = held.library->contents.hasState ? getModule(target, held.library, &module) : FERRY_OK;
        serial = held.library->serial;
        letGo(&held);
        if (status != FERRY_OK && status != FERRY_NOT_FOUND)
            return status;
    }
    lock(&target->lock);
    STORE(target->currentLibrary, maxSize(target->currentLibrary, latest));
    unlock(&target->lock);
    return FERRY_OK;
}

static COLD Status failBadNumber(int64_t number, int count)
{
    if (count == 0)
        fail(FERRY_NOT_FOUND, "device number %zd is not valid: there are no devices (%s)", number, whyNoTargets());
    else
        fail(FERRY_NOT_FOUND, "device number %zd is not valid: the devices are 0 to %d, and the host is %d", number,
             count - 1, count);
    return addAdvice(
        FERRY_NOT_FOUND,
        "choose a number below omp_get_num_devices(), and check OMP_DEFAULT_DEVICE; `ferry devices` lists them");
}

bool isHostNumber(int64_t number)
{
    return number == countTargets() || number == INITIAL_DEVICE || (options.offload == OFFLOAD_DISABLED && number >= 0);
}

Status prepareTarget(int64_t number, Target **target)
{
    uint64_t latest = LOAD(latestLibrary);
    int count = countTargets();
    *target = NULL;
    if (isHostNumber(number))
        return FERRY_OK;
    if (number < 0 || number >= count)
        return failBadNumber(number, count);
    *target = LOAD(targets[number]);
    /* A tool's call from inside a preparation must not wait for that same preparation. */
    if (preparationDepth && LOAD((*target)->isStarted))
        return FERRY_OK;
    if (!LOAD((*target)->isAnnounced))
        TRY(startTarget(*target));
    return loadStatefulLibraries(*target, latest);
}
