/* ALLOCATE, DEALLOCATE and MOVE_ALLOC, and the association of pointers. */
#include "assign.h"
#include "numbers.h"

/* The values of STAT= that flang gives. */
enum { NOT_ALLOCATED = 11, ALREADY_ALLOCATED = 12, NO_MEMORY = 19, SAME_ALLOCATABLE = 109 };

typedef struct {
    bool hasStat;
    const ArrayDescriptor *message;
    Place place;
} Handling;

#define STAT_AND_ERRMSG bool hasStat, const ArrayDescriptor *message, SOURCE_LINE
#define HANDLING ((Handling){hasStat, message, PLACE})

static int reportError(Handling handling, int stat, const char *text)
{
    require(handling.hasStat, text, handling.place);
    if (handling.message && handling.message->data)
        assignString(stringIn(handling.message, handling.message->data), (String){(char *)text, strlen(text), 1});
    return stat;
}

/* A pointer forgets what it pointed at. */
INLINE bool isTaken(const ArrayDescriptor *array)
{
    return array->attribute != ATTRIBUTE_POINTER && array->data;
}

static int allocate(ArrayDescriptor *array, const ArrayDescriptor *source, Handling handling)
{
    if (isTaken(array))
        return reportError(handling, ALREADY_ALLOCATED, "ALLOCATE: the variable is allocated already");
    /* flang's mark of a deferred length that was never set. */
    array->elementSize = (int64_t)array->elementSize < 0 ? 0 : array->elementSize;
    bool isAllocated = allocateElements(array);
    if (!isAllocated)
        return reportError(handling, NO_MEMORY, HEAP_IS_FULL);
    requireConforming(array, source, handling.place);
    if (source)
        copyElements(array, source, derivedTypeOf(array), COPY_TO_NEW);
    else
        initializeElements(array, derivedTypeOf(array));
    return 0;
}

static int deallocate(ArrayDescriptor *array, Handling handling)
{
    if (!array->data)
        return reportError(handling, NOT_ALLOCATED, "DEALLOCATE: the variable is not allocated");
    destroyElements(array, derivedTypeOf(array), true);
    free(array->data);
    array->data = NULL;
    return 0;
}

static int deallocatePolymorphic(ArrayDescriptor *array, const DerivedType *declared, Handling handling)
{
    int stat = deallocate(array, handling);
    if (stat == 0)
        setDerivedType(array, declared);
    return stat;
}

static void setBounds(ArrayDescriptor *array, int dimension, int64_t lower, int64_t upper)
{
    if (!isTaken(array))
        array->dimensions[dimension] =
            upper >= lower ? (DescribedDimension){lower, upper - lower + 1, 0} : (DescribedDimension){1, 0, 0};
}

static void applyMold(ArrayDescriptor *array, const ArrayDescriptor *mold, int rank)
{
    if (isTaken(array))
        return;
    array->data = NULL;
    array->rank = (uint8_t)rank;
    takeType(array, mold);
    takeBounds(array, mold);
}

static void setIntrinsicType(ArrayDescriptor *array, int attribute, Category category, int kind, int64_t length,
                             int rank)
{
    if (attribute == ATTRIBUTE_ALLOCATABLE && array->data)
        return;
    uint8_t extra = array->extra;
    establish(array, elementTypeOf(category, kind), elementSizeOf(category, kind, length > 0 ? length : 0), rank);
    array->attribute = (uint8_t)attribute;
    array->extra = extra;
}

static void setType(ArrayDescriptor *array, int attribute, const DerivedType *type, int rank)
{
    if (attribute == ATTRIBUTE_ALLOCATABLE && array->data)
        return;
    establish(array, DERIVED, 0, rank);
    array->attribute = (uint8_t)attribute;
    setDerivedType(array, type);
}

#define DEFINE_CALLS(Kind, attribute, intrinsic, character, derived)                                                 \
    void FORTRAN(Kind##SetBounds)(ArrayDescriptor * array, int dimension, int64_t lower, int64_t upper)              \
    {                                                                                                                \
        setBounds(array, dimension, lower, upper);                                                                   \
    }                                                                                                                \
    void FORTRAN(Kind##ApplyMold)(ArrayDescriptor * array, const ArrayDescriptor *mold, int rank)                    \
    {                                                                                                                \
        applyMold(array, mold, rank);                                                                                \
    }                                                                                                                \
    int FORTRAN(Kind##AllocateSource)(ArrayDescriptor * array, const ArrayDescriptor *source, STAT_AND_ERRMSG)       \
    {                                                                                                                \
        return allocate(array, source, HANDLING);                                                                    \
    }                                                                                                                \
    int FORTRAN(Kind##Deallocate)(ArrayDescriptor * array, STAT_AND_ERRMSG)                                          \
    {                                                                                                                \
        return deallocate(array, HANDLING);                                                                          \
    }                                                                                                                \
    int FORTRAN(Kind##DeallocatePolymorphic)(ArrayDescriptor * array, const DerivedType *declared, STAT_AND_ERRMSG)  \
    {                                                                                                                \
        return deallocatePolymorphic(array, declared, HANDLING);                                                     \
    }                                                                                                                \
    void FORTRAN(Kind##intrinsic)(ArrayDescriptor * array, Category category, int kind, int rank, int corank UNUSED) \
    {                                                                                                                \
        setIntrinsicType(array, attribute, category, kind, 1, rank);                                                 \
    }                                                                                                                \
    void FORTRAN(Kind##character)(ArrayDescriptor * array, int64_t length, int kind, int rank, int corank UNUSED)    \
    {                                                                                                                \
        setIntrinsicType(array, attribute, CATEGORY_CHARACTER, kind, length, rank);                                  \
    }                                                                                                                \
    void FORTRAN(Kind##derived)(ArrayDescriptor * array, const DerivedType *type, int rank, int corank UNUSED)       \
    {                                                                                                                \
        setType(array, attribute, type, rank);                                                                       \
    }
DEFINE_CALLS(Allocatable, ATTRIBUTE_ALLOCATABLE, InitIntrinsicForAllocate, InitCharacterForAllocate,
             InitDerivedForAllocate)
DEFINE_CALLS(Pointer, ATTRIBUTE_POINTER, NullifyIntrinsic, NullifyCharacter, NullifyDerived)

/* The unused parameters are for CUDA Fortran. */
int FORTRAN(AllocatableAllocate)(ArrayDescriptor *array, void *stream UNUSED, STAT_AND_ERRMSG, void *copier UNUSED)
{
    return allocate(array, NULL, HANDLING);
}

int FORTRAN(PointerAllocate)(ArrayDescriptor *array, STAT_AND_ERRMSG, void *copier UNUSED)
{
    return allocate(array, NULL, HANDLING);
}

/* Makes a pointer or an allocatable describe the same data as another. */
INLINE void takeData(ArrayDescriptor *to, const ArrayDescriptor *from)
{
    to->data = from->data;
    takeType(to, from);
    moveBytes(to->dimensions, from->dimensions, to->rank * sizeof(DescribedDimension));
}

int FORTRAN(MoveAlloc)(ArrayDescriptor *to, ArrayDescriptor *from, const DerivedType *declared, STAT_AND_ERRMSG)
{
    if (from->data && from->data == to->data)
        return reportError(HANDLING, SAME_ALLOCATABLE, "MOVE_ALLOC: FROM and TO are the same variable");
    if (to->data)
        deallocate(to, HANDLING);
    if (!from->data)
        return 0;
    takeData(to, from);
    from->data = NULL;
    if (declared)
        setDerivedType(from, declared);
    return 0;
}

void FORTRAN(PointerAssociateScalar)(ArrayDescriptor *pointer, void *target)
{
    pointer->data = target;
}

void FORTRAN(PointerAssociate)(ArrayDescriptor *pointer, const ArrayDescriptor *target)
{
    takeData(pointer, target);
}

void FORTRAN(PointerAssociateLowerBounds)(ArrayDescriptor *pointer, const ArrayDescriptor *target,
                                          const ArrayDescriptor *bounds)
{
    takeData(pointer, target);
    for (int at = 0; at < pointer->rank; at++)
        pointer->dimensions[at].lowerBound = integerAt(bounds, at);
}

void FORTRAN(PointerAssociateRemappingMonomorphic)(ArrayDescriptor *pointer, const ArrayDescriptor *target,
                                                   const ArrayDescriptor *bounds, SOURCE_LINE)
{
    int64_t stride = target->dimensions[0].stride;
    pointer->data = target->data;
    for (int at = 0; at < pointer->rank; at++) {
        setBounds(pointer, at, integerAt(bounds, 2 * at), integerAt(bounds, 2 * at + 1));
        pointer->dimensions[at].stride = stride;
        stride *= pointer->dimensions[at].extent;
    }
    require(countElements(pointer) <= countElements(target), "a pointer's new bounds exceed its target", PLACE);
}

void FORTRAN(PointerAssociateRemapping)(ArrayDescriptor *pointer, const ArrayDescriptor *target,
                                        const ArrayDescriptor *bounds, SOURCE_LINE)
{
    takeType(pointer, target);
    FORTRAN(PointerAssociateRemappingMonomorphic)(pointer, target, bounds, file, line);
}

typedef enum { KEEP_BOUNDS, START_AT_ONE, START_AT_ZERO } BoundsChange;

/* Describes an array anew for an assumed-rank argument. The type is null if it stays. */
void FORTRAN(CopyAndUpdateDescriptor)(ArrayDescriptor *to, const ArrayDescriptor *from, const DerivedType *type,
                                      uint8_t attribute, BoundsChange change)
{
    moveBytes(to, from, sizeOfDescriptor(from));
    to->attribute = attribute;
    if (type)
        setDerivedType(to, type);
    for (int at = 0; change != KEEP_BOUNDS && at < to->rank; at++)
        to->dimensions[at].lowerBound = change == START_AT_ONE;
}

bool FORTRAN(PointerIsAssociatedWith)(const ArrayDescriptor *pointer, const ArrayDescriptor *target)
{
    if (!target)
        return pointer->data;
    bool isSame = pointer->data && pointer->data == target->data && haveSameShape(pointer, target) &&
                  countElements(target) > 0 && (target->elementSize > 0 || target->type == DERIVED);
    for (int at = 0; isSame && at < pointer->rank; at++)
        isSame = extentOf(pointer, at) == 1 || pointer->dimensions[at].stride == target->dimensions[at].stride;
    return isSame;
}
