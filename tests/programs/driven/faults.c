/* Each case makes a fatal mistake, after printing what the error message has to mention. */
#include "check.h"

#include <pthread.h>

#define MENTIONS(text) puts("mentions " text)
#define MENTIONS_NEXT_LINE() printf("mentions faults.c:%d\n", __LINE__ + 1)

static void mentionsRange(const void *begin, size_t size)
{
    printf("number %p\nnumber %zu\n", begin, size);
}

static void presentOnARegion(void)
{
    int pressure[25] = {0};
    mentionsRange(pressure, sizeof pressure);
    MENTIONS("present");
    MENTIONS("pressure");
    MENTIONS_NEXT_LINE();
#pragma omp target map(present, tofrom : pressure)
    pressure[0]++;
}

static void presentOnAnUpdate(void)
{
    int pressure[25] = {0};
    mentionsRange(pressure + 5, 11 * sizeof(int));
    MENTIONS("pressure[5:11]");
    MENTIONS_NEXT_LINE();
#pragma omp target update from(present : pressure[5 : 11])
}

static void presentOnAnExit(void)
{
    int pressure[25] = {0};
    mentionsRange(pressure, sizeof pressure);
    MENTIONS("pressure");
    MENTIONS_NEXT_LINE();
#pragma omp target exit data map(present, from : pressure)
}

static void presentOnHalfMappedData(void)
{
    int pressure[25] = {0};
#pragma omp target enter data map(to : pressure[10 : 9])
    mentionsRange(pressure, sizeof pressure);
    mentionsRange(pressure + 10, 9 * sizeof(int));
    MENTIONS_NEXT_LINE();
#pragma omp target enter data map(present, alloc : pressure)
}

static void extendSection(int first, int count)
{
    int *density = newRising(100, 0);
#pragma omp target enter data map(to : density[30 : 21])
    mentionsRange(density + 30, 21 * sizeof(int));
    mentionsRange(density + first, count * sizeof(int));
    MENTIONS("density[30:21]");
    MENTIONS("density[first:count]");
    MENTIONS_NEXT_LINE();
#pragma omp target map(tofrom : density[first : count])
    density[first]++;
}

static void sectionExtendedAfter(void)
{
    extendSection(40, 33);
}

static void sectionExtendedBefore(void)
{
    extendSection(10, 23);
}

static void sectionExtendedBothWays(void)
{
    extendSection(1, 99);
}

static void useDevice(int device)
{
    printf("mentions %d\n", device);
    MENTIONS_NEXT_LINE();
#pragma omp target enter data map(to : device) device(device)
}

static void deviceNumberTooLarge(void)
{
    useDevice(77);
}

static void deviceNumberNegative(void)
{
    useDevice(-77);
}

static void defaultDeviceTooLarge(void)
{
    omp_set_default_device(77);
    MENTIONS("77");
    MENTIONS_NEXT_LINE();
#pragma omp target
    {
    }
}

static void deviceMemoryExhausted(void)
{
    char byte, *enormous = &byte;
    size_t size = (size_t)100 << 40;
    printf("number %zu\n", size);
    MENTIONS("memory");
    MENTIONS("enormous[0:size]");
    MENTIONS_NEXT_LINE();
#pragma omp target enter data map(alloc : enormous[0 : size])
}

static void negativeLength(void)
{
    int *density = newRising(4, 0), count = -1;
    MENTIONS("density[0:count]");
    MENTIONS_NEXT_LINE();
#pragma omp target enter data map(to : density[0 : count])
}

static void freeWrongly(void *address, int device)
{
    printf("number %p\n", address);
    MENTIONS("omp_target_free");
    omp_target_free(address, device);
}

static void freeTwice(size_t size)
{
    void *block = omp_target_alloc(size, 0);
    omp_target_free(block, 0);
    freeWrongly(block, 0);
}

static void smallBlockFreedTwice(void)
{
    freeTwice(64);
}

static void largeBlockFreedTwice(void)
{
    freeTwice(64 << 20);
}

static void middleOfABlockFreed(void)
{
    freeWrongly((char *)omp_target_alloc(4096, 0) + 256, 0);
}

static void hostMemoryFreed(void)
{
    freeWrongly(newRising(16, 0), 0);
}

static void blockFreedOnAnotherDevice(void)
{
    freeWrongly(omp_target_alloc(64, 0), 1);
}

static void mappedStorageFreed(void)
{
    int values[16] = {0};
#pragma omp target enter data map(to : values)
    freeWrongly((void *)deviceAddressOf(values), 0);
}

static void *failPresent(void *barrier)
{
    int pressure = 0;
    pthread_barrier_wait(barrier);
#pragma omp target update to(present : pressure)
    return NULL;
}

static void manyThreadsFailTogether(void)
{
    pthread_t threads[8];
    pthread_barrier_t barrier;
    MENTIONS("pressure");
    pthread_barrier_init(&barrier, NULL, LENGTH(threads));
    for (int i = 0; i < LENGTH(threads); i++)
        CHECK(!pthread_create(&threads[i], NULL, failPresent, &barrier));
    pthread_join(threads[0], NULL);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(presentOnARegion);
    RUN(presentOnAnUpdate);
    RUN(presentOnAnExit);
    RUN(presentOnHalfMappedData);
    RUN(sectionExtendedAfter);
    RUN(sectionExtendedBefore);
    RUN(sectionExtendedBothWays);
    RUN(deviceNumberTooLarge);
    RUN(deviceNumberNegative);
    RUN(defaultDeviceTooLarge);
    RUN(deviceMemoryExhausted);
    RUN(negativeLength);
    RUN(smallBlockFreedTwice);
    RUN(largeBlockFreedTwice);
    RUN(middleOfABlockFreed);
    RUN(hostMemoryFreed);
    RUN(blockFreedOnAnotherDevice);
    RUN(mappedStorageFreed);
    RUN(manyThreadsFailTogether);
    return endChecks();
}
