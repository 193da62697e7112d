/* Lets a thread start a region as if it were an initial thread: number 0 at level 0, with a team of its own to call on.
 *
 * A nested region would be simpler, but libomp cannot bear one on its nowait threads, crashes before release 19 at the
 * first nowait region after one, and counts its threads against the limit of a host `teams`. */
#ifndef FERRY_HOST_ROOT_H
#define FERRY_HOST_ROOT_H

#include "libomp.h"

typedef struct Root Root;

/* Makes the calling thread pass for an idle root until stopImpersonating. It keeps its settings, apart from the
 * number of threads. Null if no root can be had. */
Root *impersonateRoot(void);
void stopImpersonating(Root *root);
/* Ends the threads behind the idle roots. libomp does not survive a hard pause while they exist. */
void releaseThreads(void);

#endif
