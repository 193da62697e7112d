/* The pool and the program's own blocks. */
#include "fixture.h"

static Storage take(Device *device, size_t size)
{
    StorageRequest request = {.storage.size = size, .alignment = GRANULE};
    assert_int_equal(allocStorage(device, &request, 1), FERRY_OK);
    return request.storage;
}

static void give(Device *device, Storage storage)
{
    assert_int_equal(returnToPool(&device->pool, &storage, 1), FERRY_OK);
}

static void randomBlocksAreAlignedDistinctAndAllReturned(void **state)
{
    Device *device = ((MappingTable *)*state)->device;
    static Storage live[400];
    uint64_t seed = 3;
    for (size_t round = 0; round < 6000; round++) {
        size_t first = randomBelow(&seed, COUNT_OF(live) - 8);
        size_t count = 1 + randomBelow(&seed, 8);
        StorageRequest requests[8];
        for (size_t at = 0; at < count; at++) {
            Storage *old = &live[first + at];
            if (old->size) {
                assert_int_equal(*(uint8_t *)old->address, (uint8_t)(first + at));
                assert_int_equal(*(uint8_t *)(old->address + old->size - 1), (uint8_t)(first + at));
                give(device, *old);
            }
            uint32_t alignment = 16U << randomBelow(&seed, 9);
            size_t size = 1 + randomBelow(&seed, (size_t)2 << (randomBelow(&seed, 50) ? randomBelow(&seed, 14) : 20));
            requests[at] = (StorageRequest){{0, size, 0}, alignment, (uint32_t)randomBelow(&seed, alignment), 0};
        }
        assert_int_equal(allocStorage(device, requests, count), FERRY_OK);
        for (size_t at = 0; at < count; at++) {
            assert_int_equal(requests[at].storage.address % requests[at].alignment, requests[at].remainder);
            live[first + at] = requests[at].storage;
            memset((void *)requests[at].storage.address, (uint8_t)(first + at), requests[at].storage.size);
        }
    }
    for (size_t at = 0; at < COUNT_OF(live); at++)
        if (live[at].size)
            give(device, live[at]);
    assert_int_equal(trimPool(&device->pool), FERRY_OK);
    assert_int_equal(deviceCounts.liveBytes, 0);
}

static void aSurvivorDoesNotHoldItsNeighboursHostage(void **state)
{
    Device *device = ((MappingTable *)*state)->device;
    for (size_t round = 0; round < 2000; round++) {
        StorageRequest requests[100];
        for (size_t at = 0; at < COUNT_OF(requests); at++)
            requests[at] = (StorageRequest){.storage.size = KIB, .alignment = GRANULE};
        assert_int_equal(allocStorage(device, requests, COUNT_OF(requests)), FERRY_OK);
        for (size_t at = 0; at < COUNT_OF(requests); at++)
            if (at != 50)
                give(device, requests[at].storage);
    }
    assert_in_range(deviceCounts.liveBytes, 2000 * KIB, 16 * MIB);
}

static void largeBlocksAreReusedUnderTheLimit(void **state)
{
    Device *device = ((MappingTable *)*state)->device;
    for (size_t round = 0; round < 10; round++)
        give(device, take(device, 20 * MIB));
    assert_int_equal(deviceCounts.allocations, 1);
    Storage blocks[] = {take(device, 30 * MIB), take(device, 31 * MIB), take(device, 32 * MIB),
                        take(device, 100 * MIB)};
    for (size_t at = 0; at < COUNT_OF(blocks); at++)
        give(device, blocks[at]);
    assert_in_range(deviceCounts.liveBytes, 1, device->info.memoryBytes / 8);
}

static void cachesAreGivenBackBeforeExhaustion(void **state)
{
    Device *device = ((MappingTable *)*state)->device;
    deviceCounts.byteLimit = 40 * MIB;
    void *small;
    assert_int_equal(allocUserBlock(device, FERRY_MEMORY_DEVICE, 100, &small), FERRY_OK);
    assert_int_equal(freeUserBlock(device, small), FERRY_OK);
    give(device, take(device, 10 * MIB));
    Storage all = take(device, 40 * MIB);
    assert_int_equal(allocUserBlock(device, FERRY_MEMORY_DEVICE, 100, &small), FERRY_OUT_OF_MEMORY);
    give(device, all);
}

static void repeatedAndForeignFreesAreRefused(void **state)
{
    Device *device = ((MappingTable *)*state)->device;
    for (size_t size = 1; size < 8 * MIB; size *= 9) {
        char *block;
        assert_int_equal(freeUserBlock(device, &block), FERRY_NOT_FOUND);
        assert_int_equal(allocUserBlock(device, FERRY_MEMORY_DEVICE, size, (void **)&block), FERRY_OK);
        assert_int_equal(freeUserBlock(device, block + 1), FERRY_NOT_FOUND);
        assert_int_equal(freeUserBlock(device, block), FERRY_OK);
        assert_int_equal(freeUserBlock(device, block), FERRY_NOT_FOUND);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(randomBlocksAreAlignedDistinctAndAllReturned, setUpImmediate),
        cmocka_unit_test_setup(aSurvivorDoesNotHoldItsNeighboursHostage, setUpImmediate),
        cmocka_unit_test_setup(largeBlocksAreReusedUnderTheLimit, setUpImmediate),
        cmocka_unit_test_setup(cachesAreGivenBackBeforeExhaustion, setUpImmediate),
        cmocka_unit_test_setup(repeatedAndForeignFreesAreRefused, setUpImmediate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
