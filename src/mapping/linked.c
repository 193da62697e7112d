#include "mapping/linked.h"

#include "device/async.h"
#include "device/transfer.h"

void addLinkedRange(MappingTable *table, Range host, uintptr_t offset)
{
    LinkedRange *linked = allocZeroed(1, sizeof *linked);
    lock(&table->lock);
    *linked = (LinkedRange){host, offset, table->linked};
    STORE(table->linked, linked);
    unlock(&table->lock);
}

void grantLinkedStorage(Construct *construct)
{
    FOR_EACH (request, construct->requests) {
        const Use *use = &construct->uses.at[request->owner];
        bool isFirstprivate = (use->flags & (USE_PRIVATE | USE_UNLISTED)) == USE_PRIVATE;
        const LinkedRange *linked = isFirstprivate ? NULL : findLinkedRange(construct->table, use->host);
        if (!linked)
            continue;
        request->storage.address = use->host.begin + linked->offset;
        /* Queued work may still be using that place, for an earlier mapping. */
        if (construct->queue->isAsync)
            awaitAsync(construct->table->device, ALL_QUEUES, NO_QUEUE);
    }
}

static bool isLinkedStorage(const MappingTable *table, uintptr_t device)
{
    for (const LinkedRange *linked = LOAD(table->linked); linked; linked = linked->next)
        if (device - linked->offset - linked->host.begin < linked->host.end - linked->host.begin)
            return true;
    return false;
}

size_t dropLinkedStorage(const MappingTable *table, Storage *pieces, size_t count)
{
    size_t kept = 0;
    for (size_t at = 0; at < count; at++)
        if (!isLinkedStorage(table, pieces[at].address))
            pieces[kept++] = pieces[at];
    return kept;
}

void addLinkPointer(MappingTable *table, Range host, uintptr_t pointer)
{
    LinkPointer *link = allocZeroed(1, sizeof *link);
    lock(&table->lock);
    *link = (LinkPointer){host, pointer, table->linkPointers};
    STORE(table->linkPointers, link);
    unlock(&table->lock);
}

void sendLinkPointers(const Construct *construct)
{
    FOR_EACH (request, construct->requests) {
        const Use *use = &construct->uses.at[request->owner];
        /* A region's private copy of a descriptor is the only one that it has. */
        if (!use->mapping && !(construct->items.at[use->firstItem].flags & MAP_AUXILIARY))
            continue;
        for (const LinkPointer *link = LOAD(construct->table->linkPointers); link; link = link->next)
            if (rangesOverlap(link->host, use->host))
                submitPointer(construct->queue, link->pointer, link->host.begin + use->offset,
                              link->pointer + sizeof(void *));
    }
}
