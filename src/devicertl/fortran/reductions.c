/* SUM, PRODUCT, MAXVAL, MINVAL, NORM2, COUNT, and the reductions of bits and logicals. */
#include "searches.h"

#include "devicertl/gpu/maths.h"

typedef enum { SUM, PRODUCT, MAXIMUM, MINIMUM, AND, OR, XOR, NORM } Operation;

typedef struct {
    Operation operation;
    ElementType type; /* of the array */
    Number value;
    Number lost;  /* by rounding the sum so far, as in Kahan's summation */
    double scale; /* a norm is scale * sqrt(value), which keeps the squares in range */
    bool isEmpty;
} Total;

INLINE Number identityOf(Operation operation, const ArrayDescriptor *array, ElementType type)
{
    int64_t largest = INT64_MAX >> (isInteger(type) ? 64 - 8 * array->elementSize : 0);
    double largestReal = type == REAL_4 ? __FLT_MAX__ : __DBL_MAX__;
    if (operation == MAXIMUM)
        return (Number){-largest - 1, -largestReal, 0};
    if (operation == MINIMUM)
        return (Number){largest, largestReal, 0};
    return fromInteger(operation == PRODUCT ? 1 : operation == AND ? -1 : 0);
}

INLINE Total startTotal(Operation operation, const ArrayDescriptor *array, ElementType type)
{
    return (Total){operation, type, identityOf(operation, array, type), .isEmpty = true};
}

INLINE void addCompensated(double *sum, double *lost, double term)
{
    double corrected = term + *lost, next = *sum + corrected;
    *lost = __builtin_isfinite(next) ? corrected - (next - *sum) : 0;
    *sum = next;
}

INLINE void addSquare(Total *total, double size)
{
    bool isLargest = size > total->scale;
    double ratio = size == total->scale ? 1 : isLargest ? total->scale / size : size / total->scale;
    total->value.real = isLargest ? 1 + total->value.real * ratio * ratio : total->value.real + ratio * ratio;
    total->scale = isLargest ? size : total->scale;
}

INLINE void accumulate(Total *total, Number next)
{
    Number *value = &total->value;
    switch (total->operation) {
    case SUM:
        value->integer = add(*value, next).integer;
        addCompensated(&value->real, &total->lost.real, next.real);
        addCompensated(&value->imaginary, &total->lost.imaginary, next.imaginary);
        break;
    case PRODUCT:
        *value = multiply(*value, next, total->type);
        break;
    case MAXIMUM:
    case MINIMUM:
        /* The result is a NaN only if every element is. */
        if (total->isEmpty || __builtin_isnan(value->real) ||
            compareNumbers(next, *value, isReal(total->type)) == (total->operation == MAXIMUM ? GREATER : LESS))
            *value = next;
        break;
    case AND:
        value->integer &= next.integer;
        break;
    case OR:
        value->integer |= next.integer;
        break;
    case XOR:
        value->integer ^= next.integer;
        break;
    case NORM:
        addSquare(total, __builtin_fabs(next.real));
        break;
    }
    total->isEmpty = false;
}

INLINE void accumulateLine(Total *total, const ArrayDescriptor *array, const ArrayDescriptor *mask, int dimension,
                           int64_t number)
{
    Line line = lineAt(array, dimension, number);
    Selection selection = selectionAt(mask, dimension, number);
    for (int64_t at = 0; at < line.count; at++)
        if (isSelected(selection, at))
            accumulate(total, loadNumber(along(line, at), total->type));
}

INLINE Number finishTotal(const Total *total)
{
    return total->operation == NORM ? (Number){0, total->scale * squareRoot(total->value.real), 0} : total->value;
}

INLINE Number reduceAll(Operation operation, ElementType type, const ArrayDescriptor *array, int dim,
                        const ArrayDescriptor *mask, Place place)
{
    if (dim != 0)
        chooseDimension(dim, array->rank, place);
    requireConforming(array, mask, place);
    Total total = startTotal(operation, array, type);
    for (int64_t number = 0, lines = countWithout(array, 0); number < lines; number++)
        accumulateLine(&total, array, mask, 0, number);
    return finishTotal(&total);
}

/* The result has been established. */
static void reduceAlong(Operation operation, ArrayDescriptor *result, const ArrayDescriptor *array, int dim,
                        const ArrayDescriptor *mask, Place place)
{
    int dimension = chooseDimension(dim, array->rank, place);
    requireConforming(array, mask, place);
    takeExtents(result, array, dimension);
    allocateOrStop(result, place);
    for (int64_t number = 0, lines = countElements(result); number < lines; number++) {
        Total total = startTotal(operation, array, numberTypeOf(array, place));
        accumulateLine(&total, array, mask, dimension, number);
        storeNumber(result->data + number * result->elementSize, result->type, finishTotal(&total));
    }
}

static void reduceToSameType(Operation operation, ArrayDescriptor *result, const ArrayDescriptor *array, int dim,
                             const ArrayDescriptor *mask, Place place)
{
    if (isCharacter(array->type)) {
        findExtremeStrings(result, array, dim, mask, operation == MAXIMUM ? GREATER : LESS, place);
        return;
    }
    establishLike(result, array, array->rank - 1);
    reduceAlong(operation, result, array, dim, mask, place);
}

#define MASKED_ARRAY const ArrayDescriptor *array, SOURCE_LINE, int dim, const ArrayDescriptor *mask

#define DEFINE_TOTAL(typeName, code, Type, name, operation)                             \
    Type FORTRAN(name##typeName)(MASKED_ARRAY)                                          \
    {                                                                                   \
        RETURN_NUMBER(Type, code, reduceAll(operation, code, array, dim, mask, PLACE)); \
    }
#define DEFINE_COMPLEX_TOTAL(typeName, code, Type, name, operation)                     \
    void FORTRAN(Cpp##name##typeName)(Type * result, MASKED_ARRAY)                      \
    {                                                                                   \
        storeNumber(result, code, reduceAll(operation, code, array, dim, mask, PLACE)); \
    }
#define DEFINE_ALONG(name, operation)                                                                     \
    void FORTRAN(name##Dim)(ArrayDescriptor * result, const ArrayDescriptor *array, int dim, SOURCE_LINE, \
                            const ArrayDescriptor *mask)                                                  \
    {                                                                                                     \
        reduceToSameType(operation, result, array, dim, mask, PLACE);                                     \
    }
#define DEFINE_UNMASKED_ALONG(name, operation)                                                            \
    void FORTRAN(name##Dim)(ArrayDescriptor * result, const ArrayDescriptor *array, int dim, SOURCE_LINE) \
    {                                                                                                     \
        reduceToSameType(operation, result, array, dim, NULL, PLACE);                                     \
    }

#define DEFINE_ORDERED(name, operation)             \
    FOR_EACH_INTEGER(DEFINE_TOTAL, name, operation) \
    FOR_EACH_REAL(DEFINE_TOTAL, name, operation)    \
    DEFINE_ALONG(name, operation)
#define DEFINE_ARITHMETIC(name, operation) \
    DEFINE_ORDERED(name, operation) FOR_EACH_COMPLEX(DEFINE_COMPLEX_TOTAL, name, operation)
#define DEFINE_BITWISE(name, operation)                  \
    DEFINE_TOTAL(1, INTEGER_1, int8_t, name, operation)  \
    DEFINE_TOTAL(2, INTEGER_2, int16_t, name, operation) \
    DEFINE_TOTAL(4, INTEGER_4, int32_t, name, operation) \
    DEFINE_TOTAL(8, INTEGER_8, int64_t, name, operation) \
    DEFINE_ALONG(name, operation)
#define DEFINE_LOGICAL_TOTAL(Type, name, operation)                                \
    Type FORTRAN(name)(const ArrayDescriptor *array, SOURCE_LINE, int dim)         \
    {                                                                              \
        return reduceAll(operation, array->type, array, dim, NULL, PLACE).integer; \
    }
#define DEFINE_LOGICAL(name, operation) \
    DEFINE_LOGICAL_TOTAL(bool, name, operation) DEFINE_UNMASKED_ALONG(name, operation)
#define DEFINE_NORM(kind, Type)                                                    \
    Type FORTRAN(Norm2_##kind)(const ArrayDescriptor *array, SOURCE_LINE, int dim) \
    {                                                                              \
        return (Type)reduceAll(NORM, REAL_##kind, array, dim, NULL, PLACE).real;   \
    }

DEFINE_ARITHMETIC(Sum, SUM)
DEFINE_ARITHMETIC(Product, PRODUCT)
DEFINE_ORDERED(Maxval, MAXIMUM)
DEFINE_ORDERED(Minval, MINIMUM)
DEFINE_BITWISE(IAll, AND)
DEFINE_BITWISE(IAny, OR)
DEFINE_BITWISE(IParity, XOR)
DEFINE_LOGICAL(All, AND)
DEFINE_LOGICAL(Any, OR)
DEFINE_LOGICAL(Parity, XOR)
DEFINE_LOGICAL_TOTAL(int64_t, Count, SUM)
DEFINE_NORM(4, float)
DEFINE_NORM(8, double)
DEFINE_UNMASKED_ALONG(Norm2, NORM)

void FORTRAN(CountDim)(ArrayDescriptor *result, const ArrayDescriptor *array, int dim, int kind, SOURCE_LINE)
{
    establish(result, integerOfKind(kind, PLACE), (size_t)kind, array->rank - 1);
    reduceAlong(SUM, result, array, dim, NULL, PLACE);
}
