/* Finds what is copied or allocated again, by remembering the latest copy and allocation of each host range in a table
 * of fixed size. The caller holds the session's lock. */
#ifndef FERRY_REPORT_REPEATS_H
#define FERRY_REPORT_REPEATS_H

#include "report/recorder/buffers.h"

typedef enum { SENT_BY_MAP, SENT_BY_UPDATE, SENT_PRIVATELY, RETURNED } Movement;

/* True if the range's previous copy, in either direction, had the same contents. That is counted as waste. */
bool noteContents(const Event *copy, Movement movement, FlowRecord *flow, uint64_t hash);
void noteAllocation(const Event *creation, FlowRecord *flow);

#endif
