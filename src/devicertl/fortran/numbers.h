/* One value of any numeric or logical type, so that an operation is written once for all of them. Where the
 * type is a constant, the optimiser keeps only its case. */
#ifndef FERRY_DEVICERTL_NUMBERS_H
#define FERRY_DEVICERTL_NUMBERS_H

#include "arrays.h"

/* X(the type's name in flang's calls, ElementType, C type, ...) */
#define FOR_EACH_INTEGER(X, ...)                 \
    X(Integer1, INTEGER_1, int8_t, __VA_ARGS__)  \
    X(Integer2, INTEGER_2, int16_t, __VA_ARGS__) \
    X(Integer4, INTEGER_4, int32_t, __VA_ARGS__) X(Integer8, INTEGER_8, int64_t, __VA_ARGS__)
#define FOR_EACH_LOGICAL(X, ...)                 \
    X(Logical1, LOGICAL_1, int8_t, __VA_ARGS__)  \
    X(Logical2, LOGICAL_2, int16_t, __VA_ARGS__) \
    X(Logical4, LOGICAL_4, int32_t, __VA_ARGS__) X(Logical8, LOGICAL_8, int64_t, __VA_ARGS__)
#define FOR_EACH_REAL(X, ...) X(Real4, REAL_4, float, __VA_ARGS__) X(Real8, REAL_8, double, __VA_ARGS__)
/* The C type is that of a part. */
#define FOR_EACH_COMPLEX(X, ...) X(Complex4, COMPLEX_4, float, __VA_ARGS__) X(Complex8, COMPLEX_8, double, __VA_ARGS__)

/* An integer also has its value as `real`, so types mix freely. A logical is the integer 0 or 1. */
typedef struct {
    int64_t integer;
    double real;
    double imaginary;
} Number;

INLINE bool isInteger(ElementType type)
{
    return type >= INTEGER_1 && type <= INTEGER_8;
}

INLINE bool isLogical(ElementType type)
{
    return type == LOGICAL_1 || (type >= LOGICAL_2 && type <= LOGICAL_8);
}

INLINE bool isReal(ElementType type)
{
    return type == REAL_4 || type == REAL_8;
}

INLINE bool isComplex(ElementType type)
{
    return type == COMPLEX_4 || type == COMPLEX_8;
}

INLINE bool isFloating(ElementType type)
{
    return isReal(type) || isComplex(type);
}

#define UNSUPPORTED_KIND "a kernel has integer kinds 1 to 8 and real kinds 4 and 8, and this is another"

INLINE ElementType numberTypeOf(const ArrayDescriptor *array, Place place)
{
    require(isInteger(array->type) || isLogical(array->type) || isFloating(array->type), UNSUPPORTED_KIND, place);
    return array->type;
}

INLINE ElementType integerOfKind(int kind, Place place)
{
    require(kind <= 8, UNSUPPORTED_KIND, place);
    return INTEGER_1 + __builtin_ctz((unsigned)kind);
}

INLINE Number fromInteger(int64_t value)
{
    return (Number){value, (double)value, 0};
}

#define LOAD_CASE(name, code, Type, value) \
    case code: {                           \
        const Type *parts = place;         \
        return value;                      \
    }

INLINE Number loadNumber(const void *place, ElementType type)
{
    switch (type) {
        FOR_EACH_INTEGER(LOAD_CASE, fromInteger(*parts))
        FOR_EACH_LOGICAL(LOAD_CASE, fromInteger(*parts != 0))
        FOR_EACH_REAL(LOAD_CASE, ((Number){0, *parts, 0}))
        FOR_EACH_COMPLEX(LOAD_CASE, ((Number){0, parts[0], parts[1]}))
    default:
        failAt(UNSUPPORTED_KIND, NULL, 0);
    }
}

#define STORE_CASE(name, code, Type, statement) \
    case code: {                                \
        Type *parts = place;                    \
        statement;                              \
        break;                                  \
    }

INLINE void storeNumber(void *place, ElementType type, Number value)
{
    switch (type) {
        FOR_EACH_INTEGER(STORE_CASE, *parts = value.integer)
        FOR_EACH_LOGICAL(STORE_CASE, *parts = value.integer != 0)
        FOR_EACH_REAL(STORE_CASE, *parts = value.real)
        FOR_EACH_COMPLEX(STORE_CASE, (parts[0] = value.real, parts[1] = value.imaginary))
    default:
        failAt(UNSUPPORTED_KIND, NULL, 0);
    }
}

INLINE void storeInteger(void *place, ElementType type, int64_t value)
{
    storeNumber(place, type, fromInteger(value));
}

/* Of an integer or logical array. */
INLINE int64_t integerAt(const ArrayDescriptor *array, int64_t number)
{
    return loadNumber(elementAt(array, number), array->type).integer;
}

/* The part of a MASK argument that belongs to one line of the array. An absent mask selects everything. */
typedef struct {
    Line line;
    const ArrayDescriptor *mask;
} Selection;

INLINE Selection selectionAt(const ArrayDescriptor *mask, int dimension, int64_t number)
{
    return (Selection){mask ? lineAt(mask, dimension, number) : (Line){0}, mask};
}

INLINE bool isSelected(Selection selection, int64_t index)
{
    return !selection.mask || loadNumber(along(selection.line, index), selection.mask->type).integer;
}

/* Integers wrap round. */
INLINE Number add(Number left, Number right)
{
    return (Number){(int64_t)((uint64_t)left.integer + (uint64_t)right.integer), left.real + right.real,
                    left.imaginary + right.imaginary};
}

INLINE Number multiply(Number left, Number right, ElementType type)
{
    if (!isComplex(type))
        return (Number){(int64_t)((uint64_t)left.integer * (uint64_t)right.integer), left.real * right.real, 0};
    return (Number){0, left.real * right.real - left.imaginary * right.imaginary,
                    left.real * right.imaginary + left.imaginary * right.real};
}

/* How flang's calls return a number: a complex one through a first parameter, any other as the C type. */
#define RETURN_NUMBER(Type, code, value) \
    Type result;                         \
    storeNumber(&result, code, value);   \
    return result

#endif
