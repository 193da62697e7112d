/* One execution of one directive, in a form that no longer depends on the compiler. All its items are
 * resolved together, so each entry is counted once however many items name it. */
#ifndef FERRY_MAPPING_CONSTRUCT_H
#define FERRY_MAPPING_CONSTRUCT_H

#include "mapping/attachments.h"
#include "mapping/thread.h"
#include "support/strided.h"

/* A device address keeps its host address's alignment up to this, or up to MAX_ALIGNMENT if the item is as large. */
#define KEPT_ALIGNMENT ((size_t)256)

typedef enum {
    CONSTRUCT_TARGET,
    CONSTRUCT_ENTER_DATA, /* also the beginning of target data */
    CONSTRUCT_EXIT_DATA,  /* also its end */
    CONSTRUCT_UPDATE,
} ConstructKind;

/* The first group has the values that the compilers use. */
enum {
    MAP_TO = 0x1,
    MAP_FROM = 0x2,
    MAP_ALWAYS = 0x4,
    MAP_DELETE = 0x8,
    MAP_FIRSTPRIVATE = 0x80, /* has storage of its own for one region, and no entry */
    MAP_IMPLICIT = 0x200,
    MAP_CLOSE = 0x400,
    MAP_PRESENT = 0x1000,
    MAP_HOLD = 0x2000,

    MAP_LOOKUP = 0x10000,          /* only translated: it is neither created, counted nor copied */
    MAP_STRIDED = 0x20000,         /* the range bounds a section, and `base` is that section's position */
    MAP_DEFERRED = 0x40000,        /* resolved after the construct's new entries exist */
    MAP_RETRIEVED = 0x80000,       /* its last copy back has been queued */
    MAP_IF_CREATING = 0x100000,    /* a lookup that matters only if the construct creates an entry */
    MAP_INTERNAL = 0x200000,       /* the runtime's own, which observers do not see */
    MAP_UNCOUNTED = 0x400000,      /* a lookup whose entry may die, and be replaced, while other items are resolved */
    MAP_SPANS_MEMBERS = 0x800000,  /* it keeps a struct's named members together, and names nothing itself */
    MAP_PART = 0x1000000,          /* one mapped part of an item that no single entry holds */
    MAP_COUNTED_APART = 0x2000000, /* see itemcounts.h */
    MAP_DESCRIPTOR = 0x4000000,    /* on a GPU, a part of a Fortran descriptor; see descriptors.h */
    MAP_AUXILIARY = 0x8000000,     /* a descriptor or pointer that GCC has added to the program's own items */
    MAP_OVERALIGNED = 0x10000000,  /* its type asks for more than KEPT_ALIGNMENT, however small it is */
};

/* An item without these needs only its count changed, if it is present and stays so. */
#define MAP_ACTS_WHEN_PRESENT (MAP_ALWAYS | MAP_DELETE | MAP_HOLD | MAP_FIRSTPRIVATE)

static inline bool isCopiedOnEntry(uint32_t flags, bool hasNewStorage)
{
    return (flags & MAP_TO) && (hasNewStorage || (flags & MAP_ALWAYS));
}

typedef struct {
    uintptr_t begin;
    size_t size;
    uintptr_t base; /* of the array or struct that it is a part of */
    const char *name;
    uint32_t flags;
    uint32_t use; /* its position in `uses`; zero if it has no counterpart */
} MapItem;

typedef enum {
    ATTACH_IF_NEW, /* if the construct created the pointer or its target */
    ATTACH_ALWAYS,
    /* OpenACC's; see openacc.h. */
    ATTACH_COUNTED,
    DETACH_ONCE,
    DETACH_FULLY,
} AttachRule;

/* Makes the device's copy of a pointer point where the host's does, but in the pointee's counterpart. */
typedef struct {
    uintptr_t pointer; /* its host address, inside the holder */
    uintptr_t value;   /* what it holds on the host */
    uint32_t holder;   /* positions in `items` */
    uint32_t pointee;
    AttachRule rule;
} AttachItem;

/* A word that is to become the device address of an item's base. */
typedef struct {
    uint32_t slot;
    uint32_t item;
    uintptr_t hostBase;
    bool isNullIfAbsent; /* otherwise it keeps the host's value */
} Translation;

/* An argument that is to become the device address of a copy of a Fortran descriptor; see runtime/described.h. */
typedef struct {
    uint32_t slot;
    uint32_t data; /* the item that it describes */
    Range descriptor;
    bool isUnchanging;
} DescribedArgument;

enum {
    USE_DYNAMIC = 0x1, /* the construct has a share in the dynamic count, or is to take one away */
    USE_HOLD = 0x2,
    USE_DELETE = 0x4,
    USE_FROM = 0x8,
    USE_CREATED = 0x10,
    USE_UNSETTLED = 0x20, /* another construct was still creating the entry */
    USE_ATTACHING = 0x40, /* counted in writersBegun */
    USE_DYING = 0x80,     /* this construct removes the entry */
    USE_PRIVATE = 0x100,  /* storage without an entry, which ends with the region */
    USE_IN_PLACE = 0x200, /* unified memory: the host's storage serves the device */
    USE_UNLISTED = 0x400, /* mapped for this region alone, and never put in the table */
    USE_LOCKED = 0x800,   /* the construct page-locked the host range */
    /* The dying entry gives up its page lock or its large block before it leaves the table, since the next mapping of
     * the range may need the same. */
    USE_RELEASES_EARLY = 0x1000,
    USE_NAMED = 0x2000,       /* by a MAP_COUNTED_APART item */
    USE_NAMED_AGAIN = 0x4000, /* by a second one */
};

/* What a construct has to do with one entry, or with one piece of private storage. */
typedef struct {
    Mapping *mapping; /* pinned; null once that pin is dropped, and where there is no entry */
    Range host;
    uintptr_t offset; /* device address minus host address */
    uint16_t flags;
    uint16_t padding; /* of storage that the construct allocated */
    uint32_t firstItem;
} Use;

/* What a construct from GCC is, beyond its kind. All zeros for clang and flang. */
typedef struct {
    uint8_t convention; /* a FerryConvention */
    bool isStructured;  /* the beginning or end of a data region */
    bool isAsync;
    bool staysRunning; /* a nowait region on a GPU, which its caller will finish */
    int32_t asyncQueue;
    const char *routine; /* such as acc_copyin; null for a directive */
} GccTraits;

typedef struct Construct {
    ConstructKind kind;
    bool isNowait;
    const char *place;      /* encoded; see dialect/names.h */
    const void *callSite;   /* the return address in the program */
    const void *kernelKey;  /* the host address that stands for a region's kernel */
    const char *kernelName; /* null until the kernel is found */
    uint32_t requestedTeams;
    GccTraits gcc;
    const void *gccDirective; /* set with `gcc`, and may be null; see nameGccConstruct */
    MappingTable *table;
    Queue *queue;
    Event span; /* its id is zero unless the construct is observed */

    VECTOR(MapItem) clauses; /* the list items as written, with scalars as firstprivate; only if observed */
    VECTOR(MapItem) items;
    VECTOR(AttachItem) attaches;
    VECTOR(Section) sections; /* `from` and the from-pitches describe the host */
    VECTOR(Translation) translations;
    VECTOR(DescribedArgument) describedArguments;
    VECTOR(uint64_t) arguments; /* of the kernel, after one word that is kept for its launch environment */
    VECTOR(uint32_t)
    narrowSlots; /* on a GPU, the arguments too small for an address, whose other bytes are undefined */
    uint32_t itemsCountedApart;

    /* The first use stands for "no counterpart". */
    VECTOR(Use) uses;
    uint32_t itemFlags; /* of all items together */
    uint32_t useFlags;  /* of all uses together */
    uint32_t sharedUse; /* the last that served a second item */
    uint64_t useFilter; /* a bit for each hash of an entry in `uses` */
    size_t hashedUses;  /* how many of the uses are in useSlots */
    VECTOR(uint32_t) useSlots;

    /* Working space. */
    SortKeys absent;
    VECTOR(StorageRequest) requests; /* each one's owner is a use */
    AttachedPointers attached;
    PendingFrees pendingFrees;
} Construct;

/* An empty construct. Each thread keeps one for reuse, so that no construct allocates. */
Construct *takeConstruct(ConstructKind kind, MappingTable *table);
void returnConstruct(Construct *construct);
void destroyConstruct(Construct *construct);

static inline void forgetUses(Construct *construct)
{
    construct->uses.count = 1;
    construct->useFlags = construct->sharedUse = 0;
    construct->useFilter = construct->hashedUses = 0;
}

static inline bool isOpenAcc(const Construct *construct)
{
    return construct->gcc.convention == FERRY_CALL_GCC_OPENACC;
}

/* Returns the item's position. */
static inline uint32_t addItem(Construct *construct, uintptr_t begin, size_t size, uintptr_t base, const char *name,
                               uint32_t flags)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a vector with room has storage. */
    *PUSH(construct->items) = (MapItem){begin, size, base, name, flags, 0};
    construct->itemFlags |= flags;
    return (uint32_t)construct->items.count - 1;
}

/* The item's range bounds the section, and only the section's elements are copied. */
static inline void setSection(Construct *construct, uint32_t item, uint32_t section)
{
    construct->items.at[item].base = section;
    construct->items.at[item].flags |= MAP_STRIDED;
    construct->itemFlags |= MAP_STRIDED;
}

static inline Use *useOf(const Construct *construct, const MapItem *item)
{
    return &construct->uses.at[item->use];
}

static inline Origin originOf(const Use *created)
{
    return created->flags & USE_LOCKED ? ORIGIN_MAPPED_AND_LOCKED : ORIGIN_MAPPED;
}

static inline uintptr_t baseOf(const MapItem *item)
{
    return item->base && !(item->flags & MAP_STRIDED) ? item->base : item->begin;
}

/* An item of no size stands for the byte that it points at. */
static inline Range rangeOf(const MapItem *item)
{
    return (Range){item->begin, item->begin + maxSize(item->size, 1)};
}

/* The compilers leave the item that spans a struct's members without a name. */
static inline const char *nameOfItem(const Construct *construct, const MapItem *item)
{
    if (item->name || item + 1 == construct->items.at + construct->items.count)
        return item->name;
    return item[1].begin - item->begin < item->size ? item[1].name : NULL;
}

/* After enterConstruct. */
static inline uintptr_t translate(const Construct *construct, const Translation *translation)
{
    const MapItem *item = &construct->items.at[translation->item];
    if (UNLIKELY(translation->isNullIfAbsent) && !item->use)
        return 0;
    return translation->hostBase + useOf(construct, item)->offset;
}

const char *constructKindName(ConstructKind kind);

#endif
