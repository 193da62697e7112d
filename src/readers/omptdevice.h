/* The entry points of OMPT's device tracing interface, which a tool looks up when it hears of a device. */
#ifndef FERRY_READERS_OMPTDEVICE_H
#define FERRY_READERS_OMPTDEVICE_H

#include "device/device.h"
#include "readers/omptbuffers.h"

/* `usualTypes` are the records that a tool gets if it asks for all. */
void prepareTracing(RecordTypes usualTypes);
/* Makes a started device one that can be traced, and gives the lookup function. */
Lookup *offerTracing(const Device *device);

#endif
