/* Regions under an OMPT tool that counts their events. */
#include "arrays.h"

#include <omp-tools.h>

static Array *arrays;
static long regions, kernels, dataOperations;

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

static int initializeTool(ompt_function_lookup_t lookup, int hostDevice, ompt_data_t *tool)
{
    ompt_set_callback_t setCallback = (ompt_set_callback_t)lookup("ompt_set_callback");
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

WORKLOADS({"tool-present", startPresent, runWatched, finishPresent, .size = REGION_ARRAYS},
          {"tool-tofrom", startFresh, runWatched, finishFresh, .size = REGION_ARRAYS})
