/* Parts of LLVM's interface that Ferry does not have. Each refuses by name. */
#include "abi/exports.h"

#define REFUSE(name, feature)                                    \
    ENTRY_POINT(void name(void))                                 \
    {                                                            \
        fail(FERRY_UNSUPPORTED, "%s is not supported", feature); \
        abandonRoutine(#name);                                   \
    }

REFUSE(__tgt_activate_record_replay, "kernel record and replay")
REFUSE(__tgt_target_kernel_replay, "kernel record and replay")
REFUSE(llvmLaunchKernel, "launching CUDA or HIP kernels through the OpenMP runtime")
REFUSE(__llvmPushCallConfiguration, "launching CUDA or HIP kernels through the OpenMP runtime")
REFUSE(__llvmPopCallConfiguration, "launching CUDA or HIP kernels through the OpenMP runtime")
