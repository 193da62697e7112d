/* DOT_PRODUCT and MATMUL, for operands of any two types. */
#include "numbers.h"

/* For logicals the sum counts the pairs that are true, and any count is stored as true. */
INLINE Number sumProducts(Line left, ElementType leftType, Line right, ElementType rightType, bool conjugates)
{
    Number sum = {0};
    for (int64_t at = 0; at < left.count; at++) {
        Number factor = loadNumber(along(left, at), leftType);
        factor.imaginary = conjugates ? -factor.imaginary : factor.imaginary;
        sum = add(
            sum, multiply(factor, loadNumber(along(right, at), rightType), isComplex(leftType) ? leftType : rightType));
    }
    return sum;
}

static Number dotProduct(const ArrayDescriptor *left, const ArrayDescriptor *right, Place place)
{
    require(haveSameShape(left, right), "DOT_PRODUCT: the vectors differ in size", place);
    return sumProducts(lineAt(left, 0, 0), numberTypeOf(left, place), lineAt(right, 0, 0), numberTypeOf(right, place),
                       true);
}

/* That of left * right. */
INLINE void establishProduct(ArrayDescriptor *result, const ArrayDescriptor *left, const ArrayDescriptor *right)
{
    const ArrayDescriptor *wider = left->elementSize >= right->elementSize ? left : right;
    int rank = left->rank + right->rank - 2;
    if (isComplex(left->type) || isComplex(right->type)) {
        bool isDouble =
            left->type == REAL_8 || right->type == REAL_8 || left->type == COMPLEX_8 || right->type == COMPLEX_8;
        establish(result, isDouble ? COMPLEX_8 : COMPLEX_4, isDouble ? 2 * sizeof(double) : 2 * sizeof(float), rank);
    } else {
        establishLike(result,
                      isReal(left->type) == isReal(right->type) ? wider
                      : isReal(left->type)                      ? left
                                                                : right,
                      rank);
    }
}

/* A vector is one row on the left, and one column on the right. */
static void multiplyMatrices(ArrayDescriptor *result, const ArrayDescriptor *left, bool isLeftTransposed,
                             const ArrayDescriptor *right, Place place)
{
    int inner = isLeftTransposed ? 0 : left->rank - 1;
    require(extentOf(left, inner) == extentOf(right, 0), "MATMUL: the shapes do not fit together", place);
    int64_t rows = countWithout(left, inner), columns = countWithout(right, 0);
    establishProduct(result, left, right);
    if (left->rank == 2)
        result->dimensions[0].extent = rows;
    if (right->rank == 2)
        result->dimensions[result->rank - 1].extent = columns;
    allocateOrStop(result, place);
    char *element = result->data;
    for (int64_t column = 0; column < columns; column++)
        for (int64_t row = 0; row < rows; row++, element += result->elementSize)
            storeNumber(
                element, result->type,
                sumProducts(lineAt(left, inner, row), left->type, lineAt(right, 0, column), right->type, false));
}

#define OPERANDS const ArrayDescriptor *left, const ArrayDescriptor *right, SOURCE_LINE

#define DEFINE_DOT_PRODUCT(typeName, code, Type, ...)              \
    Type FORTRAN(DotProduct##typeName)(OPERANDS)                   \
    {                                                              \
        RETURN_NUMBER(Type, code, dotProduct(left, right, PLACE)); \
    }
#define DEFINE_COMPLEX_DOT_PRODUCT(typeName, code, Type, ...)      \
    void FORTRAN(CppDotProduct##typeName)(Type * result, OPERANDS) \
    {                                                              \
        storeNumber(result, code, dotProduct(left, right, PLACE)); \
    }
FOR_EACH_INTEGER(DEFINE_DOT_PRODUCT, )
FOR_EACH_REAL(DEFINE_DOT_PRODUCT, )
FOR_EACH_COMPLEX(DEFINE_COMPLEX_DOT_PRODUCT, )
DEFINE_DOT_PRODUCT(Logical, LOGICAL_1, bool, )

/* flang has a name for each pair of types, which the descriptors tell as well. */
#define DEFINE_MATMUL(rightName, code, Type, leftName)                                     \
    void FORTRAN(Matmul##leftName##rightName)(ArrayDescriptor * result, OPERANDS)          \
    {                                                                                      \
        multiplyMatrices(result, left, false, right, PLACE);                               \
    }                                                                                      \
    void FORTRAN(MatmulTranspose##leftName##rightName)(ArrayDescriptor * result, OPERANDS) \
    {                                                                                      \
        multiplyMatrices(result, left, true, right, PLACE);                                \
    }
#define TIMES_EVERY_NUMBER(leftName)          \
    FOR_EACH_INTEGER(DEFINE_MATMUL, leftName) \
    FOR_EACH_REAL(DEFINE_MATMUL, leftName) FOR_EACH_COMPLEX(DEFINE_MATMUL, leftName)
TIMES_EVERY_NUMBER(Integer1)
TIMES_EVERY_NUMBER(Integer2)
TIMES_EVERY_NUMBER(Integer4)
TIMES_EVERY_NUMBER(Integer8)
TIMES_EVERY_NUMBER(Real4)
TIMES_EVERY_NUMBER(Real8)
TIMES_EVERY_NUMBER(Complex4)
TIMES_EVERY_NUMBER(Complex8)
FOR_EACH_LOGICAL(DEFINE_MATMUL, Logical1)
FOR_EACH_LOGICAL(DEFINE_MATMUL, Logical2)
FOR_EACH_LOGICAL(DEFINE_MATMUL, Logical4)
FOR_EACH_LOGICAL(DEFINE_MATMUL, Logical8)
