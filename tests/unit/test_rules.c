/* One mapping rule to a test. */
#include "fixture.h"
#include "mapping/loan.h"

#define ENTER(...) assert_int_equal(runDirective(*state, CONSTRUCT_ENTER_DATA, CLAUSES(__VA_ARGS__)), FERRY_OK)
#define EXIT(...) assert_int_equal(runDirective(*state, CONSTRUCT_EXIT_DATA, CLAUSES(__VA_ARGS__)), FERRY_OK)
#define UPDATE(...) assert_int_equal(runDirective(*state, CONSTRUCT_UPDATE, CLAUSES(__VA_ARGS__)), FERRY_OK)
#define DEVICE_COPY(variable) (*(__typeof__(&(variable)))onDevice(*state, &(variable)))
#define IS_MAPPED(variable) isMapped(*state, (uintptr_t)&(variable))

static void lookupTellsAbsentInsideAndPartial(void **state)
{
    char bytes[30];
    uintptr_t at = (uintptr_t)bytes;
    Sighting seen;
    ENTER({bytes + 10, 10, 0, NULL});
    assert_int_equal(lookupMapping(*state, (Range){at, at + 10}, &seen), MATCH_ABSENT);
    assert_int_equal(lookupMapping(*state, (Range){at + 20, at + 30}, &seen), MATCH_ABSENT);
    assert_int_equal(lookupMapping(*state, (Range){at + 10, at + 20}, &seen), MATCH_INSIDE);
    assert_int_equal(lookupMapping(*state, (Range){at + 9, at + 11}, &seen), MATCH_PARTIAL);
    assert_int_equal(lookupMapping(*state, (Range){at + 19, at + 21}, &seen), MATCH_PARTIAL);
    assert_int_equal(lookupMapping(*state, (Range){at, at + 30}, &seen), MATCH_PARTIAL);
}

static void onlyTheFirstEntryAndLastExitCopy(void **state)
{
    int x = 1;
    ENTER(WHOLE(x, MAP_TO));
    x = 2;
    ENTER(WHOLE(x, MAP_TO));
    assert_int_equal(DEVICE_COPY(x), 1);
    EXIT(WHOLE(x, MAP_FROM));
    assert_int_equal(x, 2);
    EXIT(WHOLE(x, MAP_FROM));
    assert_int_equal(x, 1);
    assert_false(IS_MAPPED(x));
}

static void aHoldOutlastsDelete(void **state)
{
    int x = 1;
    ENTER(WHOLE(x, MAP_HOLD));
    ENTER(WHOLE(x, 0));
    EXIT(WHOLE(x, MAP_DELETE));
    assert_true(IS_MAPPED(x));
    EXIT(WHOLE(x, MAP_HOLD));
    assert_false(IS_MAPPED(x));
}

static void errorsNameBothRanges(void **state)
{
    static char bytes[30];
    assert_int_equal(runDirective(*state, CONSTRUCT_UPDATE, CLAUSES(WHOLE(bytes, MAP_TO | MAP_PRESENT))), FERRY_FAILED);
    assert_non_null(strstr(failureText(), "present"));
    ENTER({bytes, 12, 0, NULL});
    assert_int_equal(runDirective(*state, CONSTRUCT_ENTER_DATA, CLAUSES(WHOLE(bytes, MAP_TO))), FERRY_FAILED);
    assert_non_null(strstr(failureText(), "30 bytes"));
    assert_non_null(strstr(failureText(), "12 bytes"));
    assert_int_equal(runDirective(*state, CONSTRUCT_ENTER_DATA, CLAUSES({bytes + 20, (size_t)-8, 0, NULL})),
                     FERRY_FAILED);
    assert_non_null(strstr(failureText(), "negative"));
}

static void attachedPointersStayOnTheirSides(void **state)
{
    int data[4] = {1, 2, 3, 4};
    struct {
        int before;
        int *pointer;
        int after;
    } holder = {5, data, 6};
    ENTER(WHOLE(holder, MAP_TO), {data + 1, 8, MAP_TO, &holder.pointer});
    holder.before = 7;
    UPDATE(WHOLE(holder, MAP_TO));
    assert_int_equal(DEVICE_COPY(holder).before, 7);
    assert_ptr_equal(DEVICE_COPY(holder).pointer + 1, onDevice(*state, data + 1));
    DEVICE_COPY(holder).after = 8;
    EXIT(WHOLE(holder, MAP_FROM), {data + 1, 8, 0, NULL});
    assert_ptr_equal(holder.pointer, data);
    assert_int_equal(holder.after, 8);
}

static void associationsAreNeverCountedAway(void **state)
{
    int x = 1;
    int storage = 2;
    Range host = {(uintptr_t)&x, (uintptr_t)(&x + 1)};
    assert_int_equal(associatePtr(*state, host, (uintptr_t)&storage, ORIGIN_ASSOCIATED, NULL), FERRY_OK);
    assert_int_equal(associatePtr(*state, host, (uintptr_t)&storage, ORIGIN_ASSOCIATED, NULL), FERRY_OK);
    assert_int_equal(associatePtr(*state, host, (uintptr_t)&host, ORIGIN_ASSOCIATED, NULL), FERRY_FAILED);
    EXIT(WHOLE(x, MAP_FROM | MAP_DELETE));
    assert_int_equal(x, 1);
    UPDATE(WHOLE(x, MAP_FROM));
    assert_int_equal(x, 2);
    assert_int_equal(disassociatePtr(*state, host.begin, ORIGIN_ASSOCIATED), FERRY_OK);
    assert_int_equal(disassociatePtr(*state, host.begin, ORIGIN_ASSOCIATED), FERRY_NOT_FOUND);
}

static void storageOutlivesADeleteWhileARegionUsesIt(void **state)
{
    int x = 1;
    int y = 2;
    ENTER(WHOLE(x, MAP_TO));
    Construct *region = beginRegion(*state, CLAUSES(WHOLE(x, MAP_TOFROM)));
    EXIT(WHOLE(x, MAP_DELETE));
    assert_false(IS_MAPPED(x));
    ENTER(WHOLE(y, MAP_TO));
    assert_int_equal(*(int *)counterpartOf(region, 0), 1);
    assert_int_equal(endRegion(region), FERRY_OK);
}

static void aLoanHoldsAnEntryAsACountWould(void **state)
{
    int x = 1;
    ENTER(WHOLE(x, MAP_TO));
    Loan loan = prepareLoan(*state);
    assert_non_null(borrowEntry(&loan, (uintptr_t)&x, sizeof x));
    assert_non_null(borrowEntry(&loan, (uintptr_t)&x, sizeof x));
    runLoan(&loan);
    DEVICE_COPY(x) = 2;
    EXIT(WHOLE(x, MAP_FROM));
    assert_int_equal(x, 1);
    assert_false(repayLoan(&loan));
    assert_int_equal(endRecalledRegion(*state, CLAUSES(WHOLE(x, MAP_FROM))), FERRY_OK);
    assert_int_equal(x, 2);
    loan = prepareLoan(*state);
    assert_null(borrowEntry(&loan, (uintptr_t)&x, sizeof x));
    closeLoan(&loan);
}

static void aLoanOutlivesADeleteAndLeavesTheNextMappingAlone(void **state)
{
    int x = 1;
    ENTER(WHOLE(x, MAP_TO));
    Loan loan = prepareLoan(*state);
    const int *borrowed = (const int *)deviceAddressOf(borrowEntry(&loan, (uintptr_t)&x, sizeof x)->mapping);
    runLoan(&loan);
    EXIT(WHOLE(x, MAP_DELETE));
    x = 2;
    ENTER(WHOLE(x, MAP_TO));
    assert_int_equal(*borrowed, 1);
    assert_false(repayLoan(&loan));
    assert_int_equal(endRecalledRegion(*state, CLAUSES(WHOLE(x, MAP_FROM | MAP_PRESENT))), FERRY_OK);
    assert_true(IS_MAPPED(x) && x == 2);
    EXIT(WHOLE(x, MAP_DELETE));
    assert_int_equal(trimPool(&((MappingTable *)*state)->device->pool), FERRY_OK);
    assert_int_equal(deviceCounts.liveBytes, 0);
}

static Construct *otherRegion;

static void writeAndLeaveOtherRegion(void)
{
    *(int *)counterpartOf(otherRegion, 0) = 2;
    assert_int_equal(endRegion(otherRegion), FERRY_OK);
}

static void theLastReleaserBringsWhatWasWrittenAfterItsAlwaysCopy(void **state)
{
    int x = 1;
    ENTER(WHOLE(x, MAP_TO));
    otherRegion = beginRegion(*state, CLAUSES(WHOLE(x, MAP_TOFROM)));
    deviceCounts.afterNextDownload = writeAndLeaveOtherRegion;
    EXIT(WHOLE(x, MAP_FROM | MAP_ALWAYS));
    assert_true(!IS_MAPPED(x) && x == 2);
}

static const MappingTable *watchedTable;
static bool wasListedDuringRelease;

static void noteWhetherListed(void)
{
    wasListedDuringRelease = findAbove(&watchedTable->byBegin, 0).value != NULL;
}

/* Otherwise threads that share one array could need room for two. */
static void largeStorageIsFreeBeforeItsRangeCanBeMappedAgain(void **state)
{
    static char large[128 * MIB];
    watchedTable = *state;
    wasListedDuringRelease = false;
    deviceCounts.duringRelease = noteWhetherListed;
    ENTER(WHOLE(large, 0));
    EXIT(WHOLE(large, 0));
    assert_true(wasListedDuringRelease && !IS_MAPPED(large) && deviceCounts.liveBytes == 0);
}

static void smallItemsTravelTogether(void **state)
{
    static struct {
        char used[41];
        char unused[300];
    } arrays[4];
    for (size_t round = 0; round < 2; round++) {
        deviceCounts = (DeviceCounts){0};
        Construct *region = beginRegion(
            *state, CLAUSES(WHOLE(arrays[2].used, MAP_TOFROM), WHOLE(arrays[0].used, MAP_TOFROM),
                            WHOLE(arrays[1].used, MAP_FROM), WHOLE(arrays[3].used, MAP_TO | MAP_FIRSTPRIVATE)));
        assert_int_equal(endRegion(region), FERRY_OK);
    }
    assert_int_equal(deviceCounts.uploads, 1);
    assert_int_equal(deviceCounts.downloads, 1);
    assert_int_equal(deviceCounts.waits, 1);
    assert_int_equal(deviceCounts.allocations, 0);
}

static void largeCopiesArriveWhole(void **state)
{
    size_t count = (21 * MIB + 24) / sizeof(size_t);
    size_t *words = allocZeroed(count, sizeof *words);
    for (size_t at = 0; at < count; at++)
        words[at] = at;
    ENTER({words, count * sizeof *words, MAP_TO, NULL});
    memset(words, 0, count * sizeof *words);
    EXIT({words, count * sizeof *words, MAP_FROM, NULL});
    size_t right = 0;
    for (size_t at = 0; at < count; at++)
        right += words[at] == at;
    assert_int_equal(right, count);
    free(words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_DEVICES(lookupTellsAbsentInsideAndPartial),
        ON_BOTH_DEVICES(onlyTheFirstEntryAndLastExitCopy),
        ON_BOTH_DEVICES(aHoldOutlastsDelete),
        ON_BOTH_DEVICES(errorsNameBothRanges),
        ON_BOTH_DEVICES(attachedPointersStayOnTheirSides),
        ON_BOTH_DEVICES(associationsAreNeverCountedAway),
        ON_BOTH_DEVICES(storageOutlivesADeleteWhileARegionUsesIt),
        cmocka_unit_test_setup(aLoanHoldsAnEntryAsACountWould, setUpImmediate),
        cmocka_unit_test_setup(aLoanOutlivesADeleteAndLeavesTheNextMappingAlone, setUpImmediate),
        cmocka_unit_test_setup(theLastReleaserBringsWhatWasWrittenAfterItsAlwaysCopy, setUpQueued),
        ON_BOTH_DEVICES(largeStorageIsFreeBeforeItsRangeCanBeMappedAgain),
        cmocka_unit_test_setup(smallItemsTravelTogether, setUpQueued),
        ON_BOTH_DEVICES(largeCopiesArriveWhole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
