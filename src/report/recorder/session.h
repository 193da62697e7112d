/* The recorder's state in one process. A child of fork() starts again from nothing. */
#ifndef FERRY_REPORT_SESSION_H
#define FERRY_REPORT_SESSION_H

#include "dialect/names.h"
#include "image/library.h"
#include "readers/tool.h"
#include "report/ledger.h"
#include "support/index.h"
#include "support/lock.h"

typedef struct {
    DeviceRecord *record;
    uint64_t liveBytes;
    uint64_t kernelEpoch; /* changes whenever a kernel begins or ends */
    uint64_t writeEpoch;  /* also with a fill, or a copy from a device */
    Index buffers;        /* by device address */
    VECTOR(struct Lane *) threadLanes;
    Slice **latestMemorySlice; /* see Lane's latestSlice */
} DeviceState;

typedef struct {
    Ledger *ledger; /* null until the first event */
    char *path;     /* null if nobody will read the ledger */
    size_t capacity;
    uint64_t startNs;
    uint64_t executionCount;
    uint64_t bufferCount;
    unsigned laneCount;
    DeviceState *devices[MAX_DEVICES];
    Index lanesByQueue;
    struct Lane *latestGpuLane; /* read without the lock */
    /* The keys of these are hashes. The first two hash addresses, and so are emptied when a library is closed. */
    Index callSites;
    Index flowsByName;
    Index rowsByStack;
    Index rowsByFingerprint;
    Index flows;
    Index links;
    Index modulePaths;
    Index frameTables;
    Index latestSlices; /* by device and lane */
    Slab bufferRecords;
    struct HistoryEntry *history;
} Session;

extern const ToolCore *core;
extern Session session;
/* Guards the session and the ledger. No transferred data is hashed and no driver is called under it. */
extern Lock sessionLock;

void openSession(void);
/* In a child of fork(). */
void leaveParentSession(void);
/* Nanoseconds since the session began. */
uint64_t readClock(void);

/* The caller holds the lock for the rest. */

DeviceState *stateOf(const struct Device *device);

/* A copy of `contents`, which begins with a Record. */
void *addRecord(RecordType type, const void *contents, size_t size);
Ref addText(const char *format, ...) PRINTF_LIKE(1);

static inline Ref refOf(const void *record)
{
    return record ? (Ref)((const char *)record - (const char *)session.ledger) : 0;
}

static inline void *recordAt(Ref ref)
{
    return (char *)session.ledger + ref;
}

static inline const char *textAt(Ref ref)
{
    return ref ? ((const TextRecord *)recordAt(ref))->text : "";
}

/* A hash of some bytes that an Index accepts as a key. */
uintptr_t keyOf(const void *bytes, size_t size, uint64_t seed);

#endif
