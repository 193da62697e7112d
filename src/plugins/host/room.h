/* How much more memory the process can have. */
#ifndef FERRY_HOST_ROOM_H
#define FERRY_HOST_ROOM_H

#include <stddef.h>

/* The least that the machine, the process's resource limits and its cgroups leave. Page cache counts as free.
 * /proc and /sys are looked for under `root`, which is empty outside tests. SIZE_MAX if nothing can be read. */
size_t measureRoom(const char *root);

#endif
