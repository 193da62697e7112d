/* clang builds this, and it loads library.c as GCC has built it. */
#include "check.h"

int main(int argc, char **argv)
{
    beginChecks(1, argv);
    CHECK_EQUAL(argc, 2);
    int value = 3;
#pragma omp target data map(value)
    {
        writeOnDevice(&value, 4);
        void (*doubleWithGcc)(int *) = dlsym(dlopen(argv[1], RTLD_NOW), "doubleWithGcc");
        CHECK(doubleWithGcc);
        doubleWithGcc(&value);
        CHECK(value == 3 && readOnDevice(&value) == 8);
    }
    CHECK_EQUAL(value, 8);
    return 0;
}
