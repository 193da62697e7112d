/* What the files that decode one list share. */
#ifndef FERRY_ABI_DECODER_H
#define FERRY_ABI_DECODER_H

#include "abi/maps.h"

#define NO_ITEM UINT32_MAX

typedef struct {
    Construct *construct;
    const MapList *list;
    ListDialect dialect;
    bool isEntering;
    bool skipsDescriptors; /* they are Fortran's, on a GPU, and no reader needs to hear of each */
    /* The item of the latest struct or array. The pointers inside it need no lookup of their own. */
    uint32_t aggregate;
    Range aggregateRange;
    bool isAggregateOneEntry;

    /* The rest is for the item whose mapper is running. */
    Range outer;
    uint32_t outerFlags;
    const char *outerName;
    uint32_t firstInside; /* the first component that lies in `outer` */
    uint32_t lastElement; /* the item that the next array element may extend */
    uint32_t lastStruct;  /* the latest component, if it may turn out to span members */
    int64_t componentCount;
} Decoder;

/* Gives the position of an item that holds the pointer. */
static ALWAYS_INLINE uint32_t addHolder(Decoder *decoder, uintptr_t pointer)
{
    if (containsRange(decoder->aggregateRange, (Range){pointer, pointer + sizeof(void *)}))
        return decoder->aggregate;
    return addItem(decoder->construct, pointer, sizeof(void *), pointer, NULL, MAP_LOOKUP);
}

/* Adds a range of storage, and returns its position. `isPointee` is for TYPE_POINTER_AND_OBJECT. */
static ALWAYS_INLINE uint32_t addObject(Decoder *decoder, const MapItem *item, bool isPointee)
{
    Construct *construct = decoder->construct;
    Range range = {item->begin, item->begin + item->size};
    if (!isPointee) {
        uint32_t position = addItem(construct, item->begin, item->size, item->base, item->name, item->flags);
        if (item->size && !containsRange(decoder->aggregateRange, range)) {
            decoder->aggregate = position;
            decoder->aggregateRange = range;
            decoder->isAggregateOneEntry = false;
        }
        return position;
    }
    if (!decoder->isEntering)
        return addItem(construct, item->begin, item->size, item->begin, item->name, item->flags);
    uintptr_t value = readPointer(item->base);
    uint32_t pointee = addItem(construct, item->begin, item->size, value, item->name, item->flags);
    uint32_t holder = addHolder(decoder, item->base);
    *PUSH(construct->attaches) = (AttachItem){item->base, value, holder, pointee, ATTACH_ALWAYS};
    return pointee;
}

/* mappers.c. Returns the position of an item whose counterpart is laid out like the whole. */
uint32_t runMapper(Decoder *decoder, Mapper *mapper, const ListItem *item);

/* pointers.c. Attaches a pointer whose target another item maps, or none. */
void addBasePointer(Decoder *decoder, const ListItem *attach, uint32_t holder, uint32_t pointee);
/* After all other items, for the TYPE_ATTACH items and the captures from `first` on. */
Status decodePointers(Decoder *decoder, int32_t first);
COLD void dropUnreachableClose(Decoder *decoder);

/* described.c. False, with nothing added, unless a whole Fortran variable that suits it begins at `at`. */
bool addDescribedArgument(Decoder *decoder, int32_t at);

/* A list item as the compiler should have passed it. */
typedef struct {
    ListItem item;    /* for a section that is not contiguous, its bounds */
    Mapper *mapper;   /* null if it has none, or if that has run already */
    uint32_t section; /* a position in the construct's sections, or NO_ITEM */
    bool isDone;      /* all that it names has been added */
} TrueItem;

/* sections.c. For an item that the compiler may have passed wrongly. */
Status readTrueItem(Decoder *decoder, int32_t at, TrueItem *read);

#endif
