/* What a copy does to the states on both sides. */
#include "check/tool/buffers.h"
#include "check/tool/host.h"

#include <string.h>

/* One contiguous piece of a transfer, within a buffer in the shared memory. */
typedef struct {
    Buffer *buffer;
    Range offsets; /* in the buffer */
    Range homes;
    Range host;
} Row;

static Row rowAt(uintptr_t device, uintptr_t host, size_t size)
{
    Row row = {.buffer = findBuffer(device), .host = {host, host + size}};
    if (!row.buffer || !row.buffer->home)
        return (Row){.host = row.host};
    row.offsets.begin = device - row.buffer->device.begin;
    /* A copy into a user block may run on beyond an association in it. */
    const Buffer *block = row.buffer->kind == BUFFER_ASSOCIATION ? findAtOrBelow(&userBlocks, device).value : NULL;
    size = minSize(size, maxSize(row.buffer->device.end, block ? block->device.end : 0) - device);
    row.offsets.end = row.offsets.begin + size;
    row.homes = (Range){row.buffer->home + row.offsets.begin, row.buffer->home + row.offsets.end};
    return row;
}

static Row rowOf(const Event *event, size_t index)
{
    return rowAt(event->deviceAddress + index * event->rows.devicePitch, event->host + index * event->rows.hostPitch,
                 event->size);
}

/* The part of the buffer's original that corresponds to the row. omp_target_memcpy may use other host memory. */
static Range ownHostOf(const Row *row)
{
    return hostPartOf(row->buffer, row->offsets);
}

/* MPI may have another process or a network card fetch the current part of such a page while the rest is stale. */
static void keepCutPagesOpen(const Row *row)
{
    Range host = ownHostOf(row);
    if (!hasMpi || !row->buffer->openPages || !sizeOf(host))
        return;
    uintptr_t first = pageOf(row->buffer->host.begin);
    if (host.begin % PAGE_BYTES)
        row->buffer->openPages[(host.begin - first) / PAGE_BYTES] = true;
    if (host.end % PAGE_BYTES)
        row->buffer->openPages[(host.end - first) / PAGE_BYTES] = true;
}

/* Bytes that were stale or unwritten on the host are no better on the device. */
static void carryMarks(const Row *row)
{
    static const uint8_t stateOf[] = {
        [MARK_NONE] = BYTE_VALID, [MARK_STALE] = BYTE_RESENT, [MARK_UNWRITTEN] = BYTE_UNWRITTEN};
    Range host = {row->host.begin, row->host.begin + sizeOf(row->homes)};
    FOR_EACH_PART (part, host) {
        const uint8_t *marks = currentMarks(part);
        uintptr_t home = row->homes.begin + (part.begin - host.begin);
        if (!marks)
            continue;
        for (size_t at = 0; at < sizeOf(part); at++)
            viewOf(VIEW_STATES, home)[at] = stateOf[marks[at]];
        refreshFlags(home);
        refreshFlags(home + sizeOf(part) - 1);
        requestClosingAll();
    }
}

static void beginUpload(const Row *row)
{
    if (row->buffer) {
        setStates(row->homes, BYTE_VALID);
        carryMarks(row);
        clearMarks(ownHostOf(row));
        refreshHostSnapshot(row->buffer, ownHostOf(row));
    }
    clearMarks(row->host);
}

static void carryUnwritten(const Row *row)
{
    Range host = ownHostOf(row);
    FOR_EACH_PART (part, host) {
        uintptr_t home = homeOfHost(row->buffer, part.begin);
        uint8_t flags = *flagsOf(home) | *flagsOf(home + sizeOf(part) - 1);
        row->buffer->holdsUnwrittenCopy |= (flags & PAGE_COPIED_UNWRITTEN) != 0;
        if ((flags & PAGE_UNWRITTEN) && shouldMarkPage(row->buffer->host, part.begin))
            markUnwrittenBytes(part, home, isConstructWatched && isPageClosable(row->buffer, part.begin));
    }
    closeMarkedPages();
}

static void endDownload(const Row *row)
{
    clearMarks(row->host);
    if (!row->buffer)
        return;
    bool isOwnCopy = row->buffer->hostSnapshot && ownHostOf(row).begin == row->host.begin;
    findDeviceChanges(row->buffer, row->offsets, !isOwnCopy);
    if (!isOwnCopy)
        return;
    refreshHostSnapshot(row->buffer, row->host);
    carryUnwritten(row);
    FOR_EACH_PART (part, row->homes) {
        uint8_t *states = viewOf(VIEW_STATES, part.begin);
        if (!(*flagsOf(part.begin) & PAGE_STALE))
            continue;
        for (size_t at = 0; at < sizeOf(part); at++)
            states[at] = states[at] >= BYTE_STALE ? BYTE_VALID : states[at];
        refreshFlags(part.begin);
    }
}

static void noteMove(const Row *row, const Event *event)
{
    row->buffer->moved = siteOf(event->construct);
    row->buffer->movedToDevice = event->kind != EVENT_COPY_FROM_DEVICE;
}

/* The target of a copy between devices is in the event's host fields. */
static Row targetOf(const Event *event, size_t index)
{
    return rowAt(event->value + index * event->rows.hostPitch, 0, event->size);
}

/* The end of a copy to the device is announced only after the kernel that follows it, so it counts from its beginning.
 */
void beginTransfer(const Event *event)
{
    for (size_t index = 0; index < maxSize(event->rows.count, 1); index++) {
        Row row = event->kind == EVENT_COPY_BETWEEN ? targetOf(event, index) : rowOf(event, index);
        if (row.buffer && index == 0)
            noteMove(&row, event);
        if (row.buffer)
            keepCutPagesOpen(&row);
        if (event->kind == EVENT_COPY_TO_DEVICE) {
            beginUpload(&row);
        } else if (event->kind == EVENT_COPY_FROM_DEVICE) {
            clearMarks(row.host);
        } else if (row.buffer && event->kind == EVENT_COPY_BETWEEN) {
            setStates(row.homes, BYTE_VALID);
        }
    }
}

void endTransfer(const Event *event)
{
    for (size_t index = 0; event->kind == EVENT_COPY_BETWEEN && index < maxSize(event->rows.count, 1); index++)
        markCopiedPoison(targetOf(event, index).homes);
    size_t count = event->kind == EVENT_COPY_FROM_DEVICE ? maxSize(event->rows.count, 1) : 0;
    for (size_t index = 0; index < count; index++) {
        Row row = rowOf(event, index);
        endDownload(&row);
    }
    for (size_t index = 0; index < count && isConstructWatched && !hasMpi; index++) {
        Range host = rowOf(event, index).host;
        closeAgain(host.begin);
        closeAgain(host.end - 1);
    }
}

void noteAttachment(const Event *event)
{
    Row row = rowAt(event->deviceAddress, event->host, sizeof(void *));
    if (row.buffer) {
        setStates(row.homes, BYTE_VALID);
        refreshHostSnapshot(row.buffer, row.host);
    }
}
