#include "simulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { RESIDENT_BLOCKS = 3, MOST_THREADS = 256, STACK_BYTES = 32768, MOST_TURNS = 20000000 };

typedef enum { RUNNABLE, AT_ALIGNED_BARRIER, AT_BLOCK_BARRIER, AT_WARP_BARRIER, AT_LANE_BARRIER, EXITED } Activity;

typedef struct {
    ucontext_t context;
    Activity activity;
    uint64_t lanes; /* that it waits for */
    uint32_t offered;
    _Alignas(16) char stack[STACK_BYTES];
} Thread;

typedef struct {
    uint32_t number;
    uint32_t living;
    char memory[8192];
    Thread threads[MOST_THREADS];
} Block;

extern char __start_block_memory[], __stop_block_memory[];
#define BLOCK_MEMORY_BYTES ((size_t)(__stop_block_memory - __start_block_memory))

static Block blocks[RESIDENT_BLOCKS], *block;
static Thread *thread;
static ucontext_t scheduler;
static Launch current;
static void (*kernelBody)(void);
static const char *stopReason;

bool provesEverything;
const uint32_t __omp_rtl_debug_kind = 0;

uint64_t randomBelow(uint64_t limit)
{
    static uint64_t state = 0x9e3779b97f4a7c15;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return limit ? state % limit : state;
}

Launch randomLaunch(uint32_t mostBlocks)
{
    static const uint32_t sizes[] = {1, 2, 31, 32, 33, 64, 65, 96, 100, 128, 129, 192};
    return (Launch){.warpSize = randomBelow(2) ? 32 : 64,
                    .blocks = 1 + randomBelow(mostBlocks),
                    .threads = sizes[randomBelow(COUNT_OF(sizes))],
                    .mode = 1 + randomBelow(3),
                    .hasOwnStateMachine = randomBelow(2)};
}

uint32_t __gpu_num_lanes(void)
{
    return current.warpSize;
}

uint32_t __gpu_thread_id_x(void)
{
    return thread - block->threads;
}

uint32_t __gpu_num_threads_x(void)
{
    return current.threads;
}

uint32_t __gpu_block_id_x(void)
{
    return block->number;
}

uint32_t __gpu_num_blocks_x(void)
{
    return current.blocks;
}

/* Lanes that the hardware need not keep together are taken to be apart. */
uint64_t __gpu_lane_mask(void)
{
    return 1ull << laneInWarp();
}

void __gpu_thread_suspend(void)
{
    swapcontext(&thread->context, &scheduler);
}

void stopKernel(const char *reason)
{
    stopReason = reason;
    setcontext(&scheduler);
    abort();
}

void fail(const char *message)
{
    stopKernel(message);
}

static const char trapReason[] = "a thread trapped";

void trap(void)
{
    stopKernel(trapReason);
}

bool isPrivate(const void *address)
{
    return (uintptr_t)address - (uintptr_t)thread->stack < STACK_BYTES;
}

size_t privateBytesFrom(const char *address)
{
    return (size_t)(thread->stack + STACK_BYTES - address);
}

bool isOnAnotherStack(const void *address)
{
    return (uintptr_t)address - (uintptr_t)blocks < sizeof blocks && !isPrivate(address);
}

void traceCall(const char *function)
{
    stopKernel(function);
}

bool isProven(bool condition) INTERNAL(isProven);
bool isProven(bool condition)
{
    return provesEverything && condition;
}

uint64_t readClock(void)
{
    return 0;
}

static void releaseIfAllWait(Activity barrier, uint32_t threads, uint32_t expected)
{
    uint32_t waiting = 0;
    for (uint32_t at = 0; at < threads; at++)
        waiting += block->threads[at].activity == barrier;
    for (uint32_t at = 0; waiting == expected && at < threads; at++)
        if (block->threads[at].activity == barrier)
            block->threads[at].activity = RUNNABLE;
}

static void waitAt(Activity barrier, uint32_t threads, uint32_t expected)
{
    thread->activity = barrier;
    releaseIfAllWait(barrier, threads, expected);
    __gpu_thread_suspend();
}

void syncBlock(void)
{
    waitAt(AT_ALIGNED_BARRIER, current.threads, current.threads);
}

void syncBlockAnywhere(void)
{
    waitAt(AT_BLOCK_BARRIER, current.threads, block->living);
}

void syncWholeWarps(uint32_t threads)
{
    REQUIRE(HAS_WARP_BARRIERS && threads % warpSize() == 0 && threadInBlock() < threads);
    waitAt(AT_WARP_BARRIER, threads, threads);
}

void __gpu_sync_lane(uint64_t lanes)
{
    Thread *warp = thread - laneInWarp();
    REQUIRE(lanes >> laneInWarp() & 1);
    thread->activity = AT_LANE_BARRIER;
    thread->lanes = lanes;
    uint64_t arrived = 0;
    for (uint32_t lane = 0; lane < warpSize(); lane++)
        arrived |= (uint64_t)(warp[lane].activity == AT_LANE_BARRIER && warp[lane].lanes == lanes) << lane;
    for (uint32_t lane = 0; arrived == lanes && lane < warpSize(); lane++)
        if (lanes >> lane & 1)
            warp[lane].activity = RUNNABLE;
    __gpu_thread_suspend();
}

uint32_t __gpu_shuffle_idx_u32(uint64_t lanes, uint32_t source, uint32_t value, uint32_t width)
{
    REQUIRE(source < width && width == warpSize());
    thread->offered = value;
    __gpu_sync_lane(lanes);
    uint32_t taken = lanes >> source & 1 ? (thread - laneInWarp())[source].offered : 0xbad;
    __gpu_sync_lane(lanes);
    return taken;
}

static void callRegion(int32_t *caller UNUSED, int32_t *bound UNUSED, void *region)
{
    ((void (*)(void))region)();
}

static void wrapRegion(uint16_t level UNUSED, uint32_t caller UNUSED)
{
    void **arguments;
    __kmpc_get_shared_variables(&arguments);
    callRegion(NULL, NULL, arguments[0]);
}

/* With its own state machine, a kernel names a region by an address that cannot be called. */
static char regionName;

void runParallel(int32_t threads, void (*region)(void))
{
    void *arguments[] = {(void *)region};
    void *wrapper = current.hasOwnStateMachine ? &regionName : (void *)wrapRegion;
    __kmpc_parallel_60(HERE, true, threads, -1, (void *)callRegion, wrapper, arguments, 1, false);
}

static void runOwnStateMachine(void)
{
    for (;;) {
        void *wrapper;
        __kmpc_barrier_simple_generic(HERE);
        bool takesPart = __kmpc_kernel_parallel(&wrapper);
        if (!wrapper)
            return;
        if (takesPart) {
            REQUIRE(wrapper == &regionName);
            wrapRegion(0, 0);
            __kmpc_kernel_end_parallel();
        }
        __kmpc_barrier_simple_generic(HERE);
    }
}

static void runThread(void)
{
    KernelConfiguration kernel = {.usesRuntimeStateMachine = !current.hasOwnStateMachine,
                                  .mayNest = true,
                                  .mode = current.mode,
                                  .reductionBytes = current.reductionBytes};
    int32_t role = __kmpc_target_init(&kernel, current.launchEnvironment);
    if (role == RUN_THE_BODY) {
        kernelBody();
        __kmpc_target_deinit();
    } else if (current.hasOwnStateMachine && role < (int32_t)(current.threads - current.warpSize)) {
        runOwnStateMachine();
    }
    thread->activity = EXITED;
    releaseIfAllWait(AT_BLOCK_BARRIER, current.threads, --block->living);
}

static void startBlock(Block *place, uint32_t number)
{
    place->number = number;
    place->living = current.threads;
    memset(place->memory, 0xa5, sizeof place->memory);
    for (Thread *made = place->threads; made < place->threads + MOST_THREADS; made++) {
        made->activity = made < place->threads + current.threads ? RUNNABLE : EXITED;
        if (made->activity == EXITED)
            continue;
        getcontext(&made->context);
        made->context.uc_stack = (stack_t){.ss_sp = made->stack, .ss_size = STACK_BYTES};
        made->context.uc_link = &scheduler;
        makecontext(&made->context, runThread, 0);
    }
}

static Thread *pickThread(void)
{
    uint32_t first = randomBelow(current.threads);
    for (uint32_t at = 0; at < current.threads; at++)
        if (block->threads[(first + at) % current.threads].activity == RUNNABLE)
            return &block->threads[(first + at) % current.threads];
    return NULL;
}

/* A thread often gets several turns in a row, so that it can run far ahead of the others. */
static uint32_t runBlockForAWhile(void)
{
    uint32_t turns = 0;
    memcpy(__start_block_memory, block->memory, BLOCK_MEMORY_BYTES);
    for (uint32_t picks = 1 + randomBelow(200); picks > 0 && block->living > 0 && !stopReason; picks--) {
        if (!(thread = pickThread()))
            stopReason = "deadlock: every thread of a block is waiting";
        for (uint32_t run = 1 + randomBelow(4); !stopReason && run > 0 && thread->activity == RUNNABLE; run--, turns++)
            swapcontext(&scheduler, &thread->context);
    }
    memcpy(block->memory, __start_block_memory, BLOCK_MEMORY_BYTES);
    return turns;
}

/* Blocks start from the last, since nothing may count on their order. */
void runKernel(Launch launch, void (*body)(void))
{
    assert_true(launch.threads <= MOST_THREADS && BLOCK_MEMORY_BYTES <= sizeof block->memory);
    current = launch;
    kernelBody = body;
    stopReason = NULL;
    for (size_t at = 0; at < RESIDENT_BLOCKS; at++)
        blocks[at].living = 0;
    for (uint32_t waiting = launch.blocks, finished = 0, turns = 0; finished < launch.blocks && !stopReason;) {
        block = &blocks[randomBelow(RESIDENT_BLOCKS)];
        if (block->living == 0 && waiting == 0)
            continue;
        if (block->living == 0)
            startBlock(block, --waiting);
        if ((turns += runBlockForAWhile()) > MOST_TURNS)
            stopReason = "the kernel does not end";
        finished += block->living == 0;
    }
    if (launch.mustTrap)
        stopReason = stopReason == trapReason ? NULL : stopReason ? stopReason : "no thread trapped";
    if (stopReason) {
        print_error("%u blocks of %u threads, warps of %u, mode %u: %s\n", launch.blocks, launch.threads,
                    launch.warpSize, launch.mode, stopReason);
        _fail(__FILE__, __LINE__);
    }
}
