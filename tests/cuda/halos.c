/* Ranks in a ring exchange halos through device addresses. */
#include "support.h"

#include <mpi.h>

enum { CELLS = 8, STEPS = 3 };

/* Stands in for a GPU-aware MPI, which like UCX works in the thread's current context. */
static void exchangeOnDevice(const int *sent, int to, int *received, int from)
{
    CUdevice device = -1;
    CHECK(currentContext());
    CHECK_CUDA(cuCtxGetDevice(&device));
    CHECK_EQUAL(device, omp_get_default_device());
    int value;
    CHECK_CUDA(cuMemcpyDtoH(&value, (CUdeviceptr)sent, sizeof value));
    MPI_Sendrecv_replace(&value, 1, MPI_INT, to, 0, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_CUDA(cuMemcpyHtoD((CUdeviceptr)received, &value, sizeof value));
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    beginChecks(0, NULL);
    int *cells = newRising(1 + CELLS, rank * CELLS - 1); /* the first is the halo */
#pragma omp target data map(tofrom : cells[0 : 1 + CELLS])
    for (int step = 0; step < STEPS; step++) {
#pragma omp target data use_device_ptr(cells)
        exchangeOnDevice(&cells[CELLS], (rank + 1) % ranks, &cells[0], (rank + ranks - 1) % ranks);
#pragma omp target
        for (int at = CELLS; at > 0; at--)
            cells[at] = cells[at - 1];
    }
    for (int at = 0; at < CELLS; at++)
        CHECK_EQUAL(cells[1 + at], (rank * CELLS + at - STEPS + ranks * CELLS) % (ranks * CELLS));
    printf("rank %d on device %d\n", rank, omp_get_default_device());
    free(cells);
    MPI_Finalize();
    return 0;
}
