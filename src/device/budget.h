/* How much freed device memory to keep for reuse, and for how long. It follows what the program recently needed
 * and what others have left free. This is only the arithmetic: chunks.c acts on it, and guards it with its lock. */
#ifndef FERRY_DEVICE_BUDGET_H
#define FERRY_DEVICE_BUDGET_H

#include "device/sweep.h"

enum { RELEASE_HISTORY_BITS = 8 };

/* Idle memory that was given back to the driver. */
typedef struct {
    size_t size;
    uint32_t idleSince;
} Release;

typedef struct {
    size_t ceiling; /* on idle bytes */
    bool isFixed;   /* the user chose the ceiling, and nothing else counts */
    size_t usedBytes;
    size_t idleBytes;
    size_t peakUsedBytes;   /* since memory last expired */
    size_t recurringBytes;  /* given back and then needed again, as by a loop */
    size_t freeBytes;       /* what the driver has left: measured now and then, and estimated in between */
    size_t unmeasuredBytes; /* taken from the driver since then */
    uint32_t now;           /* in sweeps */
    uint32_t patience;
    Release history[1 << RELEASE_HISTORY_BITS]; /* hashed by size; a later one overwrites an earlier */
} Budget;

void initBudget(Budget *budget, size_t ceiling, bool isFixed);

static inline void noteUse(Budget *budget, size_t size)
{
    budget->usedBytes += size;
    budget->peakUsedBytes = maxSize(budget->peakUsedBytes, budget->usedBytes);
}

/* No idle chunk suits a request, so the driver will be asked. */
void noteMiss(Budget *budget, size_t size);
void noteDriverAllocation(Budget *budget, size_t size);
void noteDriverRelease(Budget *budget, size_t size);
void noteFreeBytes(Budget *budget, size_t freeBytes);
/* An idle chunk goes back although the program may want it again. */
void noteEviction(Budget *budget, size_t size, uint32_t idleSince);
/* That chunk had been idle for longer than the patience. */
void noteExpiry(Budget *budget, size_t size);

/* Whether the limits below may be wrong by enough to matter, unless noteFreeBytes is called first. */
bool needsMeasuring(const Budget *budget, size_t incomingBytes);
/* The most idle bytes that leave room for others, once `incomingBytes` more have come from the driver. */
size_t limitByRoom(const Budget *budget, size_t incomingBytes);
/* The most that recent need then justifies. */
size_t limitByNeed(const Budget *budget, size_t incomingBytes);

#endif
