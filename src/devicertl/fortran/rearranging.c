/* The intrinsics that put the elements of any type in a new order: TRANSPOSE, RESHAPE, SPREAD, PACK, UNPACK, the
 * shifts and TRANSFER. */
#include "assign.h"
#include "numbers.h"

static void put(const ArrayDescriptor *result, char *target, const ArrayDescriptor *from, const char *source)
{
    copyElement(result, target, from, source, derivedTypeOf(result), COPY_TO_NEW);
}

static void allocateLike(ArrayDescriptor *result, const ArrayDescriptor *type, const ArrayDescriptor *shape,
                         Place place)
{
    establishLike(result, type, shape->rank);
    takeExtents(result, shape, NO_DIMENSION);
    allocateOrStop(result, place);
}

static void allocateVector(ArrayDescriptor *result, const ArrayDescriptor *type, int64_t count, Place place)
{
    establishLike(result, type, 1);
    result->dimensions[0].extent = count;
    allocateOrStop(result, place);
}

void FORTRAN(Transpose)(ArrayDescriptor *result, const ArrayDescriptor *matrix, SOURCE_LINE)
{
    establishLike(result, matrix, 2);
    result->dimensions[0].extent = extentOf(matrix, 1);
    result->dimensions[1].extent = extentOf(matrix, 0);
    allocateOrStop(result, PLACE);
    for (int64_t number = 0; number < extentOf(matrix, 0); number++) {
        Line column = lineAt(result, 0, number), row = lineAt(matrix, 1, number);
        for (int64_t at = 0; at < row.count; at++)
            put(result, along(column, at), matrix, along(row, at));
    }
}

/* Like elementAt, with the subscripts varying in the given order. */
INLINE char *elementInOrder(const ArrayDescriptor *array, int64_t number, const ArrayDescriptor *order)
{
    char *element = array->data;
    for (int at = 0; at < array->rank; at++) {
        DescribedDimension dimension = array->dimensions[integerAt(order, at) - 1];
        element += number % dimension.extent * dimension.stride;
        number /= dimension.extent;
    }
    return element;
}

void FORTRAN(Reshape)(ArrayDescriptor *result, const ArrayDescriptor *source, const ArrayDescriptor *shape,
                      const ArrayDescriptor *pad, const ArrayDescriptor *order, SOURCE_LINE)
{
    establishLike(result, source, (int)extentOf(shape, 0));
    uint32_t named = 0;
    for (int at = 0; at < result->rank; at++) {
        result->dimensions[at].extent = integerAt(shape, at);
        require(result->dimensions[at].extent >= 0, "RESHAPE: an extent is negative", PLACE);
        uint64_t dimension = order ? (uint64_t)integerAt(order, at) - 1 : (uint64_t)at;
        named |= dimension < result->rank ? 1u << dimension : 0;
    }
    require(named + 1 == 1u << result->rank, "RESHAPE: ORDER is not a permutation of the dimensions", PLACE);
    int64_t count = countElements(result), given = countElements(source), padding = pad ? countElements(pad) : 0;
    allocateOrStop(result, PLACE);
    for (int64_t number = 0; number < count; number++) {
        require(number < given || padding > 0, "RESHAPE: SOURCE has too few elements, and there is no PAD", PLACE);
        put(result, order ? elementInOrder(result, number, order) : result->data + number * result->elementSize, source,
            number < given ? elementAt(source, number) : elementAt(pad, (number - given) % padding));
    }
}

void FORTRAN(Spread)(ArrayDescriptor *result, const ArrayDescriptor *source, int dim, int64_t copies, SOURCE_LINE)
{
    int dimension = chooseDimension(dim, source->rank + 1, PLACE);
    establishLike(result, source, source->rank + 1);
    for (int at = 0; at < source->rank; at++)
        result->dimensions[at + (at >= dimension)].extent = extentOf(source, at);
    result->dimensions[dimension].extent = copies > 0 ? copies : 0;
    allocateOrStop(result, PLACE);
    for (int64_t number = 0, count = countElements(source); number < count; number++) {
        Line target = lineAt(result, dimension, number);
        for (int64_t at = 0; at < target.count; at++)
            put(result, along(target, at), source, elementAt(source, number));
    }
}

void FORTRAN(Pack)(ArrayDescriptor *result, const ArrayDescriptor *source, const ArrayDescriptor *mask,
                   const ArrayDescriptor *vector, SOURCE_LINE)
{
    requireConforming(source, mask, PLACE);
    int64_t count = countElements(source), selected = 0, done = 0;
    for (int64_t number = 0; number < count; number++)
        selected += integerAt(mask, number);
    require(!vector || extentOf(vector, 0) >= selected, "PACK: VECTOR is shorter than the selection", PLACE);
    allocateVector(result, source, vector ? extentOf(vector, 0) : selected, PLACE);
    for (int64_t number = 0; number < count; number++)
        if (integerAt(mask, number))
            put(result, elementAt(result, done++), source, elementAt(source, number));
    for (; vector && done < extentOf(vector, 0); done++)
        put(result, elementAt(result, done), vector, elementAt(vector, done));
}

void FORTRAN(Unpack)(ArrayDescriptor *result, const ArrayDescriptor *vector, const ArrayDescriptor *mask,
                     const ArrayDescriptor *field, SOURCE_LINE)
{
    requireConforming(mask, field, PLACE);
    allocateLike(result, vector, mask, PLACE);
    for (int64_t number = 0, taken = 0, count = countElements(mask); number < count; number++) {
        bool isSet = integerAt(mask, number);
        require(!isSet || taken < extentOf(vector, 0), "UNPACK: VECTOR is shorter than the selection", PLACE);
        put(result, elementAt(result, number), vector, isSet ? elementAt(vector, taken) : elementAt(field, number));
        taken += isSet;
    }
}

typedef struct {
    const ArrayDescriptor *distances; /* one for each line, or a scalar; null if `distance` holds for all */
    int64_t distance;
    bool isCircular;
    const ArrayDescriptor *boundary; /* the same; null for zeros or blanks */
} Shift;

INLINE void putBoundary(const ArrayDescriptor *result, char *target, const ArrayDescriptor *boundary, int64_t number)
{
    if (boundary)
        put(result, target, boundary, elementAt(boundary, number));
    else if (isCharacter(result->type))
        assignString(stringIn(result, target), (String){target, 0, 1});
    else
        __builtin_memset(target, 0, result->elementSize);
}

INLINE bool hasOneForEachLine(const ArrayDescriptor *argument, int64_t lines)
{
    return !argument || argument->rank == 0 || countElements(argument) == lines;
}

static void shiftLines(ArrayDescriptor *result, const ArrayDescriptor *source, int dim, Shift shift, Place place)
{
    int dimension = chooseDimension(dim, source->rank, place);
    int64_t lines = countWithout(source, dimension);
    require(hasOneForEachLine(shift.distances, lines) && hasOneForEachLine(shift.boundary, lines),
            "SHIFT or BOUNDARY does not fit the array", place);
    allocateLike(result, source, source, place);
    for (int64_t number = 0; number < lines && extentOf(source, dimension) > 0; number++) {
        Line to = lineAt(result, dimension, number), from = lineAt(source, dimension, number);
        int64_t distance = shift.distances ? integerAt(shift.distances, number) : shift.distance;
        if (shift.isCircular)
            distance = (distance % to.count + to.count) % to.count;
        for (int64_t at = 0; at < to.count; at++) {
            if (distance >= -at && distance < to.count - at)
                put(result, along(to, at), source, along(from, at + distance));
            else if (shift.isCircular)
                put(result, along(to, at), source, along(from, at + distance - to.count));
            else
                putBoundary(result, along(to, at), shift.boundary, number);
        }
    }
}

void FORTRAN(Cshift)(ArrayDescriptor *result, const ArrayDescriptor *source, const ArrayDescriptor *distances, int dim,
                     SOURCE_LINE)
{
    shiftLines(result, source, dim, (Shift){.distances = distances, .isCircular = true}, PLACE);
}

void FORTRAN(CshiftVector)(ArrayDescriptor *result, const ArrayDescriptor *source, int64_t distance, SOURCE_LINE)
{
    shiftLines(result, source, 1, (Shift){.distance = distance, .isCircular = true}, PLACE);
}

void FORTRAN(Eoshift)(ArrayDescriptor *result, const ArrayDescriptor *source, const ArrayDescriptor *distances,
                      const ArrayDescriptor *boundary, int dim, SOURCE_LINE)
{
    shiftLines(result, source, dim, (Shift){.distances = distances, .boundary = boundary}, PLACE);
}

void FORTRAN(EoshiftVector)(ArrayDescriptor *result, const ArrayDescriptor *source, int64_t distance,
                            const ArrayDescriptor *boundary, SOURCE_LINE)
{
    shiftLines(result, source, 1, (Shift){.distance = distance, .boundary = boundary}, PLACE);
}

static void transferBytes(const ArrayDescriptor *result, const ArrayDescriptor *source)
{
    size_t size = smallerOf(countBytes(result), countBytes(source)), step = source->elementSize;
    for (size_t number = 0; number * step < size; number++)
        moveBytes(result->data + number * step, elementAt(source, (int64_t)number),
                  smallerOf(step, size - number * step));
}

void FORTRAN(TransferSize)(ArrayDescriptor *result, const ArrayDescriptor *source, const ArrayDescriptor *mold,
                           SOURCE_LINE, int64_t count)
{
    allocateVector(result, mold, count > 0 ? count : 0, PLACE);
    transferBytes(result, source);
}

void FORTRAN(Transfer)(ArrayDescriptor *result, const ArrayDescriptor *source, const ArrayDescriptor *mold, SOURCE_LINE)
{
    size_t step = largerOf(mold->elementSize, 1);
    if (mold->rank > 0)
        allocateVector(result, mold, (int64_t)((countBytes(source) + step - 1) / step), PLACE);
    else
        allocateLike(result, mold, mold, PLACE);
    transferBytes(result, source);
}
