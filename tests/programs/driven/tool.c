/* An OMPT tool that prints one line per callback. TOOL_FORM chooses the plain or the emi callbacks. */
#include "check.h"

#include <omp-tools.h>

// NOLINTBEGIN(misc-unused-parameters)
static const char *const operations[] = {"", "alloc", "to", "from", "delete", "associate", "disassociate"};
static const char *const endpoints[] = {"", "begin", "end", "both"};
static _Thread_local uint64_t openTarget;
static uint64_t lastId;

/* With TOOL_ALLOCATES, the tool keeps a buffer of its own on the device, as a tracer would. */
static void useDevice(int device)
{
    if (!getenv("TOOL_ALLOCATES"))
        return;
    void *block = omp_target_alloc(77, device);
    CHECK(block);
    omp_target_free(block, device);
}

/* So that the image is loaded while the device is prepared. */
#ifdef WITH_VARIABLE
int variable;
#pragma omp declare target(variable)
#endif

static void onInitialize(int device, const char *type, ompt_device_t *handle, ompt_function_lookup_t lookup,
                         const char *text)
{
    printf("initialize %d %s\n", device, type);
    useDevice(device);
}

static void onFinalize(int device)
{
    printf("finalize %d\n", device);
}

static void onLoad(int device, const char *file, int64_t offset, void *vma, size_t size, void *host, void *onDevice,
                   uint64_t id)
{
    CHECK(memcmp(host, "\177ELF", 4) == 0 && size > 0);
    printf("load %d\n", device);
    useDevice(device);
}

static void onTarget(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device, ompt_data_t *task, ompt_id_t id,
                     const void *code)
{
    Dl_info owner;
    CHECK(id && dladdr(code, &owner) && !strstr(owner.dli_fname, "libomptarget"));
    openTarget = endpoint == ompt_scope_begin ? id : 0;
    printf("target %d %s %d\n", kind, endpoints[endpoint], device);
}

static void onOperation(ompt_id_t target, ompt_id_t id, ompt_target_data_op_t type, void *from, int fromDevice,
                        void *to, int toDevice, size_t size, const void *code)
{
    CHECK(id && code && (target == openTarget || !openTarget) && (to || type == ompt_target_data_delete));
    printf("%s %zu %d>%d\n", operations[type], size, fromDevice, toDevice);
}

static void onMap(ompt_id_t target, unsigned count, void **hosts, void **devices, size_t *sizes, unsigned *flags,
                  const void *code)
{
    for (unsigned at = 0; at < count; at++) {
        CHECK(devices[at] && devices[at] != hosts[at]);
        printf("map %zu %#x\n", sizes[at], flags[at]);
    }
}

static void onSubmit(ompt_id_t target, ompt_id_t id, unsigned teams)
{
    CHECK(target == openTarget && id);
    printf("submit %u\n", teams);
}

/* The emi forms print the same lines, and check that the tool's own words come back. */
static void onTargetEmi(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device, ompt_data_t *task,
                        ompt_data_t *targetTask, ompt_data_t *target, const void *code)
{
    if (endpoint == ompt_scope_begin)
        target->value = ++lastId;
    onTarget(kind, endpoint, device, task, target->value, code);
}

static void onOperationEmi(ompt_scope_endpoint_t endpoint, ompt_data_t *targetTask, ompt_data_t *target, ompt_id_t *id,
                           ompt_target_data_op_t type, void *from, int fromDevice, void *to, int toDevice, size_t size,
                           const void *code)
{
    if (endpoint != ompt_scope_end)
        *id = size + 1;
    CHECK(*id == size + 1);
    if (endpoint != (type == ompt_target_data_alloc ? ompt_scope_begin : ompt_scope_end))
        onOperation(target->value, *id, type, from, fromDevice, to, toDevice, size, code);
}

static void onMapEmi(ompt_data_t *target, unsigned count, void **hosts, void **devices, size_t *sizes, unsigned *flags,
                     const void *code)
{
    onMap(target->value, count, hosts, devices, sizes, flags, code);
}

static void onSubmitEmi(ompt_scope_endpoint_t endpoint, ompt_data_t *target, ompt_id_t *id, unsigned teams)
{
    if (endpoint == ompt_scope_begin)
        *id = 7;
    else
        onSubmit(target->value, *id == 7, teams);
}

static int initializeTool(ompt_function_lookup_t lookup, int hostDevice, ompt_data_t *tool)
{
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    const char *form = getenv("TOOL_FORM");
    bool emi = form && strcmp(form, "emi") == 0;
    set(ompt_callback_device_initialize, (ompt_callback_t)onInitialize);
    set(ompt_callback_device_finalize, (ompt_callback_t)onFinalize);
    set(ompt_callback_device_load, (ompt_callback_t)onLoad);
    set(emi ? ompt_callback_target_emi : ompt_callback_target,
        emi ? (ompt_callback_t)onTargetEmi : (ompt_callback_t)onTarget);
    set(emi ? ompt_callback_target_data_op_emi : ompt_callback_target_data_op,
        emi ? (ompt_callback_t)onOperationEmi : (ompt_callback_t)onOperation);
    set(emi ? ompt_callback_target_map_emi : ompt_callback_target_map,
        emi ? (ompt_callback_t)onMapEmi : (ompt_callback_t)onMap);
    set(emi ? ompt_callback_target_submit_emi : ompt_callback_target_submit,
        emi ? (ompt_callback_t)onSubmitEmi : (ompt_callback_t)onSubmit);
    return 1;
}

static void finalizeTool(ompt_data_t *tool)
{
    puts("tool ends");
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {initializeTool, finalizeTool, {0}};
    return &tool;
}
// NOLINTEND(misc-unused-parameters)

int main(void)
{
    requireFerry();
    int values[10] = {0}, onDevice = 0;
#pragma omp target enter data map(to : values)
#pragma omp target teams num_teams(3) map(from : onDevice)
    onDevice = !omp_is_initial_device();
#pragma omp target update from(values[2 : 2])
#pragma omp target exit data map(delete : values)
    void *block = omp_target_alloc(12, 0);
    omp_target_memcpy(block, values, 12, 0, 0, 0, omp_get_initial_device());
    omp_target_associate_ptr(values, block, 12, 0, 0);
    omp_target_disassociate_ptr(values, 0);
    omp_target_free(block, 0);
    return !onDevice;
}
