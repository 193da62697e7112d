/* What each cause of waste is called, and what removes it. */
#ifndef FERRY_REPORT_ADVICE_H
#define FERRY_REPORT_ADVICE_H

#include "report/ledger.h"

typedef struct {
    const char *kind;
    TallyKind tally; /* the total of the flow that the waste is a part of */
    const char *reason;
} WasteKind;

extern const WasteKind wasteKinds[CAUSE_COUNT];

typedef struct {
    const char *constructKind;
    const char *item;
    const char *related; /* the place that last moved or mapped the data; null if it is the same construct */
    bool alsoCopies;     /* the construct copies the item, besides allocating it */
    bool alsoReturns;
    const char *keptAs; /* the map type of the `target data` that other advice on this variable proposes, or null */
} Circumstances;

/* The caller frees it. */
char *adviseOn(Cause cause, const Circumstances *circumstances);

#endif
