/* The driver-API benchmark's kernels. Built for x86-64, they are the twins that the driver double runs. */
#include "kernels.h"

#ifdef __NVPTX__
#define KERNEL __attribute__((nvptx_kernel)) void
#define FIRST_INDEX (__nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() + __nvvm_read_ptx_sreg_tid_x())
#define INDEX_STEP (__nvvm_read_ptx_sreg_nctaid_x() * __nvvm_read_ptx_sreg_ntid_x())
#else
#define KERNEL void
#define FIRST_INDEX 0
#define INDEX_STEP 1
#endif

KERNEL empty(void)
{
}

KERNEL incrementSeven(double *a, double *b, double *c, double *d, double *e, double *f, double *g)
{
    a[0]++;
    b[0]++;
    c[0]++;
    d[0]++;
    e[0]++;
    f[0]++;
    g[0]++;
}

KERNEL incrementAll(double *values, long length)
{
    for (long i = FIRST_INDEX; i < length; i += INDEX_STEP)
        values[i]++;
}

KERNEL incrementCell(Cell *cell)
{
    cell->values[0]++;
}

/* For one warp. */
KERNEL addUp(const double *values, long length, double *total)
{
    double sum = 0;
    for (long i = FIRST_INDEX; i < length; i += INDEX_STEP)
        sum += values[i];
#ifdef __NVPTX__
    __nvvm_atom_add_gen_d(total, sum);
#else
    *total += sum;
#endif
}

#ifdef __NVPTX__
#define STREAM(name, statement)                                 \
    KERNEL name(double *a, double *b, double *c, long length)   \
    {                                                           \
        for (long i = FIRST_INDEX; i < length; i += INDEX_STEP) \
            statement;                                          \
    }

STREAM(streamStart, (a[i] = 1, b[i] = 2, c[i] = 0))
STREAM(streamCopy, c[i] = a[i])
STREAM(streamMul, c[i] = STREAM_SCALE * b[i])
STREAM(streamAdd, c[i] = a[i] + b[i])
STREAM(streamTriad, c[i] = a[i] + STREAM_SCALE * b[i])

/* Leaves one sum for each block, for the host to add. */
static void addUpBlock(double sum, double *sums)
{
    static __attribute__((address_space(3), loader_uninitialized)) double partial[REDUCING_THREADS];
    int thread = __nvvm_read_ptx_sreg_tid_x();
    partial[thread] = sum;
    for (int half = REDUCING_THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (thread < half)
            partial[thread] += partial[thread + half];
    }
    if (thread == 0)
        sums[__nvvm_read_ptx_sreg_ctaid_x()] = partial[0];
}

#define REDUCTION(name, value)                                   \
    KERNEL name(double *a, double *b, double *sums, long length) \
    {                                                            \
        double sum = 0;                                          \
        for (long i = FIRST_INDEX; i < length; i += INDEX_STEP)  \
            sum += value;                                        \
        addUpBlock(sum, sums);                                   \
    }

REDUCTION(streamDot, a[i] * b[i])
REDUCTION(streamSum, a[i])
#endif
