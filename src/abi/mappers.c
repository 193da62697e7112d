/* A mapper is a function that the compiler made. It calls back here with each component of an item. */
#include "abi/decoder.h"
#include "abi/exports.h"
#include "dialect/descriptors.h"
#include "mapping/presence.h"

/* The elements of an array that is one entry need no items of their own, only one copy for each run of neighbours.
 * Returns whether the element was merged into an earlier item. */
static ALWAYS_INLINE bool mergeElement(Decoder *decoder, Range element, uint32_t flags, const char *name)
{
    MapItem *items = decoder->construct->items.at;
    if (!decoder->isAggregateOneEntry || !containsRange(decoder->aggregateRange, element))
        return false;
    if (!(flags & (MAP_TO | MAP_FROM)))
        return flags == items[decoder->aggregate].flags;
    MapItem *last = decoder->lastElement == NO_ITEM ? NULL : &items[decoder->lastElement];
    if (!last || last->flags != flags || last->name != name || last->begin + last->size != element.begin ||
        last->begin < decoder->aggregateRange.begin) {
        decoder->lastElement = (uint32_t)decoder->construct->items.count;
        return false;
    }
    last->size += element.end - element.begin;
    return true;
}

static NOINLINE bool isOneEntry(const Decoder *decoder, Range array, uint32_t flags)
{
    Range extent;
    if (!options.shortcuts)
        return false;
    if (decoder->isEntering)
        return !(flags & MAP_IMPLICIT);
    return array.begin < array.end && findPresence(decoder->construct, array, &extent) == MATCH_INSIDE;
}

/* A component does not say whether it spans members, but the first of them comes next, and lies inside it. The one
 * that stands for a whole array is marked as implicit. */
static NOINLINE void noteSpanOfMembers(Decoder *decoder, Range component, int64_t type)
{
    Construct *construct = decoder->construct;
    MapItem *last = decoder->lastStruct == NO_ITEM ? NULL : &construct->items.at[decoder->lastStruct];
    if (last && containsRange(rangeOf(last), component))
        last->flags |= MAP_SPANS_MEMBERS;
    decoder->lastStruct = type & (TYPE_TO | TYPE_FROM | TYPE_IMPLICIT) ? NO_ITEM : (uint32_t)construct->items.count;
}

/* flang's mappers pass a component's descriptor, then its first word, and then the data, whose base that word is. */
static NOINLINE void noteDescriptorBefore(Construct *construct, uintptr_t pointer)
{
    if (construct->items.count < 2)
        return;
    MapItem *word = &construct->items.at[construct->items.count - 1], *descriptor = word - 1;
    if (word->begin == pointer && word->size == WORD_SIZE && descriptor->begin == pointer &&
        descriptor->size >= sizeof(ArrayDescriptor) && isKnownDescriptor(rangeOf(descriptor)))
        descriptor->flags |= MAP_DESCRIPTOR;
}

ENTRY_POINT(void __tgt_push_mapper_component(void *handle, void *base, void *begin, int64_t size, int64_t type,
                                             const char *name))
{
    Decoder *decoder = handle;
    Range range = {(uintptr_t)begin, (uintptr_t)begin + (size_t)size};
    bool isInside = containsRange(decoder->outer, range);
    bool isPointee = (type & TYPE_POINTER_AND_OBJECT) != 0;
    decoder->componentCount++;
    if (UNLIKELY(type & TYPE_ATTACH)) {
        if (decoder->isEntering && base)
            addBasePointer(decoder, &(ListItem){(uintptr_t)base, range.begin, 0, type, name}, NO_ITEM, NO_ITEM);
        return;
    }
    /* The mapper passes on only the map type. The clause's modifiers apply to its components too. */
    uint32_t inherited = MAP_ALWAYS | MAP_DELETE | MAP_CLOSE | MAP_HOLD | (isInside ? MAP_PRESENT | MAP_IMPLICIT : 0);
    uint32_t flags = ((uint32_t)type & ITEM_FLAGS & ~(uint32_t)MAP_IMPLICIT) | (decoder->outerFlags & inherited);
    if (!name)
        name = decoder->outerName;
    if (!isPointee && mergeElement(decoder, range, flags, name))
        return;
    if (!isPointee && !decoder->isEntering)
        noteSpanOfMembers(decoder, range, type);
    if (UNLIKELY(decoder->skipsDescriptors) && isPointee)
        noteDescriptorBefore(decoder->construct, (uintptr_t)base);
    uint32_t item =
        addObject(decoder, &(MapItem){range.begin, (size_t)size, (uintptr_t)base, name, flags, 0}, isPointee);
    if (isInside && decoder->firstInside == NO_ITEM) {
        decoder->firstInside = decoder->aggregate = item;
        decoder->aggregateRange = range;
        decoder->isAggregateOneEntry = isOneEntry(decoder, range, flags);
    }
}

ENTRY_POINT(int64_t __tgt_mapper_num_components(void *handle))
{
    return ((const Decoder *)handle)->componentCount;
}

NOINLINE uint32_t runMapper(Decoder *decoder, Mapper *mapper, const ListItem *item)
{
    decoder->outer = (Range){item->begin, item->begin + item->size};
    decoder->outerFlags = (uint32_t)item->type & ITEM_FLAGS;
    decoder->outerName = item->name;
    decoder->firstInside = decoder->lastElement = decoder->lastStruct = NO_ITEM;
    decoder->isAggregateOneEntry = false;
    decoder->componentCount = 0;
    mapper(decoder, (void *)item->base, (void *)item->begin, (int64_t)item->size, item->type, item->name);
    return decoder->firstInside != NO_ITEM
               ? decoder->firstInside
               : addItem(decoder->construct, item->begin, 0, item->begin, item->name, MAP_LOOKUP);
}
