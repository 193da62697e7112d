#include "abi/descriptors.h"

/* Positions before the item of the data: the descriptor's first word, and the rest of it. */
enum { FIRST_WORD = 1, REST = 2, WHOLE = 3 };

static bool isDescribedData(const MapList *list, int32_t at)
{
    const int64_t *types = list->types;
    return (types[at] & TYPE_POINTER_AND_OBJECT) &&
           (types[at] & types[at - FIRST_WORD] & types[at - REST] & types[at - WHOLE] & TYPE_RETURNED) &&
           list->sizes[at - FIRST_WORD] == sizeof(void *) && list->sizes[at - WHOLE] == 0 &&
           list->begins[at - WHOLE] == list->begins[at - FIRST_WORD] &&
           list->begins[at - REST] == (char *)list->begins[at - FIRST_WORD] + sizeof(void *);
}

static void setDescriptor(const MapList *list, int32_t at, void *descriptor)
{
    list->bases[at - FIRST_WORD] = list->bases[at - REST] = list->bases[at - WHOLE] = descriptor;
}

void lendDescriptors(const MapList *list)
{
    for (int32_t at = WHOLE; at < list->count; at++) {
        if (!isDescribedData(list, at))
            continue;
        size_t size = sizeof(void *) + (size_t)list->sizes[at - REST];
        void **copy = memcpy(allocZeroed(1, size), list->begins[at - FIRST_WORD], size);
        copy[0] = list->bases[at];
        setDescriptor(list, at, (void *)copy);
    }
}

void takeBackDescriptors(const MapList *list)
{
    for (int32_t at = WHOLE; at < list->count; at++) {
        if (!isDescribedData(list, at) || list->bases[at - REST] == list->begins[at - FIRST_WORD])
            continue;
        free(list->bases[at - REST]);
        setDescriptor(list, at, list->begins[at - FIRST_WORD]);
    }
}
