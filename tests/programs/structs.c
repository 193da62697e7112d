// expects: members share their struct's storage, and pointers are attached on the device but never on the host.
#include "check.h"

typedef struct {
    int before;
    int *values;
    int after;
} Holder;

static void onlyNamedMembersAreCopied(void)
{
    struct {
        int first, in, skipped, out, last;
    } record = {1, 2, 3, 4, 5};
#pragma omp target data map(to : record.in) map(from : record.out)
    {
        CHECK(!isPresent(&record.first) && !isPresent(&record.last));
        CHECK_EQUAL(deviceAddressOf(&record.out) - deviceAddressOf(&record.in), 2 * sizeof(int));
        record.skipped = 30;
#pragma omp target map(alloc : record.in, record.out)
        record.out = record.in++ * 10;
    }
    CHECK(record.in == 2 && record.skipped == 30 && record.out == 20 && !isPresent(&record.in));
}

static void membersOfAPresentStructAreNotCopied(void)
{
    Holder holder = {1, NULL, 2};
#pragma omp target data map(tofrom : holder)
    {
        holder.before = 50;
#pragma omp target map(tofrom : holder.before, holder.after)
        holder.after += holder.before;
        CHECK_EQUAL(holder.after, 2);
    }
    CHECK(holder.before == 1 && holder.after == 3);
}

static void partlyMappedStructStaysAligned(void)
{
    struct {
        _Alignas(64) int unmapped;
        char tag;
        double weight;
        _Alignas(64) int line;
    } record = {0, 1, 2, 3};
#pragma omp target data map(to : record.tag, record.weight, record.line)
    CHECK(deviceAddressOf(&record.weight) % 8 == 0 && deviceAddressOf(&record.line) % 64 == 0);
}

static void hostPointerSurvivesTheCopyBack(void)
{
    int values[3] = {1, 2, 3};
    Holder holder = {1, values, 2};
#pragma omp target map(tofrom : holder, holder.values[0 : 3])
    holder.before = holder.after = ++holder.values[2];
    CHECK(holder.values == values && holder.before == 4 && holder.after == 4 && values[2] == 4);
    CHECK(!isPresent(&holder) && !isPresent(values));
}

static void pointerIsAttachedToAnOffsetSection(void)
{
    int values[10];
    Holder holder = {0, values, 0};
    fillRising(values, 10, 0);
#pragma omp target data map(to : holder, holder.values[6 : 2])
    CHECK_EQUAL(pointerOnDevice(&holder.values), deviceAddressOf(values + 6) - 6 * sizeof(int));
    CHECK(!isPresent(&holder.values) && !isPresent(values + 6));
}

static void copiesSkipAttachedPointers(void)
{
    int values[2] = {0};
    Holder holder = {1, values, 2};
#pragma omp target data map(to : holder, holder.values[0 : 2])
    {
        holder.before = holder.after = 7;
#pragma omp target update to(holder)
        CHECK_ATTACHED(holder.values);
        CHECK(readOnDevice(&holder.before) == 7 && readOnDevice(&holder.after) == 7);

        writeOnDevice(&holder.after, 8);
#pragma omp target update from(holder)
        CHECK(holder.values == values && holder.after == 8);

#pragma omp target map(always, tofrom : holder)
        holder.before = 9;
        CHECK(holder.values == values && holder.before == 9);
        CHECK_ATTACHED(holder.values);
    }
}

static void pointeeMappedLaterIsAttached(void)
{
    int first[2] = {1, 2}, second[2] = {3, 4};
    Holder holder = {0, first, 0};
#pragma omp target enter data map(to : holder)
    CHECK_EQUAL(pointerOnDevice(&holder.values), (uintptr_t)first);
#pragma omp target enter data map(to : holder.values[0 : 2])
    CHECK_ATTACHED(holder.values);
#pragma omp target exit data map(release : holder.values[0 : 2])
    CHECK(isPresent(&holder) && !isPresent(first));

    holder.values = second;
#pragma omp target enter data map(to : holder.values[0 : 2])
    CHECK_ATTACHED(holder.values);
#pragma omp target exit data map(release : holder.values[0 : 2])
#pragma omp target exit data map(from : holder)
    CHECK(holder.values == second && !isPresent(&holder) && !isPresent(second));
}

static void samePointeeAtANewDeviceAddressIsAttachedAgain(void)
{
    int values[2] = {1, 2}, squatter[2] = {0};
    Holder holder = {0, values, 0};
#pragma omp target data map(to : holder)
    {
#pragma omp target data map(to : holder.values[0 : 2])
        CHECK_ATTACHED(holder.values);
#pragma omp target data map(to : squatter)
#pragma omp target data map(to : holder.values[0 : 2])
        CHECK_ATTACHED(holder.values);
    }
}

static void newStructIsAttachedToAPresentPointee(void)
{
    int values[2] = {1, 2};
    Holder holder = {0, values, 0};
#pragma omp target data map(to : values)
    for (int round = 0; round < 2; round++) {
#pragma omp target data map(to : holder, holder.values[0 : 2])
        CHECK_ATTACHED(holder.values);
#pragma omp target data map(to : holder, holder.values[ : 0])
        CHECK_ATTACHED(holder.values);
        CHECK(isPresent(values));
    }
    CHECK(!isPresent(values));
}

static void attachmentEndsWithItsStruct(void)
{
    int values[2] = {1, 2};
    Holder holder = {0, values, 0};
#pragma omp target data map(to : holder, holder.values[0 : 2])
    CHECK_ATTACHED(holder.values);
#pragma omp target map(tofrom : holder)
    holder.values = NULL;
    CHECK(holder.values == NULL);
}

static void rowsOfAPointerTableAreAttached(void)
{
    enum { ROWS = 40 };
    int **rows = malloc(ROWS * sizeof *rows), *cells = newRising(ROWS * 4, 0);
    for (int row = 0; row < ROWS; row++)
        rows[row] = cells + 4 * row;
#pragma omp target enter data map(to : rows[0 : ROWS])
    for (int row = ROWS - 1; row >= 0; row--) {
#pragma omp target enter data map(to : rows[row][0 : 3])
    }
#pragma omp target update from(rows[5 : 20])
#pragma omp target update to(rows[10 : 20])
    for (int row = 0; row < ROWS; row++) {
        CHECK(rows[row] == cells + 4 * row);
        CHECK_ATTACHED(rows[row]);
#pragma omp target exit data map(release : rows[row][0 : 3])
        CHECK(!isPresent(rows[row]));
    }
#pragma omp target exit data map(delete : rows[0 : ROWS])
    free(rows);
    free(cells);
}

static void chainOfPointersIsAttachedLinkByLink(void)
{
    int values[2] = {1, 2};
    Holder inner = {0, values, 0};
    struct {
        int tag;
        Holder *inner;
    } outer = {0, &inner};
#pragma omp target enter data map(to : outer, outer.inner[0 : 1])
#pragma omp target enter data map(to : outer.inner->values[0 : 2])
    CHECK_ATTACHED(outer.inner);
    CHECK_ATTACHED(inner.values);
#pragma omp target
    outer.inner->values[1] = 20;
#pragma omp target exit data map(from : outer.inner->values[0 : 2])
#pragma omp target exit data map(from : outer, outer.inner[0 : 1])
    CHECK(values[1] == 20 && outer.inner == &inner && inner.values == values);
    CHECK(!isPresent(&outer) && !isPresent(&inner) && !isPresent(values));
}

static void twoPointersShareOnePointee(void)
{
    int values[4] = {0};
    struct {
        int *left, *right;
    } pair = {values, values};
#pragma omp target map(to : pair) map(tofrom : pair.left[0 : 4], pair.right[0 : 4])
    {
        pair.left[1] = 5;
        pair.right[2] = pair.right[1] + 1;
    }
    CHECK(values[1] == 5 && values[2] == 6 && !isPresent(values));
}

static void pointerIsNotAttachedToAFirstprivateCopy(void)
{
    int values[4] = {1, 2, 3, 4};
    struct {
        int *first;
    } view = {values};
#pragma omp target firstprivate(values) map(to : view) map(tofrom : view.first[0 : 4])
    view.first[0] += values[3];
    CHECK_EQUAL(values[0], 5);
}

static void pointerNamedWithItsSectionIsMapped(void)
{
    int values[4] = {1, 2, 3, 4}, *pointer = values;
#pragma omp target enter data map(to : pointer, pointer[0 : 4])
    CHECK(isPresent(&pointer));
#if __clang_major__ >= 19 /* older releases do not ask for the attachment */
    CHECK_ATTACHED(pointer);
#endif
#pragma omp target exit data map(release : pointer, pointer[0 : 4])
    CHECK(!isPresent(&pointer) && !isPresent(values));
}

static void updatesGoRoundAttachedPointers(void)
{
    int target[2] = {0};
    struct {
        int first, *left, *right;
        unsigned char middle[3];
        int *last;
    } small = {0, target, target + 1, {0}, target};
#pragma omp target data map(to : small, small.left[0 : 2], small.right[0 : 1], small.last[0 : 2])
    for (int round = 1; round <= 3; round++) {
        small.first = small.middle[2] = (unsigned char)round;
#pragma omp target update to(small)
        CHECK_ATTACHED(small.left);
        CHECK_ATTACHED(small.right);
        CHECK_ATTACHED(small.last);
        small.first = small.middle[2] = 0;
#pragma omp target update from(small)
        CHECK(small.first == round && small.middle[2] == round && small.right == target + 1 && small.last == target);
        small.first = small.middle[2] = 0;
#pragma omp target update from(small.middle)
        CHECK(small.first == 0 && small.middle[2] == round);
    }
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(onlyNamedMembersAreCopied);
    RUN(membersOfAPresentStructAreNotCopied);
    RUN(partlyMappedStructStaysAligned);
    RUN(hostPointerSurvivesTheCopyBack);
    RUN(pointerIsAttachedToAnOffsetSection);
    RUN(copiesSkipAttachedPointers);
    RUN(pointeeMappedLaterIsAttached);
    RUN(samePointeeAtANewDeviceAddressIsAttachedAgain);
    RUN(newStructIsAttachedToAPresentPointee);
    RUN(attachmentEndsWithItsStruct);
    RUN(rowsOfAPointerTableAreAttached);
    RUN(chainOfPointersIsAttachedLinkByLink);
    RUN(twoPointersShareOnePointee);
    RUN(pointerIsNotAttachedToAFirstprivateCopy);
    RUN(pointerNamedWithItsSectionIsMapped);
    RUN(updatesGoRoundAttachedPointers);
    return endChecks();
}
