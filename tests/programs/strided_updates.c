// expects: a non-contiguous update moves the elements that it names, and no others.
#include "check.h"

enum { PLANES = 5, ROWS = 6, COLUMNS = 7, CELLS = PLANES * ROWS * COLUMNS };

typedef struct {
    int first, count, step;
} Slice;

static bool names(Slice slice, int index)
{
    int offset = index - slice.first;
    return offset >= 0 && offset % slice.step == 0 && offset / slice.step < slice.count;
}

static bool namesCell(const Slice slices[3], int cell)
{
    return names(slices[0], cell / (ROWS * COLUMNS)) && names(slices[1], cell / COLUMNS % ROWS) &&
           names(slices[2], cell % COLUMNS);
}

#define SECTION(s) [s[0].first:s[0].count:s[0].step] [s[1].first:s[1].count:s[1].step] [s[2].first:s[2].count:s[2].step]
#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define UPDATE(motion) PRAGMA(omp target update motion)

/* The device holds zeroes, gets the section, and then returns either everything or the section. */
#define DEFINE_ROUND_TRIP(name, Type)                                  \
    static void name(const Slice slices[3])                            \
    {                                                                  \
        Type box[PLANES][ROWS][COLUMNS] = {0}, *cells = &box[0][0][0]; \
        _Pragma("omp target enter data map(to : box)");                \
        for (int i = 0; i < CELLS; i++)                                \
            cells[i] = i + 1;                                          \
        UPDATE(to(box SECTION(slices)));                               \
        UPDATE(from(box));                                             \
        for (int i = 0; i < CELLS; i++) {                              \
            CHECK_EQUAL(cells[i], namesCell(slices, i) ? i + 1 : 0);   \
            cells[i] = i + 2;                                          \
        }                                                              \
        UPDATE(to(box));                                               \
        memset(box, 0, sizeof box);                                    \
        UPDATE(from(box SECTION(slices)));                             \
        for (int i = 0; i < CELLS; i++)                                \
            CHECK_EQUAL(cells[i], namesCell(slices, i) ? i + 2 : 0);   \
        _Pragma("omp target exit data map(delete : box)");             \
    }

DEFINE_ROUND_TRIP(moveDoubles, double)
DEFINE_ROUND_TRIP(moveBytes, unsigned char)

static Slice randomSlice(int extent, unsigned *seed)
{
    Slice slice = {.first = rand_r(seed) % extent, .step = 1 + rand_r(seed) % 3};
    slice.count = 1 + rand_r(seed) % ((extent - 1 - slice.first) / slice.step + 1);
    return slice;
}

static void moveRandomSections(void (*move)(const Slice *))
{
    unsigned seed = 1;
    for (int round = 0; round < 100; round++)
        move((Slice[]){randomSlice(PLANES, &seed), randomSlice(ROWS, &seed), randomSlice(COLUMNS, &seed)});
}

static void sectionsOfDoubles(void)
{
    moveRandomSections(moveDoubles);
}

/* With one-byte elements, the records of clang 23 look like those of older compilers. */
static void sectionsOfBytes(void)
{
    moveRandomSections(moveBytes);
}

static void wholeRowsAndPlanes(void)
{
    moveDoubles((Slice[]){{0, PLANES, 1}, {0, ROWS, 1}, {0, COLUMNS, 1}});
    moveDoubles((Slice[]){{1, 2, 2}, {0, ROWS, 1}, {0, COLUMNS, 1}});
    moveDoubles((Slice[]){{0, PLANES, 1}, {1, 3, 1}, {0, COLUMNS, 1}});
}

static void emptySectionMovesNothing(void)
{
    moveDoubles((Slice[]){{1, 2, 2}, {3, 0, 1}, {0, 2, 2}});
}

static void columnOfALargeMatrix(void)
{
    static int matrix[300][50];
    fillRising(&matrix[0][0], 300 * 50, 0);
#pragma omp target data map(to : matrix)
    {
        memset(matrix, 0, sizeof matrix);
#pragma omp target update from(matrix[0 : 300][17 : 1])
    }
    for (int i = 0; i < 300 * 50; i++)
        CHECK_EQUAL(matrix[i / 50][i % 50], i % 50 == 17 ? i : 0);
}

static void absentArrayIsLeftAlone(void)
{
    int matrix[4][4];
    fillRising(&matrix[0][0], 16, 0);
#pragma omp target update from(matrix[0 : 2 : 2][1 : 2])
    CHECK(isRising(&matrix[0][0], 16, 0));
}

/* Older compilers drop the step of a one-dimensional section. */
#if __clang_major__ >= 22
static void oneDimensionWithAnOffset(void)
{
    int values[30];
    fillRising(values, 30, 1);
#pragma omp target data map(to : values)
    {
        memset(values, 0, sizeof values);
#pragma omp target update from(values[5 : 6 : 4])
    }
    for (int i = 0; i < 30; i++)
        CHECK_EQUAL(values[i], names((Slice){5, 6, 4}, i) ? i + 1 : 0);
}
#endif

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(sectionsOfDoubles);
    RUN(sectionsOfBytes);
    RUN(wholeRowsAndPlanes);
    RUN(emptySectionMovesNothing);
    RUN(columnOfALargeMatrix);
    RUN(absentArrayIsLeftAlone);
#if __clang_major__ >= 22
    RUN(oneDimensionWithAnOffset);
#endif
    return endChecks();
}
