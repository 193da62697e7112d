/* The stacks of GCC's OpenMP kernels on a GPU, which are kept from one launch to the next.
 *
 * GCC's device runtime keeps the number of teams and of threads in variables that all its kernels share. So these
 * kernels run one after another, whatever their queues, and one area serves them all. */
#ifndef FERRY_DEVICE_STACKS_H
#define FERRY_DEVICE_STACKS_H

#include "device/queue.h"

typedef struct {
    Lock lock; /* guards the rest, and is held during a launch */
    Range area;
    FerryQueue *latest; /* of the latest kernel */
    FerryEvent *done;
} Stacks;

void initStacks(Stacks *stacks);
/* Adds the area, and the size of each stack, to the launch's one argument. */
Status launchWithStacks(Queue *queue, FerryKernel *kernel, const FerryLaunch *launch);
/* Waits for the latest kernel. The second also gives the area back to the driver. */
Status awaitStacks(struct Device *device);
Status releaseStacks(struct Device *device);

#endif
