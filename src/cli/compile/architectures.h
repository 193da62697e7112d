/* The devices that a program is built for, as `ferry flags` and FERRY_ARCH name them. */
#ifndef FERRY_CLI_COMPILE_ARCHITECTURES_H
#define FERRY_CLI_COMPILE_ARCHITECTURES_H

#include "cli/compile/words.h"

#define HOST_TRIPLE "x86_64-pc-linux-gnu"
#define NVIDIA_TRIPLE "nvptx64-nvidia-cuda"
#define AMD_TRIPLE "amdgcn-amd-amdhsa"

#define ARCHITECTURE_ADVICE "use host, native, or a name like sm_90 or gfx90a"

typedef struct {
    bool hasHost;
    bool lacksNativeGpu; /* `native` was asked for, and stands for the CPU device */
    Words nvidia;
    Words amd;
} Architectures;

/* Reads a list such as "host, SM_90 gfx90a". Returns null, or the first word that names no device. */
const char *addArchitectures(Architectures *architectures, const char *list);

Words listGpus(const Architectures *architectures);

static inline bool hasGpu(const Architectures *architectures)
{
    return architectures->nvidia.count + architectures->amd.count > 0;
}

#endif
