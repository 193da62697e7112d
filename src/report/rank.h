/* A process's place in a parallel job, which gives it output files of its own. */
#ifndef FERRY_REPORT_RANK_H
#define FERRY_REPORT_RANK_H

enum { NO_RANK = -1 };

/* As the launcher's environment says. A job of one process has no ranks. */
int findRank(void);

/* "run.json" and 3 give "run.3.json", and NO_RANK a plain copy. The caller frees it. Null if memory runs out. */
char *numberedPath(const char *path, int number);

#endif
