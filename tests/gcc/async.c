/* OpenACC's queues. A kernel that spins on a gate in the host's memory holds its queue up until the host opens that. */
#include "gcc.h"

#include <sched.h>

enum { LARGE = 1 << 18 };

static void holdUp(__attribute__((unused)) int queue, int *gate)
{
    uintptr_t address = (uintptr_t)gate;
#pragma acc serial async(queue) firstprivate(address)
    while (!__atomic_load_n((int *)address, __ATOMIC_ACQUIRE))
        ;
}

static void openGate(int *gate)
{
    __atomic_store_n(gate, 1, __ATOMIC_RELEASE);
}

static void aQueueDefersCopiesAndKernels(void)
{
    int gate = 0, *values = newRising(LARGE, 0);
    holdUp(1, &gate);
#pragma acc enter data copyin(values[0 : LARGE]) async(1)
    CHECK(acc_is_present(values, LARGE * sizeof *values));
    for (int step = 1; step <= 3; step++) {
#pragma acc parallel loop present(values[0 : LARGE]) async(1)
        for (int i = 0; i < LARGE; i++)
            values[i] += step;
    }
#pragma acc exit data copyout(values[0 : LARGE]) async(1)
    CHECK(!acc_is_present(values, 1) && !acc_async_test(1) && !acc_async_test_all() && acc_async_test(2));
    CHECK(isRising(values, LARGE, 0));
    openGate(&gate);
#pragma acc wait(1)
    CHECK(isRising(values, LARGE, 6) && acc_async_test_all());
    free(values);
}

static void aCopyInFollowsAnEarlierCopyOut(void)
{
    int gate = 0, *values = newRising(COUNT, 0);
    holdUp(acc_async_noval, &gate);
    for (int step = 0; step < 5; step++) {
#pragma acc parallel copy(values[0 : COUNT]) async
        values[0] += step;
    }
    openGate(&gate);
#pragma acc wait
    CHECK_EQUAL(values[0], 10);
    free(values);
}

static void aRegionTakesAScalarThatIsOnItsWayBack(void)
{
    int *values = newRising(COUNT, 0);
#pragma acc data copy(values[0 : COUNT])
    for (int step = 0; step < 40; step++) {
        int gate = 0, amount = 0;
#pragma acc enter data copyin(amount)
        holdUp(1, &gate);
#pragma acc parallel present(amount) async(1)
        amount = 2;
#pragma acc exit data copyout(amount) async(1)
#pragma acc parallel loop present(values[0 : COUNT]) copyin(amount) async(1)
        for (int i = 0; i < COUNT; i++)
            values[i] += amount;
        openGate(&gate);
#pragma acc wait(1)
    }
    CHECK(isRising(values, COUNT, 80));
    free(values);
}

static void aRegionAttachesAPointerThatIsYetToBeDetached(void)
{
    struct {
        int *values;
    } grid = {newRising(COUNT, 0)};
    acc_copyin(&grid, sizeof grid);
    acc_copyin(grid.values, COUNT * sizeof(int));
    for (int step = 0; step < 40; step++) {
        int gate = 0;
        acc_attach((void **)&grid.values);
        holdUp(1, &gate);
        acc_detach_async((void **)&grid.values, 1);
#pragma acc parallel loop present(grid.values[0 : COUNT]) async(1)
        for (int i = 0; i < COUNT; i++)
            grid.values[i]++;
        openGate(&gate);
#pragma acc wait(1)
    }
    CHECK(isRising(grid.values, COUNT, 0));
    acc_copyout(grid.values, COUNT * sizeof(int));
    acc_delete(&grid, sizeof grid);
    CHECK(isRising(grid.values, COUNT, 40));
    free(grid.values);
}

static void queuesRunApartUnlessTheyWait(void)
{
    int gate = 0, first[1] = {0}, *apart = newRising(COUNT, 0), *after = newRising(COUNT, 0);
#pragma acc enter data copyin(first)
    holdUp(1, &gate);
#pragma acc parallel present(first) async(1)
    first[0] = 7;
#pragma acc parallel copy(apart[0 : COUNT]) async(2)
    apart[0] = 1;
#pragma acc parallel present(first) copy(after[0 : COUNT]) async(3) wait(1)
    after[0] = first[0];
    while (!acc_async_test(2))
        sched_yield();
    CHECK(apart[0] == 1 && after[0] == 0 && !acc_async_test(3));
    acc_wait_all_async(4);
    openGate(&gate);
    acc_wait(4);
    CHECK_EQUAL(after[0], 7);
#pragma acc exit data delete (first)
    free(apart);
    free(after);
}

/* GCC copies the loop's counter to the device and back. */
static void scalarsComeBackBeforeTheHostMovesOn(void)
{
    int *values = newRising(COUNT, 0), rounds = 0;
#pragma acc data copy(values[0 : COUNT])
    for (int i = 0; i < COUNT; i++, rounds++) {
#pragma acc kernels async(i % 3)
        values[i] += 1;
    }
    CHECK(rounds == COUNT && isRising(values, COUNT, 1));
    free(values);
}

static void addLater(int *values, int amount)
{
    int amounts[2] = {amount, amount};
#pragma acc parallel loop present(values[0 : COUNT]) copyin(amounts) async(5)
    for (int i = 0; i < COUNT; i++)
        values[i] += amounts[i % 2];
}

static void manyStepsOutliveTheirCallers(void)
{
    int *values = newRising(COUNT, 0);
#pragma acc data copy(values[0 : COUNT])
    for (int step = 0; step < 5000; step++)
        addLater(values, step % 3);
    CHECK(isRising(values, COUNT, 4999));
    free(values);
}

static void countOnQueue(int queue)
{
    int *values = newRising(COUNT, 0);
    for (int step = 0; step < 200; step++) {
#pragma acc parallel loop copy(values[0 : COUNT]) async(queue)
        for (int i = 0; i < COUNT; i++)
            values[i]++;
    }
    acc_wait(queue);
    CHECK(isRising(values, COUNT, 200));
    free(values);
}

static void threadsHaveTheirOwnQueues(void)
{
#pragma omp parallel num_threads(4)
    countOnQueue(omp_get_thread_num() * 8);
}

static void memoryRoutinesTakeTheirTurn(void)
{
    int gate = 0, sent = 5, received = 0, *device = acc_malloc(sizeof sent);
    holdUp(1, &gate);
    acc_memcpy_to_device_async(device, &sent, sizeof sent, 1);
    acc_memcpy_from_device_async(&received, device, sizeof sent, 1);
    CHECK_EQUAL(received, 0);
    openGate(&gate);
    acc_wait_all();
    CHECK_EQUAL(received, 5);
    acc_free(device);
}

int main(int argc, char **argv)
{
    beginGccChecks(argc, argv);
    RUN(aQueueDefersCopiesAndKernels);
    RUN(aCopyInFollowsAnEarlierCopyOut);
    RUN(aRegionTakesAScalarThatIsOnItsWayBack);
    RUN(aRegionAttachesAPointerThatIsYetToBeDetached);
    RUN(queuesRunApartUnlessTheyWait);
    RUN(scalarsComeBackBeforeTheHostMovesOn);
    RUN(manyStepsOutliveTheirCallers);
    RUN(threadsHaveTheirOwnQueues);
    RUN(memoryRoutinesTakeTheirTurn);
    return endChecks();
}
