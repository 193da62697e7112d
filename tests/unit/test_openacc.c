/* OpenACC's attachment counts and queries. test_model.c has its reference counts. */
#include "fixture.h"
#include "mapping/openacc.h"

enum { POINTERS = 70, TARGETS = 3 };

static int targets[TARGETS][4];
static int *pointers[POINTERS];

static MappingTable *mapEverything(void **state)
{
    MappingTable *table = *state;
    nextTraits.convention = FERRY_CALL_GCC_OPENACC;
    memset((void *)pointers, 0, sizeof pointers);
    assert_int_equal(
        runDirective(table, CONSTRUCT_ENTER_DATA, CLAUSES(WHOLE(pointers, MAP_TO), WHOLE(targets, MAP_TO))), FERRY_OK);
    return table;
}

static int *devicePointer(MappingTable *table, size_t at)
{
    assert_int_equal(settleDevice(table->device), FERRY_OK);
    return *(int **)onDevice(table, (const void *)&pointers[at]);
}

static void attachmentsAgreeWithACounter(void **state)
{
    MappingTable *table = mapEverything(state);
    struct {
        unsigned count;
        int *onDevice;
    } model[POINTERS] = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        size_t at = randomBelow(&seed, POINTERS), action = randomBelow(&seed, 8);
        if (action == 0 || !pointers[at])
            pointers[at] = targets[randomBelow(&seed, TARGETS)];
        Clause clause = {pointers[at], 0, MAP_LOOKUP | (action == 7 ? MAP_DELETE : 0), (void *)&pointers[at]};
        assert_int_equal(runDirective(table, action < 4 ? CONSTRUCT_ENTER_DATA : CONSTRUCT_EXIT_DATA, &clause, 1),
                         FERRY_OK);
        if (action < 4) {
            int *attached = onDevice(table, pointers[at]);
            model[at].count = model[at].onDevice == attached ? model[at].count + 1 : 1;
            model[at].onDevice = attached;
        } else if (model[at].count) {
            model[at].count = action == 7 ? 0 : model[at].count - 1;
            model[at].onDevice = model[at].count ? model[at].onDevice : pointers[at];
        }
        assert_ptr_equal(devicePointer(table, at), model[at].onDevice);
    }
}

static void aRegionUndoesItsOwnAttachment(void **state)
{
    MappingTable *table = mapEverything(state);
    pointers[0] = targets[1];
    Construct *region = beginRegion(table, CLAUSES({targets[1], sizeof targets[1], 0, (void *)&pointers[0]}));
    assert_ptr_equal(*(int **)onDevice(table, (const void *)pointers), onDevice(table, targets[1]));
    assert_int_equal(endRegion(region), FERRY_OK);
    assert_ptr_equal(devicePointer(table, 0), targets[1]);

    /* Copies no longer go round it. */
    pointers[0] = targets[2];
    assert_int_equal(runDirective(table, CONSTRUCT_UPDATE, CLAUSES(WHOLE(pointers, MAP_TO))), FERRY_OK);
    assert_ptr_equal(devicePointer(table, 0), targets[2]);
}

static void queriesSeeWholeRangesAndBothSides(void **state)
{
    MappingTable *table = mapEverything(state);
    uintptr_t begin = (uintptr_t)targets, device = (uintptr_t)onDevice(table, targets);
    assert_true(isWhollyPresent(table, (Range){begin, begin + sizeof targets}));
    assert_true(isWhollyPresent(table, (Range){begin + 1, begin + 1}));
    assert_false(isWhollyPresent(table, (Range){begin, begin + sizeof targets + 1}));
    assert_int_equal(findHostAddress(table, device + sizeof targets - 1), begin + sizeof targets - 1);
    assert_int_equal(findHostAddress(table, begin), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_BOTH_DEVICES(attachmentsAgreeWithACounter),
                                       ON_BOTH_DEVICES(aRegionUndoesItsOwnAttachment),
                                       ON_BOTH_DEVICES(queriesSeeWholeRangesAndBothSides)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
