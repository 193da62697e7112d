/* A declare-target variable that several libraries define, such as a header's inline variable, is one variable on the
 * host, but each library's image has a copy of its own. Kernels reach their image's copy directly, so the copies cannot
 * be joined. Instead they are made to agree whenever another image's kernel, or a copy, is about to look. */
#ifndef FERRY_RUNTIME_DUPLICATES_H
#define FERRY_RUNTIME_DUPLICATES_H

#include "mapping/construct.h"
#include "runtime/module.h"

/* The target's lock is held for these two. */

/* For a variable whose host range is in the table already. FERRY_NOT_FOUND if that entry is something else. */
Status addDuplicate(Target *target, const Variable *variable);
/* FERRY_NOT_FOUND if no other image has the variable. */
Status removeDuplicate(Target *target, const Variable *variable);

/* The rest is for a target that hasDuplicates. */

/* Before and after a construct's copies, which reach only the copy that is in the table. */
COLD Status reconcileNamedDuplicates(Target *target, const Construct *construct);
COLD Status reconcileBeforeKernel(Target *target, const Construct *construct, const Module *module);
/* Waits for the kernel. */
COLD Status reconcileAfterKernel(Target *target, const Construct *construct, const Module *module);

#endif
