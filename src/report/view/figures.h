/* The figures that every view states alike. Each is worked out here, once. */
#ifndef FERRY_REPORT_FIGURES_H
#define FERRY_REPORT_FIGURES_H

#include "report/view/view.h"

double sumOf(const json_t *rows, const char *field);

/* The time of the slowest rank, in which any of its processes was running. Those without a rank count as one. */
double wallNsOf(const json_t *report);
/* The most that one of a process's devices held. */
json_int_t peakBytesOf(const json_t *process);
/* An object of the whole run's figures, with the fields that `totalColumns` names. */
json_t *totalsOf(const json_t *report);

/* Killed, or its command ended with an error. A report that does not say how it ended has not failed. */
bool hasFailed(const json_t *process);
/* It failed itself, as opposed to exiting in good order from a command that failed. */
bool wasCutShort(const json_t *process);
bool hasFailedProcess(const json_t *report);

#endif
