/* GCC's PTX, which is read and not compiled. Its twin is a copy of the program or library that holds the text.
 *
 *   TEST_DRIVER_BLOCK_WORDS=N  logs that many words of each kernel's argument block; a program may change it as it runs
 */
#ifndef DRIVERS_CUDA_NVPTX_H
#define DRIVERS_CUDA_NVPTX_H

#include "../common/module.h"
#include "cubin.h"

typedef struct GccModule GccModule;

bool isGccText(const char *text);
/* Adds a text to what the linker will give out, which is null at first. */
void linkGccText(void **image, size_t *size, const char *text);
bool isLinkedGccImage(const void *image);

GccModule *loadGccModule(int device, const void *image);
/* Null if the text has no such variable. */
void *findGccGlobal(GccModule *module, const char *name, size_t *size);
bool readGccKernelInfo(const GccModule *module, const char *name, KernelInfo *info);

/* An OpenACC kernel has only the block's address. An OpenMP kernel has its stacks' too, and the size of each. */
static inline bool isGccOpenMp(const KernelLaunch *launch)
{
    return launch->argumentCount == 3;
}

static inline uint64_t measureGccStacks(const KernelLaunch *launch)
{
    return launch->arguments[2] * launch->blocks[0] * launch->threads[1];
}

/* False if the kernel faulted. */
bool runGccKernel(GccModule *module, const char *name, const KernelLaunch *launch);
/* Without the driver's lock. From 14 on, a twin's first region makes libgomp start its plugins, which call the driver.
 */
void startLibgomp(void);

#endif
