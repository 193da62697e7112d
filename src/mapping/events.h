/* The events about a construct's entries. Call these only if OBSERVING. */
#ifndef FERRY_MAPPING_EVENTS_H
#define FERRY_MAPPING_EVENTS_H

#include "mapping/construct.h"

COLD void emitEntryEvent(const Construct *construct, EventKind kind, const Use *use, EntryState state);
/* Once all items have their uses. A loan is shown as the count that it stands for. */
COLD void emitEntries(const Construct *construct, bool isOnLoan);
/* Those items that have no counterpart, and then that all are resolved. */
COLD void emitResolution(const Construct *construct);
COLD void emitAttachment(const Construct *construct, const AttachItem *attach);
COLD void emitUnlistedReleases(const Construct *construct);
COLD void emitRemovals(const Construct *construct);

#endif
