/* What a variable's type says about the byte at an offset in it. For the `ferry` command; all texts stay valid. */
#ifndef FERRY_TOOLS_SHAPES_H
#define FERRY_TOOLS_SHAPES_H

#include "tools/variables.h"

enum { SHAPE_RANK_LIMIT = 15 };

typedef struct {
    bool hasLowerBound;
    int64_t lowerBound;
    int64_t extent; /* zero unless it is a constant */
} ShapeDimension;

typedef enum {
    VALUE_UNKNOWN, /* or of a type in which programs keep addresses too, such as a union or uintptr_t */
    VALUE_POINTER, /* that the program can name; in Fortran, an allocatable too */
    VALUE_NUMBER,
} ValueKind;

typedef struct {
    bool isKnown;
    bool isClosure;     /* a lambda of GCC's */
    size_t elementSize; /* zero unless it is an array, or a pointer in C */
    size_t rank;        /* of a Fortran array */
    ShapeDimension dimensions[SHAPE_RANK_LIMIT];
    const char *members; /* from the element to the byte, such as ".grid.w[2]" or "%weights"; or null */
    ValueKind value;     /* that the byte is a part of */
} VariableShape;

/* Looks for the variable near an instruction; see findVariableType. */
VariableShape findShape(const char *modulePath, uint64_t instruction, const ItemName *name, int64_t offset);

#endif
