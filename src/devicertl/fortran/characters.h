/* A Fortran string of any kind. */
#ifndef FERRY_DEVICERTL_CHARACTERS_H
#define FERRY_DEVICERTL_CHARACTERS_H

#include "arrays.h"

typedef enum { LESS = -1, EQUAL, GREATER, UNORDERED } Order;

typedef struct {
    char *letters;
    size_t length; /* in letters */
    size_t kind;   /* the bytes in a letter */
} String;

INLINE bool isCharacter(ElementType type)
{
    return type == CHARACTER_1 || type == CHARACTER_2 || type == CHARACTER_4;
}

INLINE String stringIn(const ArrayDescriptor *array, const char *element)
{
    int shift = array->type == CHARACTER_1 ? 0 : array->type == CHARACTER_2 ? 1 : 2;
    return (String){(char *)element, array->elementSize >> shift, 1u << shift};
}

/* The shorter is taken to end in blanks. */
Order compareStrings(String left, String right) INTERNAL(compareStrings);
/* Cuts the text short, or fills up with blanks. */
void assignString(String to, String from) INTERNAL(assignString);

#endif
