/* Which constructs may leave their work running on a GPU; see docs/run-ahead.md. device/backlog.h does the rest. */
#ifndef FERRY_RUNTIME_AHEAD_H
#define FERRY_RUNTIME_AHEAD_H

#include "mapping/construct.h"
#include "runtime/launch.h"
#include "runtime/target.h"

/* Once the construct has a queue that may run ahead. */
void restrictRunningAhead(const Target *target, Construct *construct);
/* For a queue that examines words: before the runtime adds a region's own arguments, and once its items are resolved.
 */
void examineLiterals(Construct *construct);
void examineUnmappedPointers(const Construct *construct, const Kernel *kernel);

/* The program is about to get an address in the storage that begins at `deviceAddress`. */
Status exposeStorage(Device *device, uintptr_t deviceAddress);
/* The program's own memory is about to become the storage of an entry. */
void exposeAssociatedStorage(const Device *device, uintptr_t deviceAddress);
/* For LIBOMPTARGET_DEBUG, at the end of each construct. */
COLD void explainEndOfRunningAhead(const Construct *construct);

/* After a GPU has started. Its driver's own exit handler is older, and so runs later. */
void settleAtExit(void);

/* If a device has failed with kernels in flight, adds them to the thread's last failure. */
COLD void addKernelsInFlight(void);

#endif
