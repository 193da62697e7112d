/* LIBOMPTARGET_PROFILE: every execution, streamed to a file in the Trace Event format. The file is whole
 * JSON after each write. The caller holds the session's lock. */
#ifndef FERRY_REPORT_TRACE_H
#define FERRY_REPORT_TRACE_H

#include "report/recorder/lane.h"

/* Creates the file, so that a bad path is reported at the start. */
void startTrace(const char *path);
/* A child of fork() makes a file of its own, if it offloads. */
void forgetTrace(void);

void traceExecution(Lane *lane);
void traceMemory(const DeviceState *device, uint64_t now);
void traceStartup(const char *action, const DeviceState *device, uint64_t beginNs, uint64_t endNs);
void traceFallback(const Row *row);

#endif
