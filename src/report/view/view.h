/* A report as the `ferry` command holds it: the JSON object that docs/report.md describes. */
#ifndef FERRY_REPORT_VIEW_H
#define FERRY_REPORT_VIEW_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

json_t *createReport(void);
/* Null if the process never got as far as to begin its ledger. */
json_t *readLedger(const char *path, bool wantsTimeline);
/* A file that is not a whole report ends the process with a message. */
json_t *loadReport(const char *path);

bool sharesProcess(const json_t *report, const json_t *other);
/* The other report is left as it was. */
void mergeReport(json_t *report, const json_t *other);
/* Adds a row of one of the report's lists to `rows`, an object that holds the rows so far by their identity. */
void mergeRow(json_t *rows, const char *list, const json_t *row);
/* Takes such an object, and makes it the list. */
void setRows(json_t *report, const char *list, json_t *rows);
/* Puts each list in its order, the costliest first. */
void sortReport(json_t *report);

void writeJson(const json_t *report, FILE *stream);
void writePage(const json_t *report, FILE *stream);
void printSummary(const json_t *report, bool showsAll, FILE *stream);

/* "solver.c:12", or the best that is known without -g. The caller frees it. */
char *labelOf(const json_t *construct);

/* A null field reads as 0 or "". */
static inline json_int_t numberIn(const json_t *object, const char *field)
{
    return json_integer_value(json_object_get(object, field));
}

static inline const char *textIn(const json_t *object, const char *field)
{
    const char *text = json_string_value(json_object_get(object, field));
    return text ? text : "";
}

/* Kernel time, copy time and overhead of a construct or a process. */
static inline double totalNsOf(const json_t *object)
{
    return (double)numberIn(object, "kernelNs") + (double)numberIn(object, "copyNs") +
           (double)numberIn(object, "overheadNs");
}

#endif
