/* GCC's image on an NVIDIA GPU: its loading, and the launch of its kernels. docs/gcc-gpus.md has the conventions. */
#ifndef FERRY_RUNTIME_GCCMODULE_H
#define FERRY_RUNTIME_GCCMODULE_H

#include "dialect/nvptx.h"
#include "mapping/construct.h"
#include "runtime/launch.h"
#include "runtime/module.h"

/* What the device runtime has been told, from GCC 13 on in this form. Zero leaves a choice open. */
typedef struct {
    uint32_t deviceNumber, defaultDevice, teams, teamThreads;
} GccSettings;

typedef struct GccKernel {
    const NvptxKernel *listed;
    uint32_t threadLimit; /* for which the occupancy was measured */
    FerryOccupancy occupancy;
    GccSettings settings;
} GccKernel;

Status loadGccModule(Module *module, const NvptxCode *code);
Status findGccKernel(const Module *module, uintptr_t host, Kernel *kernel);

/* Before the construct's items are resolved. For OpenACC, the request has gangs, and lanes by workers. */
Status prepareGccLaunch(Construct *construct, const LaunchRequest *request, PreparedLaunch *prepared);
/* After its arguments are translated: sends them, and makes their address the kernel's only one. */
Status passArgumentBlock(Construct *construct, PreparedLaunch *prepared);

#endif
