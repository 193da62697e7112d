#include "device/budget.h"

/* Stands for any larger or unknown amount, and leaves the sums below room. */
#define PLENTY (SIZE_MAX / 4)

void initBudget(Budget *budget, size_t ceiling, bool isFixed)
{
    *budget = (Budget){.ceiling = ceiling, .isFixed = isFixed, .freeBytes = PLENTY, .patience = FIRST_PATIENCE};
}

static Release *findRelease(Budget *budget, size_t size)
{
    return &budget->history[hashAddress(size, RELEASE_HISTORY_BITS)];
}

/* A request for the very size that was given back shows a loop, so next time that much more stays, for long enough. */
void noteMiss(Budget *budget, size_t size)
{
    const Release *release = findRelease(budget, size);
    uint32_t absence = budget->now - release->idleSince;
    if (release->size != size || absence > LONGEST_PATIENCE)
        return;
    budget->recurringBytes = minSize(budget->recurringBytes + size, budget->ceiling);
    budget->patience = (uint32_t)maxSize(budget->patience, minSize(2 * (size_t)absence, LONGEST_PATIENCE));
}

void noteDriverAllocation(Budget *budget, size_t size)
{
    budget->freeBytes = excessOver(budget->freeBytes, size);
    budget->unmeasuredBytes += size;
}

void noteDriverRelease(Budget *budget, size_t size)
{
    budget->freeBytes += size;
}

void noteFreeBytes(Budget *budget, size_t freeBytes)
{
    budget->freeBytes = minSize(freeBytes, PLENTY);
    budget->unmeasuredBytes = 0;
}

void noteEviction(Budget *budget, size_t size, uint32_t idleSince)
{
    *findRelease(budget, size) = (Release){size, idleSince};
}

/* The program has entered another phase, so what was learnt from the last one no longer holds. */
void noteExpiry(Budget *budget, size_t size)
{
    budget->peakUsedBytes = budget->usedBytes;
    budget->recurringBytes = excessOver(budget->recurringBytes, size);
    budget->patience = FIRST_PATIENCE;
}

bool needsMeasuring(const Budget *budget, size_t incomingBytes)
{
    return budget->unmeasuredBytes + incomingBytes > NEGLIGIBLE_BYTES && budget->idleBytes > NEGLIGIBLE_BYTES &&
           !budget->isFixed;
}

/* An eighth of what would be free if nothing were kept, or up to a quarter for a loop. Because each process takes
 * its share of what the others have left, any number of them leave some. */
size_t limitByRoom(const Budget *budget, size_t incomingBytes)
{
    if (budget->isFixed)
        return budget->ceiling;
    size_t eighth = excessOver(budget->freeBytes + budget->idleBytes, incomingBytes) / 8;
    return minSize(budget->ceiling, maxSize(eighth + minSize(budget->recurringBytes, eighth), NEGLIGIBLE_BYTES));
}

/* Twice the peak in all, since the phases of a loop often need arrays of different sizes. */
size_t limitByNeed(const Budget *budget, size_t incomingBytes)
{
    if (budget->isFixed)
        return budget->ceiling;
    size_t usedBytes = budget->usedBytes + incomingBytes;
    return 2 * maxSize(budget->peakUsedBytes, usedBytes) - usedBytes + budget->recurringBytes + NEGLIGIBLE_BYTES;
}
