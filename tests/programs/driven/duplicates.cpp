/* Variables of a header, in a program and in its library (-DLIBRARY), whose path is the second argument. */
#include "check.h"

#pragma omp begin declare target
inline int coefficients[3] = {1, 2, 3};
inline int *table;
inline const int primes[3] = {2, 3, 5};
inline const int *const lastPrime = &primes[2];
#pragma omp end declare target

/* Adds to a coefficient on the device, and gives its new value. */
static int add(int index, int amount)
{
    int seen = 0;
#pragma omp target map(from : seen)
    seen = primes[index] > *lastPrime ? -1 : (coefficients[index] += amount) + (table ? table[0] : 0);
    return seen;
}

#ifdef LIBRARY
extern "C" int addInLibrary(int index, int amount)
{
    return add(index, amount);
}
#else
static void *library;
static int (*addInLibrary)(int, int);
static const char *libraryPath;

static void openLibrary()
{
    library = dlopen(libraryPath, RTLD_NOW);
    CHECK(library);
    addInLibrary = (int (*)(int, int))dlsym(library, "addInLibrary");
}

static void updateReachesEveryImage()
{
    openLibrary();
    coefficients[1] = 20;
#pragma omp target update to(coefficients[1 : 1])
    CHECK(addInLibrary(1, 0) == 20 && add(1, 0) == 20 && addInLibrary(0, 0) == 1);
}

static void laterLibraryGetsThePresentValue()
{
    CHECK_EQUAL(add(0, 10), 11);
    openLibrary();
    CHECK_EQUAL(addInLibrary(0, 0), 11);
}

static void kernelsSeeEachOthersWrites()
{
    openLibrary();
    for (int round = 1; round <= 3; round++)
        CHECK(addInLibrary(2, 1) == 2 + 2 * round && add(2, 1) == 3 + 2 * round);
    addInLibrary(0, 6);
#pragma omp target update from(coefficients)
    CHECK(coefficients[0] == 7 && coefficients[2] == 9);
}

static void writeOutlivesItsLibrary()
{
    openLibrary();
    addInLibrary(0, 6);
    CHECK(dlclose(library) == 0);
    CHECK_EQUAL(add(0, 0), 7);
}

static void attachmentReachesEveryImage()
{
    openLibrary();
    table = newRising(1, 100);
#pragma omp target data map(to : table[0 : 1])
    {
        table[0] = 0;
        CHECK_EQUAL(addInLibrary(0, 0), 101);
    }
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    libraryPath = argv[2];
    RUN(updateReachesEveryImage);
    RUN(laterLibraryGetsThePresentValue);
    RUN(kernelsSeeEachOthersWrites);
    RUN(writeOutlivesItsLibrary);
    RUN(attachmentReachesEveryImage);
    return endChecks();
}
#endif
