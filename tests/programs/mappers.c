// expects: user-defined mappers copy, attach and release all that they name, at any length and depth.
#include "check.h"

typedef struct {
    int length;
    int *values;
} Vector;
#pragma omp declare mapper(Vector v) map(v, v.values[0 : v.length])
#pragma omp declare mapper(inputOnly : Vector v) map(to : v, v.values[0 : v.length])
#pragma omp declare mapper(piecemeal : Vector v) map(alloc : v.values[0 : v.length]) \
    map(from : v.values[0 : v.length]) map(to : v.values[0 : v.length]) map(to : v)

typedef struct {
    int tag;
    Vector left, right;
} Branch;
#pragma omp declare mapper(Branch b) map(b.tag, b.left, b.right)

typedef struct {
    int count;
    Vector *rows;
} Table;
#pragma omp declare mapper(Table t) map(t, t.rows[0 : t.count])

/* Row i holds cells 3i and 3i+1, so that no two rows touch. The caller frees the result. */
static Vector *newRows(int count, int *cells)
{
    Vector *rows = malloc(count * sizeof *rows);
    CHECK(rows);
    for (int i = 0; i < count; i++)
        rows[i] = (Vector){2, cells + 3 * i};
    return rows;
}

static void defaultMapperAppliesImplicitly(void)
{
    int values[3] = {1, 2, 3};
    Vector vector = {3, values};
    uintptr_t seen = 0;
#pragma omp target map(from : seen)
    {
        seen = (uintptr_t)vector.values;
        vector.values[2] *= vector.length;
    }
    CHECK(seen != (uintptr_t)values && values[2] == 9 && vector.values == values && !isPresent(values));
}

static void clauseAndMapperTypesCombine(void)
{
    int values[1] = {1};
    Vector vector = {1, values};
#pragma omp target map(to : vector)
    vector.values[0] = 2;
    CHECK_EQUAL(values[0], 1);
#pragma omp target map(mapper(inputOnly), tofrom : vector)
    vector.values[0] = 3;
    CHECK(values[0] == 1 && !isPresent(values));
}

static void storageNamedThriceIsCopiedBothWays(void)
{
    int values[3] = {1, 2, 3};
    Vector vector = {3, values};
#pragma omp target map(mapper(piecemeal), tofrom : vector)
    vector.values[0] = vector.values[1] + vector.values[2];
    CHECK(values[0] == 5 && !isPresent(values) && !isPresent(&vector));
}

static void updatesGoThroughTheMapper(void)
{
    int values[2] = {1, 2};
    Vector vector = {2, values};
#pragma omp target enter data map(to : vector)
    values[0] = 10;
#pragma omp target update to(vector)
    CHECK_EQUAL(readOnDevice(values), 10);
    CHECK_ATTACHED(vector.values);
    writeOnDevice(values + 1, 20);
#pragma omp target update from(vector)
    CHECK(values[1] == 20 && vector.values == values);
#pragma omp target exit data map(delete : vector)
    CHECK(!isPresent(&vector) && !isPresent(values));
}

static void arrayIsReleasedWhenItsRegionEnds(void)
{
    for (int count = 1; count <= 4; count++) {
        int cells[12] = {0};
        Vector *rows = newRows(count, cells);
        for (int length = 2; length > 0; length--) {
            rows[count - 1].length = length;
#pragma omp target map(tofrom : rows[0 : count])
            rows[count - 1].values[0] = rows[count - 1].length;
            CHECK(cells[3 * (count - 1)] == length && !isPresent(rows) && !isPresent(cells));
        }
        free(rows);
    }
}

static void arrayCountsOncePerConstruct(void)
{
    int cells[9] = {0};
    Vector *rows = newRows(3, cells);
#pragma omp target enter data map(to : rows[0 : 3])
#pragma omp target map(tofrom : rows[0 : 3])
    rows[2].values[1] = 7;
    CHECK(cells[7] == 0 && isPresent(rows));
#pragma omp target exit data map(from : rows[0 : 3])
    CHECK(cells[7] == 7 && !isPresent(rows) && !isPresent(cells + 6));
    free(rows);
}

static void offsetSectionMapsOnlyItsElements(void)
{
    int cells[12] = {0};
    Vector *rows = newRows(4, cells);
#pragma omp target data map(tofrom : rows[1 : 2])
    {
        CHECK(!isPresent(cells) && !isPresent(cells + 9));
#pragma omp target map(alloc : rows[1 : 2])
        rows[2].values[0] = 4;
    }
    CHECK_EQUAL(cells[6], 4);
    free(rows);
}

static void emptyVectorsNeedNoStorage(void)
{
    Vector rows[2] = {{0, NULL}, {0, NULL}};
    int nulls = 0;
#pragma omp target map(tofrom : rows[0 : 2], nulls)
    nulls = !rows[0].values + !rows[1].values;
    CHECK(nulls == 2 && !isPresent(rows));
}

static void membersUseTheirOwnMapper(void)
{
    int left[1] = {1}, right[2] = {2, 3};
    Branch branch = {4, {1, left}, {2, right}};
#pragma omp target data map(tofrom : branch)
    {
        CHECK_ATTACHED(branch.left.values);
        CHECK_ATTACHED(branch.right.values);
        writeOnDevice(right + 1, readOnDevice(left) + readOnDevice(&branch.tag));
    }
    CHECK(right[1] == 5 && branch.right.values == right && !isPresent(&branch) && !isPresent(left));
}

static void pointeesUseTheirOwnMapper(void)
{
    int cells[9] = {0};
    Vector *rows = newRows(3, cells);
    Table table = {3, rows};
#pragma omp target data map(tofrom : table)
    {
        CHECK_ATTACHED(table.rows);
        for (int i = 0; i < 3; i++)
            CHECK_ATTACHED(rows[i].values);
        writeOnDevice(cells + 7, 6);
    }
    CHECK(cells[7] == 6 && table.rows == rows && rows[2].values == cells + 6);
    CHECK(!isPresent(&table) && !isPresent(rows) && !isPresent(cells));
    free(rows);
}

/* More components than the 16 bits of a map type's parent index can number. */
static void longArrayIsMappedWhole(void)
{
    enum { COUNT = 70000 };
    int *cells = newRising(3 * COUNT, 0), unattached = 0;
    Vector *rows = newRows(COUNT, cells);
    uintptr_t hostCells = (uintptr_t)cells;
#pragma omp target teams distribute parallel for map(tofrom : rows[0 : COUNT]) reduction(+ : unattached)
    for (int i = 0; i < COUNT; i++)
        if ((uintptr_t)rows[i].values == hostCells + 3 * i * sizeof(int))
            unattached++;
        else
            rows[i].values[1] = -rows[i].values[0];
    CHECK(unattached == 0 && !isPresent(rows));
    for (int i = 0; i < COUNT; i++)
        CHECK(rows[i].values == cells + 3 * i && cells[3 * i + 1] == -3 * i && !isPresent(cells + 3 * i));
    free(rows);
    free(cells);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(defaultMapperAppliesImplicitly);
    RUN(clauseAndMapperTypesCombine);
    RUN(storageNamedThriceIsCopiedBothWays);
    RUN(updatesGoThroughTheMapper);
    RUN(arrayIsReleasedWhenItsRegionEnds);
    RUN(arrayCountsOncePerConstruct);
    RUN(offsetSectionMapsOnlyItsElements);
    RUN(emptyVectorsNeedNoStorage);
    RUN(membersUseTheirOwnMapper);
    RUN(pointeesUseTheirOwnMapper);
    RUN(longArrayIsMappedWhole);
    return endChecks();
}
