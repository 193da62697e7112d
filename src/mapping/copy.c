#include "mapping/copy.h"

#include "mapping/diagnose.h"

static NOINLINE void uploadAsync(const Construct *construct, const Use *use, Range host)
{
    uintptr_t device = host.begin + use->offset;
    bool isFirstprivate = (use->flags & (USE_PRIVATE | USE_UNLISTED)) == USE_PRIVATE;
    if (use->flags & USE_CREATED)
        uploadToNewStorage(construct->queue, device, host.begin, host.end - host.begin,
                           construct->kind == CONSTRUCT_TARGET && !isOnlyOffloadingThread());
    else
        uploadLater(construct->queue, device, host.begin, host.end - host.begin, isFirstprivate);
}

static ALWAYS_INLINE void copyPlainly(const Construct *construct, const Use *use, Range host, bool isUpload)
{
    Queue *queue = construct->queue;
    uintptr_t blockEnd = use->host.end + use->offset;
    if (UNLIKELY(queue->isAsync) && isUpload)
        uploadAsync(construct, use, host);
    else if (UNLIKELY(queue->isAsync))
        downloadLater(queue, host.begin, host.begin + use->offset, host.end - host.begin);
    else if (isUpload)
        submitData(queue, host.begin + use->offset, host.begin, host.end - host.begin, blockEnd);
    else
        retrieveData(queue, host.begin, host.begin + use->offset, host.end - host.begin, blockEnd);
}

static NOINLINE void copyAroundPointers(Construct *construct, const Use *use, Range host, bool isUpload)
{
    /* Sending a pointer's device value again keeps a GPU's copy in one piece. */
    bool resendsPointers = isUpload && !construct->queue->isImmediate;
    gatherAttachments(use->mapping, host, &construct->attached);
    FOR_EACH (pointer, construct->attached) {
        if (pointer->host > host.begin)
            copyPlainly(construct, use, (Range){host.begin, pointer->host}, isUpload);
        if (resendsPointers)
            submitPointer(construct->queue, pointer->host + use->offset, pointer->value, use->host.end + use->offset);
        host.begin = pointer->host + sizeof(void *);
    }
    if (host.begin < host.end)
        copyPlainly(construct, use, host, isUpload);
}

static bool hasAttachments(const Use *use)
{
    return use->mapping && attachmentsOf(use->mapping);
}

static ALWAYS_INLINE void copyRange(Construct *construct, const Use *use, Range host, bool isUpload)
{
    if (hasAttachments(use))
        copyAroundPointers(construct, use, host, isUpload);
    else
        copyPlainly(construct, use, host, isUpload);
}

Event beginCopySpan(const Construct *construct, const MapItem *item, const Rows *rows, bool isUpload)
{
    Event span = {.kind = isUpload ? EVENT_COPY_TO_DEVICE : EVENT_COPY_FROM_DEVICE,
                  .construct = construct,
                  .device = construct->table->device,
                  .queue = construct->queue,
                  .host = rows->host,
                  .deviceAddress = rows->device,
                  .size = rows->width,
                  .name = shownNameOf(construct, item),
                  .rows = {rows->count > 1 ? rows->count : 0, rows->hostPitch, rows->devicePitch}};
    beginSpan(&span);
    return span;
}

static COLD void copyRangeObserved(Construct *construct, const MapItem *item, Range host, bool isUpload)
{
    const Use *use = useOf(construct, item);
    Event span = beginCopySpan(construct, item,
                               &(Rows){host.begin, host.begin + use->offset, host.end - host.begin, 1, 0, 0}, isUpload);
    copyRange(construct, use, host, isUpload);
    endSpanOnArrival(construct->queue, &span);
}

typedef struct {
    Construct *construct;
    const MapItem *item;
    bool isUpload;
} ItemCopy;

/* Copies as much of the range as the item's use holds. */
static ALWAYS_INLINE void copyMappedPart(const ItemCopy *job, Range named)
{
    const Use *use = useOf(job->construct, job->item);
    Range host = {maxSize(named.begin, use->host.begin), minSize(named.end, use->host.end)};
    if (UNLIKELY(host.begin >= host.end || (use->flags & USE_IN_PLACE)))
        return;
    if (OBSERVING && !(job->item->flags & MAP_INTERNAL))
        copyRangeObserved(job->construct, job->item, host, job->isUpload);
    else
        copyRange(job->construct, use, host, job->isUpload);
}

static Status copyEachRow(void *job, const FerryCopy *rows)
{
    for (size_t row = 0; row < rows->rows; row++) {
        uintptr_t begin = (uintptr_t)rows->from + row * rows->fromPitch;
        copyMappedPart(job, (Range){begin, begin + rows->width});
    }
    return FERRY_OK;
}

void copyAnyItem(Construct *construct, const MapItem *item, bool isUpload)
{
    ItemCopy job = {construct, item, isUpload};
    if (UNLIKELY(item->flags & MAP_STRIDED))
        forEachRows(&construct->sections.at[item->base], copyEachRow, &job);
    else
        copyMappedPart(&job, (Range){item->begin, item->begin + item->size});
}

static Status copyRowsOfUse(Construct *construct, const Use *use, const Rows *rows, bool isUpload)
{
    construct->attached.count = 0;
    if (hasAttachments(use))
        gatherAttachments(use->mapping,
                          (Range){rows->host, rows->host + (rows->count - 1) * rows->hostPitch + rows->width},
                          &construct->attached);
    if (construct->attached.count == 0)
        return transferRows(construct->queue, isUpload, rows);
    for (size_t row = 0; row < rows->count; row++) {
        uintptr_t begin = rows->host + row * rows->hostPitch;
        copyAroundPointers(construct, use, (Range){begin, begin + rows->width}, isUpload);
    }
    return FERRY_OK;
}

static Status visitRows(void *context, const FerryCopy *copy)
{
    const ItemCopy *job = context;
    const Use *use = useOf(job->construct, job->item);
    uintptr_t host = (uintptr_t)copy->from;
    Rows rows = {host, host + use->offset, copy->width, copy->rows, copy->fromPitch, copy->fromPitch};
    if (!OBSERVING)
        return copyRowsOfUse(job->construct, use, &rows, job->isUpload);
    Event span = beginCopySpan(job->construct, job->item, &rows, job->isUpload);
    TRY(copyRowsOfUse(job->construct, use, &rows, job->isUpload));
    endSpanOnArrival(job->construct->queue, &span);
    return FERRY_OK;
}

Status copyStridedItem(Construct *construct, const MapItem *item, bool isUpload)
{
    return forEachRows(&construct->sections.at[item->base], visitRows, &(ItemCopy){construct, item, isUpload});
}
