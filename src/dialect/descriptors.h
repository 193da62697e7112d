/* flang passes an allocatable or a pointer as several list items: its descriptor, in one or two pieces, then the
 * descriptor's first word, and last the data. So it does an assumed-shape array in `target` and `target data`. */
#ifndef FERRY_DIALECT_DESCRIPTORS_H
#define FERRY_DIALECT_DESCRIPTORS_H

#include "devicertl/descriptor.h"
#include "dialect/maplist.h"

enum { WORD_SIZE = sizeof(void *), LARGEST_RANK = 15, LARGEST_ADDENDUM = 16 };

static inline uintptr_t beginOf(const MapList *list, int32_t at)
{
    return (uintptr_t)list->begins[at];
}

/* Whether the two items before this one are a descriptor and its first word. */
static ALWAYS_INLINE bool isDescribedData(const MapList *list, int32_t at)
{
    if (at < 2 || at >= list->count || list->sizes[at - 1] != WORD_SIZE || parentOf(list->types[at]) < 0)
        return false;
    uintptr_t descriptor = beginOf(list, at - 1);
    uintptr_t piece = beginOf(list, at - 2);
    return (piece == descriptor || piece == descriptor + WORD_SIZE) &&
           piece + (size_t)list->sizes[at - 2] >= descriptor + sizeof(ArrayDescriptor) &&
           parentOf(list->types[at - 2]) == parentOf(list->types[at]);
}

static inline Range descriptorOf(const MapList *list, int32_t data)
{
    return (Range){beginOf(list, data - 1), beginOf(list, data - 2) + (size_t)list->sizes[data - 2]};
}

static inline size_t sizeOfRank(size_t rank)
{
    return offsetof(ArrayDescriptor, dimensions) + rank * sizeof(DescribedDimension);
}

static inline bool isKnownDescriptor(Range range)
{
    const ArrayDescriptor *descriptor = (const ArrayDescriptor *)range.begin;
    return descriptor->version == DESCRIPTOR_VERSION && descriptor->rank <= LARGEST_RANK &&
           range.end - range.begin - sizeOfRank(descriptor->rank) <= LARGEST_ADDENDUM;
}

/* Gives the number of elements. */
static inline uint64_t measureArray(const ArrayDescriptor *descriptor, bool *isContiguous)
{
    uint64_t elements = 1;
    *isContiguous = true;
    for (size_t at = 0; at < descriptor->rank; at++) {
        int64_t extent = descriptor->dimensions[at].extent;
        *isContiguous &=
            extent <= 1 || (uint64_t)descriptor->dimensions[at].stride == elements * descriptor->elementSize;
        elements *= extent > 0 ? (uint64_t)extent : 0;
    }
    return elements;
}

/* The usual case, in which the data is just the range that was passed. */
static ALWAYS_INLINE bool isWholeContiguousArray(const ArrayDescriptor *descriptor, const ListItem *data)
{
    bool isContiguous;
    uint64_t bytes = measureArray(descriptor, &isContiguous) * descriptor->elementSize;
    return isContiguous && data->begin == (uintptr_t)descriptor->data && data->size == bytes;
}

/* Zero for any other type. */
static inline size_t characterWidthOf(const ArrayDescriptor *descriptor)
{
    enum { TYPE_CHAR = 40, TYPE_CHAR16 = 43, TYPE_CHAR32 = 44 };
    return descriptor->type == TYPE_CHAR     ? 1
           : descriptor->type == TYPE_CHAR16 ? 2
           : descriptor->type == TYPE_CHAR32 ? 4
                                             : 0;
}

/* The descriptor of an absent optional argument is undefined, and often that of an earlier call. Only the data's size
 * is sure. But that is zero too for a declared type of no size: a string, or one whose descriptor has an addendum. */
static ALWAYS_INLINE bool hasNoData(Range range, const ListItem *data)
{
    const ArrayDescriptor *descriptor = (const ArrayDescriptor *)range.begin;
    return data->size == 0 &&
           (!data->begin || !isKnownDescriptor(range) || data->begin != (uintptr_t)descriptor->data ||
            (range.end - range.begin == sizeOfRank(descriptor->rank) && !characterWidthOf(descriptor)));
}

/* In a region, a variable of its own has a parent item, an empty one, the descriptor's other words, its first, and the
 * data. */
enum { ITEMS_OF_VARIABLE = 5 };

/* Whether those begin at `at`, name the whole of a contiguous array or no data, and have the usual map types. */
static ALWAYS_INLINE bool isWholeVariable(const MapList *list, int32_t at)
{
    int32_t data = at + ITEMS_OF_VARIABLE - 1;
    if (!isDescribedData(list, data) || parentOf(list->types[data]) != at || list->sizes[at + 1] != 0 ||
        (data + 1 < list->count && parentOf(list->types[data + 1]) == at))
        return false;
    Range range = descriptorOf(list, data);
    const ArrayDescriptor *descriptor = (const ArrayDescriptor *)range.begin;
    bool hasUsualTypes = !(list->types[at] & ~(int64_t)TYPE_ARGUMENT) &&
                         (list->types[data] & TYPE_POINTER_AND_OBJECT) && (list->types[data - 2] & TYPE_ALWAYS) &&
                         (list->types[data - 2] & TYPE_TO);
    if (!hasUsualTypes || beginOf(list, at) != range.begin || (uintptr_t)list->sizes[at] != range.end - range.begin)
        return false;
    ListItem item = listItemAt(list, data);
    return hasNoData(range, &item) ||
           (item.begin && isKnownDescriptor(range) && isWholeContiguousArray(descriptor, &item));
}

#endif
