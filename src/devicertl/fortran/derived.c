/* The life of a value of derived type: its default, its copies and its end. Also the tests of dynamic types. */
#include "derived.h"

/* A call through a pointer would cost every kernel that assigns anything; see arrays.h. */
INLINE void refuseFinalProcedures(const DerivedType *type)
{
    require(!type || !(type->specialKinds & FINAL_PROCEDURES), "a kernel cannot call a type's FINAL procedure",
            NO_PLACE);
}

void setDerivedType(ArrayDescriptor *array, const DerivedType *type)
{
    array->type = type ? DERIVED : UNLIMITED_POLYMORPHIC;
    array->elementSize = type ? type->size : 0;
    array->extra |= HAS_ADDENDUM;
    *addendumOf(array) = type;
}

INLINE void initializeProcedures(Objects objects)
{
    const DerivedType *type = objects.type;
    for (int64_t at = 0; at < type->procedures.dimensions[0].extent; at++)
        for (int64_t number = 0; number < objects.count; number++)
            *(void **)(objects.first + number * type->size + type->procedures.at[at].offset) =
                type->procedures.at[at].initialValue;
}

INLINE void initializeDescriptor(Visit visit)
{
    const Component *component = visit.component;
    ArrayDescriptor *array = (ArrayDescriptor *)visit.address;
    establish(array, elementTypeOf(component->category, component->kind),
              elementSizeOf(component->category, component->kind, component->length.value), component->rank);
    if (component->category == CATEGORY_DERIVED)
        setDerivedType(array, visit.declaredType);
    if (component->genre != GENRE_POINTER)
        return;
    if (component->initialValue)
        moveBytes(array, component->initialValue,
                  sizeof(ArrayDescriptor) + component->rank * sizeof(DescribedDimension));
    array->attribute = ATTRIBUTE_POINTER;
}

INLINE void initializeComponent(Walk *walk, Visit visit)
{
    const Component *component = visit.component;
    if (component->genre != GENRE_DATA) {
        initializeDescriptor(visit);
        return;
    }
    Objects contents = contentsOf(visit, 0);
    if (component->initialValue) {
        size_t size = contents.type ? contents.type->size
                                    : elementSizeOf(component->category, component->kind, component->length.value);
        moveBytes(visit.address, component->initialValue, size * (size_t)contents.count);
    } else if (contents.type && !contents.type->needsNoInitialization) {
        initializeProcedures(contents);
        enterLevel(walk, (Level){.left = contents});
    }
}

void initializeElements(const ArrayDescriptor *array, const DerivedType *type)
{
    if (!type || type->needsNoInitialization)
        return;
    for (int64_t number = 0, count = countElements(array); number < count; number++) {
        Objects element = {elementAt(array, number), 1, type};
        initializeProcedures(element);
        Walk walk;
        startWalk(&walk, (Level){.left = element});
        FOR_EACH_COMPONENT (visit, &walk)
            initializeComponent(&walk, visit);
    }
}

/* Objects with nothing to visit become none. */
INLINE Objects ifNeedingCare(Objects objects)
{
    return needsCare(objects.type) ? objects : (Objects){0};
}

static void destroyObjects(Objects objects, bool finalizes)
{
    if (finalizes)
        refuseFinalProcedures(objects.type);
    Walk walk;
    startWalk(&walk, (Level){.left = ifNeedingCare(objects)});
    FOR_EACH_COMPONENT (visit, &walk) {
        Objects contents = contentsOf(visit, 0);
        bool isAllocatable = visit.component->genre == GENRE_ALLOCATABLE;
        if (finalizes)
            refuseFinalProcedures(contents.type);
        if (isAllocatable)
            ((ArrayDescriptor *)visit.address)->data = NULL;
        enterLevel(&walk, (Level){.left = ifNeedingCare(contents), .storage = isAllocatable ? contents.first : NULL});
    }
}

void destroyElements(const ArrayDescriptor *array, const DerivedType *type, bool finalizes)
{
    for (int64_t number = 0, count = needsCare(type) && array->data ? countElements(array) : 0; number < count;
         number++)
        destroyObjects((Objects){elementAt(array, number), 1, type}, finalizes);
}

bool ownsAddress(const ArrayDescriptor *array, const DerivedType *type, const void *address)
{
    bool isOwned = false;
    for (int64_t number = 0, count = needsCare(type) ? countElements(array) : 0; number < count; number++) {
        Walk walk;
        startWalk(&walk, (Level){.left = {elementAt(array, number), 1, type}});
        FOR_EACH_COMPONENT (visit, &walk) {
            Objects contents = contentsOf(visit, 0);
            if (visit.component->genre == GENRE_ALLOCATABLE && contents.first)
                isOwned |=
                    (uintptr_t)address - (uintptr_t)contents.first < countBytes((ArrayDescriptor *)visit.address);
            enterLevel(&walk, (Level){.left = ifNeedingCare(contents)});
        }
    }
    return isOwned;
}

/* Copies the bytes before an address, and leaves out the next `size`. */
INLINE void skipBytes(Level *level, char *address, size_t size)
{
    moveBytes(level->uncopied, level->uncopied + level->toSource, (size_t)(address - level->uncopied));
    level->uncopied = address + size;
}

INLINE Level levelOfCopy(char *to, Objects from, bool isNew)
{
    return (Level){{to, from.count, from.type}, .uncopied = to, .toSource = from.first - to, .isNew = isNew};
}

/* Storage of the right size is kept. It may be mapped, and then the host is to see the new value. */
INLINE void copyAllocation(Walk *walk, Visit visit, Objects from)
{
    ArrayDescriptor *to = (ArrayDescriptor *)visit.address;
    size_t size = from.first ? countBytes((const ArrayDescriptor *)(visit.address + visit.level->toSource)) : 0;
    Objects old = visit.level->isNew ? (Objects){0} : contentsOf(visit, 0);
    bool isKept = old.first && from.first && old.type == from.type && countBytes(to) == size;
    if (old.first && !isKept) {
        destroyObjects(old, true);
        free(old.first);
    }
    if (!isKept)
        to->data = from.first ? malloc(largerOf(size, 1)) : NULL;
    require(to->data || !from.first, HEAP_IS_FULL, NO_PLACE);
    skipBytes(visit.level, visit.address, sizeof to->data);
    if (needsCare(from.type))
        enterLevel(walk, levelOfCopy(to->data, from, !isKept));
    else
        moveBytes(to->data, from.first, size);
}

void copyObject(char *to, const char *from, const DerivedType *type, Copying how)
{
    if (how == COPY_ASSIGN)
        refuseFinalProcedures(type);
    Walk walk;
    startWalk(&walk, levelOfCopy(to, (Objects){(char *)from, 1, type}, how == COPY_TO_NEW));
    FOR_EACH_COMPONENT (visit, &walk) {
        Objects contents = contentsOf(visit, visit.level->toSource);
        if (how == COPY_ASSIGN && contents.type) {
            refuseFinalProcedures(contents.type);
            require(!(contents.type->specialKinds & DEFINED_ASSIGNMENT),
                    "a kernel cannot call the defined assignment of a component; assign the components one by one",
                    NO_PLACE);
        }
        if (visit.component->genre == GENRE_ALLOCATABLE) {
            copyAllocation(&walk, visit, contents);
        } else if (needsCare(contents.type)) {
            skipBytes(visit.level, visit.address, (size_t)contents.count * contents.type->size);
            enterLevel(&walk, levelOfCopy(visit.address, contents, visit.level->isNew));
        }
    }
}

void FORTRAN(Initialize)(const ArrayDescriptor *array, SOURCE_LINE)
{
    initializeElements(array, derivedTypeOf(array));
}

INLINE void cloneComponent(Walk *walk, Visit visit, Place place)
{
    const char *source = visit.address + visit.level->toSource;
    Objects contents = contentsOf(visit, visit.level->toSource);
    char *first = visit.address;
    if (visit.component->genre == GENRE_ALLOCATABLE && contents.first) {
        ArrayDescriptor *array = (ArrayDescriptor *)visit.address;
        moveBytes(array, source, sizeof(ArrayDescriptor) + array->rank * sizeof(DescribedDimension));
        if (contents.type)
            setDerivedType(array, contents.type);
        allocateOrStop(array, place);
        initializeElements(array, contents.type);
        first = array->data;
    }
    if (needsCare(contents.type))
        enterLevel(walk, (Level){.left = {first, contents.count, contents.type}, .toSource = contents.first - first});
}

/* A private copy, which has its default value, gets allocatable components of the original's shapes. */
void FORTRAN(InitializeClone)(const ArrayDescriptor *clone, const ArrayDescriptor *original, SOURCE_LINE)
{
    const DerivedType *type = derivedTypeOf(clone);
    for (int64_t number = 0, count = countElements(clone); number < count; number++) {
        Walk walk;
        char *element = elementAt(clone, number);
        ptrdiff_t toSource = elementAt(original, number) - element;
        startWalk(&walk, (Level){.left = {element, 1, type}, .toSource = toSource});
        FOR_EACH_COMPONENT (visit, &walk)
            cloneComponent(&walk, visit, PLACE);
    }
}

void FORTRAN(Destroy)(const ArrayDescriptor *array)
{
    destroyElements(array, derivedTypeOf(array), true);
}

void FORTRAN(DestroyWithoutFinalization)(const ArrayDescriptor *array)
{
    destroyElements(array, derivedTypeOf(array), false);
}

INLINE bool extends(const DerivedType *type, const DerivedType *ancestor)
{
    while (type && type != ancestor)
        type = type->hasParent ? type->components.at[0].derived.at : NULL;
    return type;
}

bool FORTRAN(ClassIs)(const ArrayDescriptor *array, const DerivedType *type)
{
    return extends(derivedTypeOf(array), type);
}

bool FORTRAN(SameTypeAs)(const ArrayDescriptor *left, const ArrayDescriptor *right)
{
    return left->type == right->type && left->type != UNLIMITED_POLYMORPHIC &&
           derivedTypeOf(left) == derivedTypeOf(right);
}

bool FORTRAN(ExtendsTypeOf)(const ArrayDescriptor *array, const ArrayDescriptor *mold)
{
    if (mold->type == UNLIMITED_POLYMORPHIC)
        return true;
    return mold->type == DERIVED ? extends(derivedTypeOf(array), derivedTypeOf(mold)) : array->type == mold->type;
}
