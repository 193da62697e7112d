/* An OMPT tool that traces devices, and holds the runtime to what HPCToolkit, Score-P and TAU assume. It notes each
 * callback that begins something, and expects the same of the records. TOOL_FORM chooses the plain or the emi forms. */
#ifndef TRACER_H
#define TRACER_H

#include "check.h"

#include <omp-tools.h>

// NOLINTBEGIN(misc-unused-parameters)
/* clang-format off */
#define ENTRY_POINTS(X) \
    X(get_device_num_procs) X(get_device_time) X(translate_time) X(set_trace_ompt) X(set_trace_native) X(start_trace) \
    X(pause_trace) X(flush_trace) X(stop_trace) X(advance_buffer_cursor) X(get_record_type) X(get_record_ompt) \
    X(get_record_native) X(get_record_abstract)
/* clang-format on */
#define DECLARE(name) static ompt_##name##_t name;
ENTRY_POINTS(DECLARE)

enum { MOST_RECORDS = 1 << 16, MOST_DEVICES = 8 };
typedef ompt_record_ompt_t Record;

static ompt_function_lookup_t lookUp;
static ompt_device_t *devices[MOST_DEVICES];
static bool isEmi, flushesAtEnd, expectsRecordsAtExit;
static size_t bufferBytes = 8 * sizeof(Record);
static _Atomic int buffersOut, lastId;
static _Thread_local bool isProgramThread;

/* What the callbacks said, by id, and the records in the order of their arrival. */
static struct {
    Record record;
    _Atomic bool hasEnded;
} announced[MOST_RECORDS];
static Record records[MOST_RECORDS];
static int recordCount;
static size_t mappedItems, mappedBytes;

/* The pairs that this thread has begun. */
static _Thread_local uint64_t openTarget, openStep;

static void followPair(uint64_t *open, ompt_scope_endpoint_t endpoint, uint64_t id)
{
    isProgramThread = true;
    CHECK_EQUAL(*open, endpoint == ompt_scope_end ? id : 0);
    *open = endpoint == ompt_scope_begin ? id : 0;
    announced[id].hasEnded = endpoint != ompt_scope_begin;
}

static void onTargetEmi(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device, ompt_data_t *task,
                        ompt_data_t *targetTask, ompt_data_t *target, const void *code)
{
    if (endpoint == ompt_scope_begin)
        target->value = ++lastId;
    else if (flushesAtEnd)
        CHECK(flush_trace(devices[device]));
    CHECK_EQUAL(openStep, 0);
    announced[target->value].record.record.target = (ompt_record_target_t){.kind = kind, .codeptr_ra = code};
    followPair(&openTarget, endpoint, target->value);
}

static void onOperationEmi(ompt_scope_endpoint_t endpoint, ompt_data_t *targetTask, ompt_data_t *target, ompt_id_t *id,
                           ompt_target_data_op_t type, void *from, int fromDevice, void *to, int toDevice, size_t size,
                           const void *code)
{
    if (endpoint != ompt_scope_end) {
        CHECK_EQUAL(target->value, openTarget); /* Score-P would follow what it left there for an earlier routine */
        *id = ++lastId;
        target->value = openTarget ? openTarget : *id;
    }
    CHECK_EQUAL(target->value, openTarget ? openTarget : *id);
    announced[*id].record =
        (Record){.target_id = target->value,
                 .record.target_data_op = {*id, type, from, fromDevice, to, toDevice, size, 0, code}};
    followPair(&openStep, endpoint, *id);
}

static void onSubmitEmi(ompt_scope_endpoint_t endpoint, ompt_data_t *target, ompt_id_t *id, unsigned teams)
{
    if (endpoint == ompt_scope_begin)
        *id = ++lastId;
    CHECK_EQUAL(target->value, openTarget);
    announced[*id].record = (Record){.target_id = target->value, .record.target_kernel = {*id, teams, 0, 0}};
    followPair(&openStep, endpoint, *id);
}

/* TAU finds a construct's thread in a ring of 1,024 places, by its id. */
static void onTarget(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device, ompt_data_t *task, ompt_id_t id,
                     const void *code)
{
    CHECK(id > 0 && id < 1024);
    announced[id].record.record.target = (ompt_record_target_t){.kind = kind, .codeptr_ra = code};
    followPair(&openTarget, endpoint, id);
}

static ompt_id_t plainKernelId;

static void onSubmit(ompt_id_t target, ompt_id_t id, unsigned teams)
{
    CHECK(target == openTarget && id);
    __atomic_store_n(&plainKernelId, id, __ATOMIC_RELAXED);
}

static bool isTarget(const Record *record)
{
    return record->type == (isEmi ? ompt_callback_target_emi : ompt_callback_target);
}

static bool isKernel(const Record *record)
{
    return record->type == (isEmi ? ompt_callback_target_submit_emi : ompt_callback_target_submit);
}

static bool isOperation(const Record *record)
{
    return record->type == (isEmi ? ompt_callback_target_data_op_emi : ompt_callback_target_data_op);
}

static ompt_device_time_t endOf(const Record *record)
{
    if (isKernel(record))
        return record->record.target_kernel.end_time;
    return isOperation(record) ? record->record.target_data_op.end_time : record->time;
}

static void compareOperation(const Record *record)
{
    const ompt_record_target_data_op_t *got = &record->record.target_data_op;
    const Record *expected = &announced[got->host_op_id].record;
    const ompt_record_target_data_op_t *op = &expected->record.target_data_op;
    CHECK(announced[got->host_op_id].hasEnded && record->target_id == expected->target_id);
    CHECK(got->optype == op->optype && got->bytes == op->bytes && got->codeptr_ra == op->codeptr_ra);
    CHECK(got->src_addr == op->src_addr && got->src_device_num == op->src_device_num);
    CHECK(got->dest_addr == op->dest_addr && got->dest_device_num == op->dest_device_num);
}

static void compareWithCallback(const Record *record, int device)
{
    CHECK(record->time != ompt_time_none && record->time <= endOf(record) && record->thread_id);
    if (isTarget(record)) {
        const ompt_record_target_t *target = &record->record.target;
        const ompt_record_target_t *expected = &announced[target->target_id].record.record.target;
        CHECK(target->target_id == record->target_id && target->device_num == device);
        CHECK(target->endpoint == ompt_scope_begin ||
              (announced[target->target_id].hasEnded && target->kind == expected->kind &&
               target->codeptr_ra == expected->codeptr_ra));
    } else if (isKernel(record)) {
        CHECK(!isEmi || announced[record->record.target_kernel.host_op_id].record.target_id == record->target_id);
    } else if (isOperation(record)) {
        if (isEmi)
            compareOperation(record);
    } else {
        CHECK_EQUAL(record->type, ompt_callback_target_map_emi);
        const ompt_record_target_map_t *map = &record->record.target_map;
        for (unsigned at = 0; at < map->nitems; at++, mappedItems++) {
            CHECK(map->host_addr[at] && map->device_addr[at] && (map->mapping_flags[at] & ompt_target_map_flag_to));
            mappedBytes += map->bytes[at];
        }
    }
}

static void requestBuffer(int device, ompt_buffer_t **buffer, size_t *bytes)
{
    *bytes = bufferBytes;
    *buffer = bufferBytes ? malloc(bufferBytes) : NULL;
    buffersOut += bufferBytes > 0;
}

static void completeBuffer(int device, ompt_buffer_t *buffer, size_t bytes, ompt_buffer_cursor_t cursor, int isOwned)
{
    CHECK(!isProgramThread && isOwned && bytes % sizeof(Record) == 0);
    for (bool goesOn = bytes > 0; goesOn; goesOn = advance_buffer_cursor(NULL, buffer, bytes, cursor, &cursor)) {
        ompt_id_t id;
        CHECK(get_record_type(buffer, cursor) == ompt_record_ompt && !get_record_native(buffer, cursor, &id));
        CHECK(recordCount < MOST_RECORDS);
        records[recordCount] = *get_record_ompt(buffer, cursor);
        compareWithCallback(&records[recordCount++], device);
    }
    free(buffer);
    buffersOut--;
}

static void onInitialize(int device, const char *type, ompt_device_t *handle, ompt_function_lookup_t lookup,
                         const char *text)
{
    devices[device] = handle;
    lookUp = lookup;
}

static void onFinalize(int device)
{
    if (expectsRecordsAtExit)
        printf("%d records and %d buffers at finalize\n", recordCount, buffersOut);
}

static int initializeTool(ompt_function_lookup_t lookup, int hostDevice, ompt_data_t *tool)
{
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    const char *form = getenv("TOOL_FORM");
    isEmi = !form || strcmp(form, "emi") == 0;
    set(ompt_callback_device_initialize, (ompt_callback_t)onInitialize);
    set(ompt_callback_device_finalize, (ompt_callback_t)onFinalize);
    if (isEmi) {
        set(ompt_callback_target_emi, (ompt_callback_t)onTargetEmi);
        set(ompt_callback_target_data_op_emi, (ompt_callback_t)onOperationEmi);
        set(ompt_callback_target_submit_emi, (ompt_callback_t)onSubmitEmi);
    } else {
        set(ompt_callback_target, (ompt_callback_t)onTarget);
        set(ompt_callback_target_submit, (ompt_callback_t)onSubmit);
    }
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

static void startTracing(ompt_device_t *device)
{
#define LOOK_UP(name)                              \
    name = (ompt_##name##_t)lookUp("ompt_" #name); \
    CHECK(name);
    ENTRY_POINTS(LOOK_UP)
    CHECK_EQUAL(set_trace_ompt(device, 1, 0), ompt_set_always);
    CHECK(start_trace(device, requestBuffer, completeBuffer));
}

#endif
