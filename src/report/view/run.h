/* A report made ready for showing: copies of its rows with the fields that the views add, such as "place". */
#ifndef FERRY_REPORT_RUN_H
#define FERRY_REPORT_RUN_H

#include "report/view/view.h"

typedef struct {
    const json_t *report;
    json_t *fileNames;     /* for each path, the shortest end of it that no other file has */
    json_t *constructs;    /* with "place", "fileName" and "totalNs" */
    json_t *byFingerprint; /* the same rows */
    json_t *variables;     /* with "place" and "fileName" */
    json_t *hostRegions;   /* likewise */
    json_t *processes;     /* with "name", "totalNs" and "peakBytes" */
    json_t *totals;
} Run;

Run openRun(const json_t *report);
void closeRun(Run *run);

/* Copies of rows that have a file and a line, with "place" and "fileName". */
json_t *withPlaces(const Run *run, const json_t *rows);

/* "target at heat.c:10 in advance". The caller frees it. */
char *describeConstruct(const Run *run, const char *fingerprint);
/* "solver, rank 3" or "solver, 4 processes". The caller frees it. */
char *describeRun(const Run *run);

#endif
