/* Making on the host the calls that a kernel recorded. */
#ifndef FERRY_DEVICERTL_REPLAY_H
#define FERRY_DEVICERTL_REPLAY_H

#include "devicertl/printing.h"

#include <stdio.h>

void replayPrintf(FILE *stream, const Record *record);

/* These two give the name of a function of flang's runtime that they need and the program lacks. */

/* The records are those of one statement, with RECORD_END last. Null if all went well. */
const char *replayStatement(const Record *const *records, size_t count);
/* Otherwise it calls exit(). */
const char *replayStop(const StopNote *note);

#endif
