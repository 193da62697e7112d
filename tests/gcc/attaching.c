/* OpenACC's attachment counts, when threads share a pointer. */
#include "gcc.h"

static struct {
    int *values;
    int other;
} holder;

/* The kernel goes to step 1 and waits for step 2, in the host's memory. */
static int isDetachedInKernel(uintptr_t step)
{
    uintptr_t onHost = (uintptr_t)holder.values;
#pragma acc serial present(holder, holder.values[0 : COUNT])
    {
        ++*(volatile int *)step;
        while (*(volatile int *)step < 2)
            continue;
        if ((uintptr_t)*(int *volatile *)&holder.values == onHost)
            *(volatile int *)step = -1;
    }
    return *(volatile int *)step == -1;
}

static void aKernelKeepsItsAttachmentWhenAnotherThreadDetaches(void)
{
    holder.values = newRising(COUNT, 0);
    static volatile int step = 0, warm = 2;
#pragma acc enter data copyin(holder, holder.values[0 : COUNT])
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
        CHECK(!isDetachedInKernel((uintptr_t)&warm));
        CHECK(!isDetachedInKernel((uintptr_t)&step));
    } else {
        while (step == 0)
            continue;
        acc_detach((void **)&holder.values);
        step = 2;
    }
    acc_delete(holder.values, COUNT * sizeof *holder.values);
#pragma acc exit data delete (holder)
    free(holder.values);
}

static int isDetachedInDataRegion(void)
{
    int *onDevice = NULL;
#pragma acc data copyin(holder.values[0 : COUNT])
    acc_memcpy_from_device((void *)&onDevice, acc_deviceptr((void *)&holder.values), sizeof onDevice);
    return onDevice == holder.values;
}

static void threadsAttachAndDetachTheSamePointer(void)
{
    holder.values = newRising(COUNT, 0);
    int detached = 0;
#pragma acc enter data copyin(holder)
#pragma omp parallel num_threads(4) reduction(+ : detached)
    for (int round = 0; round < 50000; round++)
        detached += isDetachedInDataRegion();
#pragma acc exit data delete (holder)
    CHECK_EQUAL(detached, 0);
    free(holder.values);
}

int main(int argc, char **argv)
{
    beginGccChecks(argc, argv);
    RUN(aKernelKeepsItsAttachmentWhenAnotherThreadDetaches);
    RUN(threadsAttachAndDetachTheSamePointer);
    return endChecks();
}
