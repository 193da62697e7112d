/* The routines that copy and fill device memory. The asynchronous forms check their arguments at
 * once, and do the same work in a task. */
#include "device/direct.h"
#include "routines/tasks.h"
#include "support/log.h"

#include <errno.h>

typedef struct {
    const char *routine;
    const void *callSite;
    Device *to;
    Device *from;
    Section section; /* a task's copy ends after the last dimension in use */
} CopyJob;

typedef struct {
    const char *routine;
    const void *callSite;
    Device *device;
    void *address;
    size_t size;
    uint8_t value;
} FillJob;

/* Programs seldom test the result, so a call that is refused also says so. */
static COLD int refuse(const char *routine, const char *reason)
{
    say("warning: %s failed: %s", routine, reason);
    return EINVAL;
}

static ALWAYS_INLINE void runCopy(const void *arguments)
{
    const CopyJob *job = arguments;
    NOTE_ROUTINE_CALL(job->callSite);
    if (UNLIKELY(copySection(job->to, job->from, &job->section) != FERRY_OK))
        abandonRoutine(job->routine);
}

static int startCopy(const CopyJob *job, int objectCount, void *const *objects)
{
    if (objectCount > 0 && !objects)
        return refuse(job->routine, "the list of depend objects is null");
    startTargetTask(runCopy, job,
                    offsetof(CopyJob, section.dimensions) + job->section.dimensionCount * sizeof(Dimension),
                    objectCount, objects);
    return 0;
}

static ALWAYS_INLINE void beginJob(CopyJob *job, const char *routine, int toNumber, int fromNumber)
{
    job->routine = routine;
    job->callSite = __builtin_return_address(0);
    job->to = requireDevice(toNumber, routine);
    job->from = requireDevice(fromNumber, routine);
}

#define LINEAR_PARAMETERS void *to, const void *from, size_t size, size_t toOffset, size_t fromOffset

static ALWAYS_INLINE int describeLinear(CopyJob *job, LINEAR_PARAMETERS)
{
    job->section.to = (uintptr_t)to + toOffset;
    job->section.from = (uintptr_t)from + fromOffset;
    job->section.elementSize = size;
    job->section.dimensionCount = 0;
    if (UNLIKELY(size > PTRDIFF_MAX))
        return refuse(job->routine, "the size is negative");
    return UNLIKELY(!to || !from) && size ? refuse(job->routine, "a pointer is null") : 0;
}

ENTRY_POINT(int omp_target_memcpy(LINEAR_PARAMETERS, int toNumber, int fromNumber))
{
    CopyJob job;
    beginJob(&job, __func__, toNumber, fromNumber);
    int error = describeLinear(&job, to, from, size, toOffset, fromOffset);
    if (!error)
        runCopy(&job);
    return error;
}

ENTRY_POINT(int omp_target_memcpy_async(LINEAR_PARAMETERS, int toNumber, int fromNumber, int objectCount,
                                        void *const *objects))
{
    CopyJob job;
    beginJob(&job, __func__, toNumber, fromNumber);
    int error = describeLinear(&job, to, from, size, toOffset, fromOffset);
    return error ? error : startCopy(&job, objectCount, objects);
}

#define RECTANGLE_PARAMETERS                                                                                           \
    void *to, const void *from, size_t elementSize, int dimensionCount, const size_t *volume, const size_t *toOffsets, \
        const size_t *fromOffsets, const size_t *toDimensions, const size_t *fromDimensions
#define RECTANGLE_ARGUMENTS \
    to, from, elementSize, dimensionCount, volume, toOffsets, fromOffsets, toDimensions, fromDimensions

static ALWAYS_INLINE int describeRectangle(CopyJob *job, RECTANGLE_PARAMETERS)
{
    if (!to || !from || !volume || !toOffsets || !fromOffsets || !toDimensions || !fromDimensions)
        return refuse(job->routine, "a pointer is null");
    if (dimensionCount < 1 || dimensionCount > MAX_DIMENSIONS)
        return refuse(job->routine, "the number of dimensions is below 1 or above the limit");
    Section *section = &job->section;
    section->to = (uintptr_t)to;
    section->from = (uintptr_t)from;
    section->elementSize = elementSize;
    section->dimensionCount = (size_t)dimensionCount;
    size_t toPitch = elementSize;
    size_t fromPitch = elementSize;
    for (int at = dimensionCount; at-- > 0;) {
        /* The outermost size decides no address, and programs often pass anything for it. An offset may
         * lead into a later row, as other runtimes allow, but rows that overlap are no rectangle. */
        if (volume[at] > PTRDIFF_MAX || (at > 0 && volume[at] > minSize(toDimensions[at], fromDimensions[at])))
            return refuse(job->routine, "the volume is larger than an array");
        section->dimensions[at] = (Dimension){volume[at], toPitch, fromPitch};
        section->to += toOffsets[at] * toPitch;
        section->from += fromOffsets[at] * fromPitch;
        toPitch *= toDimensions[at];
        fromPitch *= fromDimensions[at];
    }
    return 0;
}

ENTRY_POINT(int omp_target_memcpy_rect(RECTANGLE_PARAMETERS, int toNumber, int fromNumber))
{
    if (!to && !from)
        return MAX_DIMENSIONS;
    CopyJob job;
    beginJob(&job, __func__, toNumber, fromNumber);
    int error = describeRectangle(&job, RECTANGLE_ARGUMENTS);
    if (!error)
        runCopy(&job);
    return error;
}

ENTRY_POINT(int omp_target_memcpy_rect_async(RECTANGLE_PARAMETERS, int toNumber, int fromNumber, int objectCount,
                                             void *const *objects))
{
    if (!to && !from)
        return MAX_DIMENSIONS;
    CopyJob job;
    beginJob(&job, __func__, toNumber, fromNumber);
    int error = describeRectangle(&job, RECTANGLE_ARGUMENTS);
    return error ? error : startCopy(&job, objectCount, objects);
}

static ALWAYS_INLINE void runFill(const void *arguments)
{
    const FillJob *job = arguments;
    NOTE_ROUTINE_CALL(job->callSite);
    if (job->address && job->size && UNLIKELY(fillMemory(job->device, job->address, job->value, job->size) != FERRY_OK))
        abandonRoutine(job->routine);
}

static ALWAYS_INLINE bool describeFill(FillJob *job, const char *routine, void *address, int value, size_t size,
                                       int number)
{
    *job =
        (FillJob){routine, __builtin_return_address(0), requireDevice(number, routine), address, size, (uint8_t)value};
    if (LIKELY(size <= PTRDIFF_MAX))
        return true;
    refuse(routine, "the size is negative");
    return false;
}

ENTRY_POINT(void *omp_target_memset(void *address, int value, size_t size, int number))
{
    FillJob job;
    if (!describeFill(&job, __func__, address, value, size, number))
        return NULL;
    runFill(&job);
    return address;
}

ENTRY_POINT(void *omp_target_memset_async(void *address, int value, size_t size, int number, int objectCount,
                                          void *const *objects))
{
    FillJob job;
    if (!describeFill(&job, __func__, address, value, size, number))
        return NULL;
    startTargetTask(runFill, &job, sizeof job, objects ? objectCount : 0, objects);
    return address;
}
