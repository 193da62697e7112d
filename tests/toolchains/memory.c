/* Routines on the program's own memory, with two AMD GPUs that can reach it. */
#include "check.h"

void *omp_target_memset(void *address, int value, size_t size, int device);
void *llvm_omp_target_lock_mem(void *begin, size_t size, int device);
void llvm_omp_target_unlock_mem(void *begin, int device);

enum { SIZE = 10000 };

char variable[SIZE];
#pragma omp declare target to(variable)

static void fillsOrdinaryMemory(void)
{
    char *bytes = calloc(SIZE, 1);
    CHECK(omp_target_memset(bytes + 1, 5, SIZE - 2, 0) && omp_target_memset(bytes + 2, 6, 3, 0));
    CHECK(memcmp(bytes, "\0\5\6\6\6\5", 6) == 0 && bytes[SIZE - 2] == 5 && bytes[SIZE - 1] == 0);
    free(bytes);
    CHECK(omp_target_memset(omp_get_mapped_ptr(variable, 0), 7, SIZE, 0));
#pragma omp target update from(variable)
    CHECK_EQUAL(variable[SIZE - 1], 7);
}

static void locksForTwoGpus(void)
{
    char *bytes = calloc(SIZE, 1);
    for (size_t skipped = 0; skipped <= 100; skipped += 100) {
        CHECK(llvm_omp_target_lock_mem(bytes, SIZE, 0) && llvm_omp_target_lock_mem(bytes + skipped, SIZE - skipped, 1));
        llvm_omp_target_unlock_mem(bytes, 0);
        CHECK(omp_target_is_accessible(bytes + skipped, SIZE - skipped, 1));
        llvm_omp_target_unlock_mem(bytes + skipped, 1);
        CHECK(!omp_target_is_accessible(bytes, 1, 1));
    }
    free(bytes);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(fillsOrdinaryMemory);
    RUN(locksForTwoGpus);
    return endChecks();
}
