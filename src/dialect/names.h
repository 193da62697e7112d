/* Source positions and variable names, as the compilers encode them. */
#ifndef FERRY_DIALECT_NAMES_H
#define FERRY_DIALECT_NAMES_H

#include "support/base.h"

/* Not terminated; print it with "%.*s" and SPAN_ARGUMENTS. */
typedef struct {
    const char *begin;
    int length;
} Span;

#define SPAN_ARGUMENTS(span) (span).length, (span).begin

/* The name is a function's or a list item's. Without -g both spans are "unknown" and the line is 0. */
typedef struct {
    Span name;
    Span file;
    unsigned line;
    unsigned column;
    Span note; /* only from GCC, where the source was read: the directive's words, or the item's clause */
} SourcePlace;

extern const Span unknownSpan;

/* Both take null. */
SourcePlace parseConstructPlace(const char *encoded);
SourcePlace parseItemPlace(const char *encoded);
/* The line of a kernel's region, and the symbol of its function. It takes null too. */
SourcePlace parseKernelName(const char *name);

static inline bool hasFile(SourcePlace place)
{
    return place.file.begin != unknownSpan.begin;
}

static inline Span itemName(const char *encoded)
{
    return parseItemPlace(encoded).name;
}

/* `s[i].v[0:n][:]` is a section of the variable `s[i].v`, and Fortran's `op%w(1:n)` of `op%w`. */
Span variableOfItem(Span item);

/* These take an item's encoded name, or null. */
bool isFlangName(const char *encoded);
bool isNameless(const char *encoded);
/* flang names an array's descriptor, and gives its data only the same file, line and column. */
bool namesDescriptorOf(const char *descriptor, const char *data);

/* The note of an item that GCC adds to the program's own. A descriptor or pointer has the name of its array, and a
 * bound, stride or length has TEMPORARY_NAME. */
#define TEMPORARY_NOTE "temporary"
#define TEMPORARY_NAME ";(temporary);unknown;0;0;" TEMPORARY_NOTE ";"
bool isTemporaryName(const char *encoded);

/* The note of an item that no clause names. OpenACC's list does not mark these. */
#define IMPLICIT_NOTE "implicit"
bool isImplicitName(const char *encoded);
/* Nor those of a `firstprivate` clause. */
bool isFirstprivateName(const char *encoded);

/* gfortran's `__grid_MOD_step._omp_fn.0` is `step`. Another compiler's symbol stays as it is. */
Span nameOfGccSymbol(const char *symbol);

/* A name that was kept beyond its construct, or null if its library has been closed since. */
const char *survivingName(const char *encoded);

#endif
