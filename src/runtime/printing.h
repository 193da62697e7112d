/* The host's side of what kernels print, and of the note that one leaves when it stops; see devicertl/printing.h. */
#ifndef FERRY_RUNTIME_PRINTING_H
#define FERRY_RUNTIME_PRINTING_H

#include "device/kernel.h"

struct Module;

/* Gives an image the host memory that its kernels write to. `pointer` is the image's variable for its address. */
Status openOutput(struct Module *module, Queue *queue, Range pointer);
Status closeOutput(struct Module *module);

/* For a kernel with a printBuffer. Returns when it has finished and its output is written, and not at all if it
 * reached a STOP statement. Such kernels run one at a time. */
Status runPrintingKernel(Queue *queue, const Kernel *kernel, const FerryLaunch *launch,
                         const struct Construct *construct);

#endif
