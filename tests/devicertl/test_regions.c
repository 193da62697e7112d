/* Parallel regions, barriers, locks, tasks and memory, in every mode and with warps of both sizes. */
#include "simulator.h"

#include "devicertl/gpu/heap.h"

#include <string.h>

enum { BLOCKS = 3, ROUNDS = 120 };

static int32_t asked[2];
static uint32_t counts[BLOCKS], phases[BLOCKS][256];
static void (*region)(void);

static uint32_t sizeFor(int32_t threads)
{
    return threads < 0 ? threadLimit() : smallerOf(threads, threadLimit());
}

static void runTwoRegions(void)
{
    for (size_t at = 0; at < COUNT_OF(asked); at++) {
        REQUIRE(omp_get_level() == 0 && omp_get_num_threads() == 1 && omp_get_thread_num() == 0);
        runParallel(asked[at], region);
    }
    REQUIRE(counts[omp_get_team_num()] == sizeFor(asked[0]) + sizeFor(asked[1]));
}

/* Each thread of each region adds one to its team's count. */
static void runEverywhere(void (*body)(void))
{
    region = body;
    for (int round = 0; round < ROUNDS; round++) {
        memset(counts, 0, sizeof counts);
        for (size_t at = 0; at < COUNT_OF(asked); at++)
            asked[at] = randomBelow(3) ? 1 + (int32_t)randomBelow(130) : randomBelow(2) ? -1 : 64;
        runKernel(randomLaunch(BLOCKS), runTwoRegions);
    }
}

static void passBarriers(void)
{
    uint32_t *phase = phases[omp_get_team_num()];
    for (uint32_t step = 0; step < 3; step++) {
        phase[omp_get_thread_num()] = step;
        __kmpc_barrier(HERE);
        for (int other = 0; other < omp_get_num_threads(); other++)
            REQUIRE(phase[other] == step);
        __kmpc_barrier(HERE);
    }
    REQUIRE(__kmpc_single(HERE) == (omp_get_thread_num() == 0) &&
            __kmpc_masked(HERE, 2) == (omp_get_thread_num() == 2));
    counts[omp_get_team_num()]++;
}

static void barriersHoldTheWholeTeam(void **state UNUSED)
{
    runEverywhere(passBarriers);
}

static void runInnermost(void)
{
    int32_t hasLast = 0, lower = 0, upper = 9, stride = 1, chunks = 0;
    __kmpc_barrier(HERE);
    __kmpc_dispatch_init_4(HERE, SCHEDULE_DYNAMIC, lower, upper, 1, 1);
    while (__kmpc_dispatch_next_4(HERE, &hasLast, &lower, &upper, &stride))
        chunks++;
    REQUIRE(chunks == 1 && lower == 0 && upper == 9 && hasLast);
    REQUIRE(omp_get_level() == 3 && omp_get_num_threads() == 1 && omp_get_thread_num() == 0);
    REQUIRE(omp_get_team_size(2) == 1 && omp_get_team_size(4) == -1);
    REQUIRE(omp_get_active_level() == (omp_get_team_size(1) > 1));
    REQUIRE(omp_get_ancestor_thread_num(1) < omp_get_team_size(1));
    counts[omp_get_team_num()]++;
}

static void runMiddle(void)
{
    __gpu_thread_suspend();
    runParallel(-1, runInnermost);
}

static void runOutermost(void)
{
    int number = omp_get_thread_num();
    runParallel(4, runMiddle);
    REQUIRE(omp_get_level() == 1 && omp_get_thread_num() == number);
}

static void nestedRegionsHaveOneThread(void **state UNUSED)
{
    runEverywhere(runOutermost);
}

static uint32_t criticalName[8], insideCritical;
static Lock lock;

/* As clang does, the lanes of a warp take turns. */
static void enterCriticalSections(void)
{
    for (uint32_t lane = 0; lane < 2; lane++) {
        if (laneInWarp() == lane) {
            __kmpc_critical(HERE, criticalName);
            omp_set_nest_lock(&lock);
            REQUIRE(++insideCritical == 1 && omp_test_nest_lock(&lock) == 2);
            omp_unset_nest_lock(&lock);
            insideCritical--;
            omp_unset_nest_lock(&lock);
            __kmpc_end_critical(HERE, criticalName);
        }
        if (omp_get_num_threads() > 1)
            __gpu_sync_lane(laneMaskAmong(omp_get_num_threads()));
    }
    counts[omp_get_team_num()]++;
}

static void criticalSectionsExcludeOtherTeamsToo(void **state UNUSED)
{
    omp_init_lock(&lock);
    runEverywhere(enterCriticalSections);
}

static void holdBlocks(void *(*allocate)(size_t), void (*release)(void *, size_t))
{
    unsigned char mark = omp_get_thread_num() + 85 * omp_get_team_num(), *held[2];
    size_t sizes[] = {1 + randomBelow(40), randomBelow(8) ? 1 + randomBelow(100) : 3000};
    for (size_t at = 0; at < 2; at++) {
        held[at] = allocate(sizes[at]);
        REQUIRE(held[at] && (uintptr_t)held[at] % ALIGNMENT == 0);
        memset(held[at], mark, sizes[at]);
    }
    for (size_t at = 2; at-- > 0;) {
        __gpu_thread_suspend();
        for (size_t byte = 0; byte < sizes[at]; byte++)
            REQUIRE(held[at][byte] == mark);
        release(held[at], sizes[at]);
    }
    counts[omp_get_team_num()]++;
}

static void holdSharedBlocks(void)
{
    holdBlocks(__kmpc_alloc_shared, __kmpc_free_shared);
    __kmpc_barrier(HERE);
    REQUIRE(arenaState == 0);
}

static void sharedVariablesNeverOverlap(void **state UNUSED)
{
    runEverywhere(holdSharedBlocks);
}

static void releaseToPool(void *address, size_t size UNUSED)
{
    returnToPool(address);
}

static void holdPoolBlocks(void)
{
    REQUIRE(!allocateFromPool(__omp_rtl_device_memory_pool.size) && !allocateFromPool(SIZE_MAX));
    holdBlocks(allocateFromPool, releaseToPool);
}

/* The rounds together ask for many times the pool. */
static void theHeapReusesItsBlocks(void **state UNUSED)
{
    static _Alignas(ALIGNMENT) char pool[1 << 20];
    __omp_rtl_device_memory_pool = (MemoryPool){pool, sizeof pool};
    runEverywhere(holdPoolBlocks);
}

typedef struct {
    Task task;
    uint64_t lower, upper;
    int32_t hasLast;
} LoopTask;

static struct {
    uint64_t next, tasks, destroyed;
} taskloop;

/* Like an untied task, it gives way once before it does its work. */
static int32_t runLoopTask(int32_t caller UNUSED, Task *task)
{
    const LoopTask *loop = (LoopTask *)task;
    if (task->part++ == 0)
        return __kmpc_omp_task(HERE, task);
    REQUIRE(loop->lower == taskloop.next && *(int *)task->sharedVariables == 42);
    REQUIRE(loop->hasLast == (loop->upper == 99));
    taskloop.next = loop->upper + 1;
    taskloop.tasks++;
    return 0;
}

static int32_t destroyLoopTask(int32_t caller UNUSED, Task *task UNUSED)
{
    return (int32_t)taskloop.destroyed++;
}

static void duplicateLoopTask(Task *copy, Task *original UNUSED, int32_t hasLast)
{
    ((LoopTask *)copy)->hasLast = hasLast;
}

static void runTaskloops(void)
{
    static const int32_t cases[][4] = {{0, 0, 0, 1}, {1, 30, 0, 3}, {1, 30, 1, 4}, {2, 7, 0, 7}, {2, 500, 0, 100}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        memset(&taskloop, 0, sizeof taskloop);
        LoopTask *loop = (LoopTask *)__kmpc_omp_task_alloc(HERE, 8, sizeof *loop, sizeof(int), runLoopTask);
        loop->task.destroy = destroyLoopTask;
        *(int *)loop->task.sharedVariables = 42;
        loop->lower = 0, loop->upper = 99;
        __kmpc_taskloop_5(HERE, &loop->task, true, &loop->lower, &loop->upper, 1, true, cases[at][0], cases[at][1],
                          cases[at][2], duplicateLoopTask);
        REQUIRE(taskloop.next == 100 && taskloop.tasks == (uint64_t)cases[at][3]);
        REQUIRE(taskloop.destroyed == taskloop.tasks + 1 && arenaState == 0);
    }
}

static void taskloopsFollowTheirClauses(void **state UNUSED)
{
    runKernel((Launch){.warpSize = 32, .blocks = 1, .threads = 64, .mode = MODE_GENERIC}, runTaskloops);
}

static void indirectCallsAreTranslated(void **state UNUSED)
{
    static const IndirectCall calls[] = {{10, 1}, {20, 2}, {30, 3}, {40, 4}, {50, 5}};
    __omp_rtl_device_environment.indirectCalls = calls;
    for (uint64_t count = 0; count <= COUNT_OF(calls); count++) {
        __omp_rtl_device_environment.indirectCallCount = count;
        for (uintptr_t host = 5; host < 60; host += 5)
            assert_int_equal((uintptr_t)__llvm_omp_indirect_call_lookup((void *)host),
                             host % 10 == 0 && host / 10 <= count ? host / 10 : host);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(barriersHoldTheWholeTeam),
        cmocka_unit_test(nestedRegionsHaveOneThread),
        cmocka_unit_test(criticalSectionsExcludeOtherTeamsToo),
        cmocka_unit_test(sharedVariablesNeverOverlap),
        cmocka_unit_test(theHeapReusesItsBlocks),
        cmocka_unit_test(taskloopsFollowTheirClauses),
        cmocka_unit_test(indirectCallsAreTranslated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
