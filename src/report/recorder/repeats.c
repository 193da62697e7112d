#include "report/recorder/repeats.h"

#include "device/device.h"
#include "mapping/construct.h"
#include "report/recorder/contents.h"
#include "support/loaded.h"

enum { SET_BITS = 14, WAYS = 4, FIRST_SAMPLES = 4 };
/* Most mappings are never made again, so a GPU is asked for a larger one only once it has been. */
#define LARGEST_SPECULATIVE_SAMPLE (4 * MIB)
/* An update that fetches a range for the first time often fetches the final results. Beyond this size it is not hashed,
 * which makes the range's next copy a suspect whatever its bytes. */
#define LARGEST_SPECULATIVE_HASH (32 * MIB)
enum { NOT_HASHED = 1 };

typedef struct HistoryEntry {
    uintptr_t key;
    uint64_t age; /* the number of the execution that wrote it; zero if it is free */
    Holding holding;
} HistoryEntry;

/* The range's own entry, or else the one to replace. */
static HistoryEntry *entryFor(uintptr_t key)
{
    if (!session.history)
        session.history = allocZeroed(WAYS << SET_BITS, sizeof(HistoryEntry));
    HistoryEntry *set = session.history + WAYS * hashAddress(key, SET_BITS);
    HistoryEntry *chosen = set;
    for (HistoryEntry *way = set; way < set + WAYS && chosen->key != key; way++)
        if (way->key == key || way->age < chosen->age)
            chosen = way;
    return chosen;
}

/* It has no flow if the range is new, or forgotten. */
static Holding recall(uintptr_t key)
{
    const HistoryEntry *entry = entryFor(key);
    return entry->key == key ? entry->holding : (Holding){0};
}

static Holding remember(uintptr_t key, Holding holding)
{
    Holding previous = recall(key);
    *entryFor(key) = (HistoryEntry){key, session.executionCount, holding};
    return previous;
}

static uintptr_t keyOfRange(const Event *event, bool isMapping)
{
    /* omp_target_memcpy may fill several blocks from one host array, which is no repeat. A mapping's device address
     * is left out, as it may change each time that the range is mapped. */
    uintptr_t destination = event->construct ? 0 : event->deviceAddress;
    uintptr_t parts[] = {(uintptr_t)event->device->number,
                         event->host,
                         event->size,
                         event->rows.count,
                         event->rows.count ? event->rows.hostPitch : 0,
                         destination};
    return keyOf(parts, sizeof parts, isMapping);
}

/* The first few, and then ever fewer: in pairs, so as not to fall in step with a loop that alternates. */
static bool drawSample(FlowRecord *flow)
{
    uint64_t number = flow->chancesToSample++;
    uint64_t pair = number / 2;
    return number < FIRST_SAMPLES || (pair & (pair - 1)) == 0;
}

static void addVerdict(FlowRecord *flow, Cause cause, uint64_t bytes, Verdict verdict)
{
    if (verdict == VERDICT_SAME)
        addWaste(flow, cause, bytes);
    else if (verdict == VERDICT_UNSAMPLED)
        addAmount(&flow->presumedWaste[cause], bytes);
    else
        flow->refutedCount++;
}

static bool isWhole(const Event *copy, const Buffer *buffer)
{
    return buffer && !copy->rows.count && copy->size == buffer->device.end - buffer->device.begin;
}

static void addHostRange(FlowRecord *flow, const Event *event)
{
    Range host = {event->host, event->host + event->size};
    flow->host = flow->host.end ? unionOf(flow->host, host) : host;
}

static Holding noteTransfer(const Event *copy, Buffer *buffer, FlowRecord *flow, uint64_t hash)
{
    Holding now = {.flow = flow,
                   .hash = hash,
                   .bufferSerial = buffer ? buffer->serial : 0,
                   .wasReturned = copy->kind == EVENT_COPY_FROM_DEVICE};
    flow->largeCopies[now.wasReturned]++;
    /* If two items of a construct are one array, one of them may copy and never map. */
    if (copy->construct && copy->construct->kind != CONSTRUCT_UPDATE)
        addHostRange(flow, copy);
    if (isWhole(copy, buffer)) {
        buffer->latestCopy = now;
        buffer->latestCopyEpoch = stateOf(copy->device)->writeEpoch;
    }
    return remember(keyOfRange(copy, false), now);
}

static LinkRecord *linkOf(const FlowRecord *earlier, const FlowRecord *later)
{
    LinkRecord contents = {.earlier = refOf(earlier), .later = refOf(later)};
    uintptr_t key = keyOf(&contents.earlier, sizeof(Ref), contents.later);
    LinkRecord *link = findExactly(&session.links, key);
    if (!link)
        insertKey(&session.links, key, link = addRecord(RECORD_LINK, &contents, sizeof contents));
    return link;
}

/* The device has new storage, so what counts is what the range's last storage held at its end. */
static bool judgeFirstUpload(const Event *copy, const Buffer *buffer, FlowRecord *flow, uint64_t hash)
{
    const Holding *last = &buffer->predecessor;
    if (!isWhole(copy, buffer))
        return false;
    addAmount(&flow->entryCopies, copy->size);
    if (!last->flow || last->verdict == VERDICT_UNKNOWN || last->hash == NOT_HASHED)
        return false;
    if (last->hash != hash) {
        linkOf(last->flow, buffer->flow)->changedCount++;
        return false;
    }
    if (last->flow->variableKey != buffer->flow->variableKey && !buffer->isPrivate && last->verdict == VERDICT_SAME)
        addWaste(buffer->flow, CAUSE_ALLOCATED_AGAIN, copy->size); /* it is one variable under two names */
    Cause cause = last->wasReturned ? CAUSE_BOUNCED_BY_MAP : CAUSE_MAPPED_AGAIN;
    addVerdict(flow, buffer->isPrivate ? CAUSE_PRIVATE_AGAIN : cause, copy->size, last->verdict);
    return last->verdict != VERDICT_CHANGED;
}

static bool mayBeSame(uint64_t earlierHash, uint64_t hash)
{
    return earlierHash == hash || earlierHash == NOT_HASHED;
}

static Verdict verdictOf(bool isSame)
{
    return isSame ? VERDICT_SAME : VERDICT_CHANGED;
}

bool examineUpload(const Event *copy, Buffer *buffer, FlowRecord *flow, uint64_t executionTag)
{
    uint64_t hash = hashHostSide(copy);
    lock(&sessionLock);
    Holding previous = noteTransfer(copy, buffer, flow, hash);
    bool isFirst = buffer && buffer->flow && buffer->creatorTag == executionTag;
    bool isRepeat = isFirst && judgeFirstUpload(copy, buffer, flow, hash);
    /* New storage may hold the right bytes by chance, so the earlier copy must have been of this storage. */
    bool isSuspect = !isFirst && previous.flow && mayBeSame(previous.hash, hash) &&
                     previous.bufferSerial == (buffer ? buffer->serial : 0);
    bool isAddressable = copy->device->info.hostAddressable;
    bool isSampled = isSuspect && (isAddressable || drawSample(flow));
    unlock(&sessionLock);
    if (!isSuspect)
        return isRepeat;
    Verdict verdict =
        isSampled ? verdictOf(isAddressable ? areSidesEqual(copy) : hashDeviceSide(copy) == hash) : VERDICT_UNSAMPLED;
    lock(&sessionLock);
    addVerdict(flow, previous.wasReturned ? CAUSE_BOUNCED_BY_UPDATE : CAUSE_UPDATED_AGAIN, bytesOf(copy), verdict);
    if (verdict == VERDICT_CHANGED && previous.waste) {
        /* This is a rollback, and that download was its checkpoint, even if it happened to bring nothing new. */
        previous.waste->count--;
        previous.waste->bytes -= bytesOf(copy);
    }
    unlock(&sessionLock);
    return verdict != VERDICT_CHANGED;
}

uint64_t prepareDownload(const Event *copy)
{
    lock(&sessionLock);
    Holding previous = recall(keyOfRange(copy, false));
    unlock(&sessionLock);
    bool isUpdate = copy->construct && copy->construct->kind == CONSTRUCT_UPDATE;
    if (!previous.flow)
        return isUpdate && bytesOf(copy) > LARGEST_SPECULATIVE_HASH ? NOT_HASHED : 0;
    bool isKnownToDiffer = copy->device->info.hostAddressable && !areSidesEqual(copy);
    return isKnownToDiffer ? 0 : hashHostSide(copy);
}

void examineDownload(const Event *copy, Buffer *buffer, FlowRecord *flow, uint64_t executionTag, uint64_t prepared)
{
    uint64_t hash = prepared == NOT_HASHED ? NOT_HASHED : hashHostSide(copy);
    lock(&sessionLock);
    Holding previous = noteTransfer(copy, buffer, flow, hash);
    bool isRepeat = previous.flow && mayBeSame(previous.hash, hash) && prepared == hash && hash != NOT_HASHED;
    if (isRepeat) {
        Amount *waste = &flow->waste[previous.wasReturned ? CAUSE_RETURNED_AGAIN : CAUSE_RETURNED_UNCHANGED];
        addAmount(waste, bytesOf(copy));
        entryFor(keyOfRange(copy, false))->holding.waste = waste;
    }
    if (buffer)
        noteDownload(buffer, !isRepeat);
    if (isWhole(copy, buffer))
        buffer->returnerTag = executionTag + 1;
    unlock(&sessionLock);
}

static uintptr_t keyOfMapping(const Event *event, const Buffer *buffer)
{
    return keyOfRange(event, true) ^ (uintptr_t)buffer->isPrivate << 1;
}

void examineMapping(const Event *creation, Buffer *buffer)
{
    FlowRecord *flow = buffer->flow;
    bool isConstant = !LOAD(flow->mappings.count) && isConstantData(creation->host);
    lock(&sessionLock);
    flow->isConstant |= isConstant;
    addHostRange(flow, creation);
    flow->isPrivate = buffer->isPrivate;
    addAmount(&flow->mappings, creation->size);
    buffer->predecessor = recall(keyOfMapping(creation, buffer));
    const FlowRecord *earlier = buffer->predecessor.flow;
    if (earlier)
        linkOf(earlier, flow)->count++;
    /* The heap and the stack give one address to many variables. */
    if (earlier && earlier->variableKey == flow->variableKey && !buffer->isPrivate)
        addWaste(flow, CAUSE_ALLOCATED_AGAIN, creation->size);
    unlock(&sessionLock);
}

void examineUnmapping(const Event *removal, Buffer *buffer, FlowRecord *flow, uint64_t executionTag)
{
    bool isAddressable = removal->device->info.hostAddressable;
    lock(&sessionLock);
    Holding last = buffer->latestCopy;
    bool wasJustReturned = buffer->returnerTag == executionTag + 1;
    bool isUntouched = wasJustReturned || (buffer->latestCopyEpoch == stateOf(removal->device)->writeEpoch &&
                                           buffer->reach != REACH_ANYONE && !buffer->hasPartialUploads);
    bool isWorthAsking = buffer->predecessor.flow || removal->size <= LARGEST_SPECULATIVE_SAMPLE;
    last.flow = last.hash == NOT_HASHED && !isUntouched ? NULL : last.flow;
    bool isSampled = last.flow && !isUntouched && (isAddressable || (isWorthAsking && drawSample(buffer->flow)));
    unlock(&sessionLock);
    last.verdict = !last.flow    ? VERDICT_UNKNOWN
                   : isUntouched ? VERDICT_SAME
                   : isSampled   ? verdictOf(hashDeviceSide(removal) == last.hash)
                                 : VERDICT_UNSAMPLED;
    lock(&sessionLock);
    flow->unmappingCount++;
    if (wasJustReturned && last.flow)
        addAmount(&last.flow->exitCopies, removal->size);
    buffer->flow->endsUnchanged += last.verdict == VERDICT_SAME;
    buffer->flow->endsChanged += last.verdict == VERDICT_CHANGED || last.verdict == VERDICT_UNKNOWN;
    last.flow = buffer->flow;
    remember(keyOfMapping(removal, buffer), last);
    unlock(&sessionLock);
}
