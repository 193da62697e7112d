/* What each cause of waste is called, and what it cost. */
#ifndef FERRY_REPORT_WASTE_H
#define FERRY_REPORT_WASTE_H

#include "report/advice/recording.h"

typedef struct {
    const char *kind;
    TallyKind tally; /* the total of the flow that the waste is a part of */
    const char *reason;
} WasteKind;

extern const WasteKind wasteKinds[CAUSE_COUNT];

/* The time that the flow takes for so many of its bytes, once it is under way. */
uint64_t timeOf(const FlowRecord *flow, TallyKind kind, uint64_t bytes);

/* Its copies in one direction, without those of Fortran's descriptors. */
uint64_t copiesOf(const Flow *flow, TallyKind direction);

Amount wastedDownloadsOf(const Flow *flow);

#endif
