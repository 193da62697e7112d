/* Says which offload runtime serves this program, and where its kernels run. */
#include "workload.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>

#if defined(__NVPTX__) || defined(__AMDGCN__)
#define COMPILED_FOR_GPU 1
#else
#define COMPILED_FOR_GPU 0
#endif

static const char *kernelProcessor(void)
{
    int onHost = 1;
    int onGpu = 0;
#pragma omp target map(tofrom : onHost, onGpu)
    {
        onHost = omp_is_initial_device();
        onGpu = COMPILED_FOR_GPU;
    }
    if (isOnStandIn())
        return "stand-in";
    if (onHost)
        return "host";
    return onGpu ? "gpu" : "cpu";
}

void printRuntime(void)
{
    Dl_info library;
    CHECK(dladdr(dlsym(RTLD_DEFAULT, "__tgt_register_lib"), &library));
    printf("%s %s %s\n", dlsym(RTLD_DEFAULT, "ferry_version") ? "ferry" : "llvm", kernelProcessor(), library.dli_fname);
}
