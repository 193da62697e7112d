/* Finds transfers and allocations that repeat an earlier one for nothing. A transfer is such waste only if the
 * receiving side already held those bytes, or would have, had the mapping stayed.
 *
 * A table of fixed size remembers the latest copy and mapping of each host range. The same hash as last time makes a
 * copy a suspect, and the receiving side's bytes then decide. Call these without the session's lock. */
#ifndef FERRY_REPORT_REPEATS_H
#define FERRY_REPORT_REPEATS_H

#include "report/recorder/buffers.h"

/* Before the bytes move. The buffer may be null. Returns whether the upload was a repeat, or may have been. */
bool examineUpload(const Event *copy, Buffer *buffer, FlowRecord *flow, uint64_t executionTag);

/* Gives what examineDownload needs to know of the host's bytes before they are overwritten. */
uint64_t prepareDownload(const Event *copy);
/* After they have arrived. */
void examineDownload(const Event *copy, Buffer *buffer, FlowRecord *flow, uint64_t executionTag, uint64_t prepared);

void examineMapping(const Event *creation, Buffer *buffer);
/* `flow` is that of the construct that ends the mapping. */
void examineUnmapping(const Event *removal, Buffer *buffer, FlowRecord *flow, uint64_t executionTag);

#endif
