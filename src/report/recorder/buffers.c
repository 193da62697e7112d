#include "report/recorder/buffers.h"

#include "report/recorder/contents.h"

void addWaste(FlowRecord *flow, Cause cause, uint64_t bytes)
{
    if (isLargeEnough(flow, bytes))
        addAmount(&flow->waste[cause], bytes);
}

Buffer *findBuffer(const DeviceState *device, uintptr_t address)
{
    Buffer *buffer = findAtOrBelow(&device->buffers, address).value;
    return buffer && address < buffer->device.end ? buffer : NULL;
}

Buffer *addBuffer(DeviceState *device, const Event *event, Reach reach)
{
    if (!event->size || !event->deviceAddress || findBuffer(device, event->deviceAddress))
        return NULL;
    Buffer *buffer = takeRecord(&session.bufferRecords, sizeof *buffer);
    *buffer = (Buffer){.device = {event->deviceAddress, event->deviceAddress + event->size},
                       .serial = ++session.bufferCount,
                       .reach = reach};
    insertKey(&device->buffers, event->deviceAddress, buffer);
    device->liveBytes += event->size;
    device->record->peakBytes = maxSize(device->record->peakBytes, device->liveBytes);
    return buffer;
}

void extendReach(const DeviceState *device, uintptr_t address, Reach reach)
{
    Buffer *buffer = findBuffer(device, address);
    if (!buffer || buffer->reach >= reach)
        return;
    buffer->reach = reach;
    FOR_EACH (pointee, buffer->pointees)
        extendReach(device, *pointee, reach);
}

void noteAttachment(const DeviceState *device, uintptr_t pointer, uintptr_t pointee)
{
    enum { POINTEE_LIMIT = 1024 };
    Buffer *holder = findBuffer(device, pointer);
    if (holder && holder->reach == REACH_NONE && holder->pointees.count < POINTEE_LIMIT)
        *PUSH(holder->pointees) = pointee;
    else
        extendReach(device, pointee, holder && holder->reach == REACH_ANYONE ? REACH_ANYONE : REACH_KERNELS);
}

static bool isUnread(const DeviceState *device, const Buffer *buffer, const Upload *upload)
{
    return buffer->reach == REACH_NONE ||
           (buffer->reach == REACH_KERNELS && upload->kernelEpoch == device->kernelEpoch);
}

static bool overwrites(const Upload *later, const Upload *earlier)
{
    bool isContiguous = later->width == later->bytes;
    bool hasSameRows = later->device.begin == earlier->device.begin && later->device.end == earlier->device.end &&
                       later->width == earlier->width && later->bytes == earlier->bytes;
    return hasSameRows || (isContiguous && containsRange(later->device, earlier->device));
}

void noteUpload(const DeviceState *device, Buffer *buffer, FlowRecord *flow, const Event *copy, uint64_t executionTag)
{
    size_t extent = copy->size + (maxSize(copy->rows.count, 1) - 1) * copy->rows.devicePitch;
    Upload upload = {flow,
                     {copy->deviceAddress, copy->deviceAddress + extent},
                     copy->size,
                     bytesOf(copy),
                     device->kernelEpoch,
                     executionTag,
                     false};
    size_t kept = 0;
    for (const Upload *earlier = buffer->unread; earlier < buffer->unread + buffer->unreadCount; earlier++) {
        if (!isUnread(device, buffer, earlier) || earlier->wasFetched)
            continue;
        /* Two items of one construct may share storage, and then each is right to ask for its copy. */
        if (!overwrites(&upload, earlier))
            buffer->unread[kept++] = *earlier;
        else if (earlier->executionTag != executionTag)
            addWaste(earlier->flow, CAUSE_OVERWRITTEN, earlier->bytes);
    }
    if (kept < MAX_UNREAD)
        buffer->unread[kept++] = upload;
    buffer->unreadCount = kept;
    buffer->hasUploads = true;
}

/* A device that only keeps a backup for the host is in use too. */
static bool isUnused(const Buffer *buffer)
{
    return buffer->reach == REACH_NONE && !buffer->hasChangedHost;
}

/* A mapping that gives back what it got may go as a whole,
 * so the upload that came with it still counts as unread. */
void noteDownload(Buffer *buffer, bool hasChangedHost)
{
    buffer->hasChangedHost |= hasChangedHost;
    buffer->unreadCount = isUnused(buffer) && buffer->unreadCount && buffer->unread[0].flow == buffer->flow;
    buffer->unread[0].wasFetched = true;
}

static void judgeBuffer(const DeviceState *device, Buffer *buffer)
{
    for (const Upload *upload = buffer->unread; upload < buffer->unread + buffer->unreadCount; upload++) {
        if (!isUnread(device, buffer, upload) || (upload->wasFetched && !isUnused(buffer)))
            continue;
        addWaste(upload->flow, isUnused(buffer) ? CAUSE_SENT_FOR_NOTHING : CAUSE_DROPPED, upload->bytes);
        upload->flow->hasFetchedUploads |= upload->wasFetched;
    }
    if (isUnused(buffer) && !buffer->hasUploads)
        addWaste(buffer->flow, CAUSE_ALLOCATED_FOR_NOTHING, buffer->device.end - buffer->device.begin);
    buffer->reach = REACH_ANYONE;
}

void removeBuffer(DeviceState *device, uintptr_t address)
{
    Buffer *buffer = findExactly(&device->buffers, address);
    if (!buffer)
        return;
    judgeBuffer(device, buffer);
    device->liveBytes -= buffer->device.end - buffer->device.begin;
    removeKey(&device->buffers, address);
    free(buffer->pointees.at);
    recycleRecord(&session.bufferRecords, buffer);
}

void judgeRemainingBuffers(DeviceState *device)
{
    FOR_EACH_HIT (hit, &device->buffers)
        judgeBuffer(device, hit.value);
}
