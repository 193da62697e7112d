/* `declare target` variables, here and in library.c. */
#include "gcc.h"

int counter = 3, linked[4], declared[4], *cells;
#pragma omp declare target to(counter, cells) link(linked)
#pragma acc declare create(declared)

#pragma omp declare target
#if HAS_BOTH_LANGUAGES
extern int libraryValue;
int readLibraryValue(void);
#endif

static int readLinked(void)
{
    return linked[1];
}

static void doubleCell(int at)
{
    cells[at] *= 2;
}
#pragma omp end declare target

static int counterOn(int device)
{
    int value = 0;
#pragma omp target device(device) map(from : value)
    value = counter++;
    return value;
}

static void eachDeviceHasItsOwn(void)
{
    counter = 10;
#pragma omp target update to(counter) device(0)
    counter = 20;
#pragma omp target update to(counter) device(1)
    counter = 30;
    CHECK(counterOn(0) == 10 && counterOn(1) == 20 && counterOn(0) == 11 && counter == 30);
#pragma omp target update from(counter) device(1)
    CHECK_EQUAL(counter, 21);
}

/* Only a GCC that lists its variables can tell this one from a variable that is mapped. */
static void theFirstValueIsTheInitializer(void)
{
    counter = 50;
    CHECK_EQUAL(counterOn(2), 3);
}

static void aLinkVariableIsMapped(void)
{
    for (int round = 1; round <= 3; round++) {
        int value = 0;
        linked[1] = round;
#pragma omp target map(linked, value)
        value = linked[2] = readLinked();
        CHECK(value == round && linked[2] == round && !isPresent(linked));
    }
}

static void aPointerIsAttached(void)
{
    int values[4] = {1, 2, 3, 4};
    cells = values;
#pragma omp target map(cells[0 : 4])
    doubleCell(cells[1]); /* GCC attaches only a pointer that the region itself uses */
    CHECK(values[2] == 6 && cells == values);
}

/* A GPU's code cannot call another library's. */
#if HAS_BOTH_LANGUAGES
static void aLibrarySeesTheDevicesCopy(void)
{
    int value = 0;
    libraryValue = 8;
#pragma omp target update to(libraryValue)
    libraryValue = 9;
#pragma omp target map(value)
    value = readLibraryValue() + libraryValue;
    CHECK(value == 16 && readLibraryValue() == 9);
}

static void openAccDeclaresToo(void)
{
    declared[0] = 1;
#pragma acc update device(declared[0 : 4])
    declared[0] = 5;
#pragma acc serial async
    declared[1] = declared[0] + 1;
#pragma acc wait
    CHECK_EQUAL(declared[1], 0);
#pragma acc update self(declared[0 : 4])
    CHECK(declared[0] == 1 && declared[1] == 2);
}
#endif

int main(int argc, char **argv)
{
    beginGccChecks(argc, argv);
    RUN(eachDeviceHasItsOwn);
    if (__GNUC__ == 12)
        RUN(theFirstValueIsTheInitializer);
    RUN(aLinkVariableIsMapped);
    RUN(aPointerIsAttached);
#if HAS_BOTH_LANGUAGES
    RUN(aLibrarySeesTheDevicesCopy);
    RUN(openAccDeclaresToo);
#endif
    return endChecks();
}
