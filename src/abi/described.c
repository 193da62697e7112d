/* Fortran variables whose descriptors a GPU's kernel gets as constants; see runtime/described.h. */
#include "runtime/described.h"
#include "abi/decoder.h"
#include "dialect/descriptors.h"
#include "dialect/names.h"
#include "mapping/presence.h"

/* Device code can reach a `declare target` variable or a component by other ways than the region's argument. */
static bool isReachedOnlyAsArgument(const Construct *construct, Range descriptor)
{
    Sighting seen;
    Match match = lookupMapping(construct->table, descriptor, &seen);
    return match == MATCH_ABSENT || (containsRange(descriptor, seen.host) && !isPermanent(seen.state));
}

/* A pointer or allocatable argument may be a component of something else that the region maps. */
static bool mayLieInOtherItem(const MapList *list, int32_t own, Range descriptor)
{
    size_t size = descriptor.end - descriptor.begin;
    for (int32_t at = 0; at < list->count; at++)
        if (mapperAt(list, at) || (at != own && (size_t)list->sizes[at] >= size &&
                                   descriptor.begin - beginOf(list, at) < (size_t)list->sizes[at]))
            return true;
    return false;
}

static bool hasMapperFrom(const MapList *list, int32_t at)
{
    for (int32_t item = at; item < at + ITEMS_OF_VARIABLE; item++)
        if (mapperAt(list, item))
            return true;
    return false;
}

bool addDescribedArgument(Decoder *decoder, int32_t at)
{
    Construct *construct = decoder->construct;
    const MapList *list = decoder->list;
    if (!(list->types[at] & TYPE_ARGUMENT) || construct->describedArguments.count == CONSTANT_COUNT_LIMIT ||
        !isWholeVariable(list, at) || hasMapperFrom(list, at))
        return false;
    int32_t last = at + ITEMS_OF_VARIABLE - 1;
    Range descriptor = descriptorOf(list, last);
    size_t size = descriptor.end - descriptor.begin;
    ListItem data = listItemAt(list, last);
    if (size > LARGEST_CONSTANT || size % WORD_SIZE || (data.type & (TYPE_PRIVATE | TYPE_RETURNED)) ||
        !isReachedOnlyAsArgument(construct, descriptor))
        return false;
    const ArrayDescriptor *described = (const ArrayDescriptor *)descriptor.begin;
    if (described->attribute != ATTRIBUTE_OTHER && mayLieInOtherItem(list, at, descriptor))
        return false;
    /* A kernel may point a pointer elsewhere, or allocate what has no data, but may not deallocate what is mapped. */
    bool isUnchanging = data.begin && described->attribute != ATTRIBUTE_POINTER;
    MapItem object = rangeItemOf(&data);
    object.base = object.begin;
    object.name = nameAt(list, last - 2);
    object.flags &= object.size ? UINT32_MAX : ~(uint32_t)MAP_PRESENT; /* as in readFortranItem */
    *PUSH(construct->describedArguments) = (DescribedArgument){
        (uint32_t)construct->arguments.count++, addObject(decoder, &object, false), descriptor, isUnchanging};
    return true;
}
