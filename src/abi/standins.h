/* Under use_device_addr, flang's host code takes the address that it gets back for an array's descriptor, and
 * reads the bounds and the data's address through it. That must be host memory, so it gets a stand-in: a copy of
 * the host's descriptor that points to the data on the device. */
#ifndef FERRY_ABI_STANDINS_H
#define FERRY_ABI_STANDINS_H

#include "dialect/maplist.h"
#include "runtime/target.h"

/* The calling thread's, the innermost first. */
extern THREAD_LOCAL struct StandIn *standIns;

/* After entry, for a list that asks for addresses. */
void returnStandIns(Target *target, const MapList *list);
/* At the end of the same region, which passes the same list. */
void dropStandIns(const MapList *list);

#endif
