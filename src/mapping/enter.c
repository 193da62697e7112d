/* What happens on entry to a construct, once its items are resolved. */
#include "device/transfer.h"
#include "mapping/copy.h"
#include "mapping/descriptors.h"
#include "mapping/events.h"
#include "mapping/itemcounts.h"
#include "mapping/linked.h"
#include "mapping/openacc.h"
#include "mapping/rules.h"
#include "mapping/uses.h"
#include "support/log.h"

static void writePointer(Construct *construct, const AttachItem *attach, const Use *holder, uintptr_t value)
{
    submitPointer(construct->queue, attach->pointer + holder->offset, value, holder->host.end + holder->offset);
}

static unsigned countWritersInFlight(const Attachments *attachments)
{
    return attachments->writersBegun - LOAD(attachments->writersDone);
}

/* Returns whether the pointer was written. A record that is right already saves the write, unless
 * its writer may not have reached the device yet. */
static bool attachInSharedEntry(Construct *construct, const AttachItem *attach, Use *holder, uintptr_t value,
                                bool mayAdd)
{
    bool isNew;
    EntryDetails *entry = mayAdd ? requireDetails(construct->table, holder->mapping) : detailsOf(holder->mapping);
    if (!entry)
        return false;
    lock(attachmentLock(holder->mapping));
    AttachedPointer *record = findAttachment(entry, attach->pointer, mayAdd, &isNew);
    unsigned ownWrites = (holder->flags & USE_ATTACHING) != 0;
    bool isDue = record && (isNew || record->value != value || countWritersInFlight(entry->attachments) > ownWrites);
    if (isDue) {
        record->count = record->value == value ? record->count : 0;
        record->value = value;
        writePointer(construct, attach, holder, value);
        if (!construct->queue->isImmediate && !ownWrites) {
            entry->attachments->writersBegun++;
            holder->flags |= USE_ATTACHING;
            construct->useFlags |= USE_ATTACHING;
        }
    }
    /* Under the same hold of the lock, or another thread's detach could be taken for the last. */
    if (record)
        countAttachment(construct->table, attach, record);
    unlock(attachmentLock(holder->mapping));
    return isDue;
}

/* No other thread can look yet. */
static void attachInOwnStorage(Construct *construct, const AttachItem *attach, const Use *holder, uintptr_t value)
{
    bool isNew;
    if (holder->mapping) {
        AttachedPointer *record =
            findAttachment(requireDetails(construct->table, holder->mapping), attach->pointer, true, &isNew);
        record->value = value;
        countAttachment(construct->table, attach, record);
    }
    writePointer(construct, attach, holder, value);
}

/* Storage that this construct has allocated, and which no other thread uses yet. */
static bool isOwnStorage(const Use *use)
{
    return (use->flags & (USE_CREATED | USE_PRIVATE)) != 0;
}

/* Returns whether the pointer was written. */
static ALWAYS_INLINE bool attachPointer(Construct *construct, const AttachItem *attach, Use *holder)
{
    const MapItem *pointee = &construct->items.at[attach->pointee];
    const Use *target = useOf(construct, pointee);
    uintptr_t value = attach->value + target->offset;
    bool hasTarget = pointee->use || LOAD(construct->table->isUnified);
    if (isOwnStorage(holder)) {
        if (hasTarget)
            attachInOwnStorage(construct, attach, holder, value);
        return hasTarget;
    }
    bool isTargetNew = (target->flags & (USE_CREATED | USE_UNLISTED | USE_IN_PLACE)) != 0;
    if (!holder->mapping || (attach->rule == ATTACH_IF_NEW && !isTargetNew))
        return false;
    return attachInSharedEntry(construct, attach, holder, value, hasTarget);
}

static ALWAYS_INLINE void attachPointers(Construct *construct, bool inOwnStorage)
{
    FOR_EACH (attach, construct->attaches) {
        Use *holder = useOf(construct, &construct->items.at[attach->holder]);
        Range pointer = {attach->pointer, attach->pointer + sizeof(void *)};
        if (isOwnStorage(holder) != inOwnStorage || !containsRange(holder->host, pointer))
            continue;
        bool isWritten = attachPointer(construct, attach, holder);
        if (OBSERVING && isWritten)
            emitAttachment(construct, attach);
    }
}

static ALWAYS_INLINE void sendItem(Construct *construct, const MapItem *item)
{
    bool isDue = true;
    if (UNLIKELY(item->flags & MAP_DESCRIPTOR))
        isDue = noteDescriptorIfChanged(construct, item);
    else if (!isOwnStorage(useOf(construct, item)))
        noteOtherUpload(construct->table, item);
    if (isDue)
        copyItem(construct, item, true);
}

static NOINLINE void sendData(Construct *construct)
{
    /* Others may be using a shared entry, so its pointers are recorded first, and copies go round them.
     * Own storage is copied whole, and its pointers are written over that. */
    if (construct->attaches.count)
        attachPointers(construct, false);
    FOR_EACH (item, construct->items)
        if (isCopiedOnEntry(item->flags, isOwnStorage(useOf(construct, item))))
            sendItem(construct, item);
    attachPointers(construct, true);
    if (UNLIKELY(LOAD(construct->table->linkPointers)))
        sendLinkPointers(construct);
}

static COLD Status lockNewEntries(Construct *construct)
{
    FOR_EACH (use, construct->uses) {
        if (!(use->flags & USE_CREATED))
            continue;
        Status status = lockHostRange(construct->table->device, use->host);
        if (status == FERRY_OK)
            use->flags |= USE_LOCKED;
        else if (options.lockMapped == LOCK_MANDATORY)
            return addContext(status,
                              "LIBOMPTARGET_LOCK_MAPPED_HOST_BUFFERS is mandatory, and a range cannot be locked");
        else
            debug("a mapped range stays unlocked: %s", failureText());
    }
    return FERRY_OK;
}

/* Only its creator changes the life of an entry that is being created, so a store is enough. */
static ALWAYS_INLINE void publishEntry(const Construct *construct, const Use *use, Phase phase)
{
    EntryState state = loadState(use->mapping);
    if (LIKELY(state.phase == PHASE_CREATING)) {
        EntryState published = {.generation = state.generation,
                                .phase = phase,
                                .origin = originOf(use),
                                .padding = use->padding,
                                .queueId = construct->queue->id};
        STORE(use->mapping->state.life, published.life);
        return;
    }
    for (; state.phase == PHASE_UPLOADING; state = loadState(use->mapping)) {
        EntryState ready = state;
        ready.phase = PHASE_READY;
        swapState(use->mapping, state, ready);
    }
}

static NOINLINE void publishEntries(Construct *construct, Phase phase)
{
    FOR_EACH (use, construct->uses)
        if (use->flags & USE_CREATED)
            publishEntry(construct, use, phase);
    wakeWaiters(construct->table);
}

/* On a GPU, lets other threads use the new entries without waiting for this construct's kernel. That costs an
 * event, so the only offloading thread leaves them in PHASE_CREATING until the construct ends. */
static NOINLINE Status publishEarly(Construct *construct)
{
    bool isAlone = isOnlyOffloadingThread() && !construct->isNowait;
    if (construct->kind != CONSTRUCT_TARGET || isAlone)
        return FERRY_OK;
    if (construct->queue->id >> QUEUE_ID_BITS)
        return fail(FERRY_UNSUPPORTED, "more than %d constructs are running on the device at once", 1 << QUEUE_ID_BITS);
    TRY(markUploads(construct->queue));
    publishEntries(construct, PHASE_UPLOADING);
    return FERRY_OK;
}

Status enterConstruct(Construct *construct)
{
    TRY(getTargetPointers(construct));
    if (OBSERVING)
        emitEntries(construct, false);
    bool hasCreated = (construct->useFlags & USE_CREATED) != 0;
    if (UNLIKELY(options.lockMapped) && hasCreated)
        TRY(lockNewEntries(construct));
    if (construct->requests.count || construct->attaches.count || (construct->itemFlags & MAP_ALWAYS))
        sendData(construct);
    if (UNLIKELY(isOpenAcc(construct)))
        raiseOpenAccCounts(construct);
    if (!hasCreated)
        return FERRY_OK;
    if (!construct->queue->isImmediate)
        return publishEarly(construct);
    publishEntries(construct, PHASE_READY);
    return FERRY_OK;
}

void settleUploads(Construct *construct)
{
    if (construct->queue->isImmediate)
        return;
    if (construct->useFlags & USE_CREATED)
        publishEntries(construct, PHASE_READY);
    FOR_EACH (use, construct->uses)
        if (use->flags & USE_ATTACHING)
            FETCH_ADD(attachmentsOf(use->mapping)->writersDone, 1);
}

Status finishEntry(Construct *construct)
{
    compareWithItemCounts(construct);
    if (construct->itemFlags & MAP_SPANS_MEMBERS)
        noteMappedMembers(construct);
    TRY(finishOrDefer(construct->queue));
    settleUploads(construct);
    return unpinUses(construct);
}
