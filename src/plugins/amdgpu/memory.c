#include "memory.h"

#include <search.h>
#include <stdlib.h>

/* Host memory that this plugin pinned or locked. Knowing it spares a driver call for each copy. */
typedef struct {
    const char *host;
    size_t size;
    char *gpu;
    unsigned locks; /* guarded by lockingLock; zero for an allocation */
} HostRange;

static pthread_mutex_t lockingLock = PTHREAD_MUTEX_INITIALIZER;  /* serialises lockHost and unlockHost */
static pthread_rwlock_t rangesLock = PTHREAD_RWLOCK_INITIALIZER; /* guards ranges; taken last */
static void *ranges;

/* Ranges in the tree are disjoint, so a search finds one that overlaps the key. */
static int compareRanges(const void *left, const void *right)
{
    const HostRange *a = left, *b = right;
    return (a->host >= b->host + b->size) - (b->host >= a->host + a->size);
}

/* The result stays valid while the caller keeps that memory pinned. */
static HostRange *findRange(const void *host, size_t size)
{
    pthread_rwlock_rdlock(&rangesLock);
    HostRange **node = (HostRange **)tfind(&(HostRange){.host = host, .size = size}, &ranges, compareRanges);
    HostRange *range = node ? *node : NULL;
    pthread_rwlock_unlock(&rangesLock);
    return range;
}

static FerryStatus addRange(HostRange value)
{
    HostRange *range = malloc(sizeof *range);
    if (!range)
        return failForHostMemory();
    *range = value;
    pthread_rwlock_wrlock(&rangesLock);
    HostRange **node = (HostRange **)tsearch(range, &ranges, compareRanges);
    bool added = node && *node == range;
    pthread_rwlock_unlock(&rangesLock);
    if (added)
        return FERRY_OK;
    free(range);
    return node ? core->fail(FERRY_FAILED, "host memory at %p was freed while it was locked", value.host)
                : failForHostMemory();
}

static void removeRange(HostRange *range)
{
    pthread_rwlock_wrlock(&rangesLock);
    tdelete(range, &ranges, compareRanges);
    pthread_rwlock_unlock(&rangesLock);
    free(range);
}

static FerryStatus allocateFrom(hsa_amd_memory_pool_t pool, size_t size, void **address)
{
    hsa_status_t status = driver.hsa_amd_memory_pool_allocate(pool, size, 0, address);
    /* The second is the answer to a size above the pool's own. */
    if (status == HSA_STATUS_ERROR_OUT_OF_RESOURCES || status == HSA_STATUS_ERROR_INVALID_ALLOCATION)
        return core->fail(FERRY_OUT_OF_MEMORY, "hsa_amd_memory_pool_allocate is out of memory for %zu bytes", size);
    return check(status, "hsa_amd_memory_pool_allocate");
}

FerryStatus allocateForGpus(hsa_amd_memory_pool_t pool, size_t size, void **address)
{
    RETURN_IF_FAILED(allocateFrom(pool, size, address));
    FerryStatus status = HSA(hsa_amd_agents_allow_access, (uint32_t)deviceCount, gpuAgents, NULL, *address);
    if (status != FERRY_OK)
        driver.hsa_amd_memory_pool_free(*address);
    return status;
}

/* Fine-grained host memory is both pinned and coherent, so it serves as managed memory too. */
FerryStatus allocate(FerryDevice *device, FerryMemoryKind kind, size_t size, void **address)
{
    RETURN_IF_FAILED(refuseForkedChild());
    if (kind == FERRY_MEMORY_DEVICE)
        return allocateFrom(device->memory, size, address);
    RETURN_IF_FAILED(allocateForGpus(device->host.fineGrained, size, address));
    FerryStatus status = addRange((HostRange){.host = *address, .size = size, .gpu = *address});
    if (status != FERRY_OK)
        driver.hsa_amd_memory_pool_free(*address);
    return status;
}

FerryStatus release(FerryDevice *device, FerryMemoryKind kind, void *address, size_t size)
{
    (void)device;
    (void)size;
    RETURN_IF_FAILED(refuseForkedChild());
    HostRange *range = kind == FERRY_MEMORY_DEVICE ? NULL : findRange(address, 1);
    if (range)
        removeRange(range);
    return HSA(hsa_amd_memory_pool_free, address);
}

size_t measureFreeMemory(FerryDevice *device)
{
    uint64_t freeBytes = 0;
    if (driverIsInParent)
        return SIZE_MAX;
    hsa_status_t status = driver.hsa_agent_get_info(device->agent, (hsa_agent_info_t)AGENT_FREE_MEMORY, &freeBytes);
    return status == HSA_STATUS_SUCCESS ? freeBytes : SIZE_MAX;
}

bool allowBackgroundCalls(void)
{
    return !driverIsInParent;
}

static bool covers(const void *base, size_t length, const void *address, size_t size)
{
    uintptr_t offset = (uintptr_t)address - (uintptr_t)base;
    return offset < length && size <= length - offset;
}

/* A lock holds for every GPU, so another GPU's request for any part of it is only counted. */
static FerryStatus addLock(void *address, size_t size)
{
    HostRange *range = findRange(address, size);
    if (range && range->locks > 0 && covers(range->host, range->size, address, size)) {
        range->locks++;
        return FERRY_OK;
    }
    if (range)
        return core->fail(FERRY_FAILED, "%zu bytes at %p overlap memory that is already pinned", size, address);
    void *gpu;
    RETURN_IF_FAILED(HSA(hsa_amd_memory_lock, address, size, NULL, 0, &gpu)); /* for every GPU */
    FerryStatus status = addRange((HostRange){address, size, gpu, 1});
    if (status != FERRY_OK)
        driver.hsa_amd_memory_unlock(address);
    return status;
}

static FerryStatus dropLock(void *address)
{
    HostRange *range = findRange(address, 1);
    if (!range || range->locks == 0)
        return core->fail(FERRY_FAILED, "the memory at %p is not locked", address);
    if (--range->locks > 0)
        return FERRY_OK;
    void *begin = (void *)range->host;
    removeRange(range);
    return HSA(hsa_amd_memory_unlock, begin);
}

FerryStatus lockHost(FerryDevice *device, void *address, size_t size)
{
    (void)device;
    RETURN_IF_FAILED(refuseForkedChild());
    pthread_mutex_lock(&lockingLock);
    FerryStatus status = addLock(address, size);
    pthread_mutex_unlock(&lockingLock);
    return status;
}

FerryStatus unlockHost(FerryDevice *device, void *address)
{
    (void)device;
    RETURN_IF_FAILED(refuseForkedChild());
    pthread_mutex_lock(&lockingLock);
    FerryStatus status = dropLock(address);
    pthread_mutex_unlock(&lockingLock);
    return status;
}

static hsa_status_t inspect(const void *address, hsa_agent_t agent, hsa_amd_pointer_info_t *info, bool *reachable)
{
    uint32_t count = 0;
    hsa_agent_t *agents = NULL;
    *info = (hsa_amd_pointer_info_t){.size = sizeof *info};
    hsa_status_t status = driver.hsa_amd_pointer_info(address, info, malloc, &count, &agents);
    *reachable = false;
    for (uint32_t i = 0; status == HSA_STATUS_SUCCESS && i < count; i++)
        *reachable |= agents[i].handle == agent.handle;
    free(agents);
    return status;
}

bool isPinned(FerryDevice *device, const void *address, size_t size)
{
    if (driverIsInParent)
        return false;
    /* The runtime does not know its own locks when the kernel driver keeps them as shared ranges. */
    const HostRange *range = findRange(address, 1);
    if (range)
        return covers(range->host, range->size, address, size);
    hsa_amd_pointer_info_t info;
    bool reachable;
    return inspect(address, device->agent, &info, &reachable) == HSA_STATUS_SUCCESS && reachable &&
           (info.type == HSA_EXT_POINTER_TYPE_HSA || info.type == HSA_EXT_POINTER_TYPE_LOCKED) &&
           !findDevice(info.agentOwner) && covers(info.hostBaseAddress, info.sizeInBytes, address, size);
}

bool isOrdinaryMemory(const void *address)
{
    hsa_amd_pointer_info_t info = {.size = sizeof info};
    return !driverIsInParent && driver.hsa_amd_pointer_info(address, &info, NULL, NULL, NULL) == HSA_STATUS_SUCCESS &&
           (info.type == HSA_EXT_POINTER_TYPE_UNKNOWN || info.type == HSA_EXT_POINTER_TYPE_LOCKED);
}

bool isDriverMemory(FerryDevice *device, const void *address)
{
    hsa_amd_pointer_info_t info = {.size = sizeof info};
    if (driverIsInParent || findRange(address, 1) ||
        driver.hsa_amd_pointer_info(address, &info, NULL, NULL, NULL) != HSA_STATUS_SUCCESS ||
        info.type != HSA_EXT_POINTER_TYPE_UNKNOWN)
        return true;
    /* Only the kernel driver knows shared ranges, such as HIP's managed memory. It refuses unmapped addresses. */
    hsa_amd_svm_attribute_pair_t access = {HSA_AMD_SVM_ATTRIB_ACCESS_QUERY, device->agent.handle};
    return driver.hsa_amd_svm_attributes_get((void *)address, 1, &access, 1) == HSA_STATUS_SUCCESS &&
           access.attribute != HSA_AMD_SVM_ATTRIB_AGENT_NO_ACCESS;
}

FerryStatus findGpuAddress(const void *host, void **gpu)
{
    RETURN_IF_FAILED(refuseForkedChild());
    const HostRange *range = findRange(host, 1);
    if (range) {
        *gpu = range->gpu + ((const char *)host - range->host);
        return FERRY_OK;
    }
    hsa_amd_pointer_info_t info = {.size = sizeof info};
    RETURN_IF_FAILED(HSA(hsa_amd_pointer_info, host, &info, NULL, NULL, NULL));
    if (info.type == HSA_EXT_POINTER_TYPE_UNKNOWN)
        return core->fail(FERRY_FAILED, "host memory at %p is not pinned", host);
    *gpu = (char *)info.agentBaseAddress + ((const char *)host - (const char *)info.hostBaseAddress);
    return FERRY_OK;
}

/* The list replaces the one before it. Naming every GPU that has a path keeps racing calls alike. */
static FerryStatus allowPeers(const FerryDevice *owner, const void *base, const FerryDevice *peer, hsa_agent_t *agents)
{
    uint32_t count = 0;
    for (int ordinal = 0; ordinal < deviceCount; ordinal++) {
        hsa_amd_memory_pool_access_t access;
        RETURN_IF_FAILED(HSA(hsa_amd_agent_memory_pool_get_info, gpuAgents[ordinal], owner->memory,
                             HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS, &access));
        if (access != HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED)
            agents[count++] = gpuAgents[ordinal];
        else if (ordinal == peer->ordinal)
            return core->fail(FERRY_UNSUPPORTED, "AMD GPU %d has no path to GPU %d", peer->ordinal, owner->ordinal);
    }
    return HSA(hsa_amd_agents_allow_access, count, agents, NULL, base);
}

FerryStatus sharePeerMemory(const FerryDevice *owner, const void *address, const FerryDevice *peer)
{
    RETURN_IF_FAILED(refuseForkedChild());
    hsa_amd_pointer_info_t info;
    bool reachable;
    RETURN_IF_FAILED(check(inspect(address, peer->agent, &info, &reachable), "hsa_amd_pointer_info"));
    if (info.type != HSA_EXT_POINTER_TYPE_HSA) /* such as an image's variable */
        return core->fail(FERRY_UNSUPPORTED, "memory at %p cannot be shared between GPUs", address);
    if (reachable)
        return FERRY_OK;
    hsa_agent_t *agents = calloc((size_t)deviceCount, sizeof *agents);
    FerryStatus status = agents ? allowPeers(owner, info.agentBaseAddress, peer, agents) : failForHostMemory();
    free(agents);
    return status;
}
