/* The names of the variables that a flang region maps implicitly. */
#ifndef FERRY_TOOLS_IMPLICIT_H
#define FERRY_TOOLS_IMPLICIT_H

#include "dialect/names.h"
#include "tools/variables.h"

/* Sets all but `variable`. `given` is the position that flang gave in place of the name. */
ItemName findImplicitName(SourcePlace given, const ItemClues *clues, const Directive *directive);

#endif
