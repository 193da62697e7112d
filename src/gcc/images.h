/* The GPU images that GCC's programs register, and the choice of who runs them. */
#ifndef FERRY_GCC_IMAGES_H
#define FERRY_GCC_IMAGES_H

#include <stdbool.h>

typedef enum { RUNNER_UNDECIDED, RUNNER_CPU_DEVICE, RUNNER_NVIDIA, RUNNER_LIBGOMP } Runner;

/* `type` is one of OpenACC's device types. */
void noteGpuImage(unsigned version, const void *hostTable, int type, const void *image);
/* Decided at the first call, which also registers the program's code. */
Runner findRunner(void);

#endif
