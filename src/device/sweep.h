/* Memory that is kept for reuse goes back to the driver when the program has stopped needing it.
 *
 * A sweep is one look at such memory, and its age is counted in sweeps. A device is swept after a number of
 * allocations. While much is kept, a timer sweeps too, because the program may not allocate again. */
#ifndef FERRY_DEVICE_SWEEP_H
#define FERRY_DEVICE_SWEEP_H

#include "support/base.h"

enum { ALLOCATIONS_PER_SWEEP = 1024, MILLISECONDS_PER_SWEEP = 250 };
/* Patience is the number of sweeps for which unused memory is kept. It grows if the program comes back later. */
enum { FIRST_PATIENCE = 4, LONGEST_PATIENCE = 512 };

/* Keeping this much harms nobody, so it is not worth a driver call to give it back. */
#define NEGLIGIBLE_BYTES (8 * MIB)

/* When something that is kept was last needed. All zeros is a valid start. */
typedef struct {
    uint32_t neededAt; /* a count of sweeps, which may wrap around */
    uint32_t extraPatience;
} Expiry;

static inline bool hasExpired(const Expiry *expiry, uint32_t now)
{
    return now - expiry->neededAt > FIRST_PATIENCE + expiry->extraPatience;
}

/* Call when it is given back. Should a slow loop need it again, the loop then soon stops paying for that. */
static inline void doublePatience(Expiry *expiry)
{
    expiry->extraPatience =
        (uint32_t)minSize(2 * expiry->extraPatience + FIRST_PATIENCE, LONGEST_PATIENCE - FIRST_PATIENCE);
}

/* Has a background thread call sweepOnTimer once, soon. Cheap if that is already due. No lock may be held. */
void requestTimedSweep(void);

#endif
