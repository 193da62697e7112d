/* Parallel regions. The outermost one gets the block's threads, and those inside it one each. */
#include "interleaving.h"

/* REPEAT(X, high, low) applies X to each number below 8 * high + low, given as two octal digits. */
#define ROW(X, high) X(high, 0) X(high, 1) X(high, 2) X(high, 3) X(high, 4) X(high, 5) X(high, 6) X(high, 7)
#define ROWS_0(X)
#define ROWS_1(X) ROW(X, 0)
#define ROWS_2(X) ROWS_1(X) ROW(X, 1)
#define ROWS_3(X) ROWS_2(X) ROW(X, 2)
#define ROWS_4(X) ROWS_3(X) ROW(X, 3)
#define ROWS_5(X) ROWS_4(X) ROW(X, 4)
#define ROWS_6(X) ROWS_5(X) ROW(X, 5)
#define ROWS_7(X) ROWS_6(X) ROW(X, 6)
#define ROWS_8(X) ROWS_7(X) ROW(X, 7)
#define PART_0(X, high)
#define PART_1(X, high) X(high, 0)
#define PART_2(X, high) PART_1(X, high) X(high, 1)
#define PART_3(X, high) PART_2(X, high) X(high, 2)
#define PART_4(X, high) PART_3(X, high) X(high, 3)
#define PART_5(X, high) PART_4(X, high) X(high, 4)
#define PART_6(X, high) PART_5(X, high) X(high, 5)
#define PART_7(X, high) PART_6(X, high) X(high, 6)
#define REPEAT(X, high, low) ROWS_##high(X) PART_##low(X, high)

#define PARAMETER(high, low) , void *
#define ARGUMENT(high, low) , arguments[8 * high + low]
#define CALL(high, low)                                                                                             \
    case 8 * high + low:                                                                                            \
        ((void (*)(int32_t *, int32_t *REPEAT(PARAMETER, high, low)))function)(&caller,                             \
                                                                               &bound REPEAT(ARGUMENT, high, low)); \
        break;
#define CALLS(high) \
    CALL(high, 0) CALL(high, 1) CALL(high, 2) CALL(high, 3) CALL(high, 4) CALL(high, 5) CALL(high, 6) CALL(high, 7)

/* A GPU has no way to build a call at run time. The count is a constant, so one case survives. */
INLINE void callRegion(void *function, void **arguments, int64_t count)
{
    int32_t caller = (int32_t)threadInBlock(), bound = 0;
    switch (count) {
        CALLS(0)
        CALLS(1) CALLS(2) CALLS(3) CALLS(4) CALLS(5) CALLS(6) CALLS(7) CALL(8, 0) default : __builtin_unreachable();
    }
}

INLINE uint32_t chooseTeamSize(int32_t condition, int32_t threads)
{
    if (!condition)
        return 1;
    return (uint32_t)smallerOf(threads > 0 ? (uint32_t)threads : threadsByDefault(), threadLimit());
}

INLINE void runOnWorkers(uint32_t size, void *wrapper, void **arguments, int64_t count)
{
    for (int64_t at = 0; at < count; at++)
        workArguments[at] = arguments[at];
    work = wrapper;
    team.inRegion = true;
    team.size = size;
    syncBlockAnywhere();
    syncBlockAnywhere();
}

INLINE bool extendChunk(bool usesWholeBlock, void **arguments, int64_t count)
{
    if (count <= UPPER_BOUND_ARGUMENT || !isProven(usesWholeBlock) || !team.interleavableLast)
        return false;
    arguments[UPPER_BOUND_ARGUMENT] = (void *)(uintptr_t)team.interleavableLast;
    return true;
}

INLINE void enterNestedRegion(void)
{
    if (++nestingDepth[threadInBlock()] == 0)
        fail("parallel regions are nested more than 256 deep");
}

/* There is a single call of the region's function, so that it is inlined once. Without a wrapper,
 * as from flang, the arguments point into the initial thread's stack, which no worker can read. */
ENTRY void __kmpc_parallel_60(CALLER, int32_t condition, int32_t threads, int32_t binding UNUSED, void *function,
                              void *wrapper, void **arguments, int64_t argumentCount, int32_t isStrict UNUSED)
{
    TRACE();
    if (argumentCount > MAX_REGION_ARGUMENTS)
        fail("a parallel region uses more than 64 variables from outside it");
    bool isNested = team.mayNest && team.inRegion, spmd = isSpmd();
    Team outside = teamOutsideRegions();
    uint32_t size = chooseTeamSize(condition, threads);
    if (isNested) {
        enterNestedRegion();
    } else if (spmd) {
        Team entered = outside;
        entered.isInterleaved = extendChunk(condition && threads == -1, arguments, argumentCount);
        enterSpmdRegion(entered, size);
    } else if (size > 1 && wrapper) {
        runOnWorkers(size, wrapper, arguments, argumentCount);
        leaveRegion(outside);
        return;
    } else {
        team.inRegion = true;
    }

    if (isNested || !spmd || size == blockSize() || threadInBlock() < size)
        callRegion(function, arguments, argumentCount);

    if (isNested)
        nestingDepth[threadInBlock()]--;
    else if (spmd)
        leaveSpmdRegion(outside);
    else
        leaveRegion(outside);
}

/* A block's threads have no places to be bound to. */
ENTRY void __kmpc_push_proc_bind(CALLER, int32_t binding UNUSED)
{
}
