/* What a construct has done to one buffer. */
#ifndef FERRY_CHECK_FOOTPRINT_H
#define FERRY_CHECK_FOOTPRINT_H

#include "check/tool/order/order.h"

typedef enum {
    ACTOR_KERNEL,
    ACTOR_COPY,
    ACTOR_RELEASE, /* of the device's storage, which counts as a write */
} Actor;

enum { SHARES_NO_MAPPING = -1 };

/* A mapping that a region makes for itself would be shared with another region that ran at the same time, and its
 * copies would happen once. So there the kernel's accesses count and the copies do not, at the host's addresses. */
struct Footprint {
    Actor actor;
    TraceKind kind;
    Site site;
    int device;            /* or SHARES_NO_MAPPING */
    bool hasHostAddresses; /* otherwise the device's, which tell the devices apart too */
    bool reachesHost;      /* the bytes come from the host's storage, or end up in it */
    bool followsCount;     /* a copy that happens only for the first to enter the mapping, or the last to leave */
    bool needsNoOuterMap;  /* the region's own map would serve, if the present one were gone */
    Range wholeBuffer;  /* if the write was not watched this time; then only a copy or release of all this conflicts */
    VECTOR(Range) runs; /* in order, and apart */
};

/* footprint.c */
/* A run must not begin before the last one does. */
void addRun(Footprint *footprint, Range run);
Range hullOf(const Footprint *footprint);
/* The first address at which one of them writes what the other uses, or zero. `b` is the earlier. */
uintptr_t findConflict(const Footprint *a, const Footprint *b);

#endif
