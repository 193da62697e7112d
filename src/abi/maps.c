#include "abi/decoder.h"
#include "abi/dialects.h"
#include "dialect/arguments.h"
#include "dialect/csections.h"
#include "dialect/descriptors.h"
#include "dialect/fortran.h"
#include "dialect/repairs.h"

static NOINLINE void addImpliedPointer(Decoder *decoder, const ListItem *item)
{
    uint32_t flags = mapItemOf(item).flags;
    uint32_t kept = MAP_DELETE | MAP_HOLD | (item->size ? 0 : MAP_TO);
    if (!(flags & MAP_LOOKUP))
        addObject(decoder, &(MapItem){item->base, sizeof(void *), item->base, item->name, flags & kept, 0}, false);
}

static ALWAYS_INLINE Status repairPointee(Decoder *decoder, int32_t at, ListItem *item)
{
    const MapList *list = decoder->list;
    ConstructKind kind = decoder->construct->kind;
    if (parentOf(item->type) >= 0) {
        bool isSuspect = decoder->isEntering && !decoder->dialect.isFortran && mayBeReferenceMember(list, item);
        if (!isSuspect)
            return FERRY_OK;
        ListItem repaired = *item; /* so that the caller's stays in registers */
        TRY(repairReferenceMember(list, at, &repaired));
        item->base = repaired.base;
    } else if (hasFalsePointer(list, at)) {
        item->type &= ~(int64_t)TYPE_POINTER_AND_OBJECT;
    } else if ((kind == CONSTRUCT_ENTER_DATA || kind == CONSTRUCT_EXIT_DATA) && impliesItsPointer(list, at)) {
        addImpliedPointer(decoder, &(ListItem){item->base, item->begin, item->size, item->type, item->name});
    }
    return FERRY_OK;
}

/* What only enter data, exit data and update need to know about an item's place in the list. */
static ALWAYS_INLINE uint32_t listFlagsOf(Decoder *decoder, int32_t at, int64_t type, uint32_t flags)
{
    bool isCountedApart = !(flags & MAP_LOOKUP) && (parentOf(type) < 0 || (type & TYPE_POINTER_AND_OBJECT));
    decoder->construct->itemsCountedApart += isCountedApart;
    return (isCountedApart ? MAP_COUNTED_APART : 0) | (spansMembers(decoder->list, at) ? MAP_SPANS_MEMBERS : 0);
}

static ALWAYS_INLINE Status decodeObject(Decoder *decoder, int32_t at, ListItem item, Mapper *mapper, uint32_t section)
{
    Construct *construct = decoder->construct;
    bool isRegion = construct->kind == CONSTRUCT_TARGET;
    if (UNLIKELY(item.type & TYPE_POINTER_AND_OBJECT))
        TRY(repairPointee(decoder, at, &item));
    bool isPointee = (item.type & TYPE_POINTER_AND_OBJECT) != 0;
    MapItem object = mapItemOf(&item);
    if (!isRegion)
        object.flags |= listFlagsOf(decoder, at, item.type, object.flags);
    if (UNLIKELY(decoder->skipsDescriptors) && !mapper && isDescribedData(decoder->list, at + 2))
        object.flags |= MAP_DESCRIPTOR;
    uint32_t position;
    if (UNLIKELY(mapper) && (ptrdiff_t)item.size > 0 && item.begin && !(item.type & TYPE_PRIVATE))
        position = runMapper(decoder, mapper, &(ListItem){item.base, item.begin, item.size, item.type, item.name});
    else
        position = addObject(decoder, &object, isPointee);
    if (section != NO_ITEM)
        setSection(construct, position, section);

    if ((item.type & (isRegion ? TYPE_ARGUMENT : TYPE_RETURNED)) && decoder->isEntering)
        *PUSH(construct->translations) =
            (Translation){isRegion ? (uint32_t)construct->arguments.count++ : (uint32_t)at, position,
                          isPointee ? readPointer(item.base) : item.base, (item.type & TYPE_NULL_IF_ABSENT) != 0};
    return FERRY_OK;
}

static NOINLINE Status decodeTrueObject(Decoder *decoder, int32_t at)
{
    TrueItem read;
    Status status = readTrueItem(decoder, at, &read);
    if (UNLIKELY(status != FERRY_OK)) {
        /* The message takes its file from an item, if the directive names none. */
        addItem(decoder->construct, 0, 0, 0, nameAt(decoder->list, at), MAP_LOOKUP);
        return status;
    }
    return read.isDone ? FERRY_OK : decodeObject(decoder, at, read.item, read.mapper, read.section);
}

/* For isFirstprivateVariable. Moves `at` to the variable's last item. */
static NOINLINE Status decodeFirstprivate(Decoder *decoder, int32_t *at)
{
    ListItem item = listItemAt(decoder->list, *at);
    item.type = TYPE_PRIVATE | TYPE_TO | TYPE_ARGUMENT;
    TRY(decodeObject(decoder, *at, item, NULL, NO_ITEM));
    if (!spansMembers(decoder->list, *at))
        return FERRY_OK;
    *at += ITEMS_OF_VARIABLE - 1;
    item = listItemAt(decoder->list, *at);
    item.type = TYPE_PRIVATE | TYPE_TO;
    MapItem data = mapItemOf(&item);
    addObject(decoder, &data, true);
    return FERRY_OK;
}

static NOINLINE void recordClauses(Construct *construct, const MapList *list)
{
    for (int32_t at = 0; at < list->count; at++) {
        ListItem item = listItemAt(list, at);
        if ((item.type & TYPE_ATTACH) || isEnvironmentItem(list, at))
            continue;
        MapItem *clause = PUSH(construct->clauses);
        *clause = mapItemOf(&item);
        clause->flags |= (item.type & TYPE_LITERAL ? MAP_FIRSTPRIVATE | MAP_TO : 0) |
                         (item.type & TYPE_NON_CONTIGUOUS ? MAP_STRIDED : 0);
    }
}

static ALWAYS_INLINE bool hasNonContiguousItem(const MapList *list)
{
    int64_t types = 0;
    for (int32_t at = 0; at < list->count; at++)
        types |= list->types[at];
    return (types & TYPE_NON_CONTIGUOUS) != 0;
}

static ALWAYS_INLINE void addLiteral(Construct *construct, const MapList *list, int32_t at)
{
    /* A pointer may be listed without a size. */
    bool isNarrow = list->sizes[at] > 0 && list->sizes[at] < (int64_t)sizeof(void *);
    if (isNarrow && !construct->table->device->info.hostAddressable)
        *PUSH(construct->narrowSlots) = (uint32_t)construct->arguments.count;
    construct->arguments.at[construct->arguments.count++] = (uintptr_t)list->bases[at];
}

Status decodeMaps(Construct *construct, const MapList *list)
{
    Decoder decoder;
    decoder.construct = construct;
    decoder.list = list;
    decoder.isEntering = construct->kind <= CONSTRUCT_ENTER_DATA;
    decoder.aggregate = NO_ITEM;
    decoder.aggregateRange = (Range){0, 0};
    decoder.dialect = findListDialect(list);
    if (UNLIKELY(!decoder.dialect.releases))
        return FERRY_UNSUPPORTED;
    if (construct->kind == CONSTRUCT_UPDATE && hasNonContiguousItem(list))
        TRY(checkNonContiguousList(list, decoder.dialect));
    if (OBSERVING)
        recordClauses(construct, list);

    decoder.skipsDescriptors = decoder.dialect.isFortran && decoder.isEntering &&
                               !construct->table->device->info.hostAddressable && mayTakeShortcut(NEEDS_ITEMS) &&
                               !LOAD(construct->table->isUnified);
    bool mayBeWrong = decoder.dialect.isFortran || decoder.dialect.hasTellingNames;
    bool mayHideFirstprivate =
        decoder.dialect.isFortran && decoder.dialect.hasTellingNames && construct->kind == CONSTRUCT_TARGET;
    int32_t firstPointer = list->count;
    RESERVE(construct->arguments, construct->arguments.count + (size_t)list->count);
    for (int32_t at = 0; at < list->count; at++) {
        int64_t type = list->types[at];
        if (type & (TYPE_ATTACH | TYPE_LITERAL)) {
            if ((type & (TYPE_ATTACH | TYPE_ARGUMENT)) == TYPE_ARGUMENT)
                addLiteral(construct, list, at);
            else
                firstPointer = at < firstPointer ? at : firstPointer;
        } else if (UNLIKELY(mayHideFirstprivate) && isFirstprivateVariable(list, at)) {
            TRY(decodeFirstprivate(&decoder, &at));
        } else if (UNLIKELY(mayBeWrong || (type & TYPE_NON_CONTIGUOUS))) {
            bool isDescribed =
                decoder.skipsDescriptors && construct->kind == CONSTRUCT_TARGET && addDescribedArgument(&decoder, at);
            if (isDescribed)
                at += ITEMS_OF_VARIABLE - 1;
            else if (!decoder.dialect.isFortran || !isEmptyPiece(list, at))
                TRY(decodeTrueObject(&decoder, at));
        } else {
            TRY(decodeObject(&decoder, at, listItemAt(list, at), mapperAt(list, at), NO_ITEM));
        }
    }
    if (firstPointer < list->count && decoder.isEntering)
        TRY(decodePointers(&decoder, firstPointer));
    if (UNLIKELY(construct->itemFlags & MAP_CLOSE) && decoder.isEntering)
        dropUnreachableClose(&decoder);
    return FERRY_OK;
}
