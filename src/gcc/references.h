/* Finds the static variables that a function names, itself or through the functions of its own file that it calls. */
#ifndef FERRY_GCC_REFERENCES_H
#define FERRY_GCC_REFERENCES_H

#include "support/base.h"

/* The address may be up to four bytes short, in an instruction that also has a constant. */
typedef void ReferenceVisitor(void *context, uintptr_t address);

/* Instructions are not told apart, so some addresses are mere chance. A stripped file gives none. */
void forEachReference(const void *function, ReferenceVisitor *visit, void *context);

#endif
