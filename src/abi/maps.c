#include "abi/maps.h"

#include "abi/exports.h"

/* Membership bits are ignored: a construct counts each entry once, so members need no special case. */
#define ITEM_FLAGS \
    (MAP_TO | MAP_FROM | MAP_ALWAYS | MAP_DELETE | MAP_FIRSTPRIVATE | MAP_IMPLICIT | MAP_CLOSE | MAP_PRESENT | MAP_HOLD)
#define NO_ITEM UINT32_MAX
enum { SEARCHED_ITEM_LIMIT = 32 };

typedef struct {
    Construct *construct;
    bool isEntering;
    /* The latest struct or array, which its pointers need not look up again. */
    uint32_t cover;
    Range coverRange;

    /* The rest is for the item whose mapper is running. */
    Range outer;
    uint32_t outerFlags;
    const char *outerName;
    uint32_t firstInside;
    uint32_t lastElement;
    bool isCoverOneEntry;
    int64_t componentCount;
} Decoder;

static ALWAYS_INLINE uint32_t findHolder(Decoder *decoder, uintptr_t pointer)
{
    if (containsRange(decoder->coverRange, (Range){pointer, pointer + sizeof(void *)}))
        return decoder->cover;
    return addItem(decoder->construct, pointer, sizeof(void *), pointer, NULL, MAP_LOOKUP);
}

/* Returns the item's position. */
static ALWAYS_INLINE uint32_t addObject(Decoder *decoder, uintptr_t base, uintptr_t begin, size_t size, int64_t type,
                                        uint32_t flags, const char *name)
{
    Construct *construct = decoder->construct;
    if (!(type & TYPE_POINTER_AND_OBJECT)) {
        uint32_t item = addItem(construct, begin, size, base, name, flags);
        if (size && !containsRange(decoder->coverRange, (Range){begin, begin + size})) {
            decoder->cover = item;
            decoder->coverRange = (Range){begin, begin + size};
            decoder->isCoverOneEntry = false;
        }
        return item;
    }
    if (!decoder->isEntering)
        return addItem(construct, begin, size, begin, name, flags);
    uint32_t pointee = addItem(construct, begin, size, readPointer(base), name, flags);
    uint32_t holder = findHolder(decoder, base);
    *PUSH(construct->attaches) = (AttachItem){base, readPointer(base), holder, pointee, ATTACH_ALWAYS};
    return pointee;
}

/* The first item that holds the range and has none of the flags, or NO_ITEM. It is not worth searching a long list. */
static ALWAYS_INLINE uint32_t findItem(const Construct *construct, Range range, uint32_t shunnedFlags)
{
    if (construct->items.count <= SEARCHED_ITEM_LIMIT)
        FOR_EACH (item, construct->items)
            if (range.begin - item->begin < item->size && range.end - item->begin <= item->size &&
                !(item->flags & shunnedFlags))
                return (uint32_t)(item - construct->items.at);
    return NO_ITEM;
}

/* Attaches a pointer whose target some other item maps, or none. An item with a shunned flag is not its target. */
static void addAttachment(Decoder *decoder, uintptr_t pointer, uintptr_t value, uintptr_t begin, AttachRule rule,
                          uint32_t shunnedFlags, const char *name)
{
    Construct *construct = decoder->construct;
    uint32_t lookup = MAP_LOOKUP | (rule == ATTACH_IF_NEW ? MAP_IF_CREATING : 0);
    uint32_t holder = findItem(construct, (Range){pointer, pointer + sizeof(void *)}, 0);
    if (holder == NO_ITEM)
        holder = findHolder(decoder, pointer);
    uint32_t pointee = findItem(construct, (Range){begin, begin + 1}, shunnedFlags);
    if (pointee == NO_ITEM)
        pointee = addItem(construct, begin, 0, value, name, lookup);
    *PUSH(construct->attaches) = (AttachItem){pointer, value, holder, pointee, rule};
}

/* A firstprivate copy of the same storage is no counterpart, and an implicit item may have several. */
static void addBasePointer(Decoder *decoder, uintptr_t pointer, uintptr_t begin, int64_t type, const char *name)
{
    AttachRule rule = (type & MAP_ALWAYS) || options.attachesAlways ? ATTACH_ALWAYS : ATTACH_IF_NEW;
    addAttachment(decoder, pointer, readPointer(pointer), begin, rule, MAP_FIRSTPRIVATE | MAP_IMPLICIT, name);
}

/* Clang also passes a captured scalar as firstprivate. That copy serves only if the variable is not mapped. */
static void addCapture(Decoder *decoder, uintptr_t field, uintptr_t given, const char *name)
{
    uintptr_t variable = capturedAddress(field, given);
    const Construct *construct = decoder->construct;
    Range firstByte = {variable, variable + 1};
    uint32_t item = findItem(construct, firstByte, 0);
    Sighting seen;
    bool isShadowed = item != NO_ITEM && (construct->items.at[item].flags & MAP_FIRSTPRIVATE) &&
                      lookupMapping(construct->table, firstByte, &seen) != MATCH_ABSENT;
    addAttachment(decoder, field, variable, variable, ATTACH_ALWAYS, isShadowed ? MAP_FIRSTPRIVATE : 0, name);
}

/* Clang 22 asks to attach the base pointer of every section. Nearly always that is a local variable
 * which neither the construct nor the table holds, and it is dropped here. */
static ALWAYS_INLINE Status decodeAttachments(Decoder *decoder, const MapList *list, int32_t first)
{
    const Construct *construct = decoder->construct;
    Range bounds = {UINTPTR_MAX, 0};
    FOR_EACH (item, construct->items)
        bounds = (Range){minSize(bounds.begin, item->begin), maxSize(bounds.end, item->begin + item->size)};
    Range unmapped = {0, 0};
    for (int32_t at = first; at < list->count; at++) {
        int64_t type = list->types[at];
        if (!(type & TYPE_ATTACH))
            continue;
        if (UNLIKELY(type & MAP_FIRSTPRIVATE))
            return fail(FERRY_UNSUPPORTED, "a private pointer that is initialised by attachment is not supported");
        if (UNLIKELY(list->sizes[at] > (int64_t)sizeof(void *)))
            return fail(FERRY_UNSUPPORTED, "attaching a whole Fortran descriptor is not supported");
        uintptr_t address = (uintptr_t)list->bases[at];
        Range pointer = {address, address + sizeof(void *)};
        bool mayBeInItem = rangesOverlap(bounds, pointer) &&
                           (construct->items.count > SEARCHED_ITEM_LIMIT || findItem(construct, pointer, 0) != NO_ITEM);
        Sighting seen;
        if (!mayBeInItem && !containsRange(unmapped, pointer) &&
            lookupMapping(construct->table, pointer, &seen) == MATCH_ABSENT)
            unmapped = seen.host;
        if (address && (mayBeInItem || !containsRange(unmapped, pointer)))
            addBasePointer(decoder, address, (uintptr_t)list->begins[at], type, list->names ? list->names[at] : NULL);
    }
    return FERRY_OK;
}

/* The elements of an array that is one entry need no items of their own, only one copy for each run. */
static ALWAYS_INLINE bool absorbElement(Decoder *decoder, Range element, uint32_t flags, const char *name)
{
    MapItem *items = decoder->construct->items.at;
    if (!decoder->isCoverOneEntry || !containsRange(decoder->coverRange, element))
        return false;
    if (!(flags & (MAP_TO | MAP_FROM)))
        return flags == items[decoder->cover].flags;
    MapItem *last = decoder->lastElement == NO_ITEM ? NULL : &items[decoder->lastElement];
    if (!last || last->flags != flags || last->name != name || last->begin + last->size != element.begin ||
        last->begin < decoder->coverRange.begin) {
        decoder->lastElement = (uint32_t)decoder->construct->items.count;
        return false;
    }
    last->size += element.end - element.begin;
    return true;
}

static NOINLINE bool isOneEntry(const Decoder *decoder, Range array, uint32_t flags)
{
    Sighting seen;
    if (decoder->isEntering)
        return !(flags & MAP_IMPLICIT);
    return array.begin < array.end && lookupMapping(decoder->construct->table, array, &seen) == MATCH_INSIDE;
}

ENTRY_POINT(void __tgt_push_mapper_component(void *handle, void *basePointer, void *beginPointer, int64_t size,
                                             int64_t type, const char *name))
{
    Decoder *decoder = handle;
    uintptr_t base = (uintptr_t)basePointer;
    Range range = {(uintptr_t)beginPointer, (uintptr_t)beginPointer + (size_t)size};
    bool isInside = containsRange(decoder->outer, range);
    decoder->componentCount++;
    if (UNLIKELY(type & TYPE_ATTACH)) {
        if (decoder->isEntering && base)
            addBasePointer(decoder, base, range.begin, type, name);
        return;
    }
    /* The mapper passes on only the map type. The clause's modifiers apply to its components too. */
    uint32_t inherited = MAP_ALWAYS | MAP_DELETE | MAP_CLOSE | MAP_HOLD | (isInside ? MAP_PRESENT | MAP_IMPLICIT : 0);
    uint32_t flags = ((uint32_t)type & ITEM_FLAGS & ~(uint32_t)MAP_IMPLICIT) | (decoder->outerFlags & inherited);
    if (!name)
        name = decoder->outerName;
    if (!(type & TYPE_POINTER_AND_OBJECT) && absorbElement(decoder, range, flags, name))
        return;
    uint32_t item = addObject(decoder, base, range.begin, (size_t)size, type, flags, name);
    if (isInside && decoder->firstInside == NO_ITEM) {
        decoder->firstInside = decoder->cover = item;
        decoder->coverRange = range;
        decoder->isCoverOneEntry = isOneEntry(decoder, range, flags);
    }
}

ENTRY_POINT(int64_t __tgt_mapper_num_components(void *handle))
{
    return ((const Decoder *)handle)->componentCount;
}

/* Returns the position of an item whose counterpart is laid out like the whole. */
static NOINLINE uint32_t runMapper(Decoder *decoder, Mapper *mapper, uintptr_t base, uintptr_t begin, size_t size,
                                   int64_t type, const char *name)
{
    decoder->outer = (Range){begin, begin + size};
    decoder->outerFlags = (uint32_t)type & ITEM_FLAGS;
    decoder->outerName = name;
    decoder->firstInside = decoder->lastElement = NO_ITEM;
    decoder->isCoverOneEntry = false;
    decoder->componentCount = 0;
    mapper(decoder, (void *)base, (void *)begin, (int64_t)size, type, name);
    return decoder->firstInside != NO_ITEM ? decoder->firstInside
                                           : addItem(decoder->construct, begin, 0, begin, name, MAP_LOOKUP);
}

typedef struct {
    Decoder *decoder;
    Mapper *mapper;
    int64_t type;
    const char *name;
} StridedMapper;

static Status runMapperOnRows(void *context, const FerryCopy *rows)
{
    const StridedMapper *job = context;
    for (size_t row = 0; row < rows->rows; row++) {
        uintptr_t begin = (uintptr_t)rows->from + row * rows->fromPitch;
        runMapper(job->decoder, job->mapper, begin, begin, rows->width, job->type & (MAP_TO | MAP_FROM | MAP_PRESENT),
                  job->name);
    }
    return FERRY_OK;
}

/* For a member array the base is the whole struct's. The parent item begins at its first member's
 * first element, so that much is known if there is only one. */
static Status findFirstElement(const MapList *list, int32_t at, uintptr_t *first)
{
    uint64_t parent = (uint64_t)list->types[at] >> MEMBER_OF_SHIFT;
    if (parent == 0 || (list->types[at] & TYPE_POINTER_AND_OBJECT))
        return FERRY_OK;
    bool hasSibling = at + 1 < list->count && (uint64_t)list->types[at + 1] >> MEMBER_OF_SHIFT == parent;
    if (parent != (uint64_t)at || hasSibling || list->sizes[at] < 2) {
        fail(FERRY_UNSUPPORTED, "the compiler does not pass where a strided section of this struct member lies");
        return addAdvice(FERRY_UNSUPPORTED,
                         "update it through a pointer to the member, or with clang 22 in a directive of its own");
    }
    *first = (uintptr_t)list->begins[at - 1];
    return FERRY_OK;
}

static NOINLINE Status decodeStrided(Decoder *decoder, const MapList *list, int32_t at, const char *name)
{
    Construct *construct = decoder->construct;
    int64_t type = list->types[at];
    uintptr_t base = (uintptr_t)list->bases[at];
    StridedItem given = {type & TYPE_POINTER_AND_OBJECT ? readPointer(base) : base, 0, list->begins[at],
                         list->sizes[at], name};
    Section *section = PUSH(construct->sections);
    Range bounds = {0, 0};
    TRY(findFirstElement(list, at, &given.first));
    TRY(decodeSection(&given, construct->callSite, section, &bounds));
    if (list->mappers && list->mappers[at])
        return forEachRows(section, runMapperOnRows, &(StridedMapper){decoder, list->mappers[at], type, name});
    if (bounds.begin != bounds.end)
        addItem(construct, bounds.begin, bounds.end - bounds.begin, construct->sections.count - 1, name,
                ((uint32_t)type & ITEM_FLAGS) | MAP_STRIDED);
    return FERRY_OK;
}

/* Clang 19 passes map(p, p[0:n]) as the section alone, so a data directive has to map the pointer as well. A
 * pointer in a chain lies in the item before. */
static void addFreePointer(Decoder *decoder, const MapList *list, int32_t at, uint32_t flags, const char *name)
{
    uintptr_t pointer = (uintptr_t)list->bases[at];
    bool isInChain = at > 0 && pointer - (uintptr_t)list->begins[at - 1] < (size_t)list->sizes[at - 1];
    if (isInChain || (flags & MAP_LOOKUP))
        return;
    uint32_t kept = MAP_DELETE | MAP_HOLD | (list->sizes[at] ? 0 : MAP_TO);
    addObject(decoder, pointer, pointer, sizeof(void *), 0, flags & kept, name);
}

/* For s.p[0:n], where s is a `link` variable, clang 22 and 23 give the value of s.p as the address of a pointer
 * to attach. The true attachment follows. */
static bool hasFalsePointer(const MapList *list, int32_t at)
{
    return at + 1 < list->count && (list->types[at + 1] & TYPE_ATTACH) && list->begins[at + 1] == list->begins[at] &&
           list->bases[at + 1] && readPointer((uintptr_t)list->bases[at + 1]) == (uintptr_t)list->bases[at];
}

/* Returns the type that the item should have had. */
static NOINLINE int64_t repairPointerItem(Decoder *decoder, const MapList *list, int32_t at, uint32_t flags,
                                          const char *name)
{
    if (hasFalsePointer(list, at))
        return list->types[at] & ~(int64_t)TYPE_POINTER_AND_OBJECT;
    if (decoder->construct->kind == CONSTRUCT_ENTER_DATA || decoder->construct->kind == CONSTRUCT_EXIT_DATA)
        addFreePointer(decoder, list, at, flags, name);
    return list->types[at];
}

static ALWAYS_INLINE void decodeObject(Decoder *decoder, const MapList *list, int32_t at, const char *name)
{
    Construct *construct = decoder->construct;
    int64_t type = list->types[at];
    uintptr_t base = (uintptr_t)list->bases[at];
    uintptr_t begin = (uintptr_t)list->begins[at];
    size_t size = (size_t)list->sizes[at];
    /* use_device_ptr and use_device_addr alone map nothing. */
    uint32_t flags = ((uint32_t)type & ITEM_FLAGS) | (UNLIKELY(type & TYPE_RETURNED) && size == 0 ? MAP_LOOKUP : 0);
    if (UNLIKELY(type & TYPE_POINTER_AND_OBJECT) && !((uint64_t)type >> MEMBER_OF_SHIFT))
        type = repairPointerItem(decoder, list, at, flags, name);
    uint32_t item;
    if (UNLIKELY(list->mappers && list->mappers[at]) && (int64_t)size > 0 && begin && !(flags & MAP_FIRSTPRIVATE))
        item = runMapper(decoder, list->mappers[at], base, begin, size, type, name);
    else
        item = addObject(decoder, base, begin, size, type, flags, name);

    bool isRegion = construct->kind == CONSTRUCT_TARGET;
    if (!(type & (isRegion ? TYPE_ARGUMENT : TYPE_RETURNED)) || !decoder->isEntering)
        return;
    *PUSH(construct->translations) =
        (Translation){isRegion ? (uint32_t)construct->arguments.count++ : (uint32_t)at, item,
                      type & TYPE_POINTER_AND_OBJECT ? readPointer(base) : base, (type & TYPE_NULL_IF_ABSENT) != 0};
}

static NOINLINE void recordClauses(Construct *construct, const MapList *list)
{
    for (int32_t at = 0; at < list->count; at++) {
        int64_t type = list->types[at];
        bool isEnvironmentSlot =
            (type & TYPE_LITERAL) && list->sizes[at] == 0 && !list->bases[at] && at + 1 == list->count;
        if ((type & TYPE_ATTACH) || isEnvironmentSlot)
            continue;
        uint32_t flags = ((uint32_t)type & ITEM_FLAGS) | (type & TYPE_LITERAL ? MAP_FIRSTPRIVATE | MAP_TO : 0) |
                         ((type & TYPE_RETURNED) && !list->sizes[at] ? MAP_LOOKUP : 0) |
                         (type & TYPE_NON_CONTIGUOUS ? MAP_STRIDED : 0);
        *PUSH(construct->clauses) = (MapItem){(uintptr_t)list->begins[at],
                                              (size_t)list->sizes[at],
                                              (uintptr_t)list->bases[at],
                                              list->names ? list->names[at] : NULL,
                                              flags,
                                              0};
    }
}

/* `close` is a hint. In unified memory, a pointer that has no copy of its own would never lead to its target's
 * copy, and a global's reference would still lead there after the copy has gone. */
static COLD void dropUnreachableClose(Construct *construct)
{
    FOR_EACH (attach, construct->attaches)
        if (!(construct->items.at[attach->holder].flags & (MAP_CLOSE | MAP_FIRSTPRIVATE)))
            construct->items.at[attach->pointee].flags &= ~(uint32_t)MAP_CLOSE;
}

Status decodeMaps(Construct *construct, const MapList *list)
{
    if (OBSERVING)
        recordClauses(construct, list);
    Decoder decoder;
    decoder.construct = construct;
    decoder.isEntering = construct->kind <= CONSTRUCT_ENTER_DATA;
    decoder.cover = NO_ITEM;
    decoder.coverRange = (Range){0, 0};
    int32_t firstAttachment = list->count;
    RESERVE(construct->arguments, construct->arguments.count + (size_t)list->count);
    for (int32_t at = 0; at < list->count; at++) {
        int64_t type = list->types[at];
        if (type & TYPE_ATTACH) {
            firstAttachment = at < firstAttachment ? at : firstAttachment;
            continue;
        }
        const char *name = list->names ? list->names[at] : NULL;
        uintptr_t base = (uintptr_t)list->bases[at];
        if (LIKELY(!(type & (TYPE_LITERAL | TYPE_NON_CONTIGUOUS))))
            decodeObject(&decoder, list, at, name);
        else if (type & TYPE_NON_CONTIGUOUS)
            TRY(decodeStrided(&decoder, list, at, name));
        else if (type & TYPE_ARGUMENT)
            construct->arguments.at[construct->arguments.count++] = base;
        else if ((type & TYPE_POINTER_AND_OBJECT) && decoder.isEntering) /* a lambda's capture */
            addCapture(&decoder, base, (uintptr_t)list->begins[at], name);
    }
    if (firstAttachment < list->count && decoder.isEntering)
        TRY(decodeAttachments(&decoder, list, firstAttachment));
    if (UNLIKELY(construct->itemFlags & MAP_CLOSE))
        dropUnreachableClose(construct);
    return FERRY_OK;
}
