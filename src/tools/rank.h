/* A process's place in a parallel job, which gives it output files of its own. */
#ifndef FERRY_TOOLS_RANK_H
#define FERRY_TOOLS_RANK_H

#include <stddef.h>

enum { NO_RANK = -1 };

/* As the launcher's environment says. A job of one process has no ranks. */
int findRank(void);

typedef struct {
    int number;
    int count; /* zero if the launcher does not say */
} LocalRank;

/* Among the job's ranks on this node. Without a launcher, a process is the only one. */
LocalRank findLocalRank(void);

/* "run.json" and 3 give "run.3.json". */
void numberPath(const char *path, int number, char *numbered, size_t size);

#endif
