/* Finds which rows of two runs are the same construct or variable, although the source was edited in between. */
#ifndef FERRY_REPORT_MATCH_H
#define FERRY_REPORT_MATCH_H

#include "report/view/run.h"

/* Each gives a list of objects with a row "before", a row "after", or both. Every row is in exactly one. */
json_t *matchConstructs(const Run *before, const Run *after);
json_t *matchVariables(const Run *before, const Run *after);

#endif
