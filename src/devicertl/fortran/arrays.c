/* Descriptors: finding elements, making new arrays, and the inquiry intrinsics. */
#include "numbers.h"

char *locateElement(const ArrayDescriptor *array, int64_t number, int skipped)
{
    char *element = array->data;
    for (int at = 0; at < array->rank && number > 0; at++) {
        DescribedDimension dimension = array->dimensions[at];
        if (at == skipped)
            continue;
        /* A GPU divides slowly. */
        int64_t rest = number < dimension.extent ? 0 : number / dimension.extent;
        element += (number - rest * dimension.extent) * dimension.stride;
        number = rest;
    }
    return element;
}

bool isContiguousUpTo(const ArrayDescriptor *array, int dimensions)
{
    int64_t bytes = (int64_t)array->elementSize;
    bool hasGaps = false;
    for (int at = 0; at < dimensions && at < array->rank; at++) {
        hasGaps |= array->dimensions[at].extent != 1 && array->dimensions[at].stride != bytes;
        bytes *= array->dimensions[at].extent;
    }
    return !hasGaps || bytes == 0;
}

bool haveSameShape(const ArrayDescriptor *left, const ArrayDescriptor *right)
{
    bool isSame = left->rank == right->rank;
    for (int at = 0; isSame && at < left->rank; at++)
        isSame = extentOf(left, at) == extentOf(right, at);
    return isSame;
}

void establish(ArrayDescriptor *result, ElementType type, size_t elementSize, int rank)
{
    *result = (ArrayDescriptor){
        NULL, elementSize, DESCRIPTOR_VERSION, (uint8_t)rank, (uint8_t)type, ATTRIBUTE_ALLOCATABLE, 0};
    for (int at = 0; at < rank; at++)
        result->dimensions[at] = (DescribedDimension){.lowerBound = 1};
}

void establishLike(ArrayDescriptor *result, const ArrayDescriptor *model, int rank)
{
    establish(result, model->type, model->elementSize, rank);
    if (model->extra & HAS_ADDENDUM) {
        result->extra = HAS_ADDENDUM;
        *addendumOf(result) = *addendumOf(model);
    }
}

void takeExtents(ArrayDescriptor *result, const ArrayDescriptor *array, int skipped)
{
    for (int from = 0, to = 0; from < array->rank; from++)
        if (from != skipped)
            result->dimensions[to++].extent = extentOf(array, from);
}

bool allocateElements(ArrayDescriptor *array)
{
    uint64_t bytes = array->elementSize;
    for (int at = 0; at < array->rank; at++) {
        array->dimensions[at].stride = (int64_t)bytes;
        bytes = saturatingProduct(bytes, (uint64_t)extentOf(array, at));
    }
    /* An empty array is allocated too, and only its address shows that. */
    array->data = bytes <= INT64_MAX ? malloc(largerOf(bytes, 1)) : NULL;
    return array->data;
}

#define MOVE_AS(Unit)                                                          \
    for (size_t done = 0, count = size / sizeof(Unit); done < count; done++) { \
        typedef Unit __attribute__((may_alias)) AnyUnit;                       \
        size_t at = isBackwards ? count - 1 - done : done;                     \
        ((AnyUnit *)to)[at] = ((const AnyUnit *)from)[at];                     \
    }

void moveBytes(void *to, const void *from, size_t size)
{
    uintptr_t bits = (uintptr_t)to | (uintptr_t)from | size;
    bool isBackwards = (uintptr_t)to - (uintptr_t)from < size;
    if (bits % sizeof(uint64_t) == 0) {
        MOVE_AS(uint64_t)
    } else if (bits % sizeof(uint32_t) == 0) {
        MOVE_AS(uint32_t)
    } else {
        MOVE_AS(uint8_t)
    }
}

bool FORTRAN(IsContiguous)(const ArrayDescriptor *array)
{
    return isContiguous(array);
}

bool FORTRAN(IsContiguousUpTo)(const ArrayDescriptor *array, int dimensions)
{
    return isContiguousUpTo(array, dimensions);
}

bool FORTRAN(IsAssumedSize)(const ArrayDescriptor *array)
{
    return array->rank > 0 && array->dimensions[array->rank - 1].extent == -1;
}

ENTRY int64_t FORTRAN(Size)(const ArrayDescriptor *array, SOURCE_LINE)
{
    return countElements(array);
}

ENTRY int64_t FORTRAN(SizeDim)(const ArrayDescriptor *array, int dim, SOURCE_LINE)
{
    return array->dimensions[chooseDimension(dim, array->rank, PLACE)].extent;
}

ENTRY int64_t FORTRAN(LboundDim)(const ArrayDescriptor *array, int dim, SOURCE_LINE)
{
    DescribedDimension dimension = array->dimensions[chooseDimension(dim, array->rank, PLACE)];
    return dimension.extent == 0 ? 1 : dimension.lowerBound;
}

/* These three serve assumed-rank arrays. */
#define DEFINE_BOUNDS(name, value)                                                        \
    void FORTRAN(name)(char *result, const ArrayDescriptor *array, int kind, SOURCE_LINE) \
    {                                                                                     \
        for (int dim = 1; dim <= array->rank; dim++) {                                    \
            int64_t lower UNUSED = FORTRAN(LboundDim)(array, dim, file, line);            \
            int64_t extent UNUSED = FORTRAN(SizeDim)(array, dim, file, line);             \
            storeInteger(result + (dim - 1) * kind, integerOfKind(kind, PLACE), (value)); \
        }                                                                                 \
    }
DEFINE_BOUNDS(Lbound, lower)
DEFINE_BOUNDS(Ubound, lower + extent - 1)
DEFINE_BOUNDS(Shape, extent)

/* Compiled code has found an error, such as a zero S in NEAREST. */
void FORTRAN(ReportFatalUserError)(const char *message, SOURCE_LINE)
{
    failAt(message, file, (unsigned)line);
}

void FORTRAN(Abort)(void)
{
    failAt("ABORT was called", NULL, 0);
}
