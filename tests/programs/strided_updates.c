// expects: a non-contiguous update moves the elements that it names, and no others.
// flags: -g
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

static Slice randomSlice(int extent, unsigned *seed)
{
    return (Slice){rand_r(seed) % 2 ? 0 : rand_r(seed) % extent, rand_r(seed) % 2 ? 1 : rand_r(seed) % (extent + 1),
                   1 + rand_r(seed) % 3};
}

static Slice fitSlice(int extent, int first, int count, int step)
{
    int most = (extent - 1 - first) / step + 1;
    return (Slice){first, count < most ? count : most, step};
}

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define UPDATE(motion) PRAGMA(omp target update motion)
#define SECTION(planeStep, rowStep, firstColumn, columns) \
    box [s[0].first:s[0].count:planeStep] [s[1].first:s[1].count:rowStep] [firstColumn:columns:s[2].step]

/* Moves random sections `s` each way. Each of the last four arguments is a field of `s`, or a number instead. */
#define CHECK_SECTIONS(Type, planeStep, rowStep, firstColumn, columns)                                    \
    for (unsigned round = 0, seed = 1; round < 300; round++) {                                            \
        Slice s[3] = {randomSlice(PLANES, &seed), randomSlice(ROWS, &seed), randomSlice(COLUMNS, &seed)}; \
        s[0] = fitSlice(PLANES, s[0].first, s[0].count, planeStep);                                       \
        s[1] = fitSlice(ROWS, s[1].first, s[1].count, rowStep);                                           \
        s[2] = fitSlice(COLUMNS, firstColumn, columns, s[2].step);                                        \
        Type box[PLANES][ROWS][COLUMNS] = {0}, *cells = &box[0][0][0];                                    \
        PRAGMA(omp target enter data map(to : box));                                                      \
        for (int i = 0; i < CELLS; i++)                                                                   \
            cells[i] = i + 1;                                                                             \
        UPDATE(to(SECTION(planeStep, rowStep, firstColumn, columns)));                                    \
        UPDATE(from(box));                                                                                \
        for (int i = 0; i < CELLS; i++) {                                                                 \
            CHECK_EQUAL(cells[i], namesCell(s, i) ? i + 1 : 0);                                           \
            cells[i] = i + 2;                                                                             \
        }                                                                                                 \
        UPDATE(to(box));                                                                                  \
        memset(box, 0, sizeof box);                                                                       \
        UPDATE(from(SECTION(planeStep, rowStep, firstColumn, columns)));                                  \
        for (int i = 0; i < CELLS; i++)                                                                   \
            CHECK_EQUAL(cells[i], namesCell(s, i) ? i + 2 : 0);                                           \
        PRAGMA(omp target exit data map(delete : box));                                                   \
    }

/* Before release 23, clang passes enough only if the outer steps and the first column are numbers.
 * The outer steps come in the item's name, which needs -g. */
static void sectionsOfVariableWidth(void)
{
    CHECK_SECTIONS(double, 1, 1, 1, s[2].count)
    CHECK_SECTIONS(double, 2, 3, 2, s[2].count)
}

static void sectionsOfConstantWidth(void)
{
    CHECK_SECTIONS(short, 3, 1, 4, 1)
}

/* With one-byte elements, the records of clang 23 look like those of older compilers, and a size like a count. */
static void sectionsOfBytes(void)
{
    CHECK_SECTIONS(unsigned char, 1, 2, 1, s[2].count)
    CHECK_SECTIONS(unsigned char, 1, 1, 0, 1)
}

#if __clang_major__ >= 23
static void sectionsWithNothingConstant(void)
{
    CHECK_SECTIONS(double, s[0].step, s[1].step, s[2].first, s[2].count)
    CHECK_SECTIONS(unsigned char, s[0].step, s[1].step, s[2].first, s[2].count)
}
#endif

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
    int values[30], count = 3;
    fillRising(values, 30, 1);
#pragma omp target data map(to : values)
    {
        memset(values, 0, sizeof values);
#pragma omp target update from(values[5 : 6 : 4])
#pragma omp target update from(values[2 : count : 8])
    }
    for (int i = 0; i < 30; i++)
        CHECK_EQUAL(values[i], names((Slice){5, 6, 4}, i) || names((Slice){2, count, 8}, i) ? i + 1 : 0);
}
#endif

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(sectionsOfVariableWidth);
    RUN(sectionsOfConstantWidth);
    RUN(sectionsOfBytes);
#if __clang_major__ >= 23
    RUN(sectionsWithNothingConstant);
#endif
    RUN(columnOfALargeMatrix);
    RUN(absentArrayIsLeftAlone);
#if __clang_major__ >= 22
    RUN(oneDimensionWithAnOffset);
#endif
    return endChecks();
}
