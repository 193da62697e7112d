#include "report/recorder/buffers.h"

#include "report/recorder/contents.h"

void addWaste(FlowRecord *flow, Cause cause, uint64_t bytes, Ref relatedRow)
{
    if (bytes < (flow->isFortran ? SMALLEST_FORTRAN_WASTE : SMALLEST_WASTE))
        return;
    flow->waste[cause].count++;
    flow->waste[cause].bytes += bytes;
    flow->waste[cause].relatedRow = relatedRow;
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
    *buffer = (Buffer){.device = {event->deviceAddress, event->deviceAddress + event->size}, .reach = reach};
    insertKey(&device->buffers, event->deviceAddress, buffer);
    device->liveBytes += event->size;
    device->record->peakBytes = maxSize(device->record->peakBytes, device->liveBytes);
    return buffer;
}

void extendReach(const DeviceState *device, uintptr_t address, Reach reach)
{
    Buffer *buffer = findBuffer(device, address);
    if (buffer && buffer->reach < reach)
        buffer->reach = reach;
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

void noteUpload(const DeviceState *device, Buffer *buffer, FlowRecord *flow, const Event *copy)
{
    size_t extent = copy->size + (maxSize(copy->rows.count, 1) - 1) * copy->rows.devicePitch;
    Upload upload = {
        flow, {copy->deviceAddress, copy->deviceAddress + extent}, copy->size, bytesOf(copy), device->kernelEpoch};
    size_t kept = 0;
    for (const Upload *earlier = buffer->unread; earlier < buffer->unread + buffer->unreadCount; earlier++) {
        if (!isUnread(device, buffer, earlier))
            continue;
        if (overwrites(&upload, earlier))
            addWaste(earlier->flow, CAUSE_OVERWRITTEN, earlier->bytes, flow->row);
        else
            buffer->unread[kept++] = *earlier;
    }
    if (kept < MAX_UNREAD)
        buffer->unread[kept++] = upload;
    buffer->unreadCount = kept;
    buffer->hasUploads = true;
}

void noteRead(Buffer *buffer)
{
    if (buffer->reach != REACH_NONE)
        buffer->unreadCount = 0;
}

static void judgeBuffer(const DeviceState *device, Buffer *buffer)
{
    bool isUnused = buffer->reach == REACH_NONE;
    for (const Upload *upload = buffer->unread; upload < buffer->unread + buffer->unreadCount; upload++)
        if (isUnread(device, buffer, upload))
            addWaste(upload->flow, isUnused ? CAUSE_SENT_FOR_NOTHING : CAUSE_DROPPED, upload->bytes, 0);
    if (isUnused && !buffer->hasUploads)
        addWaste(buffer->flow, CAUSE_ALLOCATED_FOR_NOTHING, buffer->device.end - buffer->device.begin, 0);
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
    recycleRecord(&session.bufferRecords, buffer);
}

void judgeRemainingBuffers(DeviceState *device)
{
    FOR_EACH_HIT (hit, &device->buffers)
        judgeBuffer(device, hit.value);
}
