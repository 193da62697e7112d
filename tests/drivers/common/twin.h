/* The x86-64 image that was built beside a GPU image, loaded privately for one device. */
#ifndef DRIVERS_TWIN_H
#define DRIVERS_TWIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Twin Twin;

/* Null if no loaded object holds this GPU image together with an x86-64 one. Runs no constructor. */
Twin *loadTwin(int device, const void *gpuImage, size_t size);
/* For GCC's code, whose twin is a copy of the position-independent program or library itself. */
Twin *loadTwinOfObject(int device, const char *path);
void unloadTwin(Twin *twin);

/* The twin answers omp_get_device_num and the like from this device variable. */
void setTwinEnvironment(Twin *twin, const void *deviceEnvironment);
/* For the next kernel of clang 23. */
void setTwinLaunchEnvironment(Twin *twin, const void *launchEnvironment);
/* Null if the twin does not define the name. */
void *findTwinSymbol(const Twin *twin, const char *name, size_t *size);

/* Each gives false if the code faulted. `blockSize` is the number of threads in a block of the launch. */
bool callTwin(Twin *twin, void *function, const uint64_t *arguments, unsigned count, int blockSize);
bool runTwinConstructors(Twin *twin);
bool runTwinDestructors(Twin *twin);

#endif
