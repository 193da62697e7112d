/* GCC's host runtime, which keeps the threads and tasks of GCC's programs. */
#ifndef FERRY_SUPPORT_LIBGOMP_H
#define FERRY_SUPPORT_LIBGOMP_H

#include "support/lookup.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Loads libgomp if need be. Null if it is not installed, or lacks the function. */
void *findLibgompFunction(const char *name);

/* libgomp's own function, also where libferry-gcc.so has one of that name. */
#define LIBGOMP(name) LOOKED_UP(name, findLibgompFunction)

enum { GOMP_HOST_DEVICE = -2, GOMP_TASK_HAS_DEPEND = 0x8, GOMP_TASK_IS_DETACHED = 0x2000 };

/* libgomp hands each task's default device on to the threads and tasks that it starts. Ferry keeps two things of its
 * own there, as a device's number plus one of these: the default device, or the device that is running the task. */
enum { DEFAULT_DEVICE_MARK = 1 << 20, RUNNING_DEVICE_MARK = 1 << 24 };

#define NO_LAUNCH_WORDS ((void *const[]){NULL})

typedef void GccFunction(void *argument);

void GOMP_target_ext(int device, GccFunction *function, size_t count, void **addresses, const size_t *sizes,
                     const uint16_t *kinds, unsigned flags, void **depend, void *const *launchWords);
void GOMP_task(GccFunction *function, void *data, void (*copy)(void *, void *), long size, long alignment,
               bool mayBeDeferred, unsigned flags, void **depend, int priority, void *detach);
int omp_get_cancellation(void);
int omp_get_level(void);
int omp_get_default_device(void);
void omp_set_default_device(int number);

#endif
