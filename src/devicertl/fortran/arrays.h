/* What all of Fortran's runtime on a GPU shares: the names of its calls, and the way through an array of any rank.
 *
 * Nothing in this directory is recursive or calls through a pointer. Either would keep the linker from working
 * out how much stack a kernel needs. */
#ifndef FERRY_DEVICERTL_ARRAYS_H
#define FERRY_DEVICERTL_ARRAYS_H

#include "devicertl/descriptor.h"
#include "devicertl/gpu/abi.h"
#include "devicertl/gpu/libc.h"

#define FORTRAN(name) _FortranA##name

/* Most calls say which statement they belong to. */
typedef struct {
    const char *file;
    int line;
} Place;

#define SOURCE_LINE const char *file UNUSED, int line UNUSED
#define PLACE ((Place){file, line})
#define NO_PLACE ((Place){NULL, 0})

INLINE void require(bool condition, const char *complaint, Place place)
{
    if (!condition)
        failAt(complaint, place.file, (unsigned)place.line);
}

typedef struct DerivedType DerivedType;

INLINE const DerivedType **addendumOf(const ArrayDescriptor *array)
{
    return (const DerivedType **)&array->dimensions[array->rank];
}

/* An addendum also has a word for a length parameter, which flang 22 never uses. */
INLINE size_t sizeOfDescriptor(const ArrayDescriptor *array)
{
    return sizeof(ArrayDescriptor) + array->rank * sizeof(DescribedDimension) +
           (array->extra & HAS_ADDENDUM ? 2 * sizeof(void *) : 0);
}

/* Null for an intrinsic type. */
INLINE const DerivedType *derivedTypeOf(const ArrayDescriptor *array)
{
    return array->extra & HAS_ADDENDUM && array->type == DERIVED ? *addendumOf(array) : NULL;
}

INLINE int64_t extentOf(const ArrayDescriptor *array, int dimension)
{
    return array->dimensions[dimension].extent > 0 ? array->dimensions[dimension].extent : 0;
}

#define NO_DIMENSION (-1)

/* The product of the extents, but for one. */
INLINE int64_t countWithout(const ArrayDescriptor *array, int skipped)
{
    int64_t count = 1;
    for (int at = 0; at < array->rank; at++)
        count *= at == skipped ? 1 : extentOf(array, at);
    return count;
}

INLINE int64_t countElements(const ArrayDescriptor *array)
{
    return countWithout(array, NO_DIMENSION);
}

INLINE size_t countBytes(const ArrayDescriptor *array)
{
    return (size_t)countElements(array) * array->elementSize;
}

/* Counts from 0 in array element order, with the subscript of one dimension held at its lower bound. */
char *locateElement(const ArrayDescriptor *array, int64_t number, int skipped) INTERNAL(locateElement);

/* A scalar stands for every element, here and in lineAt. */
INLINE char *elementAt(const ArrayDescriptor *array, int64_t number)
{
    if (array->rank == 1)
        return array->data + number * array->dimensions[0].stride;
    return locateElement(array, number, NO_DIMENSION);
}

/* The elements whose subscripts differ in one dimension only. */
typedef struct {
    char *first;
    int64_t stride;
    int64_t count;
} Line;

/* There are countWithout(array, dimension) of them. */
INLINE Line lineAt(const ArrayDescriptor *array, int dimension, int64_t number)
{
    if (array->rank == 0)
        return (Line){array->data, 0, 1};
    return (Line){array->rank == 1 ? array->data : locateElement(array, number, dimension),
                  array->dimensions[dimension].stride, extentOf(array, dimension)};
}

INLINE char *along(Line line, int64_t index)
{
    return line.first + index * line.stride;
}

/* Turns a DIM argument into an index. */
INLINE int chooseDimension(int dim, int rank, Place place)
{
    require(dim >= 1 && dim <= rank, "DIM is not a dimension of the array", place);
    return dim - 1;
}

bool isContiguousUpTo(const ArrayDescriptor *array, int dimensions) INTERNAL(isContiguousUpTo);
bool haveSameShape(const ArrayDescriptor *left, const ArrayDescriptor *right) INTERNAL(haveSameShape);

INLINE bool isContiguous(const ArrayDescriptor *array)
{
    return isContiguousUpTo(array, array->rank);
}

/* An absent argument and a scalar conform with anything. */
INLINE void requireConforming(const ArrayDescriptor *array, const ArrayDescriptor *other, Place place)
{
    require(!other || other->rank == 0 || haveSameShape(array, other), "the arrays differ in shape", place);
}

/* An intrinsic's result is made in three steps: one of these two, then its extents, then allocateOrStop. */
void establish(ArrayDescriptor *result, ElementType type, size_t elementSize, int rank) INTERNAL(establish);
void establishLike(ArrayDescriptor *result, const ArrayDescriptor *model, int rank) INTERNAL(establishLike);
/* Gives the result the array's extents, but for one. */
void takeExtents(ArrayDescriptor *result, const ArrayDescriptor *array, int skipped) INTERNAL(takeExtents);

/* Contiguous storage for the extents, which compiled code may pass to free(). False if the heap is full. */
bool allocateElements(ArrayDescriptor *array) INTERNAL(allocateElements);

INLINE void allocateOrStop(ArrayDescriptor *array, Place place)
{
    bool isAllocated = allocateElements(array);
    require(isAllocated, HEAP_IS_FULL, place);
}

/* Like memmove, but by whole words where it can. */
void moveBytes(void *to, const void *from, size_t size) INTERNAL(moveBytes);

#endif
