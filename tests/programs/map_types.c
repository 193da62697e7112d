// expects: each map type and modifier copies and counts as OpenMP 5.2 says, for variables and array sections.
#include "check.h"

static void eachTypeCopiesItsOwnWay(void)
{
    int in = 1, out = 2, both = 3, scratch = 4;
#pragma omp target map(to : in) map(from : out) map(tofrom : both) map(alloc : scratch)
    {
        out = in + 10;
        both += 20;
        *(volatile int *)&in = -1;
        *(volatile int *)&scratch = -1;
    }
    CHECK(in == 1 && out == 11 && both == 23 && scratch == 4);
    CHECK(!isPresent(&in) && !isPresent(&out) && !isPresent(&both) && !isPresent(&scratch));
}

static void onlyTheFirstAndLastReferenceCopy(void)
{
    int value = 1;
#pragma omp target enter data map(to : value)
    value = 2;
#pragma omp target enter data map(to : value)
#pragma omp target map(tofrom : value)
    value += 10;
    CHECK_EQUAL(value, 2);
#pragma omp target exit data map(from : value)
    CHECK(value == 2 && isPresent(&value));
#pragma omp target exit data map(from : value)
    CHECK(value == 11 && !isPresent(&value));
}

static void releaseCountsDownAndDeleteRemoves(void)
{
    int value = 1;
    for (int i = 0; i < 3; i++) {
#pragma omp target enter data map(to : value)
    }
    writeOnDevice(&value, 5);
#pragma omp target exit data map(release : value)
    CHECK(isPresent(&value));
#pragma omp target exit data map(delete : value)
    CHECK(value == 1 && !isPresent(&value));
}

static void absentDataIsLeftAlone(void)
{
    int value = 1;
#pragma omp target exit data map(from : value)
#pragma omp target exit data map(always, from : value)
#pragma omp target exit data map(delete : value)
#pragma omp target update to(value)
#pragma omp target update from(value)
    CHECK(value == 1 && !isPresent(&value));
}

static void deleteInsideARegionEndsIt(void)
{
    int value = 1;
#pragma omp target data map(tofrom : value)
    {
        writeOnDevice(&value, 2);
#pragma omp target exit data map(delete : value)
        CHECK(!isPresent(&value));
    }
    CHECK_EQUAL(value, 1);
}

static void alwaysCopiesJustItsSection(void)
{
    int values[8];
    fillRising(values, 8, 0);
#pragma omp target data map(to : values)
    {
        fillRising(values, 8, 100);
#pragma omp target map(always, tofrom : values[2 : 2])
        values[2] += values[3];
        CHECK(values[1] == 101 && values[2] == 205 && values[4] == 104);
        CHECK(readOnDevice(&values[1]) == 1 && readOnDevice(&values[4]) == 4);
    }
}

static void presentAndCloseUseTheExistingCopy(void)
{
    int values[4] = {1, 2, 3, 4};
#pragma omp target data map(close, tofrom : values)
    {
#pragma omp target map(present, tofrom : values[1 : 2])
        values[1] = 20;
        CHECK_EQUAL(values[1], 2);
#pragma omp target update from(present : values[1 : 1])
        CHECK_EQUAL(values[1], 20);
#pragma omp target defaultmap(present : aggregate)
        values[3] = 40;
    }
    CHECK(values[3] == 40 && !isPresent(values));
}

static void presentIsNotCheckedWhenARegionEnds(void)
{
    int value = 1;
#pragma omp target enter data map(to : value)
#pragma omp target data map(present, tofrom : value)
    {
#pragma omp target exit data map(delete : value)
    }
    CHECK(!isPresent(&value));
}

static void holdOutlastsDelete(void)
{
    int value = 1;
#pragma omp target data map(ompx_hold, tofrom : value)
    {
        writeOnDevice(&value, 2);
#pragma omp target exit data map(from : value)
#pragma omp target exit data map(delete : value)
        CHECK(value == 1 && isPresent(&value));
    }
    CHECK(value == 2 && !isPresent(&value));
}

static void dynamicCountOutlastsHold(void)
{
    int value = 1;
#pragma omp target data map(ompx_hold, tofrom : value)
    {
#pragma omp target enter data map(alloc : value)
#pragma omp target map(ompx_hold, tofrom : value)
        value = 2;
    }
    CHECK(value == 1 && isPresent(&value));
#pragma omp target exit data map(from : value)
    CHECK(value == 2 && !isPresent(&value));
}

static void oneConstructCountsStorageOnce(void)
{
    int values[4] = {1, 2, 3, 4}, *first = values, *second = values;
#pragma omp target enter data map(to : first[0 : 4], second[0 : 4])
#pragma omp target exit data map(release : values)
    CHECK(!isPresent(values));

#pragma omp target enter data map(to : values)
#pragma omp target enter data map(to : values)
#pragma omp target exit data map(release : first[0 : 4], second[0 : 4])
    CHECK(isPresent(values));
#pragma omp target exit data map(release : values)
    CHECK(!isPresent(values));
}

static void clauseOrderLosesNoCopy(void)
{
    int values[4] = {1, 2, 3, 4}, *a = values, *b = values, *c = values;
#pragma omp target map(alloc : a[0 : 4]) map(from : b[0 : 4]) map(to : c[0 : 4])
    a[0] = b[1] + c[2];
    CHECK_EQUAL(values[0], 5);
#pragma omp target map(to : a[0 : 4]) map(from : b[0 : 4]) map(alloc : c[0 : 4])
    a[1] = b[0] + c[3];
    CHECK_EQUAL(values[1], 9);
#pragma omp target map(from : a[0 : 4]) map(alloc : b[0 : 4]) map(to : c[0 : 4])
    a[2] = b[0] + c[1];
    CHECK(values[2] == 14 && !isPresent(values));
}

static void deleteBesideFromStillCopies(void)
{
    int values[4] = {0}, *a = values, *b = values;
    for (int i = 0; i < 2; i++) {
#pragma omp target enter data map(to : values)
    }
    writeOnDevice(&values[3], 7);
#pragma omp target exit data map(delete : a[0 : 4]) map(from : b[0 : 4])
    CHECK(values[3] == 7 && !isPresent(values));
}

static void aPartNamedBeforeItsWholeSharesIt(void)
{
    int values[8], *part = values + 2, *whole = values;
    fillRising(values, 8, 0);
#pragma omp target map(tofrom : part[0 : 2]) map(to : whole[0 : 8])
    {
        part[0] = 50;
        part[1] = whole[2] + whole[7];
        whole[0] = -1;
    }
    CHECK(values[0] == 0 && values[2] == 50 && values[3] == 57 && !isPresent(values));
}

static void sectionsAreExactToTheByte(void)
{
    char text[] = "abcdefgh";
#pragma omp target data map(tofrom : text[3 : 3])
    {
        CHECK(!isPresent(text + 2) && isPresent(text + 3) && isPresent(text + 5) && !isPresent(text + 6));
        text[2] = text[6] = '-';
#pragma omp target map(alloc : text[3 : 3])
        text[3] = text[5];
    }
    CHECK(strcmp(text, "ab-fef-h") == 0);
}

static void neighbouringSectionsStayApart(void)
{
    int *values = newRising(8, 0), *upper = values + 4;
#pragma omp target enter data map(to : values[0 : 4], upper[0 : 4])
    writeOnDevice(&values[3], 30);
    writeOnDevice(upper, 40);
#pragma omp target exit data map(from : values[0 : 4])
    CHECK(values[3] == 30 && values[4] == 4 && !isPresent(values + 3) && isPresent(upper));
#pragma omp target exit data map(from : upper[0 : 4])
    CHECK_EQUAL(values[4], 40);
    free(values);
}

static void leavingThroughAPartCopiesThatPart(void)
{
    int values[4] = {0};
#pragma omp target enter data map(to : values)
    writeOnDevice(&values[0], 1);
    writeOnDevice(&values[2], 3);
#pragma omp target exit data map(from : values[2 : 1])
    CHECK(values[0] == 0 && values[2] == 3 && !isPresent(values));
}

static void updatesMoveJustTheirSection(void)
{
    int values[6] = {0};
#pragma omp target data map(to : values)
    {
        fillRising(values, 6, 10);
#pragma omp target update to(values[1 : 2])
        fillRising(values, 6, 20);
#pragma omp target update from(values[2 : 2])
    }
    CHECK(values[1] == 21 && values[2] == 12 && values[3] == 0 && values[4] == 24);
}

static void falseIfClauseMapsNothing(void)
{
    volatile int no = 0;
    int onHost = 0;
#pragma omp target enter data map(to : onHost) if (no)
    CHECK(!isPresent(&onHost));
#pragma omp target map(tofrom : onHost) if (no)
    onHost = omp_is_initial_device();
    CHECK(onHost);
}

static void hostDeviceNumberRunsOnTheHost(void)
{
    int host = omp_get_initial_device(), value = 1;
#pragma omp target data map(to : value) device(host)
    CHECK(!isPresent(&value));
    CHECK(!runsOnDevice(host));
}

static void eachDeviceHasItsOwnCopy(void)
{
    int count = omp_get_num_devices(), value = 0;
    for (int device = 0; device < count; device++) {
        CHECK(!omp_target_is_present(&value, device));
        value = 100 + device;
#pragma omp target enter data map(to : value) device(device)
    }
    for (int device = 0; device < count; device++) {
        omp_set_default_device(device);
#pragma omp target exit data map(from : value)
        CHECK_EQUAL(value, 100 + device);
    }
    omp_set_default_device(0);
}

#define CHECK_KEEPS_ALIGNMENT(alignment)                                  \
    do {                                                                  \
        static struct {                                                   \
            _Alignas(alignment) char bytes[alignment];                    \
        } items[4];                                                       \
        for (int i = 0; i < 4; i++) {                                     \
            char odd[3] = {0};                                            \
            _Pragma("omp target enter data map(to : odd, items[i : 1])"); \
            CHECK_EQUAL(deviceAddressOf(&items[i]) % (alignment), 0);     \
            _Pragma("omp target exit data map(delete : odd)");            \
        }                                                                 \
    } while (0)

static void overalignedItemsStayAligned(void)
{
    CHECK_KEEPS_ALIGNMENT(16);
    CHECK_KEEPS_ALIGNMENT(64);
    CHECK_KEEPS_ALIGNMENT(256);
}

static void everySizeArrivesWhole(void)
{
    /* Around the sizes where a runtime changes its way of allocating or copying. */
    for (size_t power = 1; power <= (size_t)8 << 20; power *= power < 4096 ? 2 : 8)
        for (size_t count = power; count <= power + 1; count++) {
            int *values = newRising(count + 2, 0), *inner = values + 1;
#pragma omp target teams distribute parallel for map(tofrom : inner[0 : count])
            for (size_t i = 0; i < count; i++)
                inner[i] += 5;
            CHECK(values[0] == 0 && isRising(inner, count, 6) && inner[count] == (int)count + 1);
            free(values);
        }
}

static void manyMappingsLiveTogether(void)
{
    enum { COUNT = 5000, STEP = 7919 };
    int *values = newRising(2 * COUNT, 0);
    for (int i = 0; i < COUNT; i++) {
#pragma omp target enter data map(to : values[i * STEP % COUNT * 2 : 1])
    }
    memset(values, 0, 2 * COUNT * sizeof(int));
    for (int i = 0; i < 2 * COUNT; i++) {
        CHECK_EQUAL(isPresent(&values[i]), i % 2 == 0);
#pragma omp target exit data map(from : values[i : 1])
        CHECK_EQUAL(values[i], i % 2 == 0 ? i : 0);
    }
    free(values);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(eachTypeCopiesItsOwnWay);
    RUN(onlyTheFirstAndLastReferenceCopy);
    RUN(releaseCountsDownAndDeleteRemoves);
    RUN(absentDataIsLeftAlone);
    RUN(deleteInsideARegionEndsIt);
    RUN(alwaysCopiesJustItsSection);
    RUN(presentAndCloseUseTheExistingCopy);
    RUN(presentIsNotCheckedWhenARegionEnds);
    RUN(holdOutlastsDelete);
    RUN(dynamicCountOutlastsHold);
    RUN(oneConstructCountsStorageOnce);
    RUN(clauseOrderLosesNoCopy);
    RUN(deleteBesideFromStillCopies);
    RUN(aPartNamedBeforeItsWholeSharesIt);
    RUN(sectionsAreExactToTheByte);
    RUN(neighbouringSectionsStayApart);
    RUN(leavingThroughAPartCopiesThatPart);
    RUN(updatesMoveJustTheirSection);
    RUN(falseIfClauseMapsNothing);
    RUN(hostDeviceNumberRunsOnTheHost);
    RUN(eachDeviceHasItsOwnCopy);
    RUN(overalignedItemsStayAligned);
    RUN(everySizeArrivesWhole);
    RUN(manyMappingsLiveTogether);
    return endChecks();
}
