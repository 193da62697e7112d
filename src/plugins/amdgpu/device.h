/* The GPU agents, their memory pools and their properties. */
#ifndef FERRY_AMDGPU_DEVICE_H
#define FERRY_AMDGPU_DEVICE_H

#include "aql.h"

/* A GPU serves only a few queues at once, for all processes together. Ferry's queues share these. */
#define HARDWARE_QUEUES 4
/* A GPU's own instruction set, and the generic ones that it also runs. */
#define MAX_TARGETS 4
/* Per thread: a wavefront of 64 has just under 8 MiB of scratch. */
#define MAX_PRIVATE_BYTES 131056
#define TARGET_BYTES 64
#define TARGET_TRIPLE "amdgcn-amd-amdhsa--"

typedef struct {
    hsa_agent_t agent;
    hsa_amd_memory_pool_t fineGrained;
    hsa_amd_memory_pool_t kernelArguments;
} HostNode;

struct FerryDevice {
    int ordinal;
    hsa_agent_t agent;
    hsa_profile_t profile;
    HostNode host;
    hsa_amd_memory_pool_t memory;            /* coarse-grained */
    char targets[MAX_TARGETS][TARGET_BYTES]; /* as in gfx90a:sramecc+:xnack- */
    int targetCount;
    uint32_t maxQueuePackets;
    FerryDeviceInfo info;
    uint32_t stackBytes;
    uint64_t heapBytes;

    pthread_mutex_t queueLock; /* guards queuesMade, and the starting of hardware queues */
    unsigned queuesMade;
    HardwareQueue hardware[HARDWARE_QUEUES];

    pthread_mutex_t moduleLock; /* guards moduleQueue and its use; taken before queueLock */
    FerryQueue *moduleQueue;
};

/* Fixed once findDevices has returned. gpuAgents[i] is devices[i].agent. */
extern FerryDevice *devices;
extern hsa_agent_t *gpuAgents;
extern int deviceCount;

FerryStatus findDevices(void);
/* Null for an agent that is not a GPU. */
const FerryDevice *findDevice(hsa_agent_t agent);
FerryStatus describeDevice(int ordinal, FerryDeviceInfo *info);
FerryStatus openDevice(int ordinal, const FerryDeviceSettings *settings, FerryDevice **device);

#endif
