/* Two constructs at once on a device with a backlog, in orders that threads reach only by chance. */
#include "fixture.h"

#include "device/kernel.h"

static int first = 1, second = 2, other;

static Construct *launchRegion(MappingTable *table)
{
    static const Kernel kernel;
    Construct *region = describeConstruct(table, CONSTRUCT_TARGET, CLAUSES(WHOLE(other, MAP_FIRSTPRIVATE)));
    assert_int_equal(enterConstruct(region), FERRY_OK);
    assert_int_equal(launchKernel(region->queue, &kernel, &(FerryLaunch){0}, region), FERRY_OK);
    return region;
}

static void expectOnDevice(MappingTable *table, int *variable, int expected)
{
    *variable = 0;
    assert_int_equal(runDirective(table, CONSTRUCT_UPDATE, CLAUSES(WHOLE(*variable, MAP_FROM))), FERRY_OK);
    assert_int_equal(*variable, expected);
}

static void aSecondQueueFollowsTheBacklogButNotTheKernel(void **state)
{
    MappingTable *table = *state;
    assert_int_equal(runDirective(table, CONSTRUCT_ENTER_DATA, CLAUSES(WHOLE(first, MAP_TO))), FERRY_OK);
    assert_int_equal(deviceCounts.uploads + deviceCounts.waits, 0);
    Construct *region = launchRegion(table);
    assert_false(holdsBacklog(table->device)); /* or another thread would have to wait for the kernel */
    expectOnDevice(table, &first, 1);
    assert_int_equal(endRegion(region), FERRY_OK);
}

static void nothingIsDeferredBesideAnotherConstruct(void **state)
{
    MappingTable *table = *state;
    Construct *update = describeConstruct(table, CONSTRUCT_UPDATE, CLAUSES(WHOLE(second, MAP_FROM)));
    assert_int_equal(runDirective(table, CONSTRUCT_ENTER_DATA, CLAUSES(WHOLE(second, MAP_TO))), FERRY_OK);
    second = 0;
    assert_int_equal(updateData(update), FERRY_OK);
    closeConstruct(update);
    assert_int_equal(second, 2);
}

static void theLatestOfOverlappingUploadsCounts(void **state)
{
    MappingTable *table = *state;
    int pair[2] = {1, 1};
    assert_int_equal(runDirective(table, CONSTRUCT_ENTER_DATA, CLAUSES(WHOLE(pair, MAP_ALWAYS))), FERRY_OK);
    assert_int_equal(runDirective(table, CONSTRUCT_UPDATE, CLAUSES(WHOLE(pair[1], MAP_TO))), FERRY_OK);
    pair[1] = 2;
    assert_int_equal(runDirective(table, CONSTRUCT_UPDATE, CLAUSES(WHOLE(pair, MAP_TO))), FERRY_OK);
    expectOnDevice(table, &pair[1], 2);
    assert_int_equal(deviceCounts.uploads, 1);
}

static Status sendDescriptor(MappingTable *table, long *words, uint32_t flags)
{
    return runDirective(table, CONSTRUCT_ENTER_DATA,
                        CLAUSES({words, 6 * sizeof *words, MAP_TO | MAP_ALWAYS | flags, NULL}));
}

static void aDescriptorIsSentAgainOnlyIfTheDeviceLacksIt(void **state)
{
    MappingTable *table = *state;
    long words[6] = {[4] = 10};
    assert_int_equal(sendDescriptor(table, words, MAP_DESCRIPTOR), FERRY_OK);
    const long *device = onDevice(table, words);
    assert_int_equal(sendDescriptor(table, words, MAP_DESCRIPTOR), FERRY_OK);
    assert_int_equal(deviceCounts.uploads, 1);

    words[4] = 20;
    assert_int_equal(sendDescriptor(table, words, 0), FERRY_OK); /* as a part of its struct */
    words[4] = 10;
    assert_int_equal(sendDescriptor(table, words, MAP_DESCRIPTOR), FERRY_OK);
    assert_int_equal(device[4], 10);

    words[4] = 30;
    Construct *sender =
        describeConstruct(table, CONSTRUCT_TARGET, CLAUSES(WHOLE(words, MAP_TO | MAP_ALWAYS | MAP_DESCRIPTOR)));
    assert_int_equal(enterConstruct(sender), FERRY_OK);
    assert_int_equal(sendDescriptor(table, words, MAP_DESCRIPTOR), FERRY_OK);
    assert_int_equal(device[4], 30); /* though the other copy is still on its way */
    assert_int_equal(endRegion(sender), FERRY_OK);
}

static void freedStorageIsNoLongerUnseen(void **state)
{
    MappingTable *table = *state;
    static char parts[3][256];
    for (size_t at = 0; at < COUNT_OF(parts); at++)
        assert_int_equal(runDirective(table, CONSTRUCT_ENTER_DATA, CLAUSES(WHOLE(parts[at], 0))), FERRY_OK);
    uintptr_t freed = findDeviceAddress(table, (uintptr_t)parts[1]);
    assert_int_equal(runDirective(table, CONSTRUCT_EXIT_DATA, CLAUSES(WHOLE(parts[1], 0))), FERRY_OK);
    assert_int_equal(runDirective(table, CONSTRUCT_UPDATE, CLAUSES(WHOLE(parts[0], MAP_TO), WHOLE(parts[2], MAP_TO))),
                     FERRY_OK);
    assert_int_equal(deviceCounts.waits, 0);
    Range host = {(uintptr_t)&first, (uintptr_t)(&first + 1)};
    assert_int_equal(associatePtr(table, host, freed, ORIGIN_ASSOCIATED, NULL), FERRY_OK);
    assert_int_equal(runDirective(table, CONSTRUCT_UPDATE, CLAUSES(WHOLE(first, MAP_TO))), FERRY_OK);
    assert_int_equal(*(int *)freed, first);
}

static void scatteredWritesTakeLittleHostMemoryAndKeepNone(void **state)
{
    enum { ROWS = 12000, ROW = 4 * KIB };
    MappingTable *table = *state;
    const CopiedBytes *bytes = &table->device->queues.backlog.uploads.bytes;
    char *rows = calloc(ROWS, ROW);
    assert_int_equal(runDirective(table, CONSTRUCT_ENTER_DATA, CLAUSES({rows, (size_t)ROWS * ROW, 0, NULL})), FERRY_OK);
    size_t peak = 0;
    for (char *row = rows; row < rows + (size_t)ROWS * ROW; row += ROW) {
        *row = 1;
        assert_int_equal(runDirective(table, CONSTRUCT_UPDATE, CLAUSES(WHOLE(*row, MAP_TO))), FERRY_OK);
        peak = maxSize(peak, bytes->capacity);
    }
    const char *device = onDevice(table, rows);
    for (size_t row = 0; row < ROWS; row++)
        assert_int_equal(device[row * ROW], 1);
    assert_in_range(peak, 1, 34 * MIB);
    assert_in_range(bytes->capacity, 0, MIB);
    assert_in_range(deviceCounts.uploads, 1, ROWS / 100);
    free(rows);
}

static void contentionIsForgotten(void **state)
{
    MappingTable *table = *state;
    Construct *region = launchRegion(table);
    assert_int_equal(runDirective(table, CONSTRUCT_ENTER_DATA, CLAUSES(WHOLE(first, MAP_TO))), FERRY_OK);
    assert_int_equal(endRegion(region), FERRY_OK);
    assert_true(table->device->queues.backlog.contention);
    for (int turn = 0; turn < 100; turn++)
        expectOnDevice(table, &first, 1);
    assert_false(table->device->queues.backlog.contention);
}

static void freedStorageInTheBacklogServesADirectAllocation(void **state)
{
    MappingTable *table = *state;
    static char large[2 * MIB];
    deviceCounts.byteLimit = 3 * MIB;
    assert_int_equal(runDirective(table, CONSTRUCT_ENTER_DATA, CLAUSES(WHOLE(large, MAP_TO))), FERRY_OK);
    assert_int_equal(runDirective(table, CONSTRUCT_EXIT_DATA, CLAUSES(WHOLE(large, 0))), FERRY_OK);
    assert_int_equal(deviceCounts.waits, 0);
    void *memory;
    assert_int_equal(allocDirectly(table->device, FERRY_MEMORY_DEVICE, sizeof large, &memory), FERRY_OK);
    free(memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(aSecondQueueFollowsTheBacklogButNotTheKernel, setUpQueued),
        cmocka_unit_test_setup(nothingIsDeferredBesideAnotherConstruct, setUpQueued),
        cmocka_unit_test_setup(theLatestOfOverlappingUploadsCounts, setUpQueued),
        cmocka_unit_test_setup(aDescriptorIsSentAgainOnlyIfTheDeviceLacksIt, setUpQueued),
        cmocka_unit_test_setup(freedStorageIsNoLongerUnseen, setUpQueued),
        cmocka_unit_test_setup(scatteredWritesTakeLittleHostMemoryAndKeepNone, setUpQueued),
        cmocka_unit_test_setup(contentionIsForgotten, setUpQueued),
        cmocka_unit_test_setup(freedStorageInTheBacklogServesADirectAllocation, setUpQueued),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
