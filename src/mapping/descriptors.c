#include "mapping/descriptors.h"

#include "device/constants.h"

#include <string.h>

typedef struct {
    const Mapping *mapping;
    uint32_t generation;
    /* The copy may not have arrived while this queue is still on the same turn. */
    const Queue *queue;
    uint32_t turn;
    size_t size;
    char bytes[];
} SentDescriptor;

void dropDescriptorsIn(MappingTable *table, Range host)
{
    uintptr_t first = excessOver(host.begin, LARGEST_CONSTANT);
    for (IndexHit hit = findAbove(&table->descriptors, first); hit.value && hit.key < host.end;
         hit = findAbove(&table->descriptors, hit.key)) {
        SentDescriptor *sent = hit.value;
        if (hit.key + sent->size <= host.begin)
            continue;
        removeKey(&table->descriptors, hit.key);
        STORE(table->descriptorCount, table->descriptorCount - 1);
        free(sent);
    }
}

void forgetDescriptorsIn(MappingTable *table, Range host)
{
    lock(&table->lock);
    dropDescriptorsIn(table, host);
    unlock(&table->lock);
}

static bool isOnDevice(const SentDescriptor *sent, const Construct *construct, const MapItem *item)
{
    const Mapping *mapping = useOf(construct, item)->mapping;
    return sent && sent->mapping == mapping && sent->generation == loadState(mapping).generation &&
           (sent->queue == construct->queue || LOAD(sent->queue->turn) != sent->turn) && sent->size == item->size &&
           memcmp(sent->bytes, (const void *)item->begin, item->size) == 0;
}

static void addRecord(const Construct *construct, const MapItem *item)
{
    MappingTable *table = construct->table;
    const Mapping *mapping = useOf(construct, item)->mapping;
    dropDescriptorsIn(table, rangeOf(item));
    SentDescriptor *sent = resizeArray(NULL, 1, sizeof *sent + item->size);
    *sent =
        (SentDescriptor){mapping, loadState(mapping).generation, construct->queue, construct->queue->turn, item->size};
    memcpy(sent->bytes, (const void *)item->begin, item->size);
    insertKey(&table->descriptors, item->begin, sent);
    STORE(table->descriptorCount, table->descriptorCount + 1);
}

bool noteDescriptorIfChanged(const Construct *construct, const MapItem *item)
{
    MappingTable *table = construct->table;
    const Use *use = useOf(construct, item);
    bool endsWithRegion = construct->kind == CONSTRUCT_TARGET && (use->flags & USE_CREATED);
    if (!use->mapping || endsWithRegion || item->size > LARGEST_CONSTANT || !containsRange(use->host, rangeOf(item))) {
        noteOtherUpload(table, item);
        return true;
    }
    lock(&table->lock);
    /* New storage is always filled whole, so that its neighbours can share the copy. */
    bool isChanged =
        (use->flags & USE_CREATED) || !isOnDevice(findExactly(&table->descriptors, item->begin), construct, item);
    if (isChanged)
        addRecord(construct, item);
    unlock(&table->lock);
    return isChanged;
}
