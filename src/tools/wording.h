/* Names as a program's author would write them. For the `ferry` command; the texts stay valid. */
#ifndef FERRY_TOOLS_WORDING_H
#define FERRY_TOOLS_WORDING_H

#include "support/base.h"

const char *inLowerCase(const char *text);

/* flang's `_QMsolverPstep` is `step`. A long C++ name loses its template arguments: `ParallelFor<...>::execute`. */
const char *wordFunction(const char *name);

/* A list item without what flang adds: `_QMgridEu` is `u`, and `p(1:n/2_4)` is `p(1:n/2)`. */
const char *wordItem(const char *item, bool isFortran);

/* `s[i].v[0:n][:]` is a section of the variable `s[i].v`, and Fortran's `op%w(1:n)` of `op%w`. */
const char *withoutSection(const char *item);

/* `weights`, of `op%weights` or `s->weights`. */
const char *lastIdentifier(const char *variable);

static inline bool isNameCharacter(char character)
{
    unsigned char lower = (unsigned char)character | 0x20;
    return (lower >= 'a' && lower <= 'z') || (character >= '0' && character <= '9') || character == '_' ||
           character == '$' || (unsigned char)character >= 0x80;
}

/* The length of the name or number with which the text begins. */
static inline size_t measureName(const char *text)
{
    size_t length = 0;
    while (isNameCharacter(text[length]))
        length++;
    return length;
}

#endif
