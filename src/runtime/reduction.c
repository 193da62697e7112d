/* For a small reduction, the copies before and after the kernel take longer than the kernel. Both can
 * go: Ferry's device runtime leaves its counters at zero, so a device keeps one environment for good, and
 * a single thread reads and writes each result once, so the results can stay in pinned host memory. */
#include "runtime/reduction.h"

#include "device/transfer.h"
#include "mapping/diagnose.h"

enum { MOST_RESULTS = 8, RESULT_BYTES = 64, KEPT_SLOTS = 4096 };

typedef struct {
    char environments[ENVIRONMENT_LAYOUT_COUNT * LARGEST_ENVIRONMENT]; /* one of each layout, end to end */
    _Alignas(256) char buffer[RESULT_BYTES * KEPT_SLOTS];
} KeptStorage;

struct KeptReduction {
    uintptr_t storage;             /* a KeptStorage on the device */
    char (*results)[RESULT_BYTES]; /* pinned */
    struct {
        const MapItem *item; /* of the running construct; it has been emptied */
        size_t size;
    } variables[MOST_RESULTS];
    size_t count;
};

static size_t slotsUsed(const KernelTraits *kernel, const FerryLaunch *launch)
{
    return kernel->reductionSlots ? kernel->reductionSlots : launch->blocks[0];
}

void addEnvironmentBuffer(Construct *construct, uint32_t environment, size_t pointerOffset, size_t size,
                          const char *name)
{
    static _Alignas(256) const char standIn[1];
    uintptr_t pointer = construct->items.at[environment].begin + pointerOffset;
    uint32_t buffer =
        addItem(construct, (uintptr_t)standIn, size, (uintptr_t)standIn, name, MAP_FIRSTPRIVATE | MAP_INTERNAL);
    *PUSH(construct->attaches) = (AttachItem){pointer, (uintptr_t)standIn, environment, buffer, ATTACH_ALWAYS};
}

/* As private items they come from the pool, and travel in the construct's one copy. */
uint32_t addEnvironmentItems(Construct *construct, const PreparedLaunch *prepared, const void *contents, size_t size)
{
    const KernelTraits *kernel = &prepared->kernel->traits;
    const char *name = kernel->reductionBytes ? "the buffer of a teams reduction" : "the launch environment";
    uintptr_t base = (uintptr_t)contents;
    uint32_t environment = addItem(construct, base, size, base, name, MAP_FIRSTPRIVATE | MAP_TO | MAP_INTERNAL);
    if (kernel->reductionBytes)
        addEnvironmentBuffer(construct, environment, environmentLayouts[kernel->environmentLayout].bufferOffset,
                             kernel->reductionBytes * slotsUsed(kernel, &prepared->launch), name);
    *PUSH(construct->translations) = (Translation){(uint32_t)prepared->environmentSlot, environment, base, false};
    return environment;
}

static bool mayBeResult(const MapItem *item, const KernelTraits *kernel)
{
    return item->size > 0 && item->size <= kernel->reductionBytes && !(item->flags & MAP_FIRSTPRIVATE);
}

/* Mapping it would do no more than copy it in and out, and nothing else could see its entry. */
static bool standsAlone(const Construct *construct, const MapItem *item)
{
    Range range = rangeOf(item);
    Sighting seen;
    if ((item->flags & ~(uint32_t)MAP_IMPLICIT) != (MAP_TO | MAP_FROM) || item->base != item->begin ||
        lookupMapping(construct->table, range, &seen) != MATCH_ABSENT)
        return false;
    FOR_EACH (other, construct->items)
        if (other != item && other->begin <= range.end && range.begin < rangeOf(other).end &&
            (other->size == 0 || other->begin != range.end))
            return false;
    return true;
}

/* The compiler does not say which items are the reduction's, only how large they are together. Any
 * other variable would be slow in host memory, so it is all of the small items or none. */
static bool areResultsEvident(const Construct *construct, const KernelTraits *kernel)
{
    size_t count = 0, bytes = 0;
    FOR_EACH (item, construct->items) {
        if (!mayBeResult(item, kernel))
            continue;
        bytes += item->size;
        if (++count > MOST_RESULTS || !standsAlone(construct, item))
            return false;
    }
    return bytes <= kernel->reductionBytes && 2 * bytes > kernel->reductionBytes;
}

static bool canSkipCopies(const Construct *construct, const Kernel *kernel, const FerryLaunch *launch)
{
    const KernelTraits *traits = &kernel->traits;
    return traits->hasOwnRuntime && construct->table->device->info.vendor == FERRY_VENDOR_NVIDIA &&
           mayTakeShortcut(NEEDS_EVERY_ENTRY) && !construct->isNowait && isOnlyOffloadingThread() &&
           !LOAD(construct->table->isUnified) && construct->attaches.count == 0 &&
           traits->reductionBytes <= RESULT_BYTES && slotsUsed(traits, launch) <= KEPT_SLOTS &&
           areResultsEvident(construct, traits);
}

static size_t keptEnvironmentOffset(size_t layout)
{
    size_t offset = 0;
    while (layout-- > 0)
        offset += environmentLayouts[layout].size;
    return offset;
}

static COLD Status keepReduction(Queue *queue, KeptReduction **kept)
{
    const Device *device = queue->device;
    void *storage, *results;
    TRY(device->plugin->allocate(device->handle, FERRY_MEMORY_DEVICE, sizeof(KeptStorage), &storage));
    Status status =
        device->plugin->allocate(device->handle, FERRY_MEMORY_PINNED, MOST_RESULTS * RESULT_BYTES, &results);
    if (status != FERRY_OK) {
        device->plugin->release(device->handle, FERRY_MEMORY_DEVICE, storage, sizeof(KeptStorage));
        return status;
    }
    uintptr_t begin = (uintptr_t)storage, buffer = begin + offsetof(KeptStorage, buffer);
    for (size_t layout = 0; layout < ENVIRONMENT_LAYOUT_COUNT; layout++)
        for (size_t word = 0; word < environmentLayouts[layout].size; word += sizeof(void *))
            submitPointer(queue, begin + keptEnvironmentOffset(layout) + word,
                          word == environmentLayouts[layout].bufferOffset ? buffer : 0, buffer);
    *kept = allocZeroed(1, sizeof **kept);
    **kept = (KeptReduction){.storage = begin, .results = results};
    return FERRY_OK;
}

static void passInsteadOfItem(Construct *construct, const MapItem *item, uintptr_t address)
{
    size_t remaining = 0;
    FOR_EACH (translation, construct->translations) {
        if (&construct->items.at[translation->item] == item)
            construct->arguments.at[translation->slot] = address + (translation->hostBase - item->begin);
        else
            construct->translations.at[remaining++] = *translation;
    }
    construct->translations.count = remaining;
}

static void moveResultsToPinnedMemory(Construct *construct, const KernelTraits *kernel, KeptReduction *kept)
{
    FOR_EACH (item, construct->items) {
        if (!mayBeResult(item, kernel))
            continue;
        void *result = memcpy(kept->results[kept->count], (const void *)item->begin, item->size);
        if (construct->queue->examinesWords)
            examineUpload(construct->queue->device, rangeOf(item), (uintptr_t)result);
        passInsteadOfItem(construct, item, (uintptr_t)result);
        kept->variables[kept->count].item = item;
        kept->variables[kept->count++].size = item->size;
        item->size = 0;
        item->flags = MAP_LOOKUP;
    }
}

KeptReduction *prepareReduction(Target *target, Construct *construct, const PreparedLaunch *prepared)
{
    const Kernel *kernel = prepared->kernel;
    uint32_t slot = (uint32_t)prepared->environmentSlot;
    /* Only the process's one offloading thread skips them, and its region ends before the next begins. */
    bool skipsCopies = canSkipCopies(construct, kernel, &prepared->launch);
    if (!skipsCopies ||
        (!target->keptReduction && keepReduction(construct->queue, &target->keptReduction) != FERRY_OK)) {
        static _Alignas(32) const char zeros[LARGEST_ENVIRONMENT];
        addEnvironmentItems(construct, prepared, zeros, environmentLayouts[kernel->traits.environmentLayout].size);
        return NULL;
    }
    KeptReduction *kept = target->keptReduction;
    moveResultsToPinnedMemory(construct, &kernel->traits, kept);
    construct->arguments.at[slot] = kept->storage + keptEnvironmentOffset(kernel->traits.environmentLayout);
    return kept;
}

void emitPinnedResults(const Construct *construct, const KeptReduction *kept)
{
    for (size_t at = 0; at < kept->count; at++)
        emit(&(Event){.kind = EVENT_PINNED_RESULT,
                      .construct = construct,
                      .device = construct->table->device,
                      .host = kept->variables[at].item->begin,
                      .size = kept->variables[at].size,
                      .name = shownNameOf(construct, kept->variables[at].item)});
}

void finishReduction(Queue *queue, KeptReduction *kept)
{
    for (size_t at = 0; at < kept->count; at++) {
        Range host = {kept->variables[at].item->begin, kept->variables[at].item->begin + kept->variables[at].size};
        memcpy((void *)host.begin, kept->results[at], host.end - host.begin);
        if (queue->examinesWords)
            examineDownload(queue->device, host);
    }
    kept->count = 0;
}
