/* Whether an expression that was carried out of a C or C++ callee compiles in its caller, where a variable may have
 * another type: that of a base class, of `void *`, or of a struct whose members are hidden. */
#ifndef FERRY_REPORT_MEMBERS_H
#define FERRY_REPORT_MEMBERS_H

#include "report/advice/scope.h"

/* `outer` is the enclosure's scope. The text is a list item, and its bounds must be integers. */
bool compilesIn(const Scope *outer, const char *item);

#endif
