/* When a directive may be left to the host, and what the user is told. */
#ifndef FERRY_RUNTIME_FALLBACK_H
#define FERRY_RUNTIME_FALLBACK_H

#include "runtime/execute.h"

/* The directive names the host, or no device at all, in which case the last failure says so. */
Status fallBackWithoutDevice(const Site *site, int64_t deviceNumber, Status lookup);
/* The device has no code for the region, and the last failure says why. */
COLD Status fallBackWithoutKernel(const Construct *construct);

#endif
