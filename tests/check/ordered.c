/* Right uses of nowait, on which `ferry check` must be silent: `ordered CASE LENGTH`. */
#include "cases.h"

#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): each case is a process of its own. */

static volatile double sink;

static double *makeArray(int n)
{
    return (double *)calloc(n, sizeof(double));
}

static void require(int condition)
{
    if (!condition)
        exit(3);
}

static void addLater(double *a, int n)
{
#pragma omp target teams distribute parallel for map(tofrom : a[0 : n]) nowait depend(inout : a[0])
    for (int i = 0; i < n; i++)
        a[i] += 1;
}

CASE(everyKindOfWait)
{
    double *a = makeArray(n);
    addLater(a, n);
#pragma omp taskwait
    require(a[n - 1]++ == 1);
    addLater(a, n);
#pragma omp taskwait depend(in : a[0])
    require(a[n - 1]++ == 3);
#pragma omp taskgroup
#pragma omp task
    addLater(a, n);
    require(a[n - 1]++ == 5);
    addLater(a, n);
#pragma omp task if (0) depend(in : a[0])
    sink = a[0];
    require(a[n - 1]++ == 7);
    addLater(a, n);
#pragma omp target depend(in : a[0])
    {
    }
    require(a[n - 1]++ == 9);
    for (int threads = 1; threads <= 2; threads++) {
#pragma omp parallel num_threads(threads)
#pragma omp master
        addLater(a, n);
        a[n - 1]++;
    }
#pragma omp task final(1)
    {
        addLater(a, n);
        require(a[n - 1] == 15);
    }
#pragma omp taskwait
}

CASE(barriersInALoop)
{
    double *a = makeArray(n);
#pragma omp parallel num_threads(3)
    for (int step = 1; step <= 4; step++) {
#pragma omp single
        addLater(a, n);
        require(a[n - 1] == step);
#pragma omp barrier
    }
}

CASE(hostTasksInTheChain)
{
    for (int threads = 1; threads <= 3; threads += 2) {
        double *a = makeArray(n);
#pragma omp parallel num_threads(threads)
#pragma omp master
        for (int step = 0; step < 3; step++) {
            addLater(a, n);
#pragma omp task depend(inout : a[0])
            {
                int file = open("/dev/zero", O_RDWR);
                require(write(file, a, n * sizeof *a) > 0);
                close(file);
#pragma omp parallel for num_threads(2)
                for (int i = 0; i < n; i++)
                    a[i] *= 2;
            }
        }
        require(a[n - 1] == 14);
    }
}

CASE(orderOnlyThroughAHostTask)
{
    double *a = makeArray(n);
    addLater(a, n);
#pragma omp task depend(in : a[0]) depend(out : sink)
    sink = 1;
#pragma omp target map(tofrom : a[0 : n]) nowait depend(in : sink)
    a[n - 1] += 1;
#pragma omp taskwait depend(inout : sink)
    require(a[n - 1] == 2);
    addLater(a, n);
#pragma omp taskgroup
#pragma omp task depend(in : a[0])
    sink = 2;
    require(a[n - 1] == 3);
}

CASE(waitsWithDependInWorkersTasks)
{
    double *arrays[4] = {makeArray(n), makeArray(n), makeArray(n), makeArray(n)};
#pragma omp parallel num_threads(3)
#pragma omp master
    for (int each = 0; each < 4; each++) {
#pragma omp task untied
        {
            double *a = arrays[each];
            usleep(2000);
            addLater(a, n);
#pragma omp taskwait depend(in : a[0])
            require(a[n - 1] == 1);
        }
    }
}

CASE(detachedPredecessor)
{
    double *a = makeArray(n);
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        omp_event_handle_t arrival;
#pragma omp task detach(arrival) depend(out : a[0])
        sink = 0;
        addLater(a, n);
        a[n - 1] = 5;
        omp_fulfill_event(arrival);
    }
    require(a[n - 1] == 6);
}

CASE(flagRaisedByADependentTask)
{
    double *a = makeArray(n);
    int isDone = 0;
#pragma omp parallel num_threads(2)
#pragma omp master
    {
        addLater(a, n);
#pragma omp task depend(in : a[0]) shared(isDone)
        __atomic_store_n(&isDone, 1, __ATOMIC_RELEASE);
        while (!__atomic_load_n(&isDone, __ATOMIC_ACQUIRE))
            usleep(100);
        require(a[n - 1] == 1);
    }
}

static void addNow(double *a, int n)
{
#pragma omp target teams distribute parallel for map(tofrom : a[0 : n])
    for (int i = 0; i < n; i++)
        a[i] += 1;
}

CASE(regionsInOrderedHostTasks)
{
    double *a = makeArray(n);
#pragma omp parallel num_threads(3)
#pragma omp single
    for (int step = 0; step < 2; step++) {
#pragma omp task depend(out : a[0])
        addNow(a, n);
#pragma omp task depend(inout : a[0])
        addNow(a, n);
        addLater(a, n);
#pragma omp taskwait
        require(a[n - 1]++ == 4 * step + 3);
    }
}

CASE(hostTasksHandOverInOtherWays)
{
    double *a = makeArray(n);
    int isDone = 0, ends[2];
    char byte = 0;
    require(pipe(ends) == 0);
#pragma omp parallel num_threads(3)
#pragma omp single
    {
#pragma omp task shared(isDone)
        {
            addNow(a, n);
            __atomic_store_n(&isDone, 1, __ATOMIC_RELEASE);
        }
        while (!__atomic_load_n(&isDone, __ATOMIC_ACQUIRE))
            usleep(100);
        require(a[n - 1] == 1);
#pragma omp task
        {
            addNow(a, n);
            close(ends[1]);
        }
        require(read(ends[0], &byte, 1) == 0 && a[n - 1] == 2);
        for (int each = 0; each < 3; each++) {
#pragma omp task
#pragma omp critical
            addNow(a, n);
        }
    }
    require(a[n - 1] == 5);
}

CASE(hostTasksFreeWhatTheyMap)
{
    for (int each = 0; each < 3; each++) {
        double *own = makeArray(n);
        sink = own[n - 1];
#pragma omp task
        {
            addNow(own, n);
            free(own);
        }
    }
#pragma omp taskwait
}

CASE(hostTasksWithStorageOfTheirOwn)
{
    double *ofThreads[3] = {makeArray(n), makeArray(n), makeArray(n)}, total = 0;
#pragma omp parallel num_threads(3)
#pragma omp single
#pragma omp taskgroup task_reduction(+ : total)
    for (int each = 0; each < 4; each++) {
        double copied[4] = {0};
#pragma omp task firstprivate(copied)
        {
            double local[4] = {0};
            addNow(local, 4);
            addNow(copied, 4);
            addNow(ofThreads[omp_get_thread_num()], n);
        }
#pragma omp task in_reduction(+ : total)
        addNow(&total, 1);
    }
    require(total == 4);
}

#ifdef __clang__
CASE(kernelWaitsForTheHost)
{
    void *llvm_omp_target_alloc_shared(size_t size, int device);
    void llvm_omp_target_free_shared(void *block, int device);
    int *flag = (int *)llvm_omp_target_alloc_shared(sizeof *flag, 0), seen = 0;
    *flag = 0;
#pragma omp target is_device_ptr(flag) map(from : seen) nowait
    while (!(seen = __atomic_load_n(flag, __ATOMIC_ACQUIRE)))
        continue;
    __atomic_store_n(flag, n, __ATOMIC_RELEASE);
#pragma omp taskwait
    require(seen == n);
    llvm_omp_target_free_shared(flag, 0);
}
#endif

#if defined __clang__ || __GNUC__ > 12
CASE(otherKindsOfDependence)
{
    double *a = makeArray(n);
    omp_depend_t object;
#pragma omp depobj(object) depend(inout : a[0])
    for (int round = 0; round < 2; round++) {
#pragma omp target map(tofrom : a[0 : n]) nowait depend(mutexinoutset : a[0])
        a[n - 1] += 1;
    }
#pragma omp target map(tofrom : a[0 : n]) depend(mutexinoutset : a[0])
    a[n - 1] += 1;
#pragma omp task depend(mutexinoutset : a[0]) depend(inoutset : a[1])
    a[n - 1] += 1;
#pragma omp target map(tofrom : a[0 : n]) nowait depend(depobj : object)
    a[n - 1] += 1;
#pragma omp target map(tofrom : a[0 : n]) nowait depend(iterator(i = 0 : 2), inout : a[i])
    a[n - 1] += 1;
#pragma omp target map(tofrom : a[0 : n]) nowait depend(inout : omp_all_memory)
    a[n - 1] += 1;
#pragma omp task depend(in : a)
    require(a[n - 1] == 7);
#pragma omp taskwait
}
#endif

CASE(longChain)
{
    double *a = makeArray(n), total = 0;
#pragma omp target enter data map(to : a[0 : 4]) nowait depend(out : a[0])
    for (int step = 0; step < 700; step++) {
#pragma omp target nowait depend(inout : a[0])
        a[3] += 1;
    }
#pragma omp target map(from : total) nowait depend(inout : a[0])
    total = a[3];
#pragma omp target exit data map(from : a[0 : 4]) nowait depend(inout : a[0])
#pragma omp taskwait
    require(total == 700 && a[3] == 700);
}

CASE(regionOnTheHost)
{
    double *a = makeArray(n);
    addLater(a, n);
#pragma omp target if (n < 0) map(tofrom : a[0 : n]) nowait depend(inout : a[0])
    for (int i = 0; i < n; i++)
        a[i] += 1;
    addLater(a, n);
#pragma omp taskwait
    require(a[n - 1] == 3);
}

CASE(hostWorksOnTheOtherHalf)
{
    double *a = makeArray(n), *input = makeArray(n);
    int half = n / 2;
#pragma omp target map(from : a[0 : half]) map(to : input[0 : n]) nowait
    for (int i = 0; i < half; i++)
        a[i] = input[i] + 1;
    for (int i = half; i < n; i++)
        a[i] = input[i] + 1;
    require(memcmp((char *)(a + half), (char *)input, sizeof *a) != 0);
#pragma omp taskwait
}

CASE(tilesOfPresentData)
{
    char *text = (char *)calloc(n, 1);
#pragma omp target data map(tofrom : text[0 : n])
    {
        for (int tile = 0, size = n / 3 + 1; tile < n; tile += size) {
            int length = tile + size < n ? size : n - tile;
#pragma omp target nowait depend(out : text[tile])
            for (int i = tile; i < tile + length; i++)
                text[i] += 1;
#pragma omp target update from(text[tile : length]) nowait depend(in : text[tile])
        }
#pragma omp taskwait
    }
    require(text[0] == 1 && text[n - 1] == 1);
}

CASE(interleavedMembers)
{
    struct {
        float x, y;
    } *points = calloc(n, sizeof *points);
    float *xs = (float *)calloc(n, sizeof *xs);
#pragma omp target data map(tofrom : points[0 : n], xs[0 : n])
    {
#pragma omp target simd nowait
        for (int i = 0; i < n; i++)
            xs[i] = points[i].x + 1;
#pragma omp target nowait
        for (int i = 0; i < n; i++)
            points[i].y = 2;
#pragma omp taskwait
    }
}

CASE(sharedTableAndChangingScalars)
{
    double table[4] = {1, 2, 3, 4}, own[4] = {0}, *a = makeArray(n);
    for (int i = 0; i < 4; i++) {
        own[0] = i;
#pragma omp target map(from : a[i : 1]) firstprivate(own) nowait
        a[i] = table[i] + own[0];
        sink = table[i];
    }
#pragma omp taskwait
    require(a[3] == 7);
}

CASE(atomicsInSeveralKernels)
{
    double *sums = makeArray(n);
    int count = 0, flag = 0;
#pragma omp target data map(tofrom : sums[0 : n], count, flag)
    {
        for (int kernel = 0; kernel < 2; kernel++) {
#pragma omp target teams distribute parallel for map(count, flag) nowait
            for (int i = 0; i < n; i++) {
#pragma omp atomic
                sums[i] += 1;
#pragma omp atomic
                count++;
#pragma omp atomic write
                flag = 1;
            }
        }
#pragma omp taskwait
    }
    require(count == 2 * n && sums[n - 1] == 2);
}

CASE(eachChainEntersTheSharedInput)
{
    double *input = makeArray(n), *a = makeArray(n);
    for (int i = 0; i < 3; i++) {
#pragma omp target enter data map(to : input[0 : n]) nowait depend(out : a[i])
    }
    for (int i = 0; i < 3; i++) {
#pragma omp target map(from : a[i : 1]) nowait depend(inout : a[i])
        a[i] = input[n - 1] + 1;
#pragma omp target exit data map(release : input[0 : n]) nowait depend(inout : a[i])
    }
#pragma omp taskwait
}

CASE(scratchOnEachDevice)
{
    double *scratch = makeArray(n), *a = makeArray(n);
    for (int device = 0; device < omp_get_num_devices(); device++) {
#pragma omp target device(device) map(alloc : scratch[0 : n]) map(from : a[device : 1]) nowait
        {
            for (int i = 0; i < n; i++)
                ((volatile double *)scratch)[i] = i;
            a[device] = scratch[1];
        }
    }
#pragma omp taskwait
}

CASE(threadsWithTheirOwnTiles)
{
    double *a = makeArray(4 * n), *input = makeArray(n);
#pragma omp parallel for num_threads(4)
    for (int tile = 0; tile < 4; tile++) {
        double *own = a + tile * n;
#pragma omp target map(to : input[0 : n]) map(from : own[0 : n]) nowait
        for (int i = 0; i < n; i++)
            own[i] = input[i] + 1;
#pragma omp taskwait
        require(own[n - 1] == 1);
    }
}

static void *addAndWait(void *a)
{
    addLater((double *)a, 4);
#pragma omp taskwait
    return NULL;
}

CASE(anotherThreadHasWaited)
{
    double *a = makeArray(n);
    pthread_t thread;
    require(pthread_create(&thread, NULL, addAndWait, a) == 0 && pthread_join(thread, NULL) == 0 && a[3] == 1);
}

CASE(otherMembersOfAMappedStruct)
{
    struct {
        double result;
        char path[16];
    } *job = calloc(1, sizeof *job);
    strcpy(job->path, "/dev/null");
#pragma omp target map(tofrom : job[0 : 1]) nowait
    job->result = n;
    require(access(job->path, R_OK) == 0 && strlen(job->path) == 9);
#pragma omp taskwait
}

CASE(asynchronousCopiesInOrder)
{
    double *a = makeArray(n), *block = (double *)omp_target_alloc(n * sizeof *a, 0);
    omp_depend_t object;
#pragma omp depobj(object) depend(inout : block)
    omp_target_memcpy_async(block, a, n * sizeof *a, 0, 0, 0, omp_get_initial_device(), 1, &object);
#pragma omp target is_device_ptr(block) nowait depend(inout : block)
    block[n - 1] += 1;
    omp_target_memcpy_async(a, block, n * sizeof *a, 0, 0, omp_get_initial_device(), 0, 1, &object);
#pragma omp taskwait
    require(a[n - 1] == 1);
    omp_target_free(block, 0);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
