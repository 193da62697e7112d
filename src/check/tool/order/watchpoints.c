/* The processor's four debug registers, for results on pages that cannot be closed, such as a reduction's variable on
 * the stack. Single steps see those only for a short while. Many containers forbid this, and then that must do. */
#include "check/tool/order/order.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { WATCHPOINT_LIMIT = 4 };
static unsigned watchpointCount;

Watchpoint setWatchpoint(Range range, int thread)
{
    if (watchpointCount == WATCHPOINT_LIMIT || !sizeOf(range))
        return (Watchpoint){0};
    size_t size = sizeof(uint64_t);
    while (range.begin % size || size > sizeOf(range))
        size /= 2;
    struct perf_event_attr request = {.type = PERF_TYPE_BREAKPOINT,
                                      .size = sizeof request,
                                      .sample_period = 1,
                                      .bp_type = HW_BREAKPOINT_RW,
                                      .bp_addr = range.begin,
                                      .bp_len = size,
                                      .exclude_kernel = 1,
                                      .exclude_hv = 1,
                                      .remove_on_exec = 1,
                                      .sigtrap = 1};
    int event = (int)syscall(SYS_perf_event_open, &request, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (event < 0)
        return (Watchpoint){0};
    /* A mapping keeps the event alive, and unlike a descriptor, the program cannot close it. */
    void *handle = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, event, 0);
    close(event);
    spend(COST_PAGE, 25);
    if (handle == MAP_FAILED)
        return (Watchpoint){0};
    watchpointCount++;
    return (Watchpoint){{range.begin, range.begin + size}, handle};
}

void removeWatchpoint(Watchpoint *watchpoint)
{
    if (!watchpoint->handle)
        return;
    munmap(watchpoint->handle, PAGE_BYTES);
    watchpointCount--;
    *watchpoint = (Watchpoint){0};
}
