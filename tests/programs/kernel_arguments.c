// expects: kernels receive implicit maps, firstprivate values and device pointers as OpenMP 5.2 says.
#include "check.h"

typedef struct {
    int count;
    double weight;
} Pair;

static void aggregatesAreTofromAndScalarsFirstprivate(void)
{
    int scalar = 1, array[2] = {2, 3};
    Pair pair = {4, 0.5};
#pragma omp target
    {
        array[0] += scalar;
        pair.count += array[1];
        scalar = 9;
    }
    CHECK(scalar == 1 && array[0] == 3 && pair.count == 7 && !isPresent(array));
}

static void defaultmapChangesTheImplicitRule(void)
{
    int scalar = 1, array[2] = {2, 3};
#pragma omp target defaultmap(tofrom : scalar) defaultmap(firstprivate : aggregate)
    scalar += ++array[1];
    CHECK(scalar == 5 && array[1] == 3);
}

static void implicitMapUsesThePresentPart(void)
{
    int values[10];
    fillRising(values, 10, 0);
#pragma omp target data map(tofrom : values[4 : 3])
    {
#pragma omp target
        values[5] = values[4] + values[6];
        CHECK(values[5] == 5 && !isPresent(values) && isPresent(&values[4]));
    }
    CHECK(values[5] == 10 && !isPresent(&values[4]));
}

static void scalarsOfEveryWidthArrive(void)
{
    volatile int one = 1;
    signed char tiny = -3 * one;
    unsigned short small = 65000 * one;
    long long wide = -(1LL << 60) * one;
    float single = 1.5F * one;
    double precise = -2.25e100 * one;
    bool flag = one;
    int correct = 0;
#pragma omp target map(from : correct)
    correct = tiny == -3 && small == 65000 && wide == -(1LL << 60) && single == 1.5F && precise == -2.25e100 && flag;
    CHECK(correct);
}

#define TEN(macro, prefix)                                                                                \
    macro(prefix##0) macro(prefix##1) macro(prefix##2) macro(prefix##3) macro(prefix##4) macro(prefix##5) \
        macro(prefix##6) macro(prefix##7) macro(prefix##8) macro(prefix##9)
#define SEVENTY(macro) TEN(macro, 1) TEN(macro, 2) TEN(macro, 3) TEN(macro, 4) TEN(macro, 5) TEN(macro, 6) TEN(macro, 7)
#define DECLARE_ARGUMENTS(n) int scalar##n = n, array##n[1] = {n};
#define USE_ARGUMENTS(n) array##n[0] += scalar##n;
#define CHECK_ARGUMENTS(n) CHECK_EQUAL(array##n[0], 2 * n);

static void manyArgumentsKeepTheirOrder(void)
{
    SEVENTY(DECLARE_ARGUMENTS)
#pragma omp target
        {SEVENTY(USE_ARGUMENTS)} SEVENTY(CHECK_ARGUMENTS)
}

static void firstprivateCopiesAreFreshAndAligned(void)
{
    char odd[3] = {1, 2, 3};
    Pair pair = {4, 0.5};
    int large[1500];
    fillRising(large, LENGTH(large), 0);
    for (int round = 0; round < 2; round++) {
        double sum = 0;
#pragma omp target firstprivate(odd, pair, large) map(from : sum)
        {
            sum = odd[2] + pair.weight + large[1499 - round] + large[0];
            odd[2] = 0;
            pair.weight = large[0] = 77;
        }
        CHECK(sum == 1502.5 - round && odd[2] == 3 && pair.weight == 0.5 && large[0] == 0);
    }
}

static void firstprivateIgnoresThePresentCopy(void)
{
    int values[2] = {1, 2}, seen = 0;
#pragma omp target data map(to : values)
    {
        values[0] = 5;
#pragma omp target firstprivate(values) map(from : seen)
        seen = values[0]++;
        CHECK(seen == 5 && readOnDevice(values) == 1);
    }
}

static void pointersFindTheirMappedStorage(void)
{
    int *values = newRising(10, 0), *inside = values + 7, seen = 0;
#pragma omp target data map(to : values[0 : 10])
    {
        values[7] = -1;
#pragma omp target map(from : seen) map(inside[ : 0])
        seen = *inside + inside[-3];
        CHECK(seen == 11 && deviceAddressOf(inside) == deviceAddressOf(values) + 7 * sizeof(int));
    }
    CHECK(!isPresent(values));
    free(values);
}

static void pointerFindsStorageMappedByItsOwnConstruct(void)
{
    int values[4] = {0}, *alias = values + 1;
    long distance = 0;
#pragma omp target map(tofrom : values, distance)
    {
        *alias = 6;
        distance = alias - values;
    }
    CHECK(distance == 1 && values[1] == 6);
}

static void unmappedPointersKeepTheirValue(void)
{
    int value = 0, *unmapped = &value, *null = NULL, none = 0;
    uintptr_t seen[2] = {1, 1};
#pragma omp target map(null[0 : none])
    {
        seen[0] = (uintptr_t)unmapped;
        seen[1] = (uintptr_t)null;
    }
    CHECK(seen[0] == (uintptr_t)&value && seen[1] == 0);
}

static void zeroLengthSectionsMapNothing(void)
{
    int values[2] = {1, 2}, *pointer = values, none = 0;
#pragma omp target data map(tofrom : pointer[0 : none])
    CHECK(!isPresent(values));
}

static void sectionKeepsItsIndices(void)
{
    int *values = newRising(1000, 0);
#pragma omp target map(tofrom : values[900 : 2])
    values[901] += values[900];
    CHECK_EQUAL(values[901], 1801);
    free(values);
}

/* The pointer lies before the mapped bytes, in what OpenMP calls their extended address range. */
static void basePointerFindsItsOffsetSection(void)
{
    int *values = newRising(10, 0);
    uintptr_t seen = 0;
#pragma omp target data map(to : values[4 : 3])
    {
#pragma omp target map(from : seen)
        seen = (uintptr_t)(values + 4);
        CHECK_EQUAL(seen, deviceAddressOf(values + 4));
    }
    free(values);
}

static void useDevicePtrFeedsIsDevicePtr(void)
{
    int *values = newRising(4, 0), *host = values;
#pragma omp target data map(tofrom : values[0 : 4]) use_device_ptr(values)
    {
        CHECK_EQUAL((uintptr_t)values, deviceAddressOf(host));
#pragma omp target is_device_ptr(values)
        values[3] = 30;
    }
    CHECK(values == host && values[3] == 30);
    free(values);
}

static void useDevicePtrTranslatesPresentDataOnly(void)
{
    int values[4] = {0}, absent = 0, *inside = values + 2, *outside = &absent;
#pragma omp target data map(to : values)
    {
#pragma omp target data use_device_ptr(inside, outside)
        CHECK((uintptr_t)inside == deviceAddressOf(values + 2) && outside == &absent);
        CHECK(isPresent(values));
    }
    CHECK(!isPresent(values));
}

static void useDeviceAddrNamesTheDeviceCopy(void)
{
    int scalar = 1, values[4] = {0}, *hostScalar = &scalar, *hostValues = values;
#pragma omp target data map(tofrom : scalar, values)
    {
#pragma omp target data use_device_addr(scalar, values)
        {
            CHECK_EQUAL((uintptr_t)&scalar, deviceAddressOf(hostScalar));
            CHECK_EQUAL((uintptr_t)&values[0], deviceAddressOf(hostValues));
#if __clang_major__ >= 19
#pragma omp target has_device_addr(values)
            values[1] = 8;
            CHECK_EQUAL(readOnDevice(hostValues + 1), 8);
#endif
        }
    }
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(aggregatesAreTofromAndScalarsFirstprivate);
    RUN(defaultmapChangesTheImplicitRule);
    RUN(implicitMapUsesThePresentPart);
    RUN(scalarsOfEveryWidthArrive);
    RUN(manyArgumentsKeepTheirOrder);
    RUN(firstprivateCopiesAreFreshAndAligned);
    RUN(firstprivateIgnoresThePresentCopy);
    RUN(pointersFindTheirMappedStorage);
    RUN(pointerFindsStorageMappedByItsOwnConstruct);
    RUN(unmappedPointersKeepTheirValue);
    RUN(zeroLengthSectionsMapNothing);
    RUN(sectionKeepsItsIndices);
    RUN(basePointerFindsItsOffsetSection);
    RUN(useDevicePtrFeedsIsDevicePtr);
    RUN(useDevicePtrTranslatesPresentDataOnly);
    RUN(useDeviceAddrNamesTheDeviceCopy);
    return endChecks();
}
