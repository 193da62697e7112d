/* A report as the `ferry` command holds it: the JSON object that docs/report.md describes. */
#ifndef FERRY_REPORT_VIEW_H
#define FERRY_REPORT_VIEW_H

#include "report/view/rows.h"

#include <stdio.h>

json_t *createReport(void);
/* Null if the process never got as far as to begin its ledger. */
json_t *readLedger(const char *path, bool wantsTimeline);

/* A file that is not a whole report ends the process with a message. `path` is for that message. */
json_t *loadReport(const char *path);
void checkReport(const json_t *report, const char *path);
/* `list` is "timeline" or "memory". */
void checkPieces(const json_t *pieces, const char *list, const char *path);

/* A merge holds the rows so far by their identity, so adding a report takes the same time however many came before. */
json_t *beginMerge(void);
bool sharesProcess(const json_t *merge, const json_t *report);
void addToMerge(json_t *merge, const json_t *report);
/* Takes the merge, and gives a report with each list in its order, the costliest first. */
json_t *finishMerge(json_t *merge);

/* Adds a row of one of the report's lists to `rows`, an object that holds the rows so far by their identity. */
void mergeRow(json_t *rows, const char *list, const json_t *row);
/* Takes such an object, and makes it the list. */
void setRows(json_t *report, const char *list, json_t *rows);

void writeJson(const json_t *report, FILE *stream);

/* The views take reports from finishMerge. With a report `before`, they show what has changed since. */
void printSummary(const json_t *before, const json_t *report, bool showsAll, FILE *stream);
json_t *layOutPage(const json_t *before, const json_t *report);
void writePage(const json_t *page, FILE *stream);

/* "rank 3" or "solver (1234)". The caller frees it. */
char *nameOfProcess(const json_t *process);

/* Kernel time, copy time and overhead of a construct or a process. */
static inline double totalNsOf(const json_t *object)
{
    return figureIn(object, "kernelNs") + figureIn(object, "copyNs") + figureIn(object, "overheadNs");
}

#endif
