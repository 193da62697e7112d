/* A process's place in a parallel job, which gives it output files of its own. */
#ifndef FERRY_TOOLS_RANK_H
#define FERRY_TOOLS_RANK_H

#include <stddef.h>

enum { NO_RANK = -1 };

/* As the launcher's environment says. A job of one process has no ranks. */
int findRank(void);

/* "run.json" and 3 give "run.3.json". */
void numberPath(const char *path, int number, char *numbered, size_t size);

#endif
