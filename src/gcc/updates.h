/* GCC 12 to 15 leave a whole `acc declare` variable out of the list of an `acc update`. This puts it back. */
#ifndef FERRY_GCC_UPDATES_H
#define FERRY_GCC_UPDATES_H

#include "gcc/directives.h"

/* For an `acc update` of a program that may have such variables. */
void runMendedUpdate(const Directive *directive, Target *target);

#endif
