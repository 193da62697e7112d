/* The pages that words in a device's copies would point into, if they were addresses. Most are parts of integers. They
 * are kept until the answer matters, which for most programs is never, and are then ruled out together. */
#ifndef FERRY_DEVICE_SUSPECTS_H
#define FERRY_DEVICE_SUSPECTS_H

#include "support/lock.h"
#include "support/memory.h"

struct Device;

enum { RECENT_SUSPECT_BITS = 10 };

/* One address in each. */
typedef VECTOR(uintptr_t) Pages;

typedef struct {
    Lock lock; /* guards the rest */
    Pages pages;
    bool hasPages;                              /* atomic */
    uintptr_t recent[1 << RECENT_SUSPECT_BITS]; /* positions in `pages`, by a page's hash; they may be stale */
} Suspects;

/* The addresses that a process can have. */
Range findAddressSpace(void);

/* The first word from `*at` on that lies in `addresses`, or zero. Moves `*at` past it. */
uintptr_t findWordIn(Range addresses, uintptr_t *at, uintptr_t end);

/* False if there are too many to keep, and the caller must take them. */
bool addSuspects(Suspects *suspects, Range host);
/* Those that the process may have mapped. The caller frees the vector. */
Pages takeSuspects(Suspects *suspects);

#endif
