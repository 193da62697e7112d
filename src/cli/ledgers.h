/* Running a program under the recorder, and reading the ledgers that its processes leave. */
#ifndef FERRY_CLI_LEDGERS_H
#define FERRY_CLI_LEDGERS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    char *directory;
    pid_t child;
    int status; /* the child's wait status */
    uint64_t endUnixNs;
} Recording;

/* `command` is as for runOnFerry. */
Recording record(char *const *command);

/* A list of one report for each process, which says how it ended. Removes the directory. */
json_t *collectLedgers(Recording *recording, bool wantsTimeline);

#endif
