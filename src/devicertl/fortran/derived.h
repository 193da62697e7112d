/* Derived types, as flang describes them to its runtime in the module __fortran_type_info. */
#ifndef FERRY_DEVICERTL_DERIVED_H
#define FERRY_DEVICERTL_DERIVED_H

#include "arrays.h"

/* That module's pointers are descriptors, with an addendum if they point at a derived type. */
#define POINTER_TO(Type, rank, addendumWords) \
    struct {                                  \
        const Type *at;                       \
        uint64_t header[2];                   \
        DescribedDimension dimensions[rank];  \
        uint64_t addendum[addendumWords];     \
    }

typedef enum {
    CATEGORY_INTEGER,
    CATEGORY_UNSIGNED,
    CATEGORY_REAL,
    CATEGORY_COMPLEX,
    CATEGORY_CHARACTER,
    CATEGORY_LOGICAL,
    CATEGORY_DERIVED
} Category;
typedef enum { GENRE_DATA = 1, GENRE_POINTER, GENRE_ALLOCATABLE } Genre;

/* A bound or a length. */
typedef struct {
    uint8_t genre;
    int64_t value;
} TypeValue;

typedef struct {
    POINTER_TO(char, 0, 0) name;
    uint8_t genre, category, kind, rank;
    uint64_t offset;
    TypeValue length; /* of a string */
    POINTER_TO(DerivedType, 0, 2) derived;
    POINTER_TO(TypeValue, 1, 2) lengthParameters;
    POINTER_TO(TypeValue, 2, 2) bounds; /* lower and upper, for each dimension */
    const void *initialValue;
} Component;

typedef struct {
    POINTER_TO(char, 0, 0) name;
    uint64_t offset;
    void *initialValue;
} ProcedureComponent;

struct DerivedType {
    POINTER_TO(void, 1, 2) bindings;
    POINTER_TO(char, 0, 0) name;
    uint64_t size;
    POINTER_TO(DerivedType, 0, 2) uninstantiated;
    POINTER_TO(int64_t, 1, 0) kindParameters;
    POINTER_TO(int8_t, 1, 0) lengthParameterKinds;
    POINTER_TO(Component, 1, 2) components; /* by offset; the parent type, if any, is the first */
    POINTER_TO(ProcedureComponent, 1, 2) procedures;
    POINTER_TO(void, 1, 2) specialBindings;
    uint32_t specialKinds;
    bool hasParent, needsNoInitialization, needsNoDestruction, needsNoFinalization, hasNoDefinedAssignment;
};
_Static_assert(sizeof(DerivedType) == 440, "the size that flang 22 gives it");

/* In place of a component's type, where that is the type that has the component; see ir-nvidia.sed. */
#define ENCLOSING_TYPE ((const DerivedType *)1)

/* Bits of specialKinds. */
enum { DEFINED_ASSIGNMENT = 3 << 1, DEFINED_WRITE = 1 << 5, FINAL_PROCEDURES = ~0u << 7 };

/* Whether a value is more than its bytes. The type is null for an intrinsic one, here and below. */
INLINE bool needsCare(const DerivedType *type)
{
    return type && !(type->needsNoDestruction && type->needsNoFinalization && type->hasNoDefinedAssignment);
}

/* Values that lie side by side. */
typedef struct {
    char *first;
    int64_t count;
    const DerivedType *type;
} Objects;

ElementType elementTypeOf(Category category, int kind) INTERNAL(elementTypeOf);
size_t elementSizeOf(Category category, int kind, int64_t length) INTERNAL(elementSizeOf);

/* A walk visits the components of some objects in order, and those within a component if it is told to enter it. */
typedef struct {
    Objects left;       /* from the one being visited */
    int64_t component;  /* the next of that one */
    void *storage;      /* to be freed on leaving */
    char *uncopied;     /* in a copy, where the bytes begin that have yet to be copied; otherwise null */
    ptrdiff_t toSource; /* in a copy, from an object to its original */
    bool isNew;         /* in a copy, the objects have no values yet */
} Level;

typedef struct {
    Level *levels;
    int depth, capacity;
    Level firstLevels[4];
} Walk;

typedef struct {
    const Component *component; /* null once the walk has ended */
    const DerivedType *declaredType;
    char *address;
    Level *level; /* valid until the next enterLevel */
} Visit;

void startWalk(Walk *walk, Level level) INTERNAL(startWalk);
void enterLevel(Walk *walk, Level level) INTERNAL(enterLevel);
Visit visitNext(Walk *walk) INTERNAL(visitNext);
/* What the component holds in place or has allocated, in the object `offset` bytes from the one being visited. */
Objects contentsOf(Visit visit, ptrdiff_t offset) INTERNAL(contentsOf);

#define FOR_EACH_COMPONENT(visit, walk) for (Visit visit = visitNext(walk); visit.component; visit = visitNext(walk))

/* Gives each element its default value. */
void initializeElements(const ArrayDescriptor *array, const DerivedType *type) INTERNAL(initializeElements);
/* Frees what the elements' components have allocated. */
void destroyElements(const ArrayDescriptor *array, const DerivedType *type, bool finalizes) INTERNAL(destroyElements);
/* Whether an address lies in what those components have allocated. */
bool ownsAddress(const ArrayDescriptor *array, const DerivedType *type, const void *address) INTERNAL(ownsAddress);

typedef enum {
    COPY_TO_NEW, /* the destination has no value yet */
    COPY_ASSIGN, /* it has one, and the type's own procedures would have to be called */
} Copying;

/* Copies one value, with all that its components have allocated. */
void copyObject(char *to, const char *from, const DerivedType *type, Copying how) INTERNAL(copyObject);

/* Gives a polymorphic variable a dynamic type. */
void setDerivedType(ArrayDescriptor *array, const DerivedType *type) INTERNAL(setDerivedType);

#endif
