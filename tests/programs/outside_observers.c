// expects: another library that uses device memory, and the host, see each construct as finished once it has returned.
// compilers: 19 22
// plugins: cuda amdgpu gpu
#include "check.h"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

/* What a process has done with addresses stays with it, so each case has a process of its own. */
#define RUN_APART(testCase) runApart(testCase, #testCase)

enum { SMALL = 16, ROWS = 40, PINNED_LENGTH = 1 << 16 };

typedef struct {
    int *values;
} Holder;

void *llvm_omp_target_alloc_host(size_t size, int device);

static int a[SMALL], rows[ROWS][SMALL];

static void *findInDriver(const char *library, const char *function)
{
    void *driver = dlopen(library, RTLD_NOW | RTLD_NOLOAD);
    return driver ? dlsym(driver, function) : NULL;
}

/* Straight through the vendor's driver, as cuBLAS or MPI would. It does not wait for Ferry's queues. */
static void copyAsAnotherLibrary(void *to, const void *from, const char *cudaFunction)
{
    int (*copy)(void *, const void *, size_t) = findInDriver("libcuda.so.1", cudaFunction);
    int (*finish)(void *) = findInDriver("libcuda.so.1", "cuStreamSynchronize");
    if (!copy)
        copy = findInDriver("libhsa-runtime64.so.1", "hsa_memory_copy");
    CHECK(copy && copy(to, from, sizeof(int)) == 0 && (!finish || finish(NULL) == 0));
}

static int peek(const void *device)
{
    int value;
    copyAsAnotherLibrary(&value, device, "cuMemcpyDtoH_v2");
    return value;
}

static void poke(void *device, int value)
{
    copyAsAnotherLibrary(device, &value, "cuMemcpyHtoD_v2");
}

static int *addressByKernel(int *host)
{
    int *device = NULL;
#pragma omp target map(from : device)
    device = host;
    return device;
}

static int *allocateBlock(void)
{
    int *block = omp_target_alloc(sizeof a, 0);
    poke(block, 0);
    return block;
}

static void addressIsGivenAfterTheUpload(void)
{
    a[0] = 7;
#pragma omp target enter data map(to : a)
    CHECK_EQUAL(peek(omp_get_mapped_ptr(a, 0)), 7);
}

static void useDevicePtrComesAfterTheKernel(void)
{
    int *values = a;
#pragma omp target enter data map(to : a)
#pragma omp target
    a[0] = 1;
#pragma omp target data use_device_ptr(values)
    CHECK_EQUAL(peek(values), 1);
}

static void keptAddressSeesLaterConstructs(void)
{
#pragma omp target enter data map(to : a)
    const int *device = omp_get_mapped_ptr(a, 0);
    a[0] = 1;
#pragma omp target update to(a)
    CHECK_EQUAL(peek(device), 1);
#pragma omp target
    a[0] = 2;
    CHECK_EQUAL(peek(device), 2);
}

static void addressFromAKernelSeesLaterConstructs(void)
{
#pragma omp target enter data map(to : a)
    const int *device = addressByKernel(a);
    a[0] = 1;
#pragma omp target update to(a)
    CHECK_EQUAL(peek(device), 1);
#pragma omp target
    a[0] = 2;
    CHECK_EQUAL(peek(device), 2);
}

static void blockKeptByAKernelSeesLaterKernels(void)
{
    static Holder holder;
    int *block = allocateBlock();
#pragma omp target enter data map(to : holder)
#pragma omp target is_device_ptr(block)
    holder.values = block;
#pragma omp target map(holder)
    *holder.values = 3;
    CHECK_EQUAL(peek(block), 3);
}

static void blockInsideAStructSeesTheKernel(void)
{
    Holder holder = {allocateBlock()};
#pragma omp target firstprivate(holder)
    *holder.values = 4;
    CHECK_EQUAL(peek(holder.values), 4);
}

static void associatedBlockSeesTheKernel(void)
{
    int *block = allocateBlock();
    CHECK_EQUAL(omp_target_associate_ptr(a, block, sizeof a, 0, 0), 0);
#pragma omp target
    a[0] = 5;
    CHECK_EQUAL(peek(block), 5);
}

/* The block takes the place of storage that no kernel had seen. */
static void associatedBlockSeesAnUpdate(void)
{
    static _Alignas(256) int scratch[SMALL];
#pragma omp target enter data map(alloc : scratch)
#pragma omp target exit data map(release : scratch)
    int *block = allocateBlock();
    CHECK_EQUAL(omp_target_associate_ptr(a, block, sizeof a, 0, 0), 0);
    a[0] = 5;
#pragma omp target update to(a)
    CHECK_EQUAL(peek(block), 5);
}

static void *peekPointer(void *const *device)
{
    union {
        int halves[2];
        void *whole;
    } pointer = {{peek(device), peek((const int *)device + 1)}};
    return pointer.whole;
}

static void arrayAttachedToAKnownStructSeesAnUpdate(void)
{
    static Holder holder = {a};
#pragma omp target enter data map(to : holder)
    void *const *device = omp_get_mapped_ptr(&holder, 0);
#pragma omp target enter data map(to : holder.values[0 : SMALL])
    a[0] = 9;
#pragma omp target update to(a)
    CHECK_EQUAL(peek(peekPointer(device)), 9);
}

static void addressFromAReductionSeesLaterKernels(void)
{
    uintptr_t address = 0;
#pragma omp target enter data map(to : a)
#pragma omp target teams distribute parallel for reduction(max : address)
    for (int i = 0; i < SMALL; i++)
        address = (uintptr_t)a;
#pragma omp target
    a[0] = 2;
    CHECK_EQUAL(peek((void *)address), 2);
}

static void pinnedMemorySeesTheKernel(void)
{
    int *pinned = llvm_omp_target_alloc_host(sizeof a, 0);
    *pinned = 0;
#pragma omp target
    *pinned = 6;
    CHECK_EQUAL(*pinned, 6);
}

static void pinnedMemoryMayChangeAfterItsUpload(void)
{
    int *pinned = llvm_omp_target_alloc_host(PINNED_LENGTH * sizeof(int), 0);
    fillRising(pinned, PINNED_LENGTH, 1);
#pragma omp target enter data map(to : pinned[0 : PINNED_LENGTH])
    pinned[0] = 0;
    CHECK_EQUAL(readOnDevice(pinned), 1);
}

static void freedStorageIsQuietBeforeItsNextOwnerHasIt(void)
{
    static _Alignas(256) int scratch[SMALL];
#pragma omp target map(to : scratch)
    scratch[0] = 1;
    int *block = allocateBlock();
    CHECK(runsOnDevice(0));
    CHECK_EQUAL(peek(block), 0);
}

static void reductionComesBack(void)
{
    long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < SMALL; i++)
        sum += i;
    CHECK_EQUAL(sum, SMALL * (SMALL - 1) / 2);
}

static void stridedUpdateComesBack(void)
{
#pragma omp target enter data map(to : rows)
#pragma omp target
    rows[ROWS - 1][3] = 8;
#pragma omp target update from(rows[0 : ROWS][3 : 1])
    CHECK_EQUAL(rows[ROWS - 1][3], 8);
}

/* Each row changes on the device just before it comes back, in a run of copies that is long enough for a prefetch. */
static void fetchRowsAfter(void (*change)(int row, int value))
{
    for (int row = 0; row < ROWS; row++) {
        bool changes = row > ROWS / 2;
        if (changes)
            change(row, row);
        rows[row][0] = -1;
#pragma omp target update from(rows[row])
        CHECK_EQUAL(rows[row][0], changes ? row : 0);
    }
}

static int *rowsOnDevice;

static void changeByLibrary(int row, int value)
{
    poke(&rowsOnDevice[(size_t)row * SMALL], value);
}

static void changeByKernel(int row, int value)
{
#pragma omp target
    rows[row][0] = value;
}

static void changeByUpdate(int row, int value)
{
    rows[row][0] = value;
#pragma omp target update to(rows[row])
}

static void prefetchEndsAtAKernel(void)
{
#pragma omp target enter data map(to : rows)
    fetchRowsAfter(changeByKernel);
}

static void prefetchEndsAtAnUpload(void)
{
#pragma omp target enter data map(to : rows)
    fetchRowsAfter(changeByUpdate);
}

static void noPrefetchOnceAnAddressIsGiven(void)
{
#pragma omp target enter data map(to : rows)
    rowsOnDevice = omp_get_mapped_ptr(rows, 0);
    fetchRowsAfter(changeByLibrary);
}

static void noPrefetchOnceAKernelGivesAnAddress(void)
{
#pragma omp target enter data map(to : rows)
    rowsOnDevice = addressByKernel(rows[0]);
    fetchRowsAfter(changeByLibrary);
}

static void prefetchEndsAtAnAssociation(void)
{
#pragma omp target enter data map(to : rows)
    int *block = allocateBlock();
    for (int row = 0; row < ROWS; row++) {
#pragma omp target update from(rows[row])
    }
    poke(block, 4);
    CHECK_EQUAL(omp_target_associate_ptr(a, block, sizeof a, 0, 0), 0);
#pragma omp target update from(a)
    CHECK_EQUAL(a[0], 4);
}

static void noPrefetchAfterACopyTooLargeToExamine(void)
{
    enum { LENGTH = 9 << 20 };
    int **table = calloc(LENGTH, sizeof *table);
#pragma omp target enter data map(to : rows)
#pragma omp target map(from : table[0 : LENGTH])
    table[LENGTH - 1] = rows[0];
    rowsOnDevice = table[LENGTH - 1];
    free((void *)table);
    fetchRowsAfter(changeByLibrary);
}

static void runApart(void (*testCase)(void), const char *name)
{
    if (chosenCase && strcmp(chosenCase, name) != 0)
        return;
    int status;
    pid_t child = fork();
    if (child == 0) {
        beginChecks(0, NULL);
        runCase(testCase, name);
        exit(0);
    }
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    casesRun++;
}

int main(int argc, char **argv)
{
    chosenCase = argc > 1 ? argv[1] : NULL;
    RUN_APART(addressIsGivenAfterTheUpload);
    RUN_APART(useDevicePtrComesAfterTheKernel);
    RUN_APART(keptAddressSeesLaterConstructs);
    RUN_APART(addressFromAKernelSeesLaterConstructs);
    RUN_APART(blockKeptByAKernelSeesLaterKernels);
    RUN_APART(blockInsideAStructSeesTheKernel);
    RUN_APART(associatedBlockSeesTheKernel);
    RUN_APART(associatedBlockSeesAnUpdate);
    RUN_APART(arrayAttachedToAKnownStructSeesAnUpdate);
    RUN_APART(addressFromAReductionSeesLaterKernels);
    RUN_APART(pinnedMemorySeesTheKernel);
    RUN_APART(pinnedMemoryMayChangeAfterItsUpload);
    RUN_APART(freedStorageIsQuietBeforeItsNextOwnerHasIt);
    RUN_APART(reductionComesBack);
    RUN_APART(stridedUpdateComesBack);
    RUN_APART(prefetchEndsAtAKernel);
    RUN_APART(prefetchEndsAtAnUpload);
    RUN_APART(prefetchEndsAtAnAssociation);
    RUN_APART(noPrefetchOnceAnAddressIsGiven);
    RUN_APART(noPrefetchOnceAKernelGivesAnAddress);
    RUN_APART(noPrefetchAfterACopyTooLargeToExamine);
    return endChecks();
}
