/* How much idle memory is kept, on a driver that only counts. Sweeps are called for, so no clock takes part. */
#include "fixture.h"

#define CAPACITY (8192 * MIB)

static struct {
    size_t held; /* by all processes */
    size_t allocations;
    uintptr_t next;
} driver;

static Status allocate(FerryDevice *device, FerryMemoryKind kind, size_t size, void **address)
{
    (void)device, (void)kind;
    if (driver.held + size > CAPACITY)
        return fail(FERRY_OUT_OF_MEMORY, "the stand-in is full");
    driver.held += size;
    driver.allocations++;
    driver.next += CAPACITY;
    *address = (void *)driver.next;
    return FERRY_OK;
}

static Status release(FerryDevice *device, FerryMemoryKind kind, void *address, size_t size)
{
    (void)device, (void)kind, (void)address;
    driver.held -= size;
    return FERRY_OK;
}

static size_t measureFreeMemory(FerryDevice *device)
{
    (void)device;
    return CAPACITY - driver.held;
}

static Chunks startProcess(bool isFixed)
{
    static const FerryPlugin plugin = {
        .allocate = allocate, .release = release, .measureFreeMemory = measureFreeMemory};
    return (Chunks){.cache = createChunkCache(&plugin, NULL, CAPACITY / 8, isFixed)};
}

static Chunks chunks;

static int setUp(void **state)
{
    (void)state;
    driver.held = driver.allocations = 0;
    chunks = startProcess(false);
    return 0;
}

/* Maps arrays of one size together, and unmaps them. */
static void mapTogether(size_t count, size_t size)
{
    uintptr_t addresses[64];
    for (size_t at = 0; at < count; at++)
        assert_int_equal(takeChunk(&chunks, size, size / 2, &addresses[at]), FERRY_OK);
    for (size_t at = 0; at < count; at++)
        assert_int_equal(returnChunk(&chunks, addresses[at], true), FERRY_OK);
}

static void sweep(unsigned count)
{
    for (unsigned done = 0; done < count; done++)
        assert_int_equal(sweepChunks(chunks.cache, true), FERRY_OK);
}

static void aGrowingBufferKeepsOnlyItsLastSize(void **state)
{
    (void)state;
    for (size_t size = 16 * MIB; size <= 200 * MIB; size += 8 * MIB) {
        mapTogether(1, size);
        assert_int_equal(driver.held, size);
    }
}

static void otherSizesKeepAboutTwiceThePeak(void **state)
{
    (void)state;
    for (size_t size = 200 * MIB; size >= MIB; size = alignUp(size - size / 10, GRANULE)) {
        mapTogether(1, size);
        assert_in_range(driver.held, size, 400 * MIB + NEGLIGIBLE_BYTES);
    }
    uint64_t seed = 1;
    for (unsigned round = 0; round < 5000; round++) {
        mapTogether(1, MIB + GRANULE * randomBelow(&seed, 199 * MIB / GRANULE));
        assert_in_range(driver.held, MIB, 600 * MIB);
    }
}

static void aLoopOverTheSameArraysAllocatesOnce(void **state)
{
    (void)state;
    for (unsigned round = 0; round < 100; round++) {
        mapTogether(3, 100 * MIB);
        mapTogether(8, 20 * MIB);
        sweep(FIRST_PATIENCE);
    }
    assert_int_equal(driver.allocations, 11);
}

static void anyLoopSoonStopsAllocating(void **state)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        setUp(state);
        size_t settled = 0;
        for (unsigned round = 0; round < 12; round++) {
            settled = round == 8 ? driver.allocations : settled;
            uint64_t sameEachRound = seed;
            for (unsigned phase = 0; phase < 8; phase++) {
                size_t count = (size_t)1 << randomBelow(&sameEachRound, 6);
                mapTogether(count, (32 + randomBelow(&sameEachRound, 64)) * MIB / count);
            }
        }
        assert_int_equal(driver.allocations, settled);
    }
}

static void unusedMemoryExpiresAndASlowLoopPaysOnce(void **state)
{
    (void)state;
    mapTogether(2, 100 * MIB);
    sweep(50);
    assert_int_equal(driver.held, 0);
    for (unsigned round = 0; round < 10; round++) {
        mapTogether(2, 100 * MIB);
        sweep(50);
    }
    assert_int_equal(driver.allocations, 4);
    sweep(LONGEST_PATIENCE);
    assert_int_equal(driver.held, 0);
}

static void processesThatShareADeviceLeaveRoom(void **state)
{
    (void)state;
    for (unsigned rank = 0; rank < 8; rank++) {
        chunks = startProcess(false);
        size_t freeBefore = CAPACITY - driver.held;
        mapTogether(16, 64 * MIB);
        assert_in_range(chunks.cache->budget.idleBytes, freeBefore / 8 - 64 * MIB, freeBefore / 8);
    }
    assert_in_range(driver.held, 0, CAPACITY * 2 / 3);
}

static void aLoopMayKeepAQuarterOfWhatIsLeft(void **state)
{
    (void)state;
    size_t others = driver.held = CAPACITY - 1000 * MIB;
    mapTogether(1, 200 * MIB);
    assert_int_equal(driver.held, others);
    for (unsigned round = 0; round < 10; round++)
        mapTogether(1, 200 * MIB);
    assert_int_equal(driver.allocations, 2);
    driver.held += 700 * MIB;
    sweep(1);
    assert_int_equal(driver.held, others + 700 * MIB);
}

static void idleMemoryGoesBeforeTheDriverRunsOut(void **state)
{
    (void)state;
    mapTogether(1, 500 * MIB);
    mapTogether(1, CAPACITY - 100 * MIB);
    assert_int_equal(driver.held, 0);
}

static void aLimitThatTheUserSetIsAllThatCounts(void **state)
{
    (void)state;
    chunks = startProcess(true);
    for (size_t size = 100 * MIB; size <= 140 * MIB; size += 10 * MIB)
        mapTogether(1, size);
    sweep(LONGEST_PATIENCE);
    assert_int_equal(driver.held, 600 * MIB);
    mapTogether(4, 300 * MIB);
    assert_int_equal(driver.held, 900 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(aGrowingBufferKeepsOnlyItsLastSize, setUp),
        cmocka_unit_test_setup(otherSizesKeepAboutTwiceThePeak, setUp),
        cmocka_unit_test_setup(aLoopOverTheSameArraysAllocatesOnce, setUp),
        cmocka_unit_test_setup(anyLoopSoonStopsAllocating, setUp),
        cmocka_unit_test_setup(unusedMemoryExpiresAndASlowLoopPaysOnce, setUp),
        cmocka_unit_test_setup(processesThatShareADeviceLeaveRoom, setUp),
        cmocka_unit_test_setup(aLoopMayKeepAQuarterOfWhatIsLeft, setUp),
        cmocka_unit_test_setup(idleMemoryGoesBeforeTheDriverRunsOut, setUp),
        cmocka_unit_test_setup(aLimitThatTheUserSetIsAllThatCounts, setUp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
