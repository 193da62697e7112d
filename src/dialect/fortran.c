#include "dialect/fortran.h"

#include "dialect/names.h"

/* For s%x, where s is a pointer or an array's element, flang also passes all of s, with the clause's map type and
 * without a name. `namedAt` is the item that would have the name. */
static bool onlyEnclosesComponent(const MapList *list, int32_t at, int32_t namedAt)
{
    int32_t parent = parentOf(list->types[at]);
    bool hasSibling = parent >= 0 && at + 1 < list->count && parentOf(list->types[at + 1]) == parent;
    if (!hasSibling || (list->types[at] & TYPE_IMPLICIT) || !isNameless(list->names[namedAt]))
        return false;
    for (at++; at < list->count && parentOf(list->types[at]) == parent; at++) {
        Span name = itemName(list->names[at]);
        if (memchr(name.begin, '%', (size_t)name.length))
            return true;
    }
    return false;
}

/* Copying such an item would overwrite the other components, unless it is only sent to new storage and back. */
static void limitToComponent(ClauseUse use, ListItem *item)
{
    bool makesRoundTrip = use == CLAUSE_OF_REGION && (item->type & TYPE_TO);
    item->type &= ~(int64_t)(TYPE_ALWAYS | (makesRoundTrip ? 0 : TYPE_FROM) | (use == CLAUSE_OF_UPDATE ? TYPE_TO : 0));
}

static Status readDescribedData(const MapList *list, int32_t at, ClauseUse use, FortranItem *read)
{
    ListItem *item = read->item;
    Range range = descriptorOf(list, at);
    const ArrayDescriptor *descriptor = (const ArrayDescriptor *)range.begin;
    if (!item->begin || hasNoData(range, item) || (item->size == 0 && (item->type & TYPE_RETURNED)))
        return FERRY_OK;
    if (!isKnownDescriptor(range))
        return fail(FERRY_UNSUPPORTED, "the descriptor of %.*s has version %d and rank %u, which is not supported",
                    SPAN_ARGUMENTS(itemName(list->names[at - 2])), descriptor->version, descriptor->rank);
    if (onlyEnclosesComponent(list, at, at - 2)) {
        limitToComponent(use, item);
        return FERRY_OK;
    }
    if (isWholeContiguousArray(descriptor, item))
        return FERRY_OK;
    const char *ownName = item->name;
    item->name = list->names[at - 2];
    Status status = readDescribedSection(descriptor, use, read);
    if (read->shape == SHAPE_CONTIGUOUS)
        item->name = ownName;
    return status;
}

Status readFortranItem(const MapList *list, int32_t at, ListDialect dialect, ClauseUse use, FortranItem *read)
{
    ListItem *item = read->item;
    read->shape = SHAPE_CONTIGUOUS;
    read->declaredSize = 0;
    /* Only an absent optional argument has no address, and flang gives it its declared size. */
    if (!item->base)
        item->begin = item->size = 0;
    /* An array of size zero has no storage that could be absent. */
    if (item->size == 0)
        item->type &= ~(int64_t)TYPE_PRESENT;
    if (isDescribedData(list, at))
        return readDescribedData(list, at, use, read);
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
    if (item->size > 0 && onlyEnclosesComponent(list, at, at))
        limitToComponent(use, item);
    bool isData = item->size > 0 && !spansMembers(list, at);
    return dialect.hasTellingNames && isData ? readUndescribedSection(use, read) : FERRY_OK;
}

bool isFirstprivateVariable(const MapList *list, int32_t at)
{
    if ((list->types[at] & ~(int64_t)(TYPE_TO | TYPE_FROM)) != TYPE_ARGUMENT || !list->begins[at] ||
        mapperAt(list, at) || !isNameless(list->names[at]))
        return false;
    if (!spansMembers(list, at))
        return list->types[at] & TYPE_TO;
    /* What a firstprivate pointer points at stays shared. */
    int32_t data = at + ITEMS_OF_VARIABLE - 1;
    return isWholeVariable(list, at) && list->begins[data] && !(list->types[data] & TYPE_IMPLICIT) &&
           !mapperAt(list, data) && isNameless(list->names[data - 2]) &&
           ((const ArrayDescriptor *)list->begins[at])->attribute != ATTRIBUTE_POINTER;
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
