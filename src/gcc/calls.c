/* Decides who serves a process's calls, and refuses those that nobody may. */
#include "gcc/calls.h"

#include "abi/exports.h"
#include "dialect/nvptx.h"
#include "gcc/binding.h"
#include "gcc/images.h"
#include "support/libgomp.h"
#include "support/log.h"

#include <string.h>

extern const GccCall __start_ferry_gcc_calls[] __attribute__((visibility("hidden")));
extern const GccCall __stop_ferry_gcc_calls[] __attribute__((visibility("hidden")));

#define REGISTRATION "GOMP_offload_register_ver"

void GOMP_offload_register_ver(unsigned version, const void *hostTable, int type, const void *image);

static void registerImage(unsigned version, const void *hostTable, int type, const void *image)
{
    if (version >> 16 > FORMAT_GCC_14) {
        fail(FERRY_UNSUPPORTED,
             "the program's GPU code is for version %u of libgomp's offloading, and Ferry knows those of GCC 12 to 15, "
             "up to %d",
             version >> 16, FORMAT_GCC_14);
        exitWithFailure();
    }
    LIBGOMP(GOMP_offload_register_ver)(version, hostTable, type, image);
    noteGpuImage(version, hostTable, type, image);
}
SERVE(GOMP_offload_register_ver, registerImage);

static void refuseOldCall(void)
{
    fail(FERRY_UNSUPPORTED,
         "a library that was loaded late has offload directives from GCC 11 or older, which only libgomp runs");
    addAdvice(FERRY_UNSUPPORTED, "load it before the program's first construct, or run the program without Ferry");
    exitWithFailure();
}
SERVE(GOACC_enter_exit_data, refuseOldCall);
SERVE(GOACC_parallel, refuseOldCall);
SERVE(GOMP_target, refuseOldCall);
SERVE(GOMP_target_data, refuseOldCall);
SERVE(GOMP_target_update, refuseOldCall);

static void mentionProfiling(void)
{
    static bool hasSaid;
    if (!__atomic_exchange_n(&hasSaid, true, __ATOMIC_SEQ_CST))
        say("warning: OpenACC's profiling interface is not supported, so acc_prof_register's callbacks are never made");
}
SERVE(acc_prof_register, mentionProfiling);

EXPORT GccBinder bindGccCall __asm__(GCC_BINDER_NAME);

void *bindGccCall(const char *name)
{
    /* Registration runs before main, which may yet choose the GPUs that the driver will see. */
    void *function =
        strcmp(name, REGISTRATION) != 0 && findRunner() == RUNNER_LIBGOMP ? findLibgompFunction(name) : NULL;
    for (const GccCall *call = __start_ferry_gcc_calls; !function && call < __stop_ferry_gcc_calls; call++)
        if (strcmp(call->name, name) == 0)
            function = (void *)call->function;
    if (!function) {
        fail(FERRY_UNSUPPORTED, "this is not supported");
        abandonRoutine(name);
    }
    return function;
}
