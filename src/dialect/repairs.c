#include "dialect/repairs.h"

#include "dialect/subscripts.h"
#include "support/loaded.h"

static bool sharesBaseWithSibling(const MapList *list, int32_t at)
{
    int32_t parent = parentOf(list->types[at]);
    for (int32_t other = parent + 1; other < list->count && parentOf(list->types[other]) == parent; other++)
        if (other != at && (list->types[other] & TYPE_POINTER_AND_OBJECT) && list->bases[other] == list->bases[at])
            return true;
    return false;
}

/* The reference is the word of the parent item that holds the item's address. But the struct's address is the right
 * base for a pointer that is its first member, so the search is made only if the item cannot be that pointer: the
 * parent begins later, or two items claim the same base. */
Status repairReferenceMember(const MapList *list, int32_t at, ListItem *item)
{
    ListItem parent = listItemAt(list, parentOf(item->type));
    bool mayBeRight = item->base == parent.begin;
    if (mayBeRight && (readPointer(item->base) == item->begin || !sharesBaseWithSibling(list, at)))
        return FERRY_OK;
    size_t matches = 0;
    for (size_t offset = 0; offset + sizeof(void *) <= parent.size; offset++) {
        if ((parent.begin + offset) % sizeof(void *) == 0 && readPointer(parent.begin + offset) == item->begin) {
            item->base = parent.begin + offset;
            matches++;
        }
    }
    if (matches == 1 || (matches == 0 && mayBeRight))
        return FERRY_OK;
    fail(FERRY_UNSUPPORTED,
         "clang does not pass where the reference member %.*s lies in its struct, and %zu members point at the same "
         "data",
         SPAN_ARGUMENTS(itemName(item->name)), matches);
    return addAdvice(FERRY_UNSUPPORTED, "bind a local reference to it, and map and use that");
}

bool hasFalsePointer(const MapList *list, int32_t at)
{
    return at + 1 < list->count && (list->types[at + 1] & TYPE_ATTACH) && list->begins[at + 1] == list->begins[at] &&
           list->bases[at + 1] && readPointer((uintptr_t)list->bases[at + 1]) == (uintptr_t)list->bases[at];
}

/* In a chain such as p->q[0:n], the pointer lies in the item before. */
bool impliesItsPointer(const MapList *list, int32_t at)
{
    return at == 0 || (uintptr_t)list->bases[at] - (uintptr_t)list->begins[at - 1] >= (size_t)list->sizes[at - 1];
}

bool isPointerReadFromMemory(const MapList *list, int32_t at, bool isRegion)
{
    if (isRegion) {
        for (int32_t other = 0; other < list->count; other++)
            if ((list->types[other] & TYPE_ARGUMENT) && list->begins[other] == list->begins[at])
                return false;
        return true;
    }
    /* A later region gets a local pointer as an argument, but not a member, an element or a declare-target variable. */
    Span name = itemName(nameAt(list, at));
    Subscripts subscripts;
    readCSubscripts(name, true, &subscripts);
    LoadedObject owner;
    return subscripts.count > 1 || memchr(subscripts.array.begin, '.', (size_t)subscripts.array.length) ||
           memchr(subscripts.array.begin, '>', (size_t)subscripts.array.length) ||
           findLoadedObject((uintptr_t)list->bases[at], &owner);
}
