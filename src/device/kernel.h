/* A kernel that is loaded on a device, and its launch. */
#ifndef FERRY_DEVICE_KERNEL_H
#define FERRY_DEVICE_KERNEL_H

#include "device/device.h"
#include "dialect/kernels.h"

typedef struct Kernel {
    FerryKernel *handle;
    const char *name;
    KernelTraits traits;   /* maxThreads includes the device's limit for this kernel */
    bool mayPrint;         /* through the driver; known only if isRunAheadConsidered, or the image has a print buffer */
    bool callsHost;        /* its image does; see runtime/hostcalls.h */
    uintptr_t printBuffer; /* on the device; zero if this kernel cannot use one */
    const struct GccKernel *gcc; /* null unless it is GCC's, on a GPU */
    const void *gccRuntime;      /* the same; stands for its image's device runtime */
} Kernel;

/* What the construct asks for. Zero leaves the choice open. */
typedef struct {
    uint32_t teams[3];
    uint32_t threads[3];
    uint64_t tripCount;
    uint32_t sharedBytes;
    bool hasTeams;
    bool needsOwnState;                /* see FerryLaunch */
    bool areTeamsLate, areThreadsLate; /* GCC: a clause gives the number, which only the kernel can work out */
    bool isExact;                      /* a bare kernel, which gets the grid as given */
} LaunchRequest;

/* Fills in the blocks and threads of a GPU launch, and checks its shared memory. */
Status chooseGeometry(const FerryDeviceInfo *device, const KernelTraits *kernel, const LaunchRequest *request,
                      FerryLaunch *launch);

/* After the copies gathered so far. */
Status launchKernel(Queue *queue, const Kernel *kernel, const FerryLaunch *launch, const struct Construct *construct);

#endif
