/* What the process holds on the CPU device, beyond what the program is using. Run one case at a time. */
#include "footprint.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define MIB ((size_t)1 << 20)
#define CHECK_RESIDENT_BELOW(mib) CHECK_EQUAL(residentMib() < (mib) ? 0 : residentMib(), 0)

enum { SMALL_PHASE = 20000, POLLS = 6000, POLL_MICROSECONDS = 10000 };

void *llvm_omp_target_alloc_host(size_t size, int device);
void llvm_omp_target_free_host(void *memory, int device);
void *llvm_omp_target_alloc_shared(size_t size, int device);
void llvm_omp_target_free_shared(void *memory, int device);

static char *zeros; /* never written, so never resident */
static long residentAtStart;

static size_t residentMib(void)
{
    long growth = measureFootprint().residentBytes - residentAtStart;
    return growth < 0 ? 0 : (size_t)growth / MIB;
}

static long readStatusKib(const char *path, const char *label)
{
    char text[8192] = "";
    FILE *file = fopen(path, "r");
    CHECK(file && fread(text, 1, sizeof text - 1, file) && strstr(text, label));
    fclose(file);
    return strtol(strstr(text, label) + strlen(label), NULL, 10);
}

static void mapOnce(size_t size, int device)
{
    char *array = zeros;
#pragma omp target device(device) map(to : array[0 : size])
    array[size - 1]++;
}

static void runSmallPhase(void)
{
    int count = 0;
    for (int i = 0; i < SMALL_PHASE; i++) {
#pragma omp target map(tofrom : count)
        count++;
    }
    CHECK_EQUAL(count, SMALL_PHASE);
}

static void awaitResidentBelow(size_t mib)
{
    for (int polls = 0; polls < POLLS && residentMib() >= mib; polls++)
        usleep(POLL_MICROSECONDS);
    CHECK_RESIDENT_BELOW(mib);
}

static void growingBuffer(void)
{
    for (size_t size = 16 * MIB; size < 100 * MIB; size += size / 10)
        mapOnce(size, 0);
    CHECK_RESIDENT_BELOW(110);
}

static void growingBufferOnEachDevice(void)
{
    for (size_t size = 16 * MIB; size < 100 * MIB; size += size / 4)
        for (int device = 0; device < omp_get_num_devices(); device++)
            mapOnce(size, device);
    CHECK_RESIDENT_BELOW(110);
}

static void growingBufferOnEachThread(void)
{
#pragma omp parallel num_threads(4)
    for (size_t size = 4 * MIB; size < 32 * MIB; size += size / 10) {
        void *block = omp_target_alloc(size, 0);
        CHECK(block && omp_target_memcpy(block, zeros, size, 0, 0, 0, omp_get_initial_device()) == 0);
        omp_target_free(block, 0);
    }
    CHECK_RESIDENT_BELOW(2 * 4 * 32 + 16);
}

static void shrinkingBuffer(void)
{
    for (size_t size = 100 * MIB; size > MIB; size -= size / 10)
        mapOnce(size, 0);
    CHECK_RESIDENT_BELOW(215);
}

static void smallPhaseAfterLargeOne(void)
{
    mapOnce(24 * MIB, 0); /* too little to start the timer */
    char *pinned = llvm_omp_target_alloc_host(12 * MIB, 0), *managed = llvm_omp_target_alloc_shared(12 * MIB, 0);
    memset(pinned, 1, 12 * MIB);
    memset(managed, 1, 12 * MIB);
    llvm_omp_target_free_host(pinned, 0);
    llvm_omp_target_free_shared(managed, 0);
    CHECK(residentMib() >= 46);
    runSmallPhase();
    CHECK_RESIDENT_BELOW(8);
}

static void noConstructAfterLargeOne(void)
{
    mapOnce(100 * MIB, 0);
    awaitResidentBelow(8);
    for (int polls = 0; readStatusKib("/proc/self/status", "Threads:") > 1; polls++) {
        CHECK(polls < POLLS);
        usleep(POLL_MICROSECONDS);
    }
}

static void childHasATimerOfItsOwn(void)
{
    mapOnce(100 * MIB, 0);
    pid_t child = fork();
    if (child == 0) {
        mapOnce(100 * MIB, 0);
        awaitResidentBelow(8);
        exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void manySmallBlocksFreedInAnyOrder(void)
{
    enum { COUNT = 50000, SIZE = 4096, STRIDE = 7919 };
    static void *blocks[COUNT];
    for (int i = 0; i < COUNT; i++) {
        blocks[i] = omp_target_alloc(SIZE, 0);
        CHECK(omp_target_memcpy(blocks[i], zeros, SIZE, 0, 0, 0, omp_get_initial_device()) == 0);
    }
    for (long i = 0; i < COUNT; i++)
        omp_target_free(blocks[i * STRIDE % COUNT], 0);
    awaitResidentBelow(48);
}

static long countPageFaults(void)
{
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_minflt;
}

/* The kernel alone touches the storage, so each small page that came afresh would be a fault. */
static void touchEachPage(size_t size)
{
    char *array = zeros;
#pragma omp target map(alloc : array[0 : size])
    for (size_t at = 0; at < size; at += 4096)
        array[at] = 1;
}

static void loopHasNoPageFaults(void)
{
    long faults = 0;
    for (int round = 0; round < 20; round++) {
        faults = round == 1 ? countPageFaults() : faults;
        touchEachPage(20 * MIB);
        touchEachPage(10 * MIB);
    }
    CHECK(countPageFaults() - faults < 100);
}

static void touchSparsely(char *scratch, size_t size)
{
#pragma omp target is_device_ptr(scratch)
    for (size_t at = 0; at < size; at += 2 * MIB)
        scratch[at] = 1;
}

static void sparseUseStaysSparse(void)
{
    size_t size = 256 * MIB;
    char *array = zeros;
#pragma omp target enter data map(alloc : array[0 : size])
    touchSparsely((char *)deviceAddressOf(array), size);
    touchSparsely(omp_target_alloc(size, 0), size);
    touchSparsely(llvm_omp_target_alloc_shared(size, 0), size);
    CHECK_RESIDENT_BELOW(8);
    for (size_t at = 3 * MIB / 2; at < size; at += 16 * MIB) {
#pragma omp target update to(array[at : MIB])
    }
    CHECK_RESIDENT_BELOW(8 + 16);
}

/* The request, since whether the system grants it varies. */
static bool asksForHugePages(uintptr_t address)
{
    FILE *maps = fopen("/proc/self/smaps", "r");
    bool isInside = false, asks = false;
    for (char line[512], *end; fgets(line, sizeof line, maps);) {
        uintptr_t begin = strtoul(line, &end, 16);
        if (*end == '-')
            isInside = begin <= address && address < strtoul(end + 1, NULL, 16);
        asks |= isInside && strstr(line, "VmFlags:") && strstr(line, " hg");
    }
    fclose(maps);
    return asks;
}

static void copiedPartsGetHugePages(void)
{
    char *array = zeros;
#pragma omp target enter data map(alloc : array[0 : 32 * MIB])
#pragma omp target update to(array[0 : 8 * MIB])
    bool systemHasThem = access("/sys/kernel/mm/transparent_hugepage", F_OK) == 0;
    CHECK_EQUAL(asksForHugePages(deviceAddressOf(array + 4 * MIB)), systemHasThem);
    CHECK(!asksForHugePages(deviceAddressOf(array + 12 * MIB)));
}

static void hostCanAllocateUnder(int resource, const char *usage)
{
    size_t limit = (size_t)readStatusKib("/proc/self/status", usage) * 1024 + 200 * MIB;
    CHECK(setrlimit(resource, &(struct rlimit){limit, limit}) == 0);
    for (int round = 0; round < 3; round++)
        touchEachPage(120 * MIB);
    void *volatile onHost = malloc(180 * MIB);
    CHECK(onHost);
    free(onHost);
}

static void addressSpaceLimit(void)
{
    hostCanAllocateUnder(RLIMIT_AS, "VmSize:");
}

static void dataLimit(void)
{
    hostCanAllocateUnder(RLIMIT_DATA, "VmData:");
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    zeros = mmap(NULL, 256 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(zeros != MAP_FAILED);
    madvise(zeros, 256 * MIB, MADV_NOHUGEPAGE);
    residentAtStart = measureFootprint().residentBytes;
    RUN(growingBuffer);
    RUN(growingBufferOnEachDevice);
    RUN(growingBufferOnEachThread);
    RUN(shrinkingBuffer);
    RUN(smallPhaseAfterLargeOne);
    RUN(noConstructAfterLargeOne);
    RUN(childHasATimerOfItsOwn);
    RUN(manySmallBlocksFreedInAnyOrder);
    RUN(loopHasNoPageFaults);
    RUN(sparseUseStaysSparse);
    RUN(copiedPartsGetHugePages);
    RUN(addressSpaceLimit);
    RUN(dataLimit);
    return endChecks();
}
