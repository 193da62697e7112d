/* Findings as the user gets them: the objects of docs/check.md, and their text. */
#ifndef FERRY_CHECK_FINDING_H
#define FERRY_CHECK_FINDING_H

#include "check/journal.h"

#include <jansson.h>
#include <stdio.h>

/* `ferryLibraries` is a directory, ending in a slash, whose code is left out of stacks. */

/* describe.c */
json_t *describeFinding(const CheckFinding *finding, const char *ferryLibraries);
/* Null gives JSON's null. */
json_t *packText(const char *text);

/* summary.c */
/* Reads a journal's findings, and folds the repeats. */
json_t *buildCheckReport(FILE *findings, const Counters *counters, const char *ferryLibraries);
void printCheckReport(const json_t *report, FILE *stream);

#endif
