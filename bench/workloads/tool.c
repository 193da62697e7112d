/* Regions under an OMPT tool that counts their events, and perhaps the records of their trace. */
#include "arrays.h"

#include <omp-tools.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>

static Array *arrays;
static long regions, kernels, dataOperations;

#define BUFFER_BYTES (8 * MIB) /* as HPCToolkit's */
static void *_Atomic spareBuffer;
static long records;
static ompt_device_t *tracedDevice;
static ompt_function_lookup_t lookUpTracing;

// NOLINTBEGIN(misc-unused-parameters)
#pragma clang diagnostic ignored "-Wunused-parameter"

static void onTarget(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device, ompt_data_t *task,
                     ompt_data_t *targetTask, ompt_data_t *target, const void *code)
{
    regions += kind == ompt_target && endpoint != ompt_scope_end;
}

static void onSubmit(ompt_scope_endpoint_t endpoint, ompt_data_t *target, ompt_id_t *operation, unsigned teams)
{
    kernels += endpoint != ompt_scope_end;
}

static void onData(ompt_scope_endpoint_t endpoint, ompt_data_t *targetTask, ompt_data_t *target, ompt_id_t *operation,
                   ompt_target_data_op_t kind, void *source, int sourceDevice, void *destination, int destinationDevice,
                   size_t bytes, const void *code)
{
    dataOperations += endpoint != ompt_scope_end;
}

static void onDevice(int number, const char *type, ompt_device_t *device, ompt_function_lookup_t lookup,
                     const char *text)
{
    tracedDevice = device;
    lookUpTracing = lookup;
}

static void giveBuffer(int device, ompt_buffer_t **buffer, size_t *bytes)
{
    void *spare = atomic_exchange(&spareBuffer, NULL);
    *buffer = spare ? spare : allocateTouched(BUFFER_BYTES);
    *bytes = BUFFER_BYTES;
}

static void countRecords(int device, ompt_buffer_t *buffer, size_t bytes, ompt_buffer_cursor_t cursor, int isOwned)
{
    records += (long)(bytes / sizeof(ompt_record_ompt_t));
    free(atomic_exchange(&spareBuffer, buffer));
}

static int initializeTool(ompt_function_lookup_t lookup, int hostDevice, ompt_data_t *tool)
{
    ompt_set_callback_t setCallback = (ompt_set_callback_t)lookup("ompt_set_callback");
    setCallback(ompt_callback_device_initialize, (ompt_callback_t)onDevice);
    setCallback(ompt_callback_target_emi, (ompt_callback_t)onTarget);
    setCallback(ompt_callback_target_submit_emi, (ompt_callback_t)onSubmit);
    setCallback(ompt_callback_target_data_op_emi, (ompt_callback_t)onData);
    return 1;
}

static void finalizeTool(ompt_data_t *tool)
{
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {initializeTool, finalizeTool, {0}};
    return &tool;
}
// NOLINTEND(misc-unused-parameters)

static void startFresh(long count)
{
    arrays = createArrays(count);
}

static void startPresent(long count)
{
    arrays = createPresentArrays(count);
}

static void runWatched(long count)
{
    regions = kernels = 0;
    incrementNeighbours(arrays, count);
    NEED(regions > 0);
    CHECK(regions == count && kernels == count);
}

static void finishPresent(long runs)
{
    finishPresentArrays(arrays, REGION_ARRAYS, runs * REGION_ARRAYS);
}

static void finishFresh(long runs)
{
    CHECK(dataOperations >= runs * 2);
    finishArrays(arrays, REGION_ARRAYS, runs * REGION_ARRAYS);
}

#define TRACING(name) ((name##_t)lookUpTracing(#name))

static void startTrace(void)
{
    omp_target_free(omp_target_alloc(1, omp_get_default_device()), omp_get_default_device()); /* starts the device */
    NEED(lookUpTracing && TRACING(ompt_start_trace));
    TRACING(ompt_set_trace_ompt)(tracedDevice, 1, 0);
    NEED(TRACING(ompt_start_trace)(tracedDevice, giveBuffer, countRecords));
    records = 0;
}

static void startTracedPresent(long count)
{
    startPresent(count);
    startTrace();
}

static void startTracedFresh(long count)
{
    startFresh(count);
    startTrace();
}

/* A region has a beginning, a kernel and an end. */
static void stopTrace(long runs, long operationsPerRegion)
{
    TRACING(ompt_stop_trace)(tracedDevice);
    CHECK(records >= runs * (3 + operationsPerRegion));
}

static void finishTracedPresent(long runs)
{
    stopTrace(runs, 0);
    finishPresent(runs);
}

static void finishTracedFresh(long runs)
{
    stopTrace(runs, 4L * REGION_ARRAYS);
    finishFresh(runs);
}

WORKLOADS({"tool-present", startPresent, runWatched, finishPresent, .size = REGION_ARRAYS},
          {"tool-tofrom", startFresh, runWatched, finishFresh, .size = REGION_ARRAYS},
          {"traced-present", startTracedPresent, runWatched, finishTracedPresent, .size = REGION_ARRAYS},
          {"traced-tofrom", startTracedFresh, runWatched, finishTracedFresh, .size = REGION_ARRAYS})
