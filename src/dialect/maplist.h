/* A directive's list items, as clang and flang pass them: one array for each field. */
#ifndef FERRY_DIALECT_MAPLIST_H
#define FERRY_DIALECT_MAPLIST_H

#include "dialect/dialect.h"

#include <string.h>

enum {
    TYPE_TO = 0x1,
    TYPE_FROM = 0x2,
    TYPE_ALWAYS = 0x4,
    TYPE_DELETE = 0x8,
    TYPE_POINTER_AND_OBJECT = 0x10, /* the base is the address of a pointer, which is to be attached */
    TYPE_ARGUMENT = 0x20,           /* the kernel gets the base's device address */
    TYPE_RETURNED = 0x40,           /* the program gets it, in `bases` */
    TYPE_PRIVATE = 0x80,
    TYPE_LITERAL = 0x100, /* the base is a value, and no address */
    TYPE_IMPLICIT = 0x200,
    TYPE_CLOSE = 0x400,
    TYPE_PRESENT = 0x1000,
    TYPE_HOLD = 0x2000,
    TYPE_ATTACH = 0x4000, /* maps nothing, and only attaches the pointer at its base */
    TYPE_NULL_IF_ABSENT = 0x8000,
};
#define TYPE_NON_CONTIGUOUS (1LL << 44)

typedef void Mapper(void *handle, void *base, void *begin, int64_t size, int64_t type, const char *name);

typedef struct {
    int32_t count;
    void **bases;
    void **begins;
    const int64_t *sizes;
    const int64_t *types;
    const char *const *names; /* null if clang ran without -g */
    Mapper *const *mappers;   /* null if no item has one */
} MapList;

typedef struct {
    uintptr_t base;
    uintptr_t begin;
    size_t size;
    int64_t type;
    const char *name;
} ListItem;

static inline const char *nameAt(const MapList *list, int32_t at)
{
    return list->names ? list->names[at] : NULL;
}

static inline Mapper *mapperAt(const MapList *list, int32_t at)
{
    return list->mappers ? list->mappers[at] : NULL;
}

static ALWAYS_INLINE ListItem listItemAt(const MapList *list, int32_t at)
{
    return (ListItem){(uintptr_t)list->bases[at], (uintptr_t)list->begins[at], (size_t)list->sizes[at], list->types[at],
                      nameAt(list, at)};
}

/* Members of a struct follow an item that spans them all. Gives its position, or -1 for an item that is no member. */
static inline int32_t parentOf(int64_t type)
{
    return (int32_t)((uint64_t)type >> 48) - 1;
}

static inline bool spansMembers(const MapList *list, int32_t at)
{
    return at + 1 < list->count && parentOf(list->types[at + 1]) == at;
}

/* A field of a lambda's closure, which holds the address of a variable. */
static inline bool isCapture(int64_t type)
{
    return (type & (TYPE_LITERAL | TYPE_POINTER_AND_OBJECT | TYPE_ARGUMENT)) ==
           (TYPE_LITERAL | TYPE_POINTER_AND_OBJECT);
}

static inline uintptr_t readPointer(uintptr_t address)
{
    uintptr_t value;
    memcpy(&value, (const void *)address, sizeof value);
    return value;
}

/* What a capture points at. For `this`, clang gives the field instead. */
static inline uintptr_t capturedAddress(const ListItem *capture)
{
    return capture->begin == capture->base ? readPointer(capture->base) : capture->begin;
}

/* What is the same in every execution of a directive, and so is worked out once. */
typedef union {
    struct {
        uint16_t releases : 10;
        uint16_t simpleRank : 4; /* see findSimpleRank */
        uint16_t isFortran : 1;
        uint16_t hasTellingNames : 1; /* a name may show that an item is not the range that was passed */
    };
    uint16_t bits;
} ListDialect;

_Static_assert(ANY_RELEASE >> 10 == 0, "every release has a bit");

ListDialect readListDialect(const MapList *list, Dialect library);

#endif
