/* copyprivate, doacross loops, final tasks, and `atomic` on wide values. */
#include "simulator.h"

#include <string.h>

enum { ROUNDS = 40, WORDS = 50, ITERATIONS = 70, MOST_BLOCKS = 2 };

static void (*currentRegion)(void);
static int32_t threadsAsked;

static void runCurrentRegion(void)
{
    runParallel(threadsAsked, currentRegion);
}

static void runRegionAnyhow(void (*region)(void))
{
    currentRegion = region;
    threadsAsked = randomBelow(2) ? -1 : 1 + (int32_t)randomBelow(70);
    runKernel(randomLaunch(MOST_BLOCKS), runCurrentRegion);
}

static void copyWords(void *to, void *from)
{
    REQUIRE(!isOnAnotherStack(to) && !isOnAnotherStack(from));
    memcpy(to, from, WORDS * sizeof(uint32_t));
}

static void copyThreeArrays(void *to, void *from)
{
    REQUIRE(!isOnAnotherStack(to) && !isOnAnotherStack(from));
    for (int at = 0; at < 3; at++)
        copyWords(((void **)to)[at], ((void **)from)[at]);
}

static void broadcastArrays(void)
{
    static uint32_t notOnTheStack[MOST_BLOCKS][256][WORDS];
    uint32_t first[WORDS], second[WORDS], third[WORDS];
    uint32_t *arrays[] = {second, notOnTheStack[omp_get_team_num()][threadInBlock()], first, third};
    for (uint32_t turn = 0; turn < 2; turn++) {
        bool isSource = __kmpc_single(HERE);
        for (uint32_t at = 0; at < 4 * WORDS; at++)
            arrays[at / WORDS][at % WORDS] = isSource ? at + turn + omp_get_team_num() : 0;
        __kmpc_copyprivate(HERE, 3 * sizeof(void *), (void *)arrays, copyThreeArrays, isSource);
        __kmpc_copyprivate(HERE, 0, third, copyWords, isSource);
        for (uint32_t at = 0; at < 4 * WORDS; at++)
            REQUIRE(arrays[at / WORDS][at % WORDS] == at + turn + omp_get_team_num());
    }
}

static void copyprivateReachesEveryThread(void **state UNUSED)
{
    for (int round = 0; round < ROUNDS; round++)
        runRegionAnyhow(broadcastArrays);
}

static int32_t kind, chunkSize, nextIteration[MOST_BLOCKS];

static void runIterations(int32_t lower, int32_t upper)
{
    for (int32_t at = lower; at <= upper && at < ITERATIONS; at++) {
        REQUIRE(nextIteration[omp_get_team_num()] == at);
        __gpu_thread_suspend();
        nextIteration[omp_get_team_num()]++;
    }
}

/* As clang writes it, and then an ordinary loop, which is shared out again. */
static void runDoacrossLoop(void)
{
    int32_t hasLast = false, lower = 0, upper = ITERATIONS - 1, stride = 1;
    __kmpc_doacross_init(HERE, 1, NULL);
    if (kind == SCHEDULE_STATIC || kind == SCHEDULE_STATIC_CHUNKED) {
        __kmpc_for_static_init_4(HERE, kind, &hasLast, &lower, &upper, &stride, 1, chunkSize);
        for (; lower < ITERATIONS; lower += stride, upper += stride)
            runIterations(lower, upper);
    } else {
        __kmpc_dispatch_init_4(HERE, kind, lower, upper, 1, chunkSize);
        while (__kmpc_dispatch_next_4(HERE, &hasLast, &lower, &upper, &stride))
            runIterations(lower, upper);
    }
    __kmpc_doacross_fini(HERE);
    REQUIRE(nextIteration[omp_get_team_num()] == ITERATIONS);
    lower = 0;
    upper = omp_get_num_threads() - 1;
    __kmpc_for_static_init_4(HERE, SCHEDULE_STATIC, &hasLast, &lower, &upper, &stride, 1, 1);
    REQUIRE(lower == omp_get_thread_num() && upper == lower);
}

static void doacrossIterationsRunInOrder(void **state UNUSED)
{
    static const int32_t kinds[] = {SCHEDULE_STATIC, SCHEDULE_STATIC_CHUNKED, SCHEDULE_DYNAMIC, SCHEDULE_GUIDED,
                                    SCHEDULE_RUNTIME};
    for (int round = 0; round < ROUNDS; round++) {
        kind = kinds[round % COUNT_OF(kinds)];
        chunkSize = 1 + (int32_t)randomBelow(5);
        memset(nextIteration, 0, sizeof nextIteration);
        runRegionAnyhow(runDoacrossLoop);
    }
}

static void runTask(bool isFinal, TaskFunction *body)
{
    __kmpc_omp_task(HERE, __kmpc_omp_task_alloc(HERE, isFinal ? 2 : 0, sizeof(Task), 0, body));
}

static void expectNotFinal(void)
{
    REQUIRE(!omp_in_final());
}

static int32_t runChildTask(int32_t caller UNUSED, Task *task UNUSED)
{
    REQUIRE(omp_in_final() == omp_get_thread_num() % 2);
    return 0;
}

static int32_t runParentTask(int32_t caller, Task *task)
{
    runTask(false, runChildTask);
    runParallel(1, expectNotFinal);
    return runChildTask(caller, task);
}

static void runFinalTasksOnOddThreads(void)
{
    expectNotFinal();
    runTask(omp_get_thread_num() % 2, runParentTask);
    expectNotFinal();
}

static void descendantsOfAFinalTaskAreFinal(void **state UNUSED)
{
    for (int round = 0; round < ROUNDS; round++)
        runRegionAnyhow(runFinalTasksOnOddThreads);
}

typedef struct {
    uint64_t parts[2];
} Wide;

void loadWide(size_t size, Wide *place, Wide *value, int order) __asm__("__atomic_load");
bool replaceWide(size_t size, Wide *place, Wide *expected, Wide *value, int order,
                 int failedOrder) __asm__("__atomic_compare_exchange");

static Wide total;

static void addToTotal(void)
{
    Wide seen, next;
    loadWide(sizeof total, &total, &seen, 0);
    do
        next = (Wide){{seen.parts[0] + 1, seen.parts[1] + 2}};
    while (!replaceWide(sizeof total, &total, &seen, &next, 0, 0));
}

static void wideUpdatesAreNotLost(void **state UNUSED)
{
    for (uint32_t warp = 32; warp <= 64; warp *= 2) {
        total = (Wide){0};
        runKernel((Launch){.warpSize = warp, .blocks = 3, .threads = 20, .mode = MODE_SPMD}, addToTotal);
        assert_true(total.parts[0] == 60 && total.parts[1] == 120);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copyprivateReachesEveryThread),
        cmocka_unit_test(doacrossIterationsRunInOrder),
        cmocka_unit_test(descendantsOfAFinalTaskAreFinal),
        cmocka_unit_test(wideUpdatesAreNotLost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
