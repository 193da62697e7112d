#include "slice.h"

#include "support/base.h"

#include <linux/sched.h>
#include <linux/sched/types.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SHORTEST_NANOSECONDS = 100000 };

void shortenTimeSlice(void)
{
    static THREAD_LOCAL bool isDone;
    if (isDone)
        return;
    isDone = true;
    struct sched_attr scheduling;
    bool isKnown = syscall(SYS_sched_getattr, 0, &scheduling, sizeof scheduling, 0) == 0;
    if (!isKnown || scheduling.sched_policy != SCHED_NORMAL || scheduling.sched_nice < 0)
        return;
    scheduling.sched_runtime = SHORTEST_NANOSECONDS;
    scheduling.sched_flags = SCHED_FLAG_RESET_ON_FORK; /* the threads that it starts get the usual slice */
    syscall(SYS_sched_setattr, 0, &scheduling, 0);
}
