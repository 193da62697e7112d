/* The list that GCC passes for a directive, and what its map kinds mean. */
#ifndef FERRY_GCC_LIST_H
#define FERRY_GCC_LIST_H

#include "mapping/construct.h"

#include <string.h>

/* A kernel gets one word for each item. */
typedef struct {
    size_t count;
    void **addresses;
    const size_t *sizes;
    const uint16_t *kinds;    /* each with the logarithm of the item's alignment in its high byte */
    const char *const *names; /* encoded as in dialect/names.h; null unless somebody has asked for them */
} GccList;

/* The kinds that the code has to name. */
enum {
    KIND_ALLOC = 0,
    KIND_TO = 1,
    KIND_FROM = 2,
    KIND_TOFROM = 3,
    KIND_POINTER = 4,
    KIND_DESCRIPTOR = 5,
    KIND_DELETE = 7,
    KIND_VALUE = 13,
    KIND_RELEASE = 0x17,
    KIND_STRUCT = 0x1c,
    KIND_ATTACH = 0x50,
    KIND_DETACH = 0x51,
    KIND_FORCED = 0x80, /* added to others by OpenACC: an update's data must be present, and an exit is final */
};

typedef enum {
    ROLE_UNKNOWN,
    ROLE_DATA,
    ROLE_DATA_IF_PRESENT, /* no_create */
    ROLE_EMPTY_SECTION,   /* also a pointer that no clause names */
    ROLE_FIRSTPRIVATE,
    ROLE_VALUE,          /* its address is no address, but the kernel's word */
    ROLE_DEVICE_POINTER, /* deviceptr: a pointer variable in C, and the array itself in Fortran */
    ROLE_STRUCT,         /* its size counts the members that follow */
    ROLE_DESCRIPTOR,
    /* For the next three, the size is what leads from the pointer's value to the mapped section. */
    ROLE_POINTER, /* Fortran's, alone or at the beginning of the descriptor before it */
    ROLE_ATTACH,
    ROLE_DETACH,
    ROLE_USE_DEVICE,
} Role;

typedef struct {
    uint16_t role;
    uint16_t flags; /* a MapItem's */
} Meaning;

extern const Meaning meanings[256];

static inline bool isAuxiliary(Role role)
{
    return role == ROLE_DESCRIPTOR || role == ROLE_POINTER || role == ROLE_ATTACH;
}

static inline Meaning meaningAt(const GccList *list, size_t at)
{
    return meanings[(uint8_t)list->kinds[at]];
}

static inline uintptr_t addressAt(const GccList *list, size_t at)
{
    return (uintptr_t)list->addresses[at];
}

static inline Range rangeAt(const GccList *list, size_t at)
{
    return (Range){addressAt(list, at), addressAt(list, at) + list->sizes[at]};
}

/* The bytes of a descriptor or a pointer. */
static inline Range auxiliaryAt(const GccList *list, size_t at)
{
    size_t size = meaningAt(list, at).role == ROLE_DESCRIPTOR ? list->sizes[at] : sizeof(void *);
    return (Range){addressAt(list, at), addressAt(list, at) + size};
}

static inline uint32_t alignmentFlagAt(const GccList *list, size_t at)
{
    return list->kinds[at] >> 8 > floorLog2(KEPT_ALIGNMENT) ? MAP_OVERALIGNED : 0;
}

static inline const char *gccNameAt(const GccList *list, size_t at)
{
    return list->names ? list->names[at] : NULL;
}

/* What the pointer at this position holds. */
static inline uintptr_t pointerAt(const GccList *list, size_t at)
{
    uintptr_t value;
    memcpy(&value, list->addresses[at], sizeof value);
    return value;
}

/* A descriptor that is a variable comes just before its pointer. A component's is attached instead. */
static inline bool isFollowedByItsPointer(const GccList *list, size_t at)
{
    return at + 1 < list->count && meaningAt(list, at + 1).role == ROLE_POINTER &&
           list->addresses[at + 1] == list->addresses[at];
}

/* From GCC 13 on, a firstprivate allocatable is its descriptor, its data, and an attachment whose address is that of
 * the descriptor's place in the list. */
static inline bool pointsIntoList(const GccList *list, size_t at)
{
    return meaningAt(list, at).role == ROLE_ATTACH &&
           addressAt(list, at) - (uintptr_t)list->addresses < list->count * sizeof *list->addresses;
}

/* For OpenMP's `t[1].p[0:n]`, where t is a pointer, GCC 12 passes the attachment of p with the kind of `tofrom`. It
 * follows the section that p points to. An empty array of Fortran's looks alike, but comes with a pointer of its own.
 */
static inline bool isMislabelledAttachment(const GccList *list, size_t at)
{
    if (LIKELY(list->sizes[at]) || (uint8_t)list->kinds[at] != KIND_TOFROM || at == 0 || !list->addresses[at])
        return false;
    Role before = meaningAt(list, at - 1).role;
    Role after = at + 1 < list->count ? meaningAt(list, at + 1).role : ROLE_UNKNOWN;
    return (before == ROLE_DATA || before == ROLE_EMPTY_SECTION) && !isAuxiliary(after) &&
           addressAt(list, at) % sizeof(void *) == 0 && pointerAt(list, at) == addressAt(list, at - 1);
}

/* gfortran maps a dummy argument's bounds, strides and length in this way. */
static inline bool mayBeBound(const GccList *list, size_t at)
{
    return meaningAt(list, at).flags == (MAP_IMPLICIT | MAP_TO) && list->sizes[at] <= sizeof(int64_t);
}

/* Whether a descriptor's counterpart, this far away, is the same but for the pointer that it begins with. */
static inline bool hasSameBounds(Range descriptor, uintptr_t offset)
{
    uintptr_t bounds = descriptor.begin + sizeof(void *);
    return bounds < descriptor.end &&
           memcmp((const void *)bounds, (const void *)(bounds + offset), descriptor.end - bounds) == 0;
}

static inline bool isDevicePointerVariable(const GccList *list, size_t at)
{
    bool isFortranArray = at + 1 < list->count && meaningAt(list, at + 1).role == ROLE_POINTER &&
                          list->addresses[at + 1] && pointerAt(list, at + 1) == addressAt(list, at);
    return list->sizes[at] == sizeof(void *) && !isFortranArray;
}

#endif
