/* Every schedule hands out each iteration exactly once. The loops around the calls are the compiler's. */
#include "simulator.h"

#include <stdlib.h>

typedef __int128 Wide;

typedef struct {
    Wide lowest, highest;
    void (*startStatic)(bool isDistribute, int32_t *hasLast, Wide *lower, Wide *upper, Wide *stride);
    void (*runDispatch)(int32_t *hasLast);
} LoopType;

typedef struct {
    Wide first, last; /* iteration numbers */
    uint32_t worker;
} Piece;

enum { MOST_PIECES = 4096 };

static struct {
    const LoopType *type;
    Wide lower, upper, count, chunkSize;
    int64_t step;
    int32_t kind;
    int32_t threads;
    uint32_t workers;
    Piece pieces[MOST_PIECES];
    size_t pieceCount;
    uint32_t lastFlags, lastWorker;
} test;

static bool isPast(Wide value, Wide bound)
{
    return test.step > 0 ? value > bound : value < bound;
}

static void record(Wide lower, Wide upper, uint32_t worker)
{
    if (isPast(upper, test.upper))
        upper = test.upper;
    if (isPast(lower, upper))
        return;
    REQUIRE((lower - test.lower) % test.step == 0 && test.pieceCount < MOST_PIECES);
    test.pieces[test.pieceCount++] =
        (Piece){(lower - test.lower) / test.step, (upper - test.lower) / test.step, worker};
}

static void recordLast(int32_t hasLast, uint32_t worker)
{
    test.lastFlags += hasLast != 0;
    if (hasLast)
        test.lastWorker = worker;
}

#define DEFINE_TYPE(suffix, Value, Step)                                                                         \
    static void startStatic##suffix(bool isDistribute, int32_t *hasLast, Wide *lower, Wide *upper, Wide *stride) \
    {                                                                                                            \
        Value first = (Value)test.lower, last = (Value)test.upper;                                               \
        Step distance = 1;                                                                                       \
        (isDistribute ? __kmpc_distribute_static_init_##suffix : __kmpc_for_static_init_##suffix)(               \
            HERE, test.kind, hasLast, &first, &last, &distance, (Step)test.step, (Step)test.chunkSize);          \
        Wide modulus = (Wide)1 << 8 * sizeof(Value);                                                             \
        *lower = first, *upper = last;                                                                           \
        *stride = test.step > 0 ? (distance <= 0 ? distance + modulus : distance)                                \
                                : (distance >= 0 ? distance - modulus : distance);                               \
    }                                                                                                            \
    static void runDispatch##suffix(int32_t *hasLast)                                                            \
    {                                                                                                            \
        Value lower = (Value)test.lower, upper = (Value)test.upper;                                              \
        Step stride = 1;                                                                                         \
        __kmpc_dispatch_init_##suffix(HERE, test.kind, lower, upper, (Step)test.step, (Step)test.chunkSize);     \
        while (__kmpc_dispatch_next_##suffix(HERE, hasLast, &lower, &upper, &stride)) {                          \
            __gpu_thread_suspend();                                                                              \
            record(lower, upper, omp_get_thread_num());                                                          \
        }                                                                                                        \
    }
FOR_EACH_LOOP_TYPE(DEFINE_TYPE)

static const LoopType types[] = {
    {INT32_MIN, INT32_MAX, startStatic4, runDispatch4},
    {0, UINT32_MAX, startStatic4u, runDispatch4u},
    {INT64_MIN, INT64_MAX, startStatic8, runDispatch8},
    {0, UINT64_MAX, startStatic8u, runDispatch8u},
};

static Wide randomUpTo(Wide most)
{
    return randomBelow((uint64_t)(most + 1));
}

/* A few iterations or nearly all that the type has, at either of its ends or between them. */
static void chooseLoop(bool mayBeHuge)
{
    static const int64_t steps[] = {1, 1, 1, -1, 3, -7};
    const LoopType *type = test.type = &types[randomBelow(COUNT_OF(types))];
    Wide range = type->highest - type->lowest;
    test.step = steps[randomBelow(COUNT_OF(steps))];
    Wide most = (range + 1) / llabs(test.step);
    bool isHuge = mayBeHuge && randomBelow(3) == 0;
    test.count = isHuge ? most - (randomBelow(2) ? randomBelow(3) : randomUpTo(most / 2)) : randomBelow(300) + 1;
    Wide span = (test.count - 1) * llabs(test.step), slack = range - span;
    Wide places[] = {0, slack, randomUpTo(slack < 40 ? slack : 40), slack - randomUpTo(slack < 40 ? slack : 40),
                     slack / 2};
    Wide low = type->lowest + places[randomBelow(COUNT_OF(places))];
    test.lower = test.step > 0 ? low : low + span;
    test.upper = test.step > 0 ? low + span : low;
    test.chunkSize = isHuge ? range / 2 / (1 + randomBelow(300)) : randomBelow(2) ? 1 : 1 + randomBelow(400);
    if (test.count > 1 && randomBelow(20) == 0) {
        Wide upper = test.upper;
        test.upper = test.lower, test.lower = upper, test.count = 0;
    }
    test.pieceCount = test.lastFlags = 0;
}

static int compareFirst(const void *left, const void *right)
{
    Wide a = ((const Piece *)left)->first, b = ((const Piece *)right)->first;
    return (a > b) - (a < b);
}

static void checkInOrderAndWhole(void)
{
    Wide next = 0;
    for (size_t at = 0; at < test.pieceCount; next = test.pieces[at++].last + 1)
        assert_true(test.pieces[at].first == next);
    assert_true(next == test.count);
    assert_int_equal(test.lastFlags, test.count > 0);
    if (test.count > 0)
        assert_int_equal(test.lastWorker, test.pieces[test.pieceCount - 1].worker);
}

static void checkWhole(void)
{
    qsort(test.pieces, test.pieceCount, sizeof(Piece), compareFirst);
    checkInOrderAndWhole();
}

static void checkRoundRobin(void)
{
    for (size_t at = 0; at < test.pieceCount; at++) {
        assert_true(test.pieces[at].first == at * test.chunkSize);
        assert_int_equal(test.pieces[at].worker, at % test.workers);
    }
}

static Wide headroom(void)
{
    return (test.step > 0 ? test.type->highest - test.upper : test.upper - test.type->lowest) / llabs(test.step);
}

static void runStatic(bool isDistribute, uint32_t worker)
{
    int32_t hasLast = -1;
    Wide lower, upper, stride;
    test.type->startStatic(isDistribute, &hasLast, &lower, &upper, &stride);
    recordLast(hasLast, worker);
    for (; !isPast(lower, test.upper) && !isPast(lower, upper); lower += stride, upper += stride)
        record(lower, upper, worker);
    /* The compiler's loop ends by this test alone, and in the type's own arithmetic. */
    if (headroom() > 0 || test.count == 0)
        REQUIRE(isPast(lower, test.upper) && lower >= test.type->lowest && lower <= test.type->highest);
}

static void shareAmongThreads(void)
{
    bool isAcrossTeams = test.kind == SCHEDULE_ACROSS_TEAMS;
    test.workers = omp_get_num_threads() * (isAcrossTeams ? thisTeam().count : 1);
    runStatic(false, omp_get_team_num() * omp_get_num_threads() + omp_get_thread_num());
}

static void (*region)(void);

static void runRegion(void)
{
    runParallel(test.threads, region);
}

static void runInRegion(Launch launch, void (*body)(void))
{
    region = body;
    test.threads = randomBelow(2) ? -1 : 1 + (int32_t)randomBelow(launch.threads);
    runKernel(launch, runRegion);
}

static bool isFarFromTheLimit(void)
{
    return headroom() > test.chunkSize * (test.workers + 1);
}

static void staticLoops(void **state UNUSED)
{
    static const int32_t kinds[] = {SCHEDULE_STATIC, SCHEDULE_STATIC_CHUNKED, SCHEDULE_STATIC_CHUNKED | 1 << 29,
                                    SCHEDULE_ACROSS_TEAMS};
    for (int round = 0; round < 1500; round++) {
        test.kind = kinds[randomBelow(COUNT_OF(kinds))];
        bool isAcrossTeams = test.kind == SCHEDULE_ACROSS_TEAMS;
        chooseLoop(!isAcrossTeams);
        if (isAcrossTeams)
            test.chunkSize = 1;
        runInRegion(randomLaunch(isAcrossTeams ? 4 : 1), shareAmongThreads);
        checkWhole();
        if (test.kind == SCHEDULE_STATIC)
            assert_true(test.pieceCount == (test.count < test.workers ? test.count : test.workers));
        else if (isFarFromTheLimit())
            checkRoundRobin();
    }
}

static void shareAmongTeams(void)
{
    if (threadInBlock() == (isSpmd() ? 0 : genericInitialThread()))
        runStatic(true, omp_get_team_num());
}

static void distributedLoops(void **state UNUSED)
{
    for (int round = 0; round < 3000; round++) {
        Launch launch = randomLaunch(9);
        launch.threads = 1 + randomBelow(9);
        launch.mode |= MODE_GENERIC;
        test.kind = randomBelow(3) ? SCHEDULE_DISTRIBUTE_CHUNKED : SCHEDULE_DISTRIBUTE;
        test.workers = launch.blocks;
        chooseLoop(true);
        provesEverything = randomBelow(2);
        if (provesEverything)
            test.chunkSize = launch.threads;
        runKernel(launch, shareAmongTeams);
        checkWhole();
        if (provesEverything || test.kind == SCHEDULE_DISTRIBUTE)
            assert_true(test.pieceCount <= launch.blocks);
        else if (isFarFromTheLimit())
            checkRoundRobin();
    }
}

static int32_t lastCopyHolder, lastCopyReaders;

static void runTeamsChunk(int32_t lower, int32_t upper)
{
    int32_t hasLast = 0, end = upper, stride;
    __kmpc_for_static_init_4(HERE, SCHEDULE_STATIC_CHUNKED, &hasLast, &lower, &upper, &stride, 1, 1);
    for (; lower <= end; lower += stride) {
        record(lower, lower, 0);
        if (lower == test.upper)
            lastCopyHolder = (int32_t)threadInBlock();
    }
}

static void runCombinedLoop(void)
{
    int32_t hasLast = 0, lower = 0, upper = (int32_t)test.upper, stride = 1;
    __kmpc_distribute_static_init_4(HERE, SCHEDULE_DISTRIBUTE_CHUNKED, &hasLast, &lower, &upper, &stride, 1,
                                    (int32_t)test.chunkSize);
    for (; lower <= test.upper; lower += stride, upper += stride) {
        Team outside = teamOutsideRegions();
        enterSpmdRegion(outside, blockSize());
        runTeamsChunk(lower, upper < test.upper ? upper : (int32_t)test.upper);
        leaveSpmdRegion(outside);
    }
    lastCopyReaders += hasLast;
    REQUIRE(!hasLast || lastCopyHolder == (int32_t)threadInBlock());
}

static void onlyTheThreadWithTheLastValueCopiesItOut(void **state UNUSED)
{
    for (int round = 0; round < 150; round++) {
        Launch launch = randomLaunch(4);
        launch.mode = MODE_SPMD;
        provesEverything = randomBelow(2);
        test.lower = 0, test.step = 1, test.count = 1 + randomBelow(1000), test.upper = test.count - 1;
        test.chunkSize = randomBelow(2) ? launch.threads : 30 + randomBelow(200);
        test.pieceCount = 0, test.lastWorker = 0, lastCopyReaders = 0;
        runKernel(launch, runCombinedLoop);
        test.lastFlags = lastCopyReaders;
        checkWhole();
    }
}

static uint32_t lastRunner;
static int strideErrors;

/* The inner loop of a combined construct, in each of the forms that clang gives it. */
static void runCombinedRegion(int32_t *caller UNUSED, int32_t *bound UNUSED, void *first, void *last)
{
    int32_t hasLast = 0, lower = (int32_t)(uintptr_t)first, end = (int32_t)(uintptr_t)last, upper = end, stride = 1;
    if (test.kind == SCHEDULE_DYNAMIC) {
        __kmpc_dispatch_init_4(HERE, test.kind, lower, upper, 1, (int32_t)test.chunkSize);
        while (__kmpc_dispatch_next_4(HERE, &hasLast, &lower, &upper, &stride))
            record(lower, upper, 0);
        return;
    }
    __kmpc_for_static_init_4(HERE, test.kind, &hasLast, &lower, &upper, &stride, 1, (int32_t)test.chunkSize);
    bool isOneByOne = test.kind == SCHEDULE_STATIC_CHUNKED && test.chunkSize == 1;
    for (; lower <= end; lower += stride, upper += stride) {
        record(lower, isOneByOne ? lower : upper < end ? upper : end, 0);
        if (lower == test.upper)
            lastRunner = __gpu_block_id_x() * blockSize() + threadInBlock();
    }
    strideErrors += isOneByOne && stride != (int32_t)(__gpu_num_blocks_x() * blockSize());
}

static void runReducingLoop(void)
{
    int32_t hasLast = 0, lower = 0, upper = (int32_t)test.upper, stride = 1;
    __kmpc_distribute_static_init_4(HERE, SCHEDULE_DISTRIBUTE_CHUNKED, &hasLast, &lower, &upper, &stride, 1,
                                    (int32_t)blockSize());
    for (; lower <= test.upper; lower += stride, upper += stride) {
        void *bounds[] = {(void *)(uintptr_t)lower, (void *)(uintptr_t)(upper < test.upper ? upper : test.upper)};
        __kmpc_parallel_60(HERE, true, test.threads, -1, runCombinedRegion, NULL, bounds, 2, false);
    }
    lastCopyReaders += hasLast;
    if (hasLast)
        lastCopyHolder = (int32_t)(__gpu_block_id_x() * blockSize() + threadInBlock());
}

static void reducingTeamsTakeTurns(void **state UNUSED)
{
    static const int32_t kinds[] = {SCHEDULE_STATIC_CHUNKED, SCHEDULE_STATIC_CHUNKED, SCHEDULE_STATIC,
                                    SCHEDULE_DYNAMIC};
    provesEverything = true;
    for (int round = 0; round < 400; round++) {
        Launch launch = randomLaunch(5);
        launch.mode = MODE_SPMD, launch.reductionBytes = 8, launch.threads = 1 + launch.threads % 70;
        test.lower = 0, test.step = 1, test.count = 1 + randomBelow(1000), test.upper = test.count - 1;
        test.kind = kinds[randomBelow(COUNT_OF(kinds))], test.chunkSize = randomBelow(2) ? 1 : 1 + randomBelow(9);
        test.threads = randomBelow(4) ? -1 : 1 + (int32_t)randomBelow(launch.threads);
        test.pieceCount = 0, test.lastWorker = 0, lastCopyReaders = 0, strideErrors = 0;
        runKernel(launch, runReducingLoop);
        test.lastFlags = lastCopyReaders;
        checkWhole();
        if (test.kind != SCHEDULE_STATIC_CHUNKED || test.chunkSize > 1 || test.threads > 0)
            continue;
        assert_int_equal(lastRunner, lastCopyHolder);
        if (launch.threads > 1 && test.count > (Wide)launch.blocks * launch.threads)
            assert_int_equal(strideErrors, 0);
    }
}

static int32_t runSchedule;

static void takeChunks(void)
{
    int32_t hasLast = 0;
    test.workers = omp_get_num_threads();
    omp_set_schedule(runSchedule, test.chunkSize <= INT32_MAX ? (int)test.chunkSize : 0);
    test.type->runDispatch(&hasLast);
    recordLast(hasLast, omp_get_thread_num());
}

static void checkChunkSizes(int32_t kind)
{
    for (size_t at = 0; at + 1 < test.pieceCount; at++) {
        Wide size = test.pieces[at].last - test.pieces[at].first + 1;
        assert_true(kind == SCHEDULE_GUIDED ? size >= test.chunkSize : size == test.chunkSize);
        assert_true(size > test.pieces[at + 1].last - test.pieces[at + 1].first);
    }
}

static void dispatchedLoops(void **state UNUSED)
{
    for (int round = 0; round < 1200; round++) {
        int32_t kind = SCHEDULE_STATIC_CHUNKED + (int32_t)randomBelow(6);
        bool isOrdered = randomBelow(4) == 0;
        runSchedule = OMP_STATIC + (int32_t)randomBelow(4);
        test.kind = (kind + (isOrdered ? SCHEDULE_ORDERED : 0)) | (int32_t)randomBelow(2) << 30;
        chooseLoop(kind < SCHEDULE_RUNTIME);
        Launch launch = randomLaunch(1);
        if (isOrdered)
            launch.threads = 1 + launch.threads % 7 + (launch.mode == MODE_GENERIC ? launch.warpSize : 0);
        runInRegion(launch, takeChunks);
        if (isOrdered)
            checkInOrderAndWhole();
        checkWhole();
        if (kind == SCHEDULE_STATIC_CHUNKED || (kind == SCHEDULE_RUNTIME && runSchedule == OMP_STATIC))
            checkRoundRobin();
        if (kind == SCHEDULE_DYNAMIC || kind == SCHEDULE_GUIDED)
            checkChunkSizes(kind);
    }
}

static void guidedChunksCoverAnyLoop(void **state UNUSED)
{
    for (int round = 0; round < 200; round++) {
        uint64_t last = randomBelow(2) ? UINT64_MAX : randomBelow(0) >> randomBelow(64), next = 0, index = 0;
        Schedule schedule = {SPLIT_GUIDED, 1 + randomBelow(5), 1 + randomBelow(40)};
        for (Chunk chunk; !(chunk = chunkAt(last, schedule, index)).isEmpty; index++, next = chunk.last + 1)
            assert_true(chunk.first == next && chunk.last >= chunk.first);
        assert_true(next == last + 1 && index <= 66 * schedule.workers);
    }
}

void __kmpc_for_static_loop_4(LOCATION, void (*)(int32_t, void *), void *, int32_t, int32_t, int32_t, int8_t);
void __kmpc_distribute_static_loop_8u(LOCATION, void (*)(uint64_t, void *), void *, uint64_t, uint64_t, int8_t);
void __kmpc_distribute_for_static_loop_4u(LOCATION, void (*)(uint32_t, void *), void *, uint32_t, uint32_t, uint32_t,
                                          uint32_t, int8_t);

static uint32_t threadChunkSize;

static void visitSigned(int32_t iteration, void *context UNUSED)
{
    record(iteration, iteration, 0);
}

static void visitNarrow(uint32_t iteration, void *context UNUSED)
{
    record(iteration, iteration, 0);
}

static void visitWide(uint64_t iteration, void *context UNUSED)
{
    record(iteration, iteration, 0);
}

static void runFlangDo(void)
{
    __kmpc_for_static_loop_4(NULL, visitSigned, NULL, test.count ? (int32_t)test.count : -5, 0, (int32_t)test.chunkSize,
                             0);
    REQUIRE(test.pieceCount == test.count);
}

static void runFlangDistribute(void)
{
    __kmpc_distribute_static_loop_8u(NULL, visitWide, NULL, test.count, test.chunkSize, 0);
}

static void runFlangCombined(void)
{
    __kmpc_distribute_for_static_loop_4u(NULL, visitNarrow, NULL, test.count, 0, test.chunkSize, threadChunkSize, 0);
}

static void flangLoops(void **state UNUSED)
{
    for (int round = 0; round < 600; round++) {
        test.lower = 0, test.step = 1, test.count = randomBelow(10) ? randomBelow(700) : 0, test.upper = MOST_PIECES;
        test.chunkSize = randomBelow(2) * randomBelow(90), threadChunkSize = randomBelow(2) * randomBelow(9);
        test.pieceCount = 0, test.lastWorker = 0, test.lastFlags = test.count > 0;
        Launch launch = randomLaunch(round % 3 == 0 ? 1 : 4);
        if (round % 3 == 1) {
            launch.mode = MODE_GENERIC;
            runKernel(launch, runFlangDistribute);
        } else {
            runInRegion(launch, round % 3 == 0 ? runFlangDo : runFlangCombined);
        }
        checkWhole();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(staticLoops),
        cmocka_unit_test(distributedLoops),
        cmocka_unit_test(onlyTheThreadWithTheLastValueCopiesItOut),
        cmocka_unit_test(reducingTeamsTakeTurns),
        cmocka_unit_test(dispatchedLoops),
        cmocka_unit_test(guidedChunksCoverAnyLoop),
        cmocka_unit_test(flangLoops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
