/* A variable or a part of one, as it is now: its type and its place in memory. */
#ifndef FERRY_NAMING_OBJECTS_H
#define FERRY_NAMING_OBJECTS_H

#include "naming/frames.h"

/* The type is known even where the location is not. */
typedef struct {
    Dwarf_Die type; /* without typedefs, qualifiers and references */
    Location location;
    Setting setting;
    /* Of an array that has had some of its subscripts: how many, and the bytes that they come to. */
    unsigned subscriptCount;
    intptr_t offset;
    bool lacksSubscript;
} Object;

/* `entry` is a variable's or a member's. */
Object makeObject(Dwarf_Die *entry, Location location, Setting setting);
Object objectOfVariable(Dwarf_Die *variable, Setting setting);

bool isArray(const Object *object);
bool isPointer(const Object *object);
bool isStruct(const Object *object);
/* Whether it leads to data that lies elsewhere, as a pointer, an allocatable or an array of assumed shape does. */
bool isIndirect(const Object *object);

/* These return false if the type has no such part. A null subscript is one whose value is not known. */
bool stepToMember(Object *object, const char *name);
bool stepToElement(Object *object, const int64_t *subscript);
bool stepToPointee(Object *object);
/* The member, or base class, of an entry among the type's children. */
Object memberOf(const Object *object, Dwarf_Die *member);

/* Of the array's next dimension. False if it is not known. */
bool findLowerBound(const Object *array, int64_t *bound);
/* The bytes of an array's elements, of a pointer's first one, or else of the object. It begins at zero if its
 * address is not known, and is empty if its size is not. */
Range dataOf(const Object *object);
/* Of a pointer or number. */
bool readValue(const Object *object, int64_t *value);
size_t sizeOfType(const Object *object);

#endif
