/* Assignment, for every type and rank, and the copies that make an argument contiguous. */
#include "assign.h"

void copyElement(const ArrayDescriptor *to, char *target, const ArrayDescriptor *from, const char *source,
                 const DerivedType *type, Copying how)
{
    if (isCharacter(to->type))
        assignString(stringIn(to, target), stringIn(from, source));
    else if (needsCare(type))
        copyObject(target, source, type, how);
    else
        moveBytes(target, source, to->elementSize);
}

void copyElements(const ArrayDescriptor *to, const ArrayDescriptor *from, const DerivedType *type, Copying how)
{
    for (int64_t number = 0, lines = countWithout(to, 0); number < lines; number++) {
        Line target = lineAt(to, 0, number), source = lineAt(from, 0, number);
        for (int64_t at = 0; at < target.count; at++)
            copyElement(to, along(target, at), from, along(source, at), type, how);
    }
}

void takeType(ArrayDescriptor *to, const ArrayDescriptor *from)
{
    to->type = from->type;
    to->elementSize = from->elementSize;
    if (to->extra & HAS_ADDENDUM)
        *addendumOf(to) = derivedTypeOf(from);
}

void takeBounds(ArrayDescriptor *to, const ArrayDescriptor *from)
{
    for (int at = 0; at < from->rank; at++) {
        int64_t extent = extentOf(from, at);
        to->dimensions[at] = (DescribedDimension){extent > 0 ? from->dimensions[at].lowerBound : 1, extent, 0};
    }
}

/* Without what its components have allocated, if the type is null. */
static void copyToTemporary(ArrayDescriptor *copy, const ArrayDescriptor *from, const DerivedType *type, Place place)
{
    establishLike(copy, from, from->rank);
    takeBounds(copy, from);
    allocateOrStop(copy, place);
    copyElements(copy, from, type, COPY_TO_NEW);
}

ArrayDescriptor *copyDescriptor(const ArrayDescriptor *array, Place place)
{
    ArrayDescriptor *copy = malloc(sizeOfDescriptor(array));
    require(copy, HEAP_IS_FULL, place);
    moveBytes(copy, array, sizeOfDescriptor(array));
    return copy;
}

ArrayDescriptor *copyToHeap(const ArrayDescriptor *from, Place place)
{
    ArrayDescriptor *copy = copyDescriptor(from, place);
    copyToTemporary(copy, from, derivedTypeOf(from), place);
    return copy;
}

void freeCopy(ArrayDescriptor *copy)
{
    destroyElements(copy, derivedTypeOf(copy), false);
    free(copy->data);
    free(copy);
}

typedef struct {
    uintptr_t begin, end;
} Span;

INLINE Span spanOf(const ArrayDescriptor *array)
{
    Span span = {(uintptr_t)array->data, (uintptr_t)array->data + array->elementSize};
    for (int at = 0; at < array->rank; at++) {
        int64_t reach = (array->dimensions[at].extent - 1) * array->dimensions[at].stride;
        span.begin += reach < 0 ? reach : 0;
        span.end += reach > 0 ? reach : 0;
    }
    return countElements(array) > 0 ? span : (Span){0, 0};
}

INLINE bool mayOverlap(const ArrayDescriptor *left, const ArrayDescriptor *right)
{
    Span a = spanOf(left), b = spanOf(right);
    return a.begin < b.end && b.begin < a.end;
}

typedef enum {
    KEEPS_TYPE,   /* of the variable, and the length of its strings */
    TAKES_LENGTH, /* from the value, if the variable is allocatable */
    TAKES_TYPE,
} Typing;

INLINE bool changesType(const ArrayDescriptor *to, const ArrayDescriptor *from, Typing typing)
{
    if (typing == TAKES_TYPE && (to->type != from->type || derivedTypeOf(to) != derivedTypeOf(from)))
        return true;
    return typing != KEEPS_TYPE && isCharacter(to->type) && to->elementSize != from->elementSize;
}

/* A mapped allocatable names the host's description of its type. flang describes the value anew, with the device's. */
INLINE const DerivedType *typeOfVariable(const ArrayDescriptor *to, const ArrayDescriptor *from, Typing typing)
{
    return derivedTypeOf(typing != TAKES_TYPE && to->elementSize == from->elementSize ? from : to);
}

INLINE void reallocate(ArrayDescriptor *to, const ArrayDescriptor *from, Typing typing, Copying how, Place place)
{
    require(to->data || to->rank == from->rank, "a scalar is assigned to an array that is not allocated", place);
    if (to->data && how != COPY_TO_NEW)
        destroyElements(to, typeOfVariable(to, from, typing), true);
    free(to->data);
    if (changesType(to, from, typing))
        takeType(to, from);
    takeBounds(to, from);
    allocateOrStop(to, place);
}

static void assign(ArrayDescriptor *to, const ArrayDescriptor *from, Typing typing, Copying how, Place place)
{
    bool fits = from->rank == 0 || haveSameShape(to, from);
    bool isReallocated =
        to->attribute == ATTRIBUTE_ALLOCATABLE && (!to->data || !fits || changesType(to, from, typing));
    require(fits || isReallocated, "the two sides of an assignment differ in shape", place);
    require(from->data || countBytes(from) == 0, "the value in an assignment is not allocated", place);
    require(to->data || isReallocated || (to->version && countBytes(to) == 0),
            "the variable in an assignment has no storage", place);

    const DerivedType *type = to->data ? typeOfVariable(to, from, typing) : NULL;
    if (!isReallocated && !needsCare(type) && to->rank == from->rank && to->elementSize == from->elementSize &&
        isContiguous(to) && isContiguous(from)) {
        moveBytes(to->data, from->data, countBytes(to));
        return;
    }
    ArrayDescriptor *copy = NULL;
    if (to->data && (mayOverlap(to, from) || (how != COPY_TO_NEW && ownsAddress(to, type, from->data))))
        from = copy = copyToHeap(from, place);
    if (isReallocated)
        reallocate(to, from, typing, how, place);
    if (isReallocated && how != COPY_TO_NEW)
        initializeElements(to, typeOfVariable(to, from, typing));
    copyElements(to, from, typeOfVariable(to, from, typing), how);
    if (copy)
        freeCopy(copy);
}

#define DEFINE_ASSIGNMENT(name, typing, how)                                           \
    void FORTRAN(name)(ArrayDescriptor * to, const ArrayDescriptor *from, SOURCE_LINE) \
    {                                                                                  \
        assign(to, from, typing, how, PLACE);                                          \
    }
DEFINE_ASSIGNMENT(Assign, TAKES_LENGTH, COPY_ASSIGN)
DEFINE_ASSIGNMENT(AssignExplicitLengthCharacter, KEEPS_TYPE, COPY_ASSIGN)
DEFINE_ASSIGNMENT(AssignPolymorphic, TAKES_TYPE, COPY_ASSIGN)
DEFINE_ASSIGNMENT(AssignTemporary, TAKES_TYPE, COPY_TO_NEW)

void FORTRAN(CopyInAssign)(ArrayDescriptor *temporary, const ArrayDescriptor *variable, SOURCE_LINE)
{
    copyToTemporary(temporary, variable, NULL, PLACE);
}

/* The variable is null if the procedure cannot have changed its argument. */
void FORTRAN(CopyOutAssign)(const ArrayDescriptor *variable, ArrayDescriptor *temporary, SOURCE_LINE)
{
    if (variable)
        copyElements(variable, temporary, NULL, COPY_TO_NEW);
    free(temporary->data);
    temporary->data = NULL;
}

void FORTRAN(ShallowCopyDirect)(const ArrayDescriptor *to, const ArrayDescriptor *from, SOURCE_LINE)
{
    copyElements(to, from, NULL, COPY_TO_NEW);
}
