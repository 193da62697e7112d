/* Runs device code on a thread of its own, which the host's OpenMP runtime sees as outside any parallel region. */
#ifndef DRIVERS_RUNNER_H
#define DRIVERS_RUNNER_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    int device;
    void (*function)(void *argument);
    void *argument;
    /* A signal raised by an instruction in this range is the kernel's fault, on whichever thread. */
    const char *code;
    size_t codeSize;
} DeviceJob;

/* Runs one job at a time, with its device's memory open. False if the job faulted. */
bool runOnDevice(const DeviceJob *job);
/* Only for code that a job calls. */
const DeviceJob *runningJob(void);

/* From now on, host code that touches device memory aborts with a message. */
void watchFaults(void);

#endif
