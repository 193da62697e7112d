/* Workloads for GCC, which builds them once with OpenMP's directives and once with OpenACC's. */
#include "../workloads/arrays.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#ifdef _OPENACC
#define REGION(...) PRAGMA(acc parallel copy(__VA_ARGS__))
#define REGION_LATER(...) PRAGMA(acc parallel copy(__VA_ARGS__) async)
#define AWAIT PRAGMA(acc wait)
#define SUM_LOOP(sum, ...) PRAGMA(acc parallel loop copy(__VA_ARGS__) reduction(+ : sum))
#define LOOP(...) PRAGMA(acc parallel loop copy(__VA_ARGS__))
#define DATA(...) PRAGMA(acc data copy(__VA_ARGS__))
#define ENTER(...) PRAGMA(acc enter data copyin(__VA_ARGS__))
#define LEAVE(...) PRAGMA(acc exit data copyout(__VA_ARGS__))
#define CREATE(...) PRAGMA(acc enter data create(__VA_ARGS__))
#define DELETE(...) PRAGMA(acc exit data delete (__VA_ARGS__))
#define SEND(...) PRAGMA(acc update device(__VA_ARGS__))
#define WITH_DEVICE_ADDRESS(pointer) PRAGMA(acc host_data use_device(pointer))
#else
#define REGION(...) PRAGMA(omp target map(__VA_ARGS__))
/* On a GPU these overlap, while OpenACC's share a queue. */
#define REGION_LATER(...) PRAGMA(omp target map(__VA_ARGS__) nowait) PRAGMA(omp atomic)
#define AWAIT PRAGMA(omp taskwait)
#define SUM_LOOP(sum, ...) PRAGMA(omp target teams distribute parallel for map(__VA_ARGS__) reduction(+ : sum))
#define LOOP(...) PRAGMA(omp target teams distribute parallel for map(__VA_ARGS__))
#define DATA(...) PRAGMA(omp target data map(__VA_ARGS__))
#define ENTER(...) PRAGMA(omp target enter data map(to : __VA_ARGS__))
#define LEAVE(...) PRAGMA(omp target exit data map(from : __VA_ARGS__))
#define CREATE(...) PRAGMA(omp target enter data map(alloc : __VA_ARGS__))
#define DELETE(...) PRAGMA(omp target exit data map(delete : __VA_ARGS__))
#define SEND(...) PRAGMA(omp target update to(__VA_ARGS__))
#define WITH_DEVICE_ADDRESS(pointer) PRAGMA(omp target data use_device_ptr(pointer))
#endif

enum { N = ARRAY_LENGTH, GROUPS = 14286, THREADS = 2 };

static Array *arrays;
static long arrayCount;

void printRuntime(void)
{
    int value = 0;
    ENTER(value)
    REGION(value)
    value = 1;
    bool hasOwnMemory = value == 0;
    LEAVE(value)
    Dl_info library;
    CHECK(dladdr(dlsym(RTLD_DEFAULT, "GOMP_target_ext"), &library));
    void *peer = dlopen("libgomp-plugin-nvptx.so.1", RTLD_NOW | RTLD_NOLOAD);
    CHECK(!peer || dladdr(dlsym(peer, "GOMP_OFFLOAD_run"), &library));
    const char *device = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) ? "gpu" : "cpu";
    printf("%s %s %s\n", peer ? "libgomp" : "ferry", hasOwnMemory ? device : "host", library.dli_fname);
}

static void startFresh(long count)
{
    arrayCount = count;
    arrays = allocateTouched(count * sizeof *arrays);
}

static void startPresent(long count)
{
    startFresh(count);
    for (Array *array = arrays; array < arrays + count; array++) {
        ENTER(array [0:1])
    }
}

static void checkTotal(long expected)
{
    double sum = 0;
    for (long i = 0; i < arrayCount; i++)
        sum += arrays[i].values[0];
    CHECK(sum == (double)expected);
    free(arrays);
}

static void leaveAll(void)
{
    for (Array *array = arrays; array < arrays + arrayCount; array++) {
        CHECK(array->values[0] == 0); /* only the device's copy has changed */
        LEAVE(array [0:1])
    }
}

static void finishFresh(long runs)
{
    checkTotal(runs * REGION_ARRAYS);
}

static void finishPresent(long runs)
{
    leaveAll();
    finishFresh(runs);
}

static void finishOne(long runs)
{
    leaveAll();
    checkTotal(runs);
}

static void finishUnchanged(long runs)
{
    finishOne(0 * runs);
}

#define SEVEN a [0:N], b [0:N], c [0:N], d [0:N], e [0:N], f [0:N], g [0:N]

void incrementArrays(double *a, double *b, double *c, double *d, double *e, double *f, double *g)
{
    REGION(SEVEN)
    a[0]++, b[0]++, c[0]++, d[0]++, e[0]++, f[0]++, g[0]++;
}

static void incrementInDataRegion(double *a, double *b, double *c, double *d, double *e, double *f, double *g)
{
    DATA(SEVEN)
    incrementArrays(a, b, c, d, e, f, g);
}

/* fortran.F90 */
void incrementDummies(Array *seven, long count);
void unpackDummies(Array *two, long count);

#define NEIGHBOURS(first)                                                                                             \
    (first)[0].values, (first)[1].values, (first)[2].values, (first)[3].values, (first)[4].values, (first)[5].values, \
        (first)[6].values

static void runSeven(long count)
{
    for (long i = 0; i < count; i++)
        incrementArrays(NEIGHBOURS(arrays));
}

static void runInDataRegion(long count)
{
    for (long i = 0; i < count; i++)
        incrementInDataRegion(NEIGHBOURS(arrays));
}

static void runFortran(long count)
{
    incrementDummies(arrays, count);
}

static void runHalo(long count)
{
    unpackDummies(arrays, count);
}

/* Each position has arrays of its own, so that no region names one twice. */
static double *pick(int position)
{
    return arrays[randomBelow(GROUPS) * REGION_ARRAYS + position].values;
}

static void runRandom(long count)
{
    for (long i = 0; i < count; i++)
        incrementArrays(pick(0), pick(1), pick(2), pick(3), pick(4), pick(5), pick(6));
}

static void runThreads(long count)
{
#pragma omp parallel num_threads(THREADS)
    for (long i = 0; i < count; i++)
        incrementArrays(NEIGHBOURS(arrays + omp_get_thread_num() * REGION_ARRAYS));
}

static void finishThreads(long runs)
{
    finishPresent(runs * THREADS);
}

static void runSum(long count)
{
    double *values = arrays->values;
    for (long i = 0; i < count; i++) {
        double sum = 0;
        SUM_LOOP(sum, values [0:N])
        for (int k = 0; k < N; k++)
            sum += values[k] + 1;
        CHECK(sum == N);
    }
}

static void runLoop(long count)
{
    double *values = arrays->values;
    for (long i = 0; i < count; i++) {
        LOOP(values [0:N])
        for (int k = 0; k < N; k++)
            values[k]++;
    }
}

static void runUpdate(long count)
{
    for (long i = 0; i < count; i++) {
        SEND(arrays [0:1])
    }
}

static void runRemap(long count)
{
    for (long i = 0; i < count; i++) {
        Array *array = &arrays[randomBelow((uint32_t)arrayCount)];
        LEAVE(array [0:1])
        ENTER(array [0:1])
    }
}

static void runRecount(long count)
{
    for (long i = 0; i < count; i++) {
        ENTER(arrays [0:1])
        LEAVE(arrays [0:1])
    }
}

static void runScratch(long count)
{
    double *values = arrays->values;
    for (long i = 0; i < count; i++) {
        ENTER(values [0:N])
        REGION(values [0:N])
        values[0]++;
        LEAVE(values [0:N])
    }
}

static void runLargeScratch(long count)
{
    enum { LENGTH = 1 << 17 };
    double *values = arrays->values, *work = malloc(LENGTH * sizeof *work);
    for (long i = 0; i < count; i++) {
        CREATE(work [0:LENGTH])
        REGION(values [0:N], work [0:LENGTH])
        values[0] += work[0] = 1;
        DELETE(work [0:LENGTH])
    }
    free(work);
}

static void runDeviceAddress(long count)
{
    for (long i = 0; i < count; i++) {
        Array *array = arrays;
        WITH_DEVICE_ADDRESS(array)
        array->values[0]++;
    }
}

static void runMembers(long count)
{
    struct {
        double *first, *second;
    } grid = {arrays[0].values, arrays[1].values};
    ENTER(grid)
    ENTER(grid.first [0:N], grid.second [0:N])
    for (long i = 0; i < count; i++) {
        DATA(grid.first [0:N], grid.second [0:N])
        CHECK(grid.first == arrays[0].values);
    }
    LEAVE(grid.first [0:N], grid.second [0:N])
    LEAVE(grid)
}

static void runLater(long count)
{
    double *values = arrays->values;
    for (long i = 0; i < count; i++) {
        REGION_LATER(values [0:N])
        values[0]++;
        if (i % 10 == 9) {
            AWAIT
        }
    }
    AWAIT
}

WORKLOADS({"present", startPresent, runSeven, finishPresent, .size = REGION_ARRAYS},
          {"fresh", startFresh, runSeven, finishFresh, .size = REGION_ARRAYS},
          {"among-many", startPresent, runRandom, finishPresent, .size = GROUPS * REGION_ARRAYS},
          {"threads", startPresent, runThreads, finishThreads, .size = THREADS * REGION_ARRAYS, .units = THREADS,
           .leastCount = 500},
          {"fortran", startPresent, runFortran, finishPresent, .size = REGION_ARRAYS},
          {"data", startFresh, runInDataRegion, finishFresh, .size = REGION_ARRAYS},
          {"data-present", startPresent, runInDataRegion, finishPresent, .size = REGION_ARRAYS},
          {"sum", startPresent, runSum, finishUnchanged, .size = 1},
          {"loop", startPresent, runLoop, finishOne, .size = 1},
          {"update", startPresent, runUpdate, finishUnchanged, .size = 1},
          {"remap", startPresent, runRemap, finishUnchanged, .size = GROUPS * REGION_ARRAYS},
          {"recount", startPresent, runRecount, finishUnchanged, .size = 1},
          {"scratch", startFresh, runScratch, checkTotal, .size = 1},
          {"scratch-1m", startPresent, runLargeScratch, finishOne, .size = 1},
          {"address", startPresent, runDeviceAddress, finishOne, .size = 1},
          {"members", startPresent, runMembers, finishUnchanged, .size = 2},
          {"later", startPresent, runLater, finishOne, .size = 1},
          {"halo", startPresent, runHalo, finishOne, .size = 2})
