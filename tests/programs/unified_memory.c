// expects: under unified_shared_memory kernels use the host's storage, unless a map says close.
// plugins: host
#pragma omp requires unified_shared_memory

#include "check.h"

#pragma omp declare target
int global = 1;
#pragma omp end declare target

int linked = 1;
#pragma omp declare target link(linked)

static void kernelsUseHostStorage(void)
{
    int mapped = 1, *unmapped = newRising(4, 0);
    uintptr_t address = 0;
#pragma omp target map(to : mapped) map(from : address)
    {
        address = (uintptr_t)&mapped;
        mapped = unmapped[3]++;
    }
    CHECK(address == (uintptr_t)&mapped && mapped == 3 && unmapped[3] == 4);
#if __clang_major__ >= 22
    CHECK(omp_target_is_accessible(unmapped, 4 * sizeof(int), 0));
#endif
    free(unmapped);
}

static void globalsAreTheHosts(void)
{
    global = linked = 5;
#pragma omp target
    {
        global += 1;
        linked += 2;
    }
    CHECK(global == 6 && linked == 7);
}

static void closeMakesACopy(void)
{
    int value = 1;
#pragma omp target data map(close, tofrom : value)
    {
#pragma omp target map(tofrom : value)
        value += 10;
        CHECK_EQUAL(value, 1);
#pragma omp target update from(value)
        CHECK_EQUAL(value, 11);
        writeOnDevice(&value, 12);
    }
    CHECK_EQUAL(value, 12);
}

static void closeStructKeepsItsSharedPointee(void)
{
    int values[2] = {1, 2};
    struct {
        int sum, *values;
    } holder = {0, values};
#pragma omp target data map(close, tofrom : holder)
    {
#pragma omp target map(tofrom : holder, holder.values[0 : 2])
        holder.sum = ++holder.values[0] + holder.values[1];
        CHECK(holder.sum == 0 && values[0] == 2);
    }
    CHECK(holder.sum == 4 && holder.values == values);
}

static void closeLosesNoWrites(void)
{
    int values[2] = {1, 2};
    struct {
        int *values;
    } holder = {values};
    global = linked = 1;
#pragma omp target map(tofrom : holder) map(close, tofrom : holder.values[0 : 2], global, linked)
    holder.values[0] = global = linked = 3;
    CHECK(values[0] == 3 && global == 3 && linked == 3);
#pragma omp target
    global = linked = 4;
    CHECK(global == 4 && linked == 4);
}

int *globalPointer;
#pragma omp declare target(globalPointer)

static void closeBehindAGlobalPointerLosesNoWrites(void)
{
    int values[2] = {1, 2};
    globalPointer = values;
#pragma omp target map(close, tofrom : globalPointer[0 : 2])
    globalPointer[0] = 3;
#pragma omp target data map(close, tofrom : globalPointer[0 : 2])
#pragma omp target
    globalPointer[1] = 4;
    CHECK(values[0] == 3 && values[1] == 4);
}

typedef struct {
    int count, *values;
} Row;
#pragma omp declare mapper(Row row) map(row, row.values[0 : row.count])

static void closeLosesNoWritesInALongList(void)
{
    int values[2] = {1, 2}, cells[50] = {0};
    Row rows[50];
    struct {
        int *values;
    } holder = {values};
    for (int i = 0; i < 50; i++)
        rows[i] = (Row){1, &cells[i]};
#pragma omp target map(tofrom : rows[0 : 50], holder) map(close, tofrom : holder.values[0 : 2])
    holder.values[0] = rows[49].count + 2;
    CHECK_EQUAL(values[0], 3);
}

static void mappedHostStorageIsPresent(void)
{
    int value = 1, *pointer = &value;
#pragma omp target data map(tofrom : value) use_device_ptr(pointer)
    {
        CHECK(pointer == &value);
#pragma omp target map(present, tofrom : value)
        value = 2;
#pragma omp target update from(present : value)
    }
    CHECK_EQUAL(value, 2);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(kernelsUseHostStorage);
    RUN(globalsAreTheHosts);
    RUN(closeMakesACopy);
    RUN(closeStructKeepsItsSharedPointee);
    RUN(closeLosesNoWrites);
    RUN(closeBehindAGlobalPointerLosesNoWrites);
    RUN(closeLosesNoWritesInALongList);
    RUN(mappedHostStorageIsPresent);
    return endChecks();
}
