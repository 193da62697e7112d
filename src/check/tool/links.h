/* The checker's record of each mapping and allocation. All but readEvent need the checker's lock. */
#ifndef FERRY_CHECK_LINKS_H
#define FERRY_CHECK_LINKS_H

#include "check/access.h"
#include "check/tool/storage.h"
#include "support/index.h"

typedef struct {
    const char *place; /* encoded; null for a routine */
    uintptr_t call;    /* zero if it never happened */
} Moment;

typedef enum { LINK_MAPPING, LINK_ASSOCIATION, LINK_GLOBAL, LINK_PRIVATE, LINK_USER_BLOCK } LinkKind;

typedef struct {
    LinkKind kind;
    Range device;
    uintptr_t home; /* of the first byte; zero if the checker cannot reach it */
    Range host;     /* empty if there is no host copy to follow */
    size_t lead;    /* from the variable's base to the first byte */
    const char *name;
    Moment mapped, moved, released;
    uint8_t *hostSeen;  /* the host's bytes as of the last transfer or survey */
    uint8_t *openPages; /* one for each host page, set if it is never to be closed; null if none may be */
    Range ownPages;     /* the host pages that hold nothing but the section */
    uint64_t seenAfter; /* how many unwatched kernels had run when all of hostSeen was last taken */
    bool movedToDevice;
    bool wasChanged; /* by a kernel, ever */
    bool hasOverrun; /* and that has been reported */
} Link;

/* links.c */
extern Index liveLinks; /* by device address; without the user blocks, in which associations may lie */
extern Index userBlocks;

#define FOR_EACH_LINK(link, index) \
    for (Link *link = findAbove(index, 0).value; link; link = findAbove(index, link->device.begin).value)

Link *addLink(LinkKind kind, Range device, const char *name, Moment now);
void retireLink(Link *link, Moment now);
Link *findLink(uintptr_t deviceAddress);
/* These also search the links that were retired lately. */
Link *findNearestLink(uintptr_t deviceAddress);
Link *findLinkOfHost(uintptr_t hostAddress);
void stopFollowingHost(Link *link);
void onHostBlockFreed(Range block);
/* A copy that outlives the library with the text. */
const char *keepText(const char *text);

static inline uintptr_t homeOfHost(const Link *link, uintptr_t host)
{
    return link->home + (host - link->host.begin);
}

/* events.c */
void readEvent(const Event *event);
/* Of the calling thread's kernel or copy; null outside constructs. */
extern THREAD_LOCAL const struct Construct *runningConstruct;
extern THREAD_LOCAL bool isConstructWatched;
/* The runtime is at work on this thread, so that what it reads on the host is not the program's use. */
extern THREAD_LOCAL bool isInRuntime;
Moment momentOf(const struct Construct *construct);

/* survey.c: finds what kernels and the host have changed, by comparing with snapshots. */
void followHost(Link *link, Range host);
void compareWithInitialValue(Link *link, const uint8_t *hostInitial);
void beforeKernel(void);
void afterKernel(void);
/* Over part of the link, by offsets. With `marksHost`, the host's copy of what changed becomes stale. */
void surveyDevice(Link *link, Range offsets, bool marksHost);
void refreshHostSeen(Link *link, Range host);
void checkEdges(Link *link);

/* transfers.c */
void beginTransfer(const Event *event);
void endTransfer(const Event *event);
void noteAttachment(const Event *event);

/* findings.c. The first two return false if there is nothing wrong after all. */
bool reportKernelFault(const Fault *fault);
bool reportHostRead(const Access *read, uintptr_t address, bool isUnwritten, uintptr_t instruction);
void reportDevicePointer(uintptr_t address, bool isWrite, uintptr_t instruction);
void reportOverrun(Link *link, uintptr_t address);
void reportOversized(const Link *link, Range block);
void reportLeaks(void);
/* After an access that cannot be carried out. */
_Noreturn void endAfterFinding(void);

/* unmapped.c: how a kernel came by a host address. */
typedef struct {
    Cause cause;
    const char *name;
    int64_t offset; /* of the access from the item's base, or of the pointer in the link */
    const Link *link;
} Suspect;

Suspect explainHostAddress(uintptr_t address);

#endif
