/* Text for the user, on standard error. */
#ifndef FERRY_SUPPORT_LOG_H
#define FERRY_SUPPORT_LOG_H

#include "support/base.h"

/* Starts each line with "ferry: ", and ends the last. */
COLD void say(const char *format, ...) PRINTF_LIKE(1);
/* The same under LIBOMPTARGET_DEBUG only. */
void debug(const char *format, ...) PRINTF_LIKE(1);

#endif
