// expects: every device has its own declare target variables, and link variables exist only while mapped.
#include "check.h"

#pragma omp declare target
int counter = 5;
int table[4] = {1, 2, 3, 4};
int perDevice;
int *globalPointer;
static int fileLocal = 7;
#pragma omp end declare target

int linked[4] = {1, 2, 3, 4};
struct {
    int *values;
} linkedHolder;
#pragma omp declare target link(linked, linkedHolder)

#pragma omp declare target
static int addToCounter(int amount)
{
    return counter += amount;
}

static int sumLinked(void)
{
    return linked[0] + linked[3];
}

static uintptr_t readGlobalPointer(void)
{
    return (uintptr_t)globalPointer;
}
#pragma omp end declare target

static void deviceCopyStartsFromTheInitialiser(void)
{
    int seen = 0;
    counter = 100;
    CHECK(isPresent(&counter));
#pragma omp target map(from : seen)
    seen = addToCounter(1);
    CHECK(seen == 6 && counter == 100);
#pragma omp target update from(counter)
    CHECK_EQUAL(counter, 6);
}

static void onlyAlwaysCopiesAndNothingUnmaps(void)
{
    table[1] = 20;
#pragma omp target map(tofrom : table)
    table[2] = table[1];
    CHECK(table[2] == 3 && readOnDevice(&table[2]) == 2);
#pragma omp target map(always, tofrom : table[1 : 2])
    table[2] = table[1];
    CHECK_EQUAL(table[2], 20);
#pragma omp target exit data map(delete : table)
    CHECK_EQUAL(readOnDevice(&table[3]), 4);
}

/* Later compilers refuse to. */
#if __clang_major__ == 14
static void staticVariableCanBeUpdated(void)
{
    fileLocal = 8;
#pragma omp target update to(fileLocal)
#pragma omp target
    fileLocal *= 2;
#pragma omp target update from(fileLocal)
    CHECK_EQUAL(fileLocal, 16);
}
#endif

static void devicesDoNotShareVariables(void)
{
    for (int device = 0; device < omp_get_num_devices(); device++) {
#pragma omp target device(device)
        perDevice += 10 + device;
    }
    CHECK_EQUAL(perDevice, 0);
    for (int device = 0; device < omp_get_num_devices(); device++) {
#pragma omp target update from(perDevice) device(device)
        CHECK_EQUAL(perDevice, 10 + device);
    }
}

static void globalPointerIsAttached(void)
{
    int values[2] = {1, 2};
    uintptr_t seen = 0;
    globalPointer = values;
#pragma omp target data map(to : globalPointer[0 : 2])
    {
#pragma omp target map(from : seen)
        seen = readGlobalPointer();
        CHECK_EQUAL(seen, deviceAddressOf(values));
#pragma omp target update from(globalPointer)
        CHECK(globalPointer == values);
    }
    globalPointer = NULL;
}

static void linkVariableIsMappedOnDemand(void)
{
    for (int round = 0; round < 2; round++) {
        CHECK(!isPresent(linked));
        linked[0] = 10 * round;
#pragma omp target data map(tofrom : linked)
        {
            linked[0] = -1;
#pragma omp target map(alloc : linked)
            linked[1] = sumLinked();
            CHECK_EQUAL(readOnDevice(&linked[1]), 10 * round + 4);
        }
        CHECK_EQUAL(linked[1], 10 * round + 4);
    }
}

static void linkVariablesPointerIsAttached(void)
{
    int values[2] = {1, 2};
    linkedHolder.values = values;
#pragma omp target map(to : linkedHolder) map(tofrom : linkedHolder.values[0 : 2])
    linkedHolder.values[1] += linkedHolder.values[0];
    CHECK(values[0] == 1 && values[1] == 3);
    linkedHolder.values = NULL;
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(deviceCopyStartsFromTheInitialiser);
    RUN(onlyAlwaysCopiesAndNothingUnmaps);
#if __clang_major__ == 14
    RUN(staticVariableCanBeUpdated);
#endif
    RUN(devicesDoNotShareVariables);
    RUN(globalPointerIsAttached);
    RUN(linkVariableIsMappedOnDemand);
    RUN(linkVariablesPointerIsAttached);
    return endChecks();
}
