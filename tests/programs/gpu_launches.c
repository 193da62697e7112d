// expects: bare kernels get exactly their grid, and kernels get the dynamic shared memory that they ask for.
// compilers: 19
// plugins: gpu
#include "check.h"

#include <ompx.h>

static void bareKernelGetsItsGrid(void)
{
    enum { BLOCKS = 5, THREADS = 96 };
    int cells[BLOCKS * THREADS] = {0};
#pragma omp target teams ompx_bare num_teams(BLOCKS) thread_limit(THREADS) map(tofrom : cells)
    {
        int cell = ompx_block_id_x() * ompx_block_dim_x() + ompx_thread_id_x();
        cells[cell] += cell + ompx_grid_dim_x();
    }
    CHECK(isRising(cells, BLOCKS * THREADS, BLOCKS));
}

static void teamSharesItsDynamicMemory(void)
{
    enum { COUNT = 8192 };
    int reversed[COUNT];
#pragma omp target parallel ompx_dyn_cgroup_mem(sizeof reversed) map(from : reversed)
    {
        int *shared = llvm_omp_target_dynamic_shared_alloc();
#pragma omp for
        for (int i = 0; i < COUNT; i++)
            shared[i] = COUNT - 1 - i;
#pragma omp for
        for (int i = 0; i < COUNT; i++)
            reversed[i] = shared[COUNT - 1 - i];
    }
    CHECK(isRising(reversed, COUNT, 0));
}

static void kernelsHaveAHeapAndAClock(void)
{
    int works = 0;
#pragma omp target map(from : works)
    {
        double start = omp_get_wtime();
        volatile int *block = malloc(4096);
        works = block && (block[1023] = 1) && omp_get_wtime() >= start && omp_get_wtick() > 0;
        free((void *)block);
    }
    CHECK(works);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(bareKernelGetsItsGrid);
    RUN(teamSharesItsDynamicMemory);
    RUN(kernelsHaveAHeapAndAClock);
    return endChecks();
}
