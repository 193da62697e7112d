/* A kernel that is loaded on a device, and its launch. */
#ifndef FERRY_DEVICE_KERNEL_H
#define FERRY_DEVICE_KERNEL_H

#include "device/device.h"
#include "devicertl/environment.h"

/* What the compiler recorded about a GPU kernel. Zero is unknown. */
typedef struct {
    KernelMode mode;
    uint32_t minThreads;
    uint32_t maxThreads;
    uint32_t reductionBytes; /* per slot of a teams reduction's buffer */
    uint32_t reductionSlots; /* zero: one per team, with the launch environment of clang 23 */
    bool hasEnvironment;     /* before clang 17 only the mode is recorded */
    bool hasOwnRuntime;      /* it was built with Ferry's device runtime */
} KernelTraits;

typedef struct Kernel {
    FerryKernel *handle;
    const char *name;
    KernelTraits traits;   /* maxThreads includes the device's limit for this kernel */
    uintptr_t printBuffer; /* on the device; zero if its image has none */
} Kernel;

/* What the construct asks for. Zero leaves the choice open. */
typedef struct {
    uint32_t teams[3];
    uint32_t threads[3];
    uint64_t tripCount;
    uint32_t sharedBytes;
    bool hasTeams;
    bool isExact; /* a bare kernel, which gets the grid as given */
} LaunchRequest;

/* Fills in the blocks and threads of a GPU launch, and checks its shared memory. */
Status chooseGeometry(const FerryDeviceInfo *device, const KernelTraits *kernel, const LaunchRequest *request,
                      FerryLaunch *launch);

/* After the copies gathered so far. */
Status launchKernel(Queue *queue, const Kernel *kernel, const FerryLaunch *launch, const struct Construct *construct);

#endif
