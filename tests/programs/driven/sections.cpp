/* Updates for which clang passes too little. Each case either moves exactly its elements or is refused. */
#include "check.h"

enum { SIDE = 11 };
struct Config {
    static constexpr int rows = 3, row = 4;
};
static int cube[SIDE][SIDE][SIDE];
static struct {
    long padding;
    int matrix[SIDE][SIDE];
} record;
static volatile int one = 1, two = 2, three = 3;

struct Slice {
    int first, length, step;
    bool names(int index) const
    {
        return index >= first && (index - first) % step == 0 && (index - first) / step < length;
    }
};

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
/* The section is of the cube, or of `matrix` or `line`, which lie at its beginning. */
#define CASE(name, section, ...)                                                                                      \
    static void name()                                                                                                \
    {                                                                                                                 \
        int(*matrix)[SIDE] = cube[0], *line = cube[0][0], i = one, n = three, step = two;                             \
        const Slice slices[3] = {__VA_ARGS__};                                                                        \
        fillRising(line, SIDE *SIDE *SIDE, 1);                                                                        \
        PRAGMA(omp target enter data map(to : cube))                                                                  \
        memset(cube, 0, sizeof cube);                                                                                 \
        PRAGMA(omp target update from(section))                                                                       \
        for (int at = 0; at < SIDE * SIDE * SIDE; at++) {                                                             \
            bool isNamed =                                                                                            \
                slices[0].names(at / SIDE / SIDE) && slices[1].names(at / SIDE % SIDE) && slices[2].names(at % SIDE); \
            CHECK_EQUAL(line[at], isNamed ? at + 1 : 0);                                                              \
        }                                                                                                             \
        PRAGMA(omp target exit data map(delete : cube))                                                               \
    }

// clang-format off
// NOLINTBEGIN(clang-analyzer-deadcode.DeadStores)
CASE(literalStep, line[1:4:2], {0, 1, 1}, {0, 1, 1}, {1, 4, 2})
CASE(literalStepOverRows, matrix[1:3:2], {0, 1, 1}, {1, 3, 2}, {0, SIDE, 1})
CASE(variableLength, line[i:n:2], {0, 1, 1}, {0, 1, 1}, {1, 3, 2})
CASE(variableStep, line[1:4:step], {0, 1, 1}, {0, 1, 1}, {1, 4, 2})
CASE(outerStep, matrix[1:n:2][2:3], {0, 1, 1}, {1, 3, 2}, {2, 3, 1})
CASE(noOuterOffset, matrix[0:3:2][2:3], {0, 1, 1}, {0, 3, 2}, {2, 3, 1})
CASE(variableOuterStep, matrix[1:n:step][2:3], {0, 1, 1}, {1, 3, 2}, {2, 3, 1})
CASE(scopedLength, matrix[1:Config::rows:2][2:4], {0, 1, 1}, {1, 3, 2}, {2, 4, 1})
CASE(scopedIndex, cube[1:2][Config::row][2:4], {1, 2, 1}, {4, 1, 1}, {2, 4, 1})
CASE(conditionalBounds, matrix[(i > 0 ? 1 : 0):i ? n : 1:(3)][2:4], {0, 1, 1}, {1, 3, 3}, {2, 4, 1})
CASE(omittedLength, matrix[1:2][2: :2], {0, 1, 1}, {1, 2, 1}, {2, 5, 2})
CASE(leadingIndex, cube[1][2:2][3:2], {1, 1, 1}, {2, 2, 1}, {3, 2, 1})
CASE(leadingZero, cube[0][2:2][3:2], {0, 1, 1}, {2, 2, 1}, {3, 2, 1})
CASE(leadingSection, cube[1:1][2:2][3:2], {1, 1, 1}, {2, 2, 1}, {3, 2, 1})
CASE(shiftedBase, (matrix + 1)[0:2][3:2], {0, 1, 1}, {1, 2, 1}, {3, 2, 1})
// NOLINTEND(clang-analyzer-deadcode.DeadStores)
// clang-format on

static void member()
{
    fillRising(record.matrix[0], SIDE * SIDE, 1);
#pragma omp target enter data map(to : record)
    memset(&record, 0, sizeof record);
#pragma omp target update from(record.matrix[1 : 3][2 : 4])
    for (int at = 0; at < SIDE * SIDE; at++) {
        bool isNamed = Slice{1, 3, 1}.names(at / SIDE) && Slice{2, 4, 1}.names(at % SIDE);
        CHECK_EQUAL(record.matrix[at / SIDE][at % SIDE], isNamed ? at + 1 : 0);
    }
}

static void besideAMember(bool isMemberFirst)
{
    int(*matrix)[SIDE] = cube[0];
    fillRising(matrix[0], SIDE * SIDE, 1);
#pragma omp target enter data map(to : cube, record)
    memset(cube, 0, sizeof cube);
    if (!isMemberFirst) {
#pragma omp target update from(matrix[0 : 2][2 : 3], record.padding)
    } else {
#if __clang_major__ >= 22 /* older ones crash */
#pragma omp target update from(record.padding, matrix[0 : 2][2 : 3])
#endif
    }
    CHECK(matrix[1][2] == SIDE + 3 && matrix[1][1] == 0);
}

static void beforeAMember()
{
    besideAMember(false);
}

static void afterAMember()
{
    besideAMember(__clang_major__ >= 22);
}

/* The first section's records are followed in memory by some that would fit inside its element. */
static void neighbours()
{
    struct Cell {
        double density, energy;
    } cells[4][2] = {};
    char flags[4][4] = {};
#pragma omp target data map(to : cells, flags)
    {
        memset(cells, 0xff, sizeof cells);
        memset(flags, 1, sizeof flags);
#pragma omp target update from(flags[0 : 2][0 : 2], cells[0 : 3][1 : 1])
    }
    for (int at = 0; at < 8; at++)
        CHECK_EQUAL(cells[at / 2][at % 2].energy == 0, at % 2 == 1 && at < 6);
    for (int at = 0; at < 16; at++)
        CHECK_EQUAL(flags[at / 4][at % 4] == 0, at < 8 && at % 4 < 2);
}

/* clang rounds the omitted length down, here to zero. */
static void lengthRoundedToZero()
{
    int blocks[4][2][4] = {}, step = three;
#pragma omp target data map(to : blocks)
    {
        memset(blocks, 1, sizeof blocks);
#pragma omp target update from(blocks[0 : 1 : step][1 : : 2][1 : 2])
    }
    for (int at = 0; at < 32; at++)
        CHECK_EQUAL(blocks[at / 8][at / 4 % 2][at % 4] == 0, at == 5 || at == 6);
}

/* Its size in bytes equals the number of its records. */
static void rowOfTwoBytes()
{
    char rows[6][2] = {};
    int first = two + two, length = two;
#pragma omp target data map(to : rows)
    {
        memset(rows, 1, sizeof rows);
#pragma omp target update from(rows[first : length - 1 : 3][0 : length])
    }
    for (int at = 0; at < 12; at++)
        CHECK_EQUAL(rows[at / 2][at % 2] == 0, at / 2 == 4);
}

/* The name does not show that the member's section is one element. */
static void beforeAMemberOfNamedLength()
{
    enum { ONE = 1 };
    int rows[4][6] = {};
    struct {
        long before;
        int values[4];
    } holder = {};
#pragma omp target data map(to : rows, holder)
    {
        memset(rows, 1, sizeof rows);
#pragma omp target update from(rows[1 : 2][2 : 3], holder.values[1 : ONE])
    }
    CHECK(rows[1][2] == 0 && rows[1][1] != 0);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(literalStep);
    RUN(literalStepOverRows);
    RUN(variableLength);
    RUN(variableStep);
    RUN(outerStep);
    RUN(noOuterOffset);
    RUN(variableOuterStep);
    RUN(scopedLength);
    RUN(scopedIndex);
    RUN(conditionalBounds);
    RUN(omittedLength);
    RUN(leadingIndex);
    RUN(leadingZero);
    RUN(leadingSection);
    RUN(shiftedBase);
    RUN(member);
    RUN(beforeAMember);
    RUN(afterAMember);
    RUN(neighbours);
    RUN(lengthRoundedToZero);
    RUN(rowOfTwoBytes);
    RUN(beforeAMemberOfNamedLength);
    return endChecks();
}
