/* Reductions of one 64-bit sum. The helper functions do what the compiler's do. */
#include "simulator.h"

#include <string.h>

enum { MOST_BLOCKS = 20 };

static SHARED uint64_t perWarp[32];
static uint64_t slotBuffer[MOST_BLOCKS], expected, result;
static uint32_t slotCount, winners;
static int32_t threadsAsked;

static struct {
    uint32_t arrivals, contributions;
    void *buffer;
} slotLaunch = {.buffer = slotBuffer};

static struct {
    void *buffer, *fallback;
    uint32_t contributions;
} teamSlotLaunch = {.buffer = slotBuffer};

static void shuffle(void *list, int16_t lane, int16_t distance, int16_t method)
{
    uint64_t *sum = list, other = __kmpc_shuffle_int64((int64_t)*sum, distance, (int16_t)warpSize());
    if (method == 0 || (method == 1 && lane < distance) || (method == 2 && lane % 2 == 0 && distance > 0))
        *sum += other;
    else if (method == 1)
        *sum = other;
}

static void gather(void *list, int32_t warps)
{
    __kmpc_barrier(HERE);
    if (laneInWarp() == 0)
        perWarp[threadInBlock() / warpSize()] = *(uint64_t *)list;
    __kmpc_barrier(HERE);
    if (threadInBlock() < (uint32_t)warps)
        *(uint64_t *)list = perWarp[threadInBlock()];
}

static uint64_t readSlot(void *buffer, int32_t slot)
{
    REQUIRE((uint32_t)slot < slotCount);
    uint64_t value = ((uint64_t *)buffer)[slot];
    __gpu_thread_suspend();
    return value;
}

static void copyToSlot(void *buffer, int32_t slot, void *list)
{
    readSlot(buffer, slot);
    ((uint64_t *)buffer)[slot] = *(uint64_t *)list;
}

static void addToSlot(void *buffer, int32_t slot, void *list)
{
    ((uint64_t *)buffer)[slot] = readSlot(buffer, slot) + *(uint64_t *)list;
}

static void copyFromSlot(void *buffer, int32_t slot, void *list)
{
    *(uint64_t *)list = readSlot(buffer, slot);
}

static void addFromSlot(void *buffer, int32_t slot, void *list)
{
    *(uint64_t *)list += readSlot(buffer, slot);
}

static uint64_t newValue(void)
{
    uint64_t value = randomBelow(0);
    expected += value;
    return value;
}

static void finishIf(int32_t hasResult, uint64_t sum)
{
    winners += hasResult;
    result += hasResult ? sum : 0;
}

static void reduceThreads(void)
{
    uint64_t sum = newValue();
    int32_t hasResult = __kmpc_nvptx_parallel_reduce_nowait_v2(NULL, sizeof sum, &sum, shuffle, gather);
    finishIf(hasResult, sum);
}

static void reduceThreadsTwice(void)
{
    reduceThreads();
    reduceThreads();
}

static void (*region)(void);

static void runRegion(void)
{
    runParallel(threadsAsked, region);
}

static void check(Launch launch, void (*body)(void), uint32_t results)
{
    expected = result = winners = 0;
    threadsAsked = randomBelow(2) ? -1 : 1 + (int32_t)randomBelow(launch.threads);
    memset(slotBuffer, 0xa5, sizeof slotBuffer);
    runKernel(launch, body);
    assert_int_equal(winners, results);
    assert_int_equal(result, expected);
}

static void teamsOfEverySize(void **state UNUSED)
{
    region = reduceThreadsTwice;
    for (int round = 0; round < 200; round++)
        check(randomLaunch(1), runRegion, 2);
}

/* Only in a kernel that was SPMD from the start does every thread have a value of its own. */
static void reduceTeams(void)
{
    uint64_t sum = team.mode == MODE_SPMD || !isSpmd() || threadInBlock() == 0 ? newValue() : 0xbad;
    int32_t hasResult =
        team.launchEnvironment == (uintptr_t)&teamSlotLaunch
            ? __kmpc_gpu_xteam_reduce_nowait(NULL, &sum, shuffle, gather, copyToSlot, copyFromSlot, addFromSlot)
            : __kmpc_nvptx_teams_reduce_nowait_v2(NULL, __kmpc_reduction_get_fixed_buffer(), slotCount, sizeof sum,
                                                  &sum, shuffle, gather, copyToSlot, addToSlot, copyFromSlot,
                                                  addFromSlot);
    finishIf(hasResult, sum);
}

/* The counters are never reset here, since each kernel has to leave them at zero. */
static void leaguesOfEverySize(void **state UNUSED)
{
    region = reduceTeams;
    for (int round = 0; round < 300; round++) {
        Launch launch = randomLaunch(randomBelow(4) ? 5 : MOST_BLOCKS);
        bool hasSlotPerTeam = randomBelow(3) == 0, isInRegion = launch.mode == MODE_SPMD && randomBelow(2);
        launch.launchEnvironment = hasSlotPerTeam ? (void *)&teamSlotLaunch : (void *)&slotLaunch;
        slotCount = hasSlotPerTeam ? launch.blocks : 1 + randomBelow(launch.blocks);
        check(launch, isInRegion ? runRegion : reduceTeams, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(teamsOfEverySize), cmocka_unit_test(leaguesOfEverySize)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
