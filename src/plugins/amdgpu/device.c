#include "device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define USUAL_CLOCK_HERTZ 100000000

/* What the compiler itself assumes for a call of unknown depth in code object 4. */
#define DEFAULT_STACK_BYTES (16 * 1024)
/* LLVM's device runtime never reuses freed memory, so programs count on a large heap. */
#define DEFAULT_HEAP_BYTES ((uint64_t)512 << 20)
#define HEAPS_PER_GPU 16

FerryDevice *devices;
hsa_agent_t *gpuAgents;
int deviceCount;

typedef struct {
    hsa_amd_memory_pool_t coarseGrained;
    hsa_amd_memory_pool_t fineGrained;
    hsa_amd_memory_pool_t kernelArguments;
    hsa_amd_memory_pool_t shared;
} Pools;

static FerryStatus ask(hsa_agent_t agent, int attribute, void *value)
{
    return HSA(hsa_agent_get_info, agent, (hsa_agent_info_t)attribute, value);
}

static FerryStatus askPoolSize(hsa_amd_memory_pool_t pool, size_t *size)
{
    return HSA(hsa_amd_memory_pool_get_info, pool, HSA_AMD_MEMORY_POOL_INFO_SIZE, size);
}

static void keepFirst(hsa_amd_memory_pool_t *kept, hsa_amd_memory_pool_t pool)
{
    if (!kept->handle)
        *kept = pool;
}

static hsa_status_t sortPool(hsa_amd_memory_pool_t pool, void *data)
{
    Pools *pools = data;
    hsa_amd_segment_t segment;
    hsa_status_t status = driver.hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment);
    if (status != HSA_STATUS_SUCCESS)
        return status;
    if (segment == HSA_AMD_SEGMENT_GROUP)
        keepFirst(&pools->shared, pool);
    if (segment != HSA_AMD_SEGMENT_GLOBAL)
        return HSA_STATUS_SUCCESS;

    uint32_t flags = 0;
    status = driver.hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
    if (flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT) /* fine-grained too, but uncached */
        keepFirst(&pools->kernelArguments, pool);
    else if (flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED)
        keepFirst(&pools->fineGrained, pool);
    else if (flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED)
        keepFirst(&pools->coarseGrained, pool);
    return status;
}

static FerryStatus findPools(hsa_agent_t agent, Pools *pools)
{
    *pools = (Pools){0};
    return HSA(hsa_amd_agent_iterate_memory_pools, agent, sortPool, pools);
}

static FerryStatus findHostNode(FerryDevice *device, hsa_agent_t firstCpu)
{
    hsa_agent_t cpu = {0};
    if (driver.hsa_agent_get_info(device->agent, (hsa_agent_info_t)AGENT_NEAREST_CPU, &cpu) != HSA_STATUS_SUCCESS ||
        !cpu.handle)
        cpu = firstCpu;
    Pools pools;
    RETURN_IF_FAILED(findPools(cpu, &pools));
    if (!pools.fineGrained.handle || !pools.kernelArguments.handle)
        return core->fail(FERRY_FAILED, "the HSA runtime offers no fine-grained host memory");
    device->host = (HostNode){cpu, pools.fineGrained, pools.kernelArguments};
    return FERRY_OK;
}

static FerryStatus readMemory(FerryDevice *device)
{
    Pools pools;
    RETURN_IF_FAILED(findPools(device->agent, &pools));
    if (!pools.coarseGrained.handle || !pools.shared.handle)
        return core->fail(FERRY_FAILED, "AMD GPU %d offers no memory of its own", device->ordinal);
    device->memory = pools.coarseGrained;

    size_t memoryBytes, sharedBytes;
    RETURN_IF_FAILED(askPoolSize(pools.coarseGrained, &memoryBytes));
    RETURN_IF_FAILED(askPoolSize(pools.shared, &sharedBytes));
    device->info.memoryBytes = memoryBytes;
    device->info.maxSharedBytes = (uint32_t)sharedBytes;
    /* True when every GPU can retry a page fault, as under HSA_XNACK=1. */
    return HSA(hsa_system_get_info, HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT, &device->info.readsHostMemory);
}

static hsa_status_t addTarget(hsa_isa_t isa, void *data)
{
    static const char triple[] = TARGET_TRIPLE;
    FerryDevice *device = data;
    char name[sizeof triple - 1 + TARGET_BYTES] = "";
    uint32_t length;
    hsa_status_t status = driver.hsa_isa_get_info_alt(isa, HSA_ISA_INFO_NAME_LENGTH, &length);
    if (status != HSA_STATUS_SUCCESS || length >= sizeof name || device->targetCount == MAX_TARGETS)
        return status;
    status = driver.hsa_isa_get_info_alt(isa, HSA_ISA_INFO_NAME, name);
    if (strncmp(name, triple, strlen(triple)) == 0)
        memcpy(device->targets[device->targetCount++], name + strlen(triple), TARGET_BYTES);
    return status;
}

static FerryStatus readIdentity(FerryDevice *device)
{
    FerryDeviceInfo *info = &device->info;
    info->vendor = FERRY_VENDOR_AMD;
    RETURN_IF_FAILED(HSA(hsa_agent_iterate_isas, device->agent, addTarget, device));
    snprintf(info->architecture, sizeof info->architecture, "%s", device->targets[0]);

    RETURN_IF_FAILED(ask(device->agent, HSA_AMD_AGENT_INFO_PRODUCT_NAME, info->name));
    if (!*info->name)
        RETURN_IF_FAILED(ask(device->agent, HSA_AGENT_INFO_NAME, info->name));

    /* Many cards have no serial number, and the partitions of one card can share theirs. */
    char serial[24] = "";
    uint32_t domain, busAddress;
    RETURN_IF_FAILED(ask(device->agent, HSA_AMD_AGENT_INFO_UUID, serial));
    RETURN_IF_FAILED(ask(device->agent, HSA_AMD_AGENT_INFO_DOMAIN, &domain));
    RETURN_IF_FAILED(ask(device->agent, HSA_AMD_AGENT_INFO_BDFID, &busAddress));
    snprintf(info->uid, sizeof info->uid, "%s-%04x:%02x:%02x.%x", serial, domain, busAddress >> 8 & 0xff,
             busAddress >> 3 & 0x1f, busAddress & 7);
    /* The function tells a card's partitions apart, which the bus knows as one. */
    snprintf(info->pciAddress, sizeof info->pciAddress, "%04x:%02x:%02x.0", domain & 0xffff, busAddress >> 8 & 0xff,
             busAddress >> 3 & 0x1f);
    return FERRY_OK;
}

static FerryStatus readLimits(FerryDevice *device)
{
    FerryDeviceInfo *info = &device->info;
    uint32_t wavesPerUnit, maxGridThreads;
    RETURN_IF_FAILED(ask(device->agent, HSA_AGENT_INFO_PROFILE, &device->profile));
    RETURN_IF_FAILED(ask(device->agent, HSA_AGENT_INFO_QUEUE_MAX_SIZE, &device->maxQueuePackets));
    RETURN_IF_FAILED(ask(device->agent, HSA_AGENT_INFO_WAVEFRONT_SIZE, &info->warpSize));
    RETURN_IF_FAILED(ask(device->agent, HSA_AGENT_INFO_WORKGROUP_MAX_SIZE, &info->maxThreadsPerBlock));
    RETURN_IF_FAILED(ask(device->agent, HSA_AGENT_INFO_GRID_MAX_SIZE, &maxGridThreads));
    RETURN_IF_FAILED(ask(device->agent, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, &info->computeUnits));
    RETURN_IF_FAILED(ask(device->agent, HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU, &wavesPerUnit));
    info->maxThreadsPerUnit = wavesPerUnit * info->warpSize;
    info->maxBlocks = maxGridThreads / info->maxThreadsPerBlock;
    if (driver.hsa_agent_get_info(device->agent, (hsa_agent_info_t)AGENT_CLOCK_HERTZ, &info->clockHertz) !=
        HSA_STATUS_SUCCESS)
        info->clockHertz = USUAL_CLOCK_HERTZ;
    return FERRY_OK;
}

static hsa_status_t sortAgent(hsa_agent_t agent, void *data)
{
    hsa_agent_t *firstCpu = data;
    hsa_device_type_t type;
    hsa_status_t status = driver.hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    if (status != HSA_STATUS_SUCCESS)
        return status;
    if (type == HSA_DEVICE_TYPE_CPU && !firstCpu->handle)
        *firstCpu = agent;
    if (type == HSA_DEVICE_TYPE_GPU) {
        hsa_agent_t *grown = reallocarray(gpuAgents, (size_t)deviceCount + 1, sizeof *grown);
        if (!grown)
            return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
        gpuAgents = grown;
        gpuAgents[deviceCount++] = agent;
    }
    return HSA_STATUS_SUCCESS;
}

FerryStatus findDevices(void)
{
    hsa_agent_t firstCpu = {0};
    RETURN_IF_FAILED(HSA(hsa_iterate_agents, sortAgent, &firstCpu));
    if (deviceCount == 0)
        return core->fail(FERRY_FAILED, "the HSA runtime lists no GPU (ROCR_VISIBLE_DEVICES can hide them)");
    devices = calloc((size_t)deviceCount, sizeof *devices);
    if (!devices)
        return failForHostMemory();
    for (int ordinal = 0; ordinal < deviceCount; ordinal++) {
        FerryDevice *device = &devices[ordinal];
        *device = (FerryDevice){.ordinal = ordinal,
                                .agent = gpuAgents[ordinal],
                                .queueLock = PTHREAD_MUTEX_INITIALIZER,
                                .moduleLock = PTHREAD_MUTEX_INITIALIZER};
        RETURN_IF_FAILED(readIdentity(device));
        RETURN_IF_FAILED(readLimits(device));
        RETURN_IF_FAILED(readMemory(device));
        RETURN_IF_FAILED(findHostNode(device, firstCpu));
    }
    return FERRY_OK;
}

const FerryDevice *findDevice(hsa_agent_t agent)
{
    for (int ordinal = 0; ordinal < deviceCount; ordinal++)
        if (gpuAgents[ordinal].handle == agent.handle)
            return &devices[ordinal];
    return NULL;
}

FerryStatus describeDevice(int ordinal, FerryDeviceInfo *info)
{
    *info = devices[ordinal].info;
    return FERRY_OK;
}

FerryStatus openDevice(int ordinal, const FerryDeviceSettings *settings, FerryDevice **device)
{
    if (settings->stackBytes > MAX_PRIVATE_BYTES)
        return core->fail(FERRY_FAILED,
                          "a stack size of %ju bytes was asked for, and AMD GPUs allow %d for each thread",
                          (uintmax_t)settings->stackBytes, MAX_PRIVATE_BYTES);
    *device = &devices[ordinal];
    (*device)->stackBytes = settings->stackBytes ? (uint32_t)settings->stackBytes : DEFAULT_STACK_BYTES;
    (*device)->heapBytes = settings->heapBytes ? settings->heapBytes
                                               : MIN(DEFAULT_HEAP_BYTES, (*device)->info.memoryBytes / HEAPS_PER_GPU);
    return FERRY_OK;
}
