/* Findings as the user gets them: the objects of docs/check.md, and their text. */
#ifndef FERRY_CHECK_FINDING_H
#define FERRY_CHECK_FINDING_H

#include "check/journal.h"

#include <jansson.h>
#include <stdio.h>

/* describe.c */
json_t *describeFinding(const CheckFinding *finding);
/* Null gives JSON's null. */
json_t *packText(const char *text);

/* summary.c */
/* Reads a journal's findings, and folds the repeats. */
json_t *buildCheckReport(FILE *findings, const Tally *tally);
void printCheckReport(const json_t *report, FILE *stream);

#endif
