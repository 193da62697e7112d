/* OpenACC has no `always`, and GCC takes no second clause for an item. So where a construct must go on copying data
 * that is now present, an update goes before it or after it. */
#ifndef FERRY_REPORT_UPDATES_H
#define FERRY_REPORT_UPDATES_H

#include "report/advice/fixes.h"

/* What is said of the construct if no update can stand in for its copies, or null. */
const char *findUpdateObstacle(const Pragma *pragma);

/* For those of the fix's changes to the directive that are by updates. */
void addUpdates(Fix *fix, const Pragma *pragma);

#endif
