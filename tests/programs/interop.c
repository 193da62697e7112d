// expects: an interop object describes its device, orders itself after tasks, and on NVIDIA holds a real stream.
// compilers: 14 17 18 19 20 21 22 23
#include "check.h"

#include <unistd.h>

static void objectDescribesItsDevice(void)
{
    for (int device = 0; device < omp_get_num_devices(); device++) {
        omp_interop_t object = omp_interop_none;
        int result = -99;
#pragma omp interop init(targetsync : object) device(device)
        CHECK(object != omp_interop_none);
        CHECK_EQUAL(omp_get_interop_int(object, omp_ipr_device_num, &result), device);
        CHECK_EQUAL(result, omp_irc_success);
        CHECK(omp_get_interop_str(object, omp_ipr_vendor_name, &result) && result == omp_irc_success);
        CHECK(!omp_get_interop_ptr(object, omp_ipr_device_num, &result) && result == omp_irc_type_int);
        CHECK(!omp_get_interop_int(object, (omp_interop_property_t)-10, &result) && result == omp_irc_out_of_range);
        CHECK(strcmp(omp_get_interop_name(object, omp_ipr_targetsync), "targetsync") == 0);
#pragma omp interop destroy(object)
        CHECK(object == omp_interop_none);
        CHECK(!omp_get_interop_int(object, omp_ipr_device_num, &result) && result == omp_irc_empty);
    }
}

static void useFollowsItsDependences(void)
{
    int value = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        omp_interop_t object = omp_interop_none;
#pragma omp interop init(targetsync : object)
#pragma omp task depend(out : value) shared(value)
        {
            usleep(20000);
            value = 1;
        }
#pragma omp interop use(object) depend(in : value)
        CHECK_EQUAL(value, 1);
#pragma omp interop destroy(object)
    }
}

/* As a CUDA library would: work on the object's stream, in its context, has ended after `use`. */
static void cudaWorkRunsOnTheObjectsStream(void)
{
    omp_interop_t object = omp_interop_none;
#pragma omp interop init(targetsync : object)
    int result = 0;
    if (omp_get_interop_int(object, omp_ipr_fr_id, &result) == omp_ifr_cuda_driver) {
        void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
        CHECK(driver);
        int (*setContext)(void *) = (int (*)(void *))dlsym(driver, "cuCtxSetCurrent");
        int (*fill)(uintptr_t, unsigned char, size_t, void *) =
            (int (*)(uintptr_t, unsigned char, size_t, void *))dlsym(driver, "cuMemsetD8Async");
        void *stream = omp_get_interop_ptr(object, omp_ipr_targetsync, &result);
        CHECK(stream && setContext(omp_get_interop_ptr(object, omp_ipr_device_context, &result)) == 0);
        int word = 0;
#pragma omp target data map(tofrom : word)
        {
            CHECK_EQUAL(fill(deviceAddressOf(&word), 1, sizeof word, stream), 0);
#pragma omp interop use(object)
        }
        CHECK_EQUAL(word, 0x01010101);
    } else {
        CHECK(strcmp(omp_get_interop_str(object, omp_ipr_vendor_name, &result), "nvidia") != 0);
    }
#pragma omp interop destroy(object)
}

/* No compiler emits the OpenMP 6.0 calls yet, so the test makes them. */
typedef struct {
    uint32_t version, flags;
    int thread;
} Context;

static void countCompletion(omp_interop_t object, void *counter)
{
    CHECK(object != omp_interop_none);
    ++*(int *)counter;
}

static void newerCallsRunCompletions(void)
{
    omp_interop_t (*get)(void *, int, int64_t, int, void *, Context *, void *) =
        dlsym(RTLD_DEFAULT, "__tgt_interop_get");
    int (*use)(void *, omp_interop_t, Context *, void *) = dlsym(RTLD_DEFAULT, "__tgt_interop_use60");
    int (*release)(void *, omp_interop_t, Context *, void *) = dlsym(RTLD_DEFAULT, "__tgt_interop_release");
    int (*onCompletion)(omp_interop_t, void (*)(omp_interop_t, void *), void *) =
        dlsym(RTLD_DEFAULT, "ompx_interop_add_completion_callback");
    void (*syncImplicit)(void *, int) = dlsym(RTLD_DEFAULT, "__tgt_target_sync");
    Context explicitly = {0, 0, 0}, implicitly = {0, 1, 0};
    int completions = 0;
    omp_interop_t object = get(NULL, 1, -1, 0, NULL, &explicitly, NULL);
    CHECK(onCompletion(object, countCompletion, &completions) == 0 && completions == 0);
    CHECK(use(NULL, object, &explicitly, NULL) == 0 && completions == 1);
    CHECK(release(NULL, object, &explicitly, NULL) == 0 && completions == 1);
    object = get(NULL, 1, -1, 0, NULL, &implicitly, NULL);
    CHECK(object == get(NULL, 1, -1, 0, NULL, &implicitly, NULL));
    onCompletion(object, countCompletion, &completions);
    syncImplicit(NULL, 0);
    CHECK_EQUAL(completions, 2);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(objectDescribesItsDevice);
    RUN(useFollowsItsDependences);
    RUN(cudaWorkRunsOnTheObjectsStream);
    RUN(newerCallsRunCompletions);
    return endChecks();
}
