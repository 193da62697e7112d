/* Kernels of an image that prints through a buffer, as Ferry's device runtime does on AMD GPUs. */
#ifndef FERRY_RUNTIME_PRINTING_H
#define FERRY_RUNTIME_PRINTING_H

#include "device/kernel.h"

/* Returns when the kernel has finished and its output is on stdout. Such kernels run one at a time. */
Status runPrintingKernel(Queue *queue, const Kernel *kernel, const FerryLaunch *launch,
                         const struct Construct *construct);

#endif
