/* Failures carry their cause: `fail` records it where it is known, `addContext` says what was being
 * attempted, and an entry point prints the whole. */
#ifndef FERRY_SUPPORT_STATUS_H
#define FERRY_SUPPORT_STATUS_H

#include "ferry/plugin.h"
#include "support/base.h"

typedef FerryStatus Status;

#define TRY(call)                              \
    do {                                       \
        Status triedStatus = (call);           \
        if (UNLIKELY(triedStatus != FERRY_OK)) \
            return triedStatus;                \
    } while (0)

/* These return `status`. The text may have several lines. */
COLD Status fail(Status status, const char *format, ...) PRINTF_LIKE(2);
COLD Status addContext(Status status, const char *format, ...) PRINTF_LIKE(2);
COLD Status addAdvice(Status status, const char *format, ...) PRINTF_LIKE(2);

/* The calling thread's last failure. */
const char *failureText(void);

/* Prints the last failure and ends the process with status 1. It runs no exit handlers: they could
 * offload again, over a construct that will never finish. */
COLD _Noreturn void exitWithFailure(void);
/* The same with any status, and without the message. */
COLD _Noreturn void exitAtOnce(int status);
/* Adds a function that those two call, after those added earlier. There is room for three different ones. */
void onFailureExit(void (*handler)(void));
/* Sets a function that follows those if the status is 1, and may itself end the process with it. */
void onLastFailureStep(void (*step)(void));

#endif
