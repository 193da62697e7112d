/* The live storage of each device, and what was sent to it for nothing.
 *
 * A buffer's reach says who might read it. No kernel can until a target construct has named it or has reached a
 * pointer that is attached to it. From then on any kernel might, through a pointer that was kept. Once the program
 * holds the device address, a library might at any time. The caller holds the session's lock. */
#ifndef FERRY_REPORT_BUFFERS_H
#define FERRY_REPORT_BUFFERS_H

#include "report/recorder/session.h"

/* Scalars and small structs are never reported: a reduction's zero is no mistake. Nor are the array
 * descriptors that Fortran compilers send with every region, which at rank 15 have 400 bytes. */
enum { SMALLEST_WASTE = 65, SMALLEST_FORTRAN_WASTE = 401 };

static inline bool isLargeEnough(const FlowRecord *flow, uint64_t bytes)
{
    return session.path && !flow->isTemporary && bytes >= (flow->isFortran ? SMALLEST_FORTRAN_WASTE : SMALLEST_WASTE);
}

/* Whether a device still holds the bytes of the last copy. */
typedef enum { VERDICT_UNKNOWN, VERDICT_SAME, VERDICT_CHANGED, VERDICT_UNSAMPLED } Verdict;

/* What a range held at a copy, or at the end of a mapping. */
typedef struct {
    FlowRecord *flow; /* that copied it, or made the mapping; null if there was none */
    uint64_t hash;
    uint64_t bufferSerial;
    bool wasReturned; /* the copy was a download */
    Amount *waste;    /* in which the copy was counted, if it was a download */
    Verdict verdict;  /* at the end of a mapping */
} Holding;

typedef enum { REACH_NONE, REACH_KERNELS, REACH_ANYONE } Reach;

/* Bytes that were sent and that no kernel has had the chance to read. */
typedef struct {
    FlowRecord *flow;
    Range device;
    size_t width;
    uint64_t bytes;
    uint64_t kernelEpoch;
    uint64_t executionTag;
    bool wasFetched; /* back to the host, unchanged */
} Upload;

enum { MAX_UNREAD = 4 };

typedef struct {
    Range device;
    FlowRecord *flow;    /* that mapped it; null for a declare-target variable and for omp_target_alloc */
    uint64_t creatorTag; /* of the execution that mapped it */
    uint64_t serial;
    Reach reach;
    VECTOR(uintptr_t) pointees; /* of its attached pointers, while no kernel can reach it */
    bool isPrivate;
    bool hasUploads;
    bool hasChangedHost;
    /* For repeats.c. */
    bool hasPartialUploads;
    Holding predecessor; /* the last mapping of the same range */
    Holding latestCopy;  /* of the whole buffer */
    uint64_t latestCopyEpoch;
    uint64_t returnerTag; /* one more than that of the execution that last downloaded it all */
    size_t unreadCount;
    Upload unread[MAX_UNREAD];
} Buffer;

/* Null if another buffer covers the address. */
Buffer *addBuffer(DeviceState *device, const Event *event, Reach reach);
Buffer *findBuffer(const DeviceState *device, uintptr_t address);
void removeBuffer(DeviceState *device, uintptr_t address);
void extendReach(const DeviceState *device, uintptr_t address, Reach reach);
void noteAttachment(const DeviceState *device, uintptr_t pointer, uintptr_t pointee);

void noteUpload(const DeviceState *device, Buffer *buffer, FlowRecord *flow, const Event *copy, uint64_t executionTag);
/* A copy out of the buffer counts as a use of what was sent there. */
void noteDownload(Buffer *buffer, bool hasChangedHost);
/* At exit: counts the waste in buffers that are still mapped. */
void judgeRemainingBuffers(DeviceState *device);

void addWaste(FlowRecord *flow, Cause cause, uint64_t bytes);

#endif
