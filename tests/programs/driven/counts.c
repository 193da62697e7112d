/* Directives at which Ferry has something to say. Each runs twice, and should be spoken of once. */
#include "check.h"

static int slab[100];
static int *low = slab, *high = slab + 50;

static void enterTogetherAndLeaveApart(void)
{
    int *left = low, *right = high;
    for (int round = 0; round < 2; round++) {
#pragma omp target enter data map(to : slab)
#pragma omp target enter data map(to : left[0 : 10], right[0 : 10])
#pragma omp target exit data map(release : left[0 : 10])
        CHECK(isPresent(slab));
        printf("line %d\n", __LINE__ + 1);
#pragma omp target exit data map(release : right[0 : 10])
        CHECK(!isPresent(slab));
    }
}

static void enterApartAndLeaveTogether(void)
{
    int *left = low, *right = high;
    for (int round = 0; round < 2; round++) {
#pragma omp target enter data map(to : slab)
#pragma omp target enter data map(to : left[0 : 10])
        printf("line %d\n", __LINE__ + 1);
#pragma omp target exit data map(release : left[0 : 10], right[0 : 10])
        CHECK(isPresent(slab));
#pragma omp target exit data map(release : slab)
        CHECK(!isPresent(slab));
    }
}

static void enterAndLeaveTogether(void)
{
    int *left = low, *right = high, *alias = low;
#pragma omp target data map(to : slab)
#pragma omp target data map(to : left[0 : 10], right[0 : 10])
    CHECK(isPresent(slab));
#pragma omp target data map(to : left[0 : 10], alias[0 : 10])
    CHECK(isPresent(slab));
#pragma omp target data map(to : slab)
    CHECK(isPresent(slab));
    CHECK(!isPresent(slab));
}

static void releaseMoreThanIsMapped(void)
{
    for (int round = 0; round < 2; round++) {
#pragma omp target enter data map(to : slab[10 : 5])
        printf("line %d\n", __LINE__ + 1);
#pragma omp target exit data map(release : slab)
        CHECK(!isPresent(&slab[10]));
    }
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(enterTogetherAndLeaveApart);
    RUN(enterApartAndLeaveTogether);
    RUN(enterAndLeaveTogether);
    RUN(releaseMoreThanIsMapped);
    return endChecks();
}
