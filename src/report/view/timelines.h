/* Timelines are nearly all of a report's size, two megabytes for a long run, and a view of many ranks needs only a few.
 * So they can be left in their files, unparsed, with a note in the process of where they lie. */
#ifndef FERRY_REPORT_TIMELINES_H
#define FERRY_REPORT_TIMELINES_H

#include <jansson.h>
#include <stdio.h>

/* Like loadSaved, but leaves the timelines unread if `fileCount` files of this size would take long to parse. */
json_t *loadAbridged(const char *path, size_t fileCount);

/* A new reference to the process's "timeline" or "memory". */
json_t *loadPieces(const json_t *process, const char *list);

/* As JSON, with its timelines. */
void writeProcess(const json_t *process, FILE *stream);

#endif
