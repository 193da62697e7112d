// expects: an update or an exit that names more than is mapped acts on the mapped parts, and on nothing else.
// flags: -g
#include "check.h"

static void updateMovesEachMappedPart(void)
{
    int values[20] = {0};
#pragma omp target enter data map(to : values[2 : 4])
#pragma omp target enter data map(to : values[10 : 5])
    fillRising(values, 20, 100);
#pragma omp target update to(values[4 : 16])
    memset(values, 0xff, sizeof values);
#pragma omp target update from(values)
    for (int i = 0; i < 20; i++) {
        bool isMapped = (i >= 2 && i < 6) || (i >= 10 && i < 15);
        CHECK_EQUAL(values[i], !isMapped ? -1 : i < 4 ? 0 : 100 + i);
    }
#pragma omp target exit data map(release : values)
    CHECK(!isPresent(&values[2]) && !isPresent(&values[10]));
}

static void exitLowersEachPartOnce(void)
{
    int values[20] = {0};
#pragma omp target enter data map(to : values[0 : 4])
#pragma omp target enter data map(to : values[0 : 4])
#pragma omp target enter data map(to : values[8 : 4])
    writeOnDevice(&values[1], 5);
    writeOnDevice(&values[9], 6);
#pragma omp target exit data map(from : values)
    CHECK(isPresent(values) && values[1] == 0 && !isPresent(&values[8]) && values[9] == 6);
#pragma omp target exit data map(from : values)
    CHECK(!isPresent(values) && values[1] == 5);
}

static void stridedUpdateStopsAtTheMappedRows(void)
{
    int matrix[6][4];
    fillRising(&matrix[0][0], 24, 0);
#pragma omp target enter data map(to : matrix[1 : 3])
    memset(matrix, 0, sizeof matrix);
#pragma omp target update from(matrix[0 : 6][2 : 1])
    for (int i = 0; i < 24; i++)
        CHECK_EQUAL(matrix[i / 4][i % 4], i % 4 == 2 && i >= 4 && i < 16 ? i : 0);
#pragma omp target exit data map(delete : matrix)
    CHECK(!isPresent(matrix[1]));
}

/* The compiler's item that spans the named members names nothing itself. */
static void memberBetweenNamedOnesStays(void)
{
    struct {
        int first, middle, last;
    } record = {1, 2, 3};
#pragma omp target enter data map(to : record.first)
#pragma omp target enter data map(to : record.middle)
#pragma omp target enter data map(to : record.last)
#pragma omp target exit data map(release : record.first, record.last)
    CHECK(!isPresent(&record.first) && isPresent(&record.middle) && !isPresent(&record.last));
#pragma omp target exit data map(release : record)
    CHECK(!isPresent(&record.middle));
}

static void memberBetweenMappedOnesIsNotCopied(void)
{
    struct {
        int first, middle;
        double last, outside;
    } record = {1, 2, 3, 4};
#pragma omp target enter data map(to : record.first, record.last)
    record.first = record.middle = 0;
    record.last = record.outside = 0;
#pragma omp target update from(record)
    CHECK(record.first == 1 && record.middle == 0 && record.last == 3 && record.outside == 0);
    record.middle = -1;
#pragma omp target exit data map(from : record)
    CHECK(record.middle == -1 && !isPresent(&record.first));
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(updateMovesEachMappedPart);
    RUN(exitLowersEachPartOnce);
    RUN(stridedUpdateStopsAtTheMappedRows);
    RUN(memberBetweenNamedOnesStays);
    RUN(memberBetweenMappedOnesIsNotCopied);
    return endChecks();
}
