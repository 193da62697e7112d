/* Which row an event belongs to. The caller holds the session's lock. */
#ifndef FERRY_REPORT_ROWS_H
#define FERRY_REPORT_ROWS_H

#include "report/recorder/session.h"
#include "support/recent.h"

/* What the executions that a GPU timed say about the others. */
typedef struct {
    uint64_t latestNs; /* of the latest execution, timed or not */
    Recent kernelNs;
    Recent copyNsPerMib;
    Recent overheadNs; /* without allocation */
} Samples;

typedef struct {
    RowRecord *record;
    Ref label; /* such as "solver.c:12", for the trace and the running commentary */
    bool isFortran;
    Samples *samples; /* shared by the rows of one directive */
} Row;

Row *rowOfConstruct(const struct Construct *construct);
Row *rowOfRoutine(const char *kind, const void *callSite);

/* Call it when a library is closed, as another may be loaded at the same addresses. */
void forgetAddresses(void);

#endif
