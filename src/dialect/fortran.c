#include "dialect/fortran.h"

#include "dialect/names.h"

/* For s%x, where s is a pointer or an element of an allocatable, flang passes all of s with the clause's map type,
 * and without a name. Copying that would overwrite the other components. */
static void limitToComponent(const MapList *list, int32_t at, ClauseUse use, ListItem *item)
{
    bool componentFollows = at + 1 < list->count && parentOf(list->types[at + 1]) == parentOf(item->type) &&
                            beginOf(list, at + 1) - item->begin < item->size;
    bool makesRoundTrip = use == CLAUSE_OF_REGION && (item->type & TYPE_TO);
    if (componentFollows && !makesRoundTrip)
        item->type &= ~(int64_t)(use == CLAUSE_OF_UPDATE ? TYPE_TO | TYPE_FROM : TYPE_FROM);
}

static Status readDescribedData(const MapList *list, int32_t at, ListDialect dialect, ClauseUse use, FortranItem *read)
{
    ListItem *item = &read->item;
    Range range = descriptorOf(list, at);
    const ArrayDescriptor *descriptor = (const ArrayDescriptor *)range.begin;
    if (item->size == 0 || !item->begin)
        return FERRY_OK;
    if (!isKnownDescriptor(range))
        return fail(FERRY_UNSUPPORTED, "the descriptor of %.*s has version %d and rank %u, which is not supported",
                    SPAN_ARGUMENTS(itemName(list->names[at - 2])), descriptor->version, descriptor->rank);
    if (item->size == descriptor->elementSize && !(item->type & TYPE_IMPLICIT) && isNameless(list->names[at - 2]))
        limitToComponent(list, at, use, item);
    const char *ownName = item->name;
    item->name = list->names[at - 2];
    Status status = readDescribedSection(descriptor, dialect.hasTellingNames, use, read);
    if (read->shape == SHAPE_CONTIGUOUS)
        item->name = ownName;
    return status;
}

Status readFortranItem(const MapList *list, int32_t at, ListDialect dialect, ClauseUse use, FortranItem *read)
{
    ListItem *item = &read->item;
    *item = listItemAt(list, at);
    read->shape = SHAPE_CONTIGUOUS;
    /* An array of size zero has no storage that could be absent. */
    if (item->size == 0)
        item->type &= ~(int64_t)TYPE_PRESENT;
    if (isDescribedData(list, at))
        return readDescribedData(list, at, dialect, use, read);
    bool isFirstWord = isDescribedData(list, at + 1);
    if (isFirstWord || isDescribedData(list, at + 2)) {
        /* The clause speaks of the data. A dummy argument's descriptor is a new one in each call, so it is never
         * present, and no kernel may change the host's. */
        item->type &= ~(int64_t)(TYPE_PRESENT | TYPE_FROM);
        bool maps = use != CLAUSE_OF_UPDATE && !(item->type & TYPE_RETURNED);
        /* Without data to attach it to, the word would be left undefined. */
        if (isFirstWord && maps && list->sizes[at + 1] == 0)
            item->type |= TYPE_TO;
        return FERRY_OK;
    }
    bool isData = item->size > 0 && !spansMembers(list, at);
    return dialect.hasTellingNames && isData ? readUndescribedSection(use, read) : FERRY_OK;
}

bool findReturnedDescriptor(const MapList *list, int32_t at, ReturnedDescriptor *returned)
{
    if (isDescribedData(list, at)) {
        *returned = (ReturnedDescriptor){descriptorOf(list, at), beginOf(list, at), parentOf(list->types[at]) + 1};
        return (list->types[at - 2] & TYPE_RETURNED) && isKnownDescriptor(returned->descriptor);
    }
    /* An assumed-shape array comes as its descriptor alone, with the type that map(always, to) gives an array. */
    Range range = {beginOf(list, at), beginOf(list, at) + (size_t)list->sizes[at]};
    if (list->types[at] != (TYPE_RETURNED | TYPE_ALWAYS | TYPE_TO) || list->sizes[at] < (int64_t)sizeOfRank(1) ||
        range.begin % WORD_SIZE != 0 || !isKnownDescriptor(range))
        return false;
    *returned = (ReturnedDescriptor){range, readPointer(range.begin), at};
    return true;
}
