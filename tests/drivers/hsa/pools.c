/* Memory pools, access rights and page locking. */
#include "../common/memory.h"
#include "double.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

/* A region's flags have one bit for each GPU that may reach it. */
enum { FOR_KERNEL_ARGUMENTS = 1 << MAX_DEVICES, PAGE = 4096 };

/* In ROCr's order for each kind of agent. */
typedef enum { HOST_FINE, HOST_ARGUMENTS, HOST_COARSE, GPU_COARSE, GPU_FINE, GPU_SHARED, POOL_KINDS } PoolKind;

typedef struct {
    int device;
    PoolKind kind;
} Pool;

/* GPUs see locked memory at an address of its own, as they do under some kernel drivers. */
typedef struct Lock {
    char *host;
    char *alias;
    size_t size;
    uint64_t gpus;
    struct Lock *next;
} Lock;

static pthread_mutex_t locksLock = PTHREAD_MUTEX_INITIALIZER;
static Lock *locks;

static Pool poolOf(const char *call, hsa_amd_memory_pool_t pool)
{
    return (Pool){deviceOf(call, (hsa_agent_t){pool.handle / POOL_KINDS}), pool.handle % POOL_KINDS};
}

static size_t poolSize(Pool pool)
{
    return pool.kind == GPU_SHARED ? SHARED_BYTES : pool.device == CPU ? (size_t)64 << 30 : deviceMemoryBytes();
}

static uint32_t poolFlags(PoolKind kind)
{
    if (kind == HOST_COARSE || kind == GPU_COARSE)
        return HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED;
    if (kind == HOST_ARGUMENTS)
        return HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED | HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT;
    return kind == GPU_SHARED ? 0 : HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED;
}

hsa_status_t hsa_amd_agent_iterate_memory_pools(hsa_agent_t agent, hsa_status_t (*visit)(hsa_amd_memory_pool_t, void *),
                                                void *data)
{
    ENTER(NO_DETAILS);
    PoolKind first = deviceOf(__func__, agent) == CPU ? HOST_FINE : GPU_COARSE;
    hsa_status_t status = HSA_STATUS_SUCCESS;
    for (PoolKind kind = first; kind < first + GPU_COARSE && status == HSA_STATUS_SUCCESS; kind++)
        status = visit((hsa_amd_memory_pool_t){agent.handle * POOL_KINDS + kind}, data);
    return status;
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t handle, hsa_amd_memory_pool_info_t attribute,
                                          void *value)
{
    ENTER("%d", attribute);
    Pool pool = poolOf(__func__, handle);
    switch (attribute) {
    case HSA_AMD_MEMORY_POOL_INFO_SEGMENT:
        return ANSWER(hsa_amd_segment_t, pool.kind == GPU_SHARED ? HSA_AMD_SEGMENT_GROUP : HSA_AMD_SEGMENT_GLOBAL);
    case HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS:
        return ANSWER(uint32_t, poolFlags(pool.kind));
    case HSA_AMD_MEMORY_POOL_INFO_SIZE:
        return ANSWER(size_t, poolSize(pool));
    case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED:
        return ANSWER(bool, pool.kind != GPU_SHARED);
    case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE:
        return ANSWER(size_t, PAGE);
    default:
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}

static hsa_amd_memory_pool_access_t accessTo(int owner, int device)
{
    if (owner == device)
        return HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT;
    if (owner == CPU || (device != CPU && readSetting("TEST_DRIVER_PEERS", 1)))
        return HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT;
    return HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent, hsa_amd_memory_pool_t pool,
                                                hsa_amd_agent_memory_pool_info_t attribute, void *value)
{
    ENTER("%d", attribute);
    if (attribute != HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    return ANSWER(hsa_amd_memory_pool_access_t, accessTo(poolOf(__func__, pool).device, deviceOf(__func__, agent)));
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t handle, size_t size, uint32_t flags, void **address)
{
    Pool pool = poolOf(__func__, handle);
    if (NOTE_CALL("%s %zu", pool.device == CPU ? "host" : "device", size))
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    if (size == 0 || flags != 0 || pool.kind == GPU_SHARED)
        misuse("%s: %zu bytes with flags %u from a pool of kind %d", __func__, size, flags, pool.kind);
    if (size > poolSize(pool))
        return HSA_STATUS_ERROR_INVALID_ALLOCATION;
    *address =
        pool.device == CPU ? allocateRegion(0, REGION_PINNED, size) : allocateRegion(pool.device, REGION_DEVICE, size);
    if (!*address)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    setRegionFlags(*address, pool.kind == HOST_ARGUMENTS ? FOR_KERNEL_ARGUMENTS : 0);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_pool_free(void *address)
{
    ENTER("%p", address);
    releaseRegion(__func__, REGION_DEVICE | REGION_PINNED, address);
    return HSA_STATUS_SUCCESS;
}

static int ownerOf(const Region *region)
{
    return region->kind & REGION_ON_DEVICE ? region->device : CPU;
}

static uint64_t gpusReaching(const Region *region)
{
    return (region->flags & ~(uint64_t)FOR_KERNEL_ARGUMENTS) | (ownerOf(region) == CPU ? 0 : 1U << region->device);
}

static uint64_t gpusAmong(const char *call, const hsa_agent_t *agents, size_t count, int owner)
{
    uint64_t gpus = 0;
    for (size_t i = 0; i < count; i++) {
        int device = deviceOf(call, agents[i]);
        if (accessTo(owner, device) == HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED)
            misuse("%s: agent %d is never allowed into the memory of agent %d", call, device, owner);
        gpus |= device == CPU ? 0 : 1U << device;
    }
    return gpus;
}

/* As in ROCr, the list replaces the one before it. */
hsa_status_t hsa_amd_agents_allow_access(uint32_t count, const hsa_agent_t *agents, const uint32_t *flags,
                                         const void *address)
{
    ENTER("%u %p", count, address);
    Region region = requireRegion(__func__, REGION_DEVICE | REGION_PINNED, address, 1);
    if (region.begin != address || count == 0 || flags)
        misuse("%s: needs the start of an allocation, some agents and no flags", __func__);
    setRegionFlags(address,
                   (region.flags & FOR_KERNEL_ARGUMENTS) | gpusAmong(__func__, agents, count, ownerOf(&region)));
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_lock(void *host, size_t size, hsa_agent_t *agents, int count, void **gpuAddress)
{
    ENTER("%p %zu", host, size);
    if (!host || size == 0 || !agents != (count == 0))
        misuse("%s: bad arguments", __func__);
    size_t offset = (uintptr_t)host % PAGE;
    char *pages = mmap(NULL, offset + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    Lock *lock = allocateOrAbort(sizeof *lock);
    uint64_t gpus = agents ? gpusAmong(__func__, agents, (size_t)count, CPU) : (1U << deviceCount()) - 1;
    pthread_mutex_lock(&locksLock);
    *lock = (Lock){host, pages + offset, size, gpus, locks};
    locks = lock;
    pthread_mutex_unlock(&locksLock);
    *gpuAddress = pages + offset;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_unlock(void *host)
{
    ENTER("%p", host);
    pthread_mutex_lock(&locksLock);
    Lock **link = &locks;
    while (*link && (*link)->host != host)
        link = &(*link)->next;
    Lock *lock = *link;
    if (!lock)
        misuse("%s: %p is not locked", __func__, host);
    *link = lock->next;
    pthread_mutex_unlock(&locksLock);
    size_t offset = (uintptr_t)host % PAGE;
    munmap(lock->alias - offset, offset + lock->size);
    free(lock);
    return HSA_STATUS_SUCCESS;
}

static bool findLock(const void *address, bool byHostAddressToo, Lock *found)
{
    pthread_mutex_lock(&locksLock);
    const Lock *lock = locks;
    while (lock && (uintptr_t)address - (uintptr_t)lock->alias >= lock->size &&
           !(byHostAddressToo && (uintptr_t)address - (uintptr_t)lock->host < lock->size))
        lock = lock->next;
    if (lock)
        *found = *lock;
    pthread_mutex_unlock(&locksLock);
    return lock;
}

/* An image's variables are unknown, since ROCr's loader goes round its list of allocations. */
static uint64_t describePointer(const void *address, hsa_amd_pointer_info_t *info)
{
    Region region;
    Lock lock;
    if (findRegion(address, 1, &region) && region.kind != REGION_GLOBAL) {
        info->type = HSA_EXT_POINTER_TYPE_HSA;
        info->agentBaseAddress = info->hostBaseAddress = region.begin;
        info->sizeInBytes = region.size;
        info->agentOwner = agentOf(ownerOf(&region));
        return gpusReaching(&region);
    }
    if (findLock(address, true, &lock)) {
        info->type = HSA_EXT_POINTER_TYPE_LOCKED;
        info->agentBaseAddress = lock.alias;
        info->hostBaseAddress = lock.host;
        info->sizeInBytes = lock.size;
        info->agentOwner = agentOf(CPU);
        return lock.gpus;
    }
    info->type = HSA_EXT_POINTER_TYPE_UNKNOWN;
    return 0;
}

hsa_status_t hsa_amd_pointer_info(const void *address, hsa_amd_pointer_info_t *info, void *(*allocate)(size_t),
                                  uint32_t *count, hsa_agent_t **agents)
{
    ENTER("%p", address);
    if (info->size < offsetof(hsa_amd_pointer_info_t, userData))
        misuse("%s: the size field is not set", __func__);
    hsa_amd_pointer_info_t whole = {.size = MIN(info->size, sizeof whole)};
    uint64_t gpus = describePointer(address, &whole);
    memcpy(info, &whole, whole.size);
    if (info->type == HSA_EXT_POINTER_TYPE_UNKNOWN || !allocate || !count || !agents)
        return HSA_STATUS_SUCCESS;
    *agents = allocate(MAX_DEVICES * sizeof **agents);
    *count = 0;
    for (int device = 0; device < MAX_DEVICES; device++)
        if (gpus >> device & 1)
            (*agents)[(*count)++] = agentOf(device);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_svm_attributes_get(void *address, size_t size, hsa_amd_svm_attribute_pair_t *list, size_t count)
{
    ENTER("%p", address);
    if (count != 1 || size == 0 || list->attribute != HSA_AMD_SVM_ATTRIB_ACCESS_QUERY)
        misuse("%s: only the query for one agent's access is modelled", __func__);
    list->attribute = retriesPageFaults() ? HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE : HSA_AMD_SVM_ATTRIB_AGENT_NO_ACCESS;
    return HSA_STATUS_SUCCESS;
}

void *reach(const char *call, int device, const void *address, size_t size)
{
    Lock lock;
    Region region;
    if (findLock(address, false, &lock)) {
        size_t offset = (size_t)((const char *)address - lock.alias);
        if (size > lock.size - offset || !(lock.gpus >> device & 1))
            misuse("%s: %zu bytes at %p are not all locked for GPU %d", call, size, address, device);
        return lock.host + offset;
    }
    if (retriesPageFaults() && !findRegion(address, size, &region) && !isProtectedAddress(address))
        return (void *)address;
    region = requireRegion(call, REGION_ANY, address, size);
    if (!(gpusReaching(&region) >> device & 1))
        misuse("%s: GPU %d was not allowed access to %p", call, device, address);
    return (void *)address;
}

void requireKernelArgumentMemory(int device, const void *address, size_t size)
{
    const char *what = "kernel arguments";
    if (!(requireRegion(what, REGION_PINNED, address, size).flags & FOR_KERNEL_ARGUMENTS) || (uintptr_t)address % 16)
        misuse("%s: %p is not 16-byte aligned memory from the kernarg pool", what, address);
    reach(what, device, address, size);
}
