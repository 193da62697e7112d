/* Which row an event belongs to. The caller holds the session's lock. */
#ifndef FERRY_REPORT_ROWS_H
#define FERRY_REPORT_ROWS_H

#include "device/clock.h"
#include "report/recorder/session.h"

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
