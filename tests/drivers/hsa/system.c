/* Start-up, agents, instruction sets and system events. */
#include "../common/memory.h"
#include "double.h"
#include "engine.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_AGENT = 0xA6E00, FIRST_ISA = 0x15A00, MAX_TARGETS = 4, MAX_HANDLERS = 4, NAME_BYTES = 64 };
enum {
    AGENT_FREE_MEMORY = 0xA015,
    AGENT_CLOCK_HERTZ = 0xA016,
    AGENT_NEAREST_CPU = 0xA113,
    SYSTEM_XNACK_ENABLED = 0x206
};

/* Some releases of the header declare these without a prototype. */
hsa_status_t hsa_init(void);
hsa_status_t hsa_shut_down(void);

static atomic_int starts;
static char *targets[MAX_TARGETS + 1];
static struct {
    hsa_amd_system_event_callback_t function;
    void *data;
} handlers[MAX_HANDLERS];
static atomic_int handlerCount;

void requireStarted(const char *call)
{
    if (starts == 0)
        misuse("%s: the runtime is not initialised", call);
    if (isForkedChild())
        misuse("%s: a forked child cannot use its parent's runtime", call);
}

static void readTargets(void)
{
    const char *setting = getenv("TEST_HSA_TARGET");
    char *list = strdup(setting ? setting : "gfx90a:sramecc+:xnack-");
    for (int i = 0; i < MAX_TARGETS && (targets[i] = strsep(&list, ",")); i++) {
        char *xnack = strstr(targets[i], "xnack-");
        if (xnack && readSetting("HSA_XNACK", 0))
            xnack[strlen("xnack")] = '+';
    }
}

const char *targetName(unsigned index)
{
    return targets[index];
}

bool retriesPageFaults(void)
{
    return strstr(targets[0], "xnack+");
}

uint32_t maxQueueSize(void)
{
    return (uint32_t)readSetting("TEST_HSA_QUEUE_SIZE", 131072);
}

hsa_agent_t agentOf(int device)
{
    return (hsa_agent_t){(uint64_t)(FIRST_AGENT + device)};
}

int deviceOf(const char *call, hsa_agent_t agent)
{
    if (agent.handle - agentOf(CPU).handle > (uint64_t)deviceCount())
        misuse("%s: 0x%lx is not an agent", call, agent.handle);
    return (int)agent.handle - FIRST_AGENT;
}

int gpuOf(const char *call, hsa_agent_t agent)
{
    if (deviceOf(call, agent) == CPU)
        misuse("%s: the agent is not a GPU", call);
    return deviceOf(call, agent);
}

hsa_status_t hsa_init(void)
{
    if (enterCall(__func__, NO_DETAILS))
        return HSA_STATUS_ERROR;
    if (!targets[0])
        readTargets();
    starts++;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_shut_down(void)
{
    ENTER(NO_DETAILS);
    starts--;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_status_string(hsa_status_t status, const char **text)
{
    if (enterCall(__func__, "0x%x", status))
        return HSA_STATUS_ERROR;
    *text = status == HSA_STATUS_ERROR                    ? "HSA_STATUS_ERROR"
            : status == HSA_STATUS_ERROR_OUT_OF_RESOURCES ? "HSA_STATUS_ERROR_OUT_OF_RESOURCES"
            : status == HSA_STATUS_ERROR_EXCEPTION        ? "HSA_STATUS_ERROR_EXCEPTION"
                                                          : "another HSA status";
    return HSA_STATUS_SUCCESS;
}

enum { SYSTEM_INTERFACE_MAJOR = 0x207, SYSTEM_INTERFACE_MINOR = 0x208 };

uint16_t interfaceMinor(void)
{
    return (uint16_t)readSetting("TEST_HSA_INTERFACE", INTERFACE_OF_ROCM_6_2);
}

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *value)
{
    ENTER("0x%x", attribute);
    switch ((int)attribute) {
    case HSA_SYSTEM_INFO_VERSION_MAJOR:
    case HSA_SYSTEM_INFO_VERSION_MINOR:
        return ANSWER(uint16_t, 1);
    case SYSTEM_INTERFACE_MAJOR:
        return interfaceMinor() ? ANSWER(uint16_t, 1) : HSA_STATUS_ERROR_INVALID_ARGUMENT;
    case SYSTEM_INTERFACE_MINOR:
        return interfaceMinor() ? ANSWER(uint16_t, interfaceMinor()) : HSA_STATUS_ERROR_INVALID_ARGUMENT;
    case HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY:
        return ANSWER(uint64_t, CLOCK_HERTZ);
    case HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT:
    case SYSTEM_XNACK_ENABLED:
        return ANSWER(bool, retriesPageFaults());
    default:
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void *), void *data)
{
    ENTER(NO_DETAILS);
    hsa_status_t status = HSA_STATUS_SUCCESS;
    for (int device = CPU; device < deviceCount() && status == HSA_STATUS_SUCCESS; device++)
        status = visit(agentOf(device), data);
    return status;
}

/* ROCr writes all of the buffer that the header asks for. */
static hsa_status_t answerName(void *value, const char *name, size_t length)
{
    memset(value, 0, NAME_BYTES);
    memcpy(value, name, length);
    return HSA_STATUS_SUCCESS;
}

/* The figures of one MI250X die, except that gfx10 and later have their own wavefront size. */
static hsa_status_t describeGpu(int device, int attribute, void *value)
{
    static const char product[] = "HSA test double";
    size_t processorLength = strcspn(targets[0], ":");
    switch (attribute) {
    case HSA_AGENT_INFO_NAME:
        return answerName(value, targets[0], processorLength);
    case HSA_AMD_AGENT_INFO_PRODUCT_NAME:
        return answerName(value, product, strlen(product));
    case HSA_AMD_AGENT_INFO_UUID:
        snprintf(value, sizeof "GPU-0123456789abcdef", "GPU-%016x", 0xD0B1E0U + (unsigned)device);
        return HSA_STATUS_SUCCESS;
    case HSA_AMD_AGENT_INFO_CHIP_ID: /* an MI300A's; LLVM asks only on gfx942 */
        return ANSWER(uint32_t, 0x74A0);
    case HSA_AMD_AGENT_INFO_DOMAIN:
        return ANSWER(uint32_t, 0);
    case HSA_AMD_AGENT_INFO_BDFID:
        return ANSWER(uint32_t, (0xC1 + device) << 8);
    case HSA_AGENT_INFO_FEATURE:
        return ANSWER(uint32_t, HSA_AGENT_FEATURE_KERNEL_DISPATCH);
    case HSA_AGENT_INFO_PROFILE:
        return ANSWER(hsa_profile_t, HSA_PROFILE_BASE);
    case HSA_AGENT_INFO_WAVEFRONT_SIZE:
        return ANSWER(uint32_t, processorLength == strlen("gfx1030") ? 32 : 64);
    case HSA_AGENT_INFO_WORKGROUP_MAX_DIM:
        memcpy(value, (uint16_t[]){MAX_GROUP_THREADS, MAX_GROUP_THREADS, MAX_GROUP_THREADS}, 3 * sizeof(uint16_t));
        return HSA_STATUS_SUCCESS;
    case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE:
        return ANSWER(uint32_t, MAX_GROUP_THREADS);
    case HSA_AGENT_INFO_GRID_MAX_DIM:
        return ANSWER(hsa_dim3_t, ((hsa_dim3_t){UINT32_MAX, UINT32_MAX, UINT32_MAX}));
    case HSA_AGENT_INFO_GRID_MAX_SIZE:
        return ANSWER(uint32_t, UINT32_MAX);
    case HSA_AGENT_INFO_QUEUES_MAX:
        return ANSWER(uint32_t, MAX_RINGS);
    case HSA_AGENT_INFO_QUEUE_MIN_SIZE:
        return ANSWER(uint32_t, MIN_QUEUE_SIZE);
    case HSA_AGENT_INFO_QUEUE_MAX_SIZE:
        return ANSWER(uint32_t, maxQueueSize());
    case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT:
        return ANSWER(uint32_t, 110);
    case HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU:
        return ANSWER(uint32_t, 32);
    case AGENT_FREE_MEMORY:
        return ANSWER(uint64_t, deviceBytesFree(device));
    case AGENT_CLOCK_HERTZ:
        return ANSWER(uint64_t, 25000000);
    case AGENT_NEAREST_CPU:
        return ANSWER(hsa_agent_t, agentOf(CPU));
    default:
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value)
{
    ENTER("0x%x", attribute);
    int device = deviceOf(__func__, agent);
    if (attribute == HSA_AGENT_INFO_DEVICE)
        return ANSWER(hsa_device_type_t, device == CPU ? HSA_DEVICE_TYPE_CPU : HSA_DEVICE_TYPE_GPU);
    return device == CPU ? HSA_STATUS_ERROR_INVALID_ARGUMENT : describeGpu(device, (int)attribute, value);
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*visit)(hsa_isa_t, void *), void *data)
{
    ENTER(NO_DETAILS);
    gpuOf(__func__, agent);
    hsa_status_t status = HSA_STATUS_SUCCESS;
    for (unsigned i = 0; targets[i] && status == HSA_STATUS_SUCCESS; i++)
        status = visit((hsa_isa_t){FIRST_ISA + i}, data);
    return status;
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *value)
{
    ENTER("%d", attribute);
    if (isa.handle - FIRST_ISA >= MAX_TARGETS || !targets[isa.handle - FIRST_ISA])
        misuse("%s: not an instruction set", __func__);
    char name[2 * NAME_BYTES];
    uint32_t length = (uint32_t)snprintf(name, sizeof name, "amdgcn-amd-amdhsa--%s", targets[isa.handle - FIRST_ISA]);
    if (attribute == HSA_ISA_INFO_NAME_LENGTH) /* ROCr counts the terminator */
        return ANSWER(uint32_t, length + 1);
    if (attribute != HSA_ISA_INFO_NAME)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    memcpy(value, name, length + 1);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_register_system_event_handler(hsa_amd_system_event_callback_t function, void *data)
{
    ENTER(NO_DETAILS);
    int index = handlerCount++;
    if (index >= MAX_HANDLERS)
        misuse("%s: too many handlers", __func__);
    handlers[index].function = function;
    handlers[index].data = data;
    return HSA_STATUS_SUCCESS;
}

/* The twin runner does not tell which address faulted. */
static void *announceMemoryFault(void *device)
{
    hsa_amd_event_t event = {.event_type = HSA_AMD_GPU_MEMORY_FAULT_EVENT};
    event.memory_fault.agent = agentOf((int)(intptr_t)device);
    event.memory_fault.fault_reason_mask = HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT;
    bool handled = false;
    for (int i = 0; i < handlerCount; i++)
        handled |= handlers[i].function(&event, handlers[i].data) == HSA_STATUS_SUCCESS;
    if (!handled)
        misuse("a GPU memory fault was not handled");
    return NULL;
}

void raiseMemoryFault(int device)
{
    runOnEventThread(announceMemoryFault, (void *)(intptr_t)device);
}
