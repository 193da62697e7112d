/* The subscripts at the end of a list item's name, as the compiler printed them. */
#ifndef FERRY_DIALECT_SUBSCRIPTS_H
#define FERRY_DIALECT_SUBSCRIPTS_H

#include "dialect/names.h"
#include "support/strided.h"

/* In C the parts are [first:length:step], and in Fortran (first:last). One that is left out is empty. */
typedef struct {
    Span parts[3];
    unsigned colons; /* zero for a plain index */
    bool hasScope;   /* it holds a "::" that was taken for C++'s operator, though it could be two colons */
} Subscript;

typedef struct {
    Span array; /* the text before them */
    size_t count;
    Subscript at[MAX_DIMENSIONS];
} Subscripts;

/* Both give a count of zero for a name that ends otherwise, or has too many. */
void readCSubscripts(Span expression, bool isCxx, Subscripts *subscripts);
void readFortranSubscripts(Span expression, Subscripts *subscripts);

/* Reads text that is one integer, perhaps in parentheses, with a sign, or with either language's suffix. */
bool readLiteral(Span text, int64_t *value);
/* The same for `last` minus `first`, if they differ only in a literal term, as "j-1" and "j+1" do. */
bool readDifference(Span first, Span last, int64_t *difference);

#endif
