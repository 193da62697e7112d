/* Memory faults, queue errors and failed copies.
 *
 * The runtime reports the first two on a thread of its own, and the work concerned never finishes.
 * Any queue may be waiting for that work, so the first fault is kept and fails every later wait.
 */
#ifndef FERRY_AMDGPU_FAULT_H
#define FERRY_AMDGPU_FAULT_H

#include "driver.h"

FerryStatus watchForFaults(void);
/* The callback of a hardware queue, whose HardwareQueue is `data`. */
void onQueueError(hsa_status_t status, hsa_queue_t *ring, void *data);

/* Fails if a fault has been recorded. Makes no driver call. */
FerryStatus reportFault(void);
/* The same after a search for failed copies, which nothing announces. For waits that drag on. */
FerryStatus lookForFault(void);

#endif
