/* What a Fortran unit gets from the modules that it uses, and which components of their types it may name. */
#ifndef FERRY_REPORT_MODULES_H
#define FERRY_REPORT_MODULES_H

#include "tools/fortran.h"

/* The module's variable that the unit or a host has by that name. It has no name if there is none. */
Declaration findUsedVariable(const Unit *unit, const char *name);

/* Whether the unit can write a designator such as `grid%u`, whose first name has that declaration. */
bool canNameComponents(const Unit *unit, Declaration root, const char *designator);

#endif
