/* Ordering values, which the searches and MAXVAL and MINVAL share. */
#ifndef FERRY_DEVICERTL_SEARCHES_H
#define FERRY_DEVICERTL_SEARCHES_H

#include "characters.h"
#include "numbers.h"

INLINE Order compareNumbers(Number left, Number right, bool areFloating)
{
    if (!areFloating)
        return left.integer < right.integer ? LESS : left.integer > right.integer ? GREATER : EQUAL;
    if (left.real == right.real && left.imaginary == right.imaginary)
        return EQUAL;
    return left.real < right.real ? LESS : left.real > right.real ? GREATER : UNORDERED;
}

/* MAXVAL or MINVAL of strings. A `dim` of 0 means the whole array. */
void findExtremeStrings(ArrayDescriptor *result, const ArrayDescriptor *array, int dim, const ArrayDescriptor *mask,
                        Order wanted, Place place) INTERNAL(findExtremeStrings);

#endif
