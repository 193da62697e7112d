/* A short way through most of the driver's calls. A wrong value ends it with status 3, unlike an error of Ferry's. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) ((condition) ? (void)0 : (printf("wrong: %s\n", #condition), fflush(stdout), _Exit(3)))

#pragma omp declare target
static volatile int constructed;

struct Witness {
    int position;
    Witness() : position((constructed = constructed + 1) + 10 * omp_is_initial_device())
    {
    }
    ~Witness()
    {
#ifdef __AMDGPU__ /* which has no printf without a C library for the GPU; the twin prints instead */
        constructed = constructed - 1;
#else
        if (position < 10)
            printf("destroyed %d\n", position);
#endif
    }
};
Witness early, middle, late;

__attribute__((constructor(300))) static void prepareSecond()
{
    constructed = constructed + 4;
}

__attribute__((constructor(200))) static void prepareFirst()
{
    constructed = -4;
}
#pragma omp end declare target

enum { SMALL = 64, LARGE = 1 << 17 };
static int small[SMALL], large[LARGE], grid[8][8];

static bool mapAndReduce()
{
    int sum = 0, order = 0, onHost = 0;
    small[1] = 5;
    large[LARGE - 1] = 7;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(tofrom : small, large, order, onHost)
    for (int i = 0; i < 2; i++) {
        sum += small[i]++ + large[LARGE - 1 - i]++;
        order = 100 * early.position + 10 * middle.position + late.position;
        onHost = omp_is_initial_device();
    }
    EXPECT(sum == 12 && small[1] == 6 && large[LARGE - 1] == 8 && (onHost || order == 123));
    return !onHost;
}

static void updateAndOverlap()
{
#pragma omp target enter data map(to : grid)
    grid[7][2] = 3;
#pragma omp target update to(grid[0 : 8][2 : 1])
#pragma omp target nowait depend(inout : grid)
    grid[7][2] *= 2;
#pragma omp target exit data map(from : grid) depend(inout : grid)
    EXPECT(grid[7][2] == 6);
}

/* These routines report failure to the program, which then ends as Ferry would. */
static void copyBetweenDevices()
{
    int host = omp_get_initial_device(), last = omp_get_num_devices() - 1, value = 9, result = 0;
    void *first = omp_target_alloc(sizeof value, 0), *second = omp_target_alloc(sizeof value, last);
    if (!first || !second || omp_target_memcpy(first, &value, sizeof value, 0, 0, 0, host) ||
        omp_target_memcpy(second, first, sizeof value, 0, 0, last, 0) ||
        omp_target_memcpy(&result, second, sizeof value, 0, 0, host, last))
        exit(1);
    EXPECT(result == value);
}

int main()
{
    bool onDevice = mapAndReduce();
    updateAndOverlap();
    if (onDevice)
        copyBetweenDevices();
    puts(onDevice ? "device" : "host");
}
