/* The stacks of GCC's OpenMP kernels on a GPU, which are kept from one launch to the next, and the kernels' order.
 *
 * Each image has a device runtime, into whose variables a kernel writes its number of threads and of teams. So two
 * kernels of one image may run at once only if they write the same numbers. They also need an area of stacks each. */
#ifndef FERRY_DEVICE_STACKS_H
#define FERRY_DEVICE_STACKS_H

#include "device/queue.h"

/* Work on a queue, which is done at the latest when the host has waited for that queue once more. */
typedef struct {
    const Queue *queue; /* null for none */
    uint32_t waits;
} QueuedWork;

typedef struct {
    Range memory;
    QueuedWork latest; /* it follows all earlier kernels that have used the area */
    uint64_t turn;     /* when that was launched */
} StackArea;

typedef struct {
    QueuedWork work;
    uintptr_t area;
    const void *runtime;
    uint32_t threads, teams; /* zero teams: only the device knows */
} StackUser;

typedef struct {
    Lock lock; /* guards the rest, and is held during a launch */
    VECTOR(StackArea) areas;
    VECTOR(StackUser) users;       /* the kernels that may be running */
    VECTOR(const Queue *) awaited; /* by the present launch */
    uint64_t turns;
    size_t refusedSize; /* of a further area for which there was no room; zero if none */
    bool isGrowing;     /* a thread is allocating an area */
    FerryEvent *done;
} Stacks;

#define STACK_BYTES_PER_WARP (128 * KIB)

void initStacks(Stacks *stacks);
/* Adds an area, and the size of each stack, to the launch's one argument. The launch's teamCount is what the kernel
 * will write. `runtime` stands for its image. */
Status launchWithStacks(Queue *queue, FerryKernel *kernel, const void *runtime, const FerryLaunch *launch);
/* Waits for the kernels. The second also gives the areas back to the driver. */
Status awaitStacks(struct Device *device);
Status releaseStacks(struct Device *device);

#endif
