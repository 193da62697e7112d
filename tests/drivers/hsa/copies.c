/* The copy engines. Copies are ordered by their signals and by nothing else. */
#include "../common/memory.h"
#include "engine.h"

#include <stdatomic.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct {
    char *to;
    const char *from;
    size_t width, rows, toPitch, fromPitch;
} Rows;

typedef struct {
    Task task;
    int device; /* whose engine it is */
    Rows rows;
    const char *hostSource; /* null unless the source is host memory that nothing else has written since */
    uint64_t sourceHash;
    bool fails;
} CopyTask;

static size_t span(const Rows *rows, size_t pitch)
{
    return (rows->rows - 1) * pitch + rows->width;
}

static Rows reachRows(const char *call, int device, Rows rows)
{
    rows.to = reach(call, device, rows.to, span(&rows, rows.toPitch));
    rows.from = reach(call, device, rows.from, span(&rows, rows.fromPitch));
    return rows;
}

static bool overlap(const char *a, size_t aSize, const char *b, size_t bSize)
{
    return a < b + bSize && b < a + aSize;
}

static bool isOnDevice(const void *address)
{
    Region region;
    return findRegion(address, 1, &region) && region.kind & REGION_ON_DEVICE;
}

static uint64_t hashSource(const Rows *rows)
{
    uint64_t hash = 0;
    for (size_t row = 0; row < rows->rows; row++)
        hash = XXH3_64bits_withSeed(rows->from + row * rows->fromPitch, rows->width, hash);
    return hash;
}

static Outcome runCopy(Task *task)
{
    const CopyTask *copy = (const CopyTask *)task;
    if (copy->fails)
        return TASK_FAILED;
    Rows rows = reachRows("a queued copy", copy->device, copy->rows);
    if (copy->hostSource && !usesHandlers() && hashSource(&rows) != copy->sourceHash)
        misuse("the source of a copy, at %p, changed while the copy was queued", (const void *)rows.from);
    for (size_t row = 0; row < rows.rows; row++)
        copyMemory(rows.to + row * rows.toPitch, rows.from + row * rows.fromPitch, rows.width);
    return TASK_DONE;
}

/* A queued copy may rightly have this one's destination as its source. */
static void finishCopy(Task *task)
{
    const CopyTask *finished = (const CopyTask *)task;
    Rows written = reachRows("a queued copy", finished->device, finished->rows);
    if (usesHandlers() || isOnDevice(written.to))
        return;
    for (Task *other = oldestTask(); other; other = other->next) {
        CopyTask *copy = (CopyTask *)other;
        if (other->run == runCopy && copy->hostSource &&
            overlap(written.to, span(&written, written.toPitch), copy->hostSource,
                    span(&copy->rows, copy->rows.fromPitch)))
            copy->hostSource = NULL;
    }
}

static hsa_status_t queueCopy(const char *call, int device, Rows rows, uint32_t count, const hsa_signal_t *after,
                              hsa_signal_t done)
{
    static _Atomic uint64_t copies;
    if (!after != (count == 0) || count > MAX_DEPENDENCIES)
        misuse("%s: %u dependencies at %p", call, count, (const void *)after);
    if (rows.width == 0 || rows.rows == 0)
        misuse("%s: an empty copy never completes its signal", call);
    Rows reached = reachRows(call, device, rows);
    if (rows.rows == 1 && overlap(reached.to, rows.width, reached.from, rows.width))
        misuse("%s: the source and the destination overlap", call);

    CopyTask *copy = allocateOrAbort(sizeof *copy);
    *copy = (CopyTask){.task = {.run = runCopy, .finish = finishCopy}, .device = device, .rows = rows};
    copy->fails = ++copies == readSetting("TEST_HSA_FAILED_COPY", 0);
    pthread_mutex_lock(&engineLock);
    if (!isOnDevice(reached.from)) {
        copy->hostSource = reached.from;
        copy->sourceHash = hashSource(&reached);
    }
    for (uint32_t i = 0; i < count; i++)
        copy->task.dependencies[i] = signalOf(call, after[i]);
    copy->task.completion = signalOf(call, done);
    addTask(call, &copy->task);
    pthread_mutex_unlock(&engineLock);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_async_copy(void *to, hsa_agent_t toAgent, const void *from, hsa_agent_t fromAgent,
                                       size_t size, uint32_t count, const hsa_signal_t *after, hsa_signal_t done)
{
    int receiver = deviceOf(__func__, toAgent), sender = deviceOf(__func__, fromAgent);
    ENTER("path=%s-to-%s bytes=%zu", sender == CPU ? "CPU" : "GPU", receiver == CPU ? "CPU" : "GPU", size);
    Rows rows = {to, from, size, 1, 0, 0};
    if ((receiver == CPU && isOnDevice(to)) || (sender == CPU && isOnDevice(from)))
        misuse("%s: device memory was given with the CPU agent", __func__);
    if (receiver != CPU) /* the header asks that both agents can reach both buffers */
        reachRows(__func__, receiver, rows);
    return queueCopy(__func__, sender == CPU ? gpuOf(__func__, toAgent) : sender, rows, count, after, done);
}

static char *cornerOf(const hsa_pitched_ptr_t *memory, const hsa_dim3_t *offset, const hsa_dim3_t *range)
{
    if ((uintptr_t)memory->base % 4 || memory->pitch % 4 || (uint64_t)offset->x + range->x > memory->pitch)
        misuse("a rectangle's base and pitch must be multiples of 4, and its rows within the pitch");
    if (offset->z != 0 || range->z != 1)
        misuse("the double only copies flat rectangles");
    return (char *)memory->base + offset->y * memory->pitch + offset->x;
}

hsa_status_t hsa_amd_memory_async_copy_rect(const hsa_pitched_ptr_t *to, const hsa_dim3_t *toOffset,
                                            const hsa_pitched_ptr_t *from, const hsa_dim3_t *fromOffset,
                                            const hsa_dim3_t *range, hsa_agent_t agent,
                                            hsa_amd_copy_direction_t direction, uint32_t count,
                                            const hsa_signal_t *after, hsa_signal_t done)
{
    ENTER("%p %p %ux%u", to->base, from->base, range->x, range->y);
    if (!readSetting("HSA_ENABLE_SDMA", 1))
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    Rows rows = {
        cornerOf(to, toOffset, range), cornerOf(from, fromOffset, range), range->x, range->y, to->pitch, from->pitch};
    if (direction == hsaHostToHost || (direction == hsaHostToDevice && isOnDevice(rows.from)) ||
        (direction == hsaDeviceToHost && isOnDevice(rows.to)))
        misuse("%s: direction %d does not suit the memory", __func__, direction);
    return queueCopy(__func__, gpuOf(__func__, agent), rows, count, after, done);
}

/* This and the fill run at once, ahead of whatever is queued. */
hsa_status_t hsa_memory_copy(void *to, const void *from, size_t size)
{
    ENTER("%p %p %zu", to, from, size);
    copyMemory(to, from, size);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_fill(void *address, uint32_t value, size_t count)
{
    ENTER("%p %zu", address, count);
    if ((uintptr_t)address % sizeof value)
        misuse("%s: %p is not aligned", __func__, address);
    if (value != (value & 0xFF) * 0x01010101U)
        misuse("%s: the double only repeats one byte", __func__);
    requireRegion(__func__, REGION_ANY, address, count * sizeof value);
    fillMemory(address, (uint8_t)value, count * sizeof value);
    return HSA_STATUS_SUCCESS;
}
