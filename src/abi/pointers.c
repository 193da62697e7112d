/* The items that map nothing, and only make a pointer on the device lead to its target's counterpart. */
#include "abi/decoder.h"
#include "dialect/repairs.h"
#include "mapping/presence.h"

/* The first item that maps the range and has none of the flags, or NO_ITEM. A list has no more such pointers than the
 * program wrote, however many items a mapper adds, so searching for each is cheap enough. */
static ALWAYS_INLINE uint32_t findItem(const Construct *construct, Range range, uint32_t excludedFlags)
{
    FOR_EACH (item, construct->items)
        if (range.begin - item->begin < item->size && range.end - item->begin <= item->size &&
            !(item->flags & (excludedFlags | MAP_LOOKUP)))
            return (uint32_t)(item - construct->items.at);
    return NO_ITEM;
}

static Range pointerAt(uintptr_t address)
{
    return (Range){address, address + sizeof(void *)};
}

/* Where the construct has no item for the pointer or for its target, one that only looks it up is added. */
static void addAttachment(Decoder *decoder, AttachItem attach, uintptr_t target, const char *name)
{
    if (attach.holder == NO_ITEM)
        attach.holder = addHolder(decoder, attach.pointer);
    if (attach.pointee == NO_ITEM)
        attach.pointee = addItem(decoder->construct, target, 0, attach.value, name,
                                 MAP_LOOKUP | (attach.rule == ATTACH_IF_NEW ? MAP_IF_CREATING : 0));
    *PUSH(decoder->construct->attaches) = attach;
}

void addBasePointer(Decoder *decoder, const ListItem *item, uint32_t holder, uint32_t pointee)
{
    addAttachment(decoder, (AttachItem){item->base, readPointer(item->base), holder, pointee, attachRuleOf(item->type)},
                  item->begin, item->name);
}

/* Clang also passes a captured scalar as firstprivate. That copy serves only if the variable is not mapped. */
static NOINLINE void addCapture(Decoder *decoder, int32_t at)
{
    const Construct *construct = decoder->construct;
    ListItem item = listItemAt(decoder->list, at);
    uintptr_t variable = capturedAddress(&item);
    Range firstByte = {variable, variable + 1}, extent;
    uint32_t pointee = findItem(construct, firstByte, MAP_FIRSTPRIVATE);
    if (pointee == NO_ITEM && findPresence(construct, firstByte, &extent) == MATCH_ABSENT)
        pointee = findItem(construct, firstByte, 0);
    uint32_t holder = findItem(construct, pointerAt(item.base), 0);
    addAttachment(decoder, (AttachItem){item.base, variable, holder, pointee, ATTACH_ALWAYS}, variable, item.name);
}

Status decodePointers(Decoder *decoder, int32_t first)
{
    const Construct *construct = decoder->construct;
    const MapList *list = decoder->list;
    Range bounds = {UINTPTR_MAX, 0};
    FOR_EACH (item, construct->items)
        bounds = unionOf(bounds, (Range){item->begin, item->begin + item->size});
    Range gap = {0, 0};
    for (int32_t at = first; at < list->count; at++) {
        int64_t type = list->types[at];
        if (!(type & TYPE_ATTACH)) {
            if (UNLIKELY(isCapture(type)))
                addCapture(decoder, at);
            continue;
        }
        if (UNLIKELY(type & TYPE_PRIVATE))
            return fail(FERRY_UNSUPPORTED, "a private pointer that is initialised by attachment is not supported");
        if (UNLIKELY(list->sizes[at] > (int64_t)sizeof(void *)))
            return fail(FERRY_UNSUPPORTED, "attaching a whole Fortran descriptor is not supported");
        /* Nearly always the pointer is a local variable, which neither the construct nor the device has. */
        Range pointer = pointerAt((uintptr_t)list->bases[at]), extent;
        uint32_t holder = rangesOverlap(bounds, pointer) ? findItem(construct, pointer, 0) : NO_ITEM;
        if (holder == NO_ITEM && !containsRange(gap, pointer) &&
            findPresence(construct, pointer, &extent) == MATCH_ABSENT)
            gap = extent;
        if (!pointer.begin || (holder == NO_ITEM && containsRange(gap, pointer)))
            continue;
        /* A firstprivate copy of the target is no counterpart, and an implicit item may have several. */
        ListItem item = listItemAt(list, at);
        addBasePointer(decoder, &item, holder,
                       findItem(construct, (Range){item.begin, item.begin + 1}, MAP_FIRSTPRIVATE | MAP_IMPLICIT));
    }
    return FERRY_OK;
}

/* `close` is a hint. In unified memory, a pointer that has no copy of its own would never lead a kernel to its target's
 * copy, and copying that back would undo the kernel's writes. */
void dropUnreachableClose(Decoder *decoder)
{
    Construct *construct = decoder->construct;
    const MapList *list = decoder->list;
    MapItem *items = construct->items.at;
    for (int32_t at = 0; at < list->count; at++) {
        ListItem attach = listItemAt(list, at);
        if (!(attach.type & TYPE_ATTACH) || findItem(construct, pointerAt(attach.base), 0) != NO_ITEM)
            continue;
        uint32_t pointee = findItem(construct, (Range){attach.begin, attach.begin + 1}, MAP_FIRSTPRIVATE);
        if (pointee != NO_ITEM && isPointerReadFromMemory(list, at, construct->kind == CONSTRUCT_TARGET))
            items[pointee].flags &= ~(uint32_t)MAP_CLOSE;
    }
    FOR_EACH (attach, construct->attaches)
        if (!(items[attach->holder].flags & (MAP_CLOSE | MAP_FIRSTPRIVATE)))
            items[attach->pointee].flags &= ~(uint32_t)MAP_CLOSE;
}
