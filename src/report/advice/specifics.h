/* The Fortran procedures that a name may stand for, anywhere in the program. */
#ifndef FERRY_REPORT_SPECIFICS_H
#define FERRY_REPORT_SPECIFICS_H

#include "report/advice/keep.h"

/* The last token of `assignment(=)` and `operator(+)` serves as the name of all procedures that no name calls. */
#define UNNAMED ")"

/* What it is bound to by `procedure :: name => other`, by `generic`, by an interface, or by a renaming `use`. */
const Texts *specificsOf(const char *name);

#endif
