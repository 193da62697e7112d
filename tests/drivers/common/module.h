/* A GPU image loaded on one device. Symbols and metadata come from the image, and behaviour from its twin.
 * Modules may be used from several threads at once.
 */
#ifndef DRIVERS_MODULE_H
#define DRIVERS_MODULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Module Module;

typedef struct {
    const uint64_t *arguments; /* the explicit ones */
    unsigned argumentCount;
    uint32_t blocks[3];
    uint32_t threads[3];
} KernelLaunch;

/* Copies the image. Each of its variables becomes a REGION_GLOBAL: the twin's own variable if it has one of that
 * name, else new device memory with the image's initial bytes (not relocated). */
Module *loadModule(int device, const void *image, size_t size);
void unloadModule(Module *module);
const void *moduleImage(const Module *module);
/* Null if the image has no such variable. */
void *findModuleGlobal(const Module *module, const char *name, size_t *size);

/* Call when the kernel is due to run. Aborts on a grid or launch environment that the kernel's own environment
 * rules out, then runs the twin kernel; the vendors' init and fini kernels run the twin's constructors and
 * destructors. False if the kernel faulted. */
bool runKernel(Module *module, const char *name, const KernelLaunch *launch);

/* The launch environment that the kernel will write to for a teams reduction, or null if it has none. */
const void *reductionEnvironment(const Module *module, const char *name, const KernelLaunch *launch);

#endif
