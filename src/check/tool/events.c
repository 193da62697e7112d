/* Follows the core's events. */
#include "check/tool/buffers.h"
#include "check/tool/host.h"
#include "check/tool/order/hooks.h"

#include "dialect/names.h"
#include "image/library.h"
#include "mapping/construct.h"

#include <string.h>

THREAD_LOCAL const Construct *runningConstruct;
THREAD_LOCAL bool isConstructWatched;
THREAD_LOCAL bool isInRuntime;
bool usesPinnedMemory;
bool wasOpenAccLatest;

/* Of declare-target variables, by host address. */
static Index initialValues;
static bool hasUnlistedVariables;

Site siteOf(const Construct *construct)
{
    if (construct)
        return (Site){keepText(construct->place), (uintptr_t)construct->callSite - 1, keepText(construct->kernelName)};
    return (Site){.call = (uintptr_t)toolCore->routineCallSite() - 1};
}

static Buffer *addBufferFor(const Event *event, BufferKind kind)
{
    Buffer *buffer = addBuffer(kind, (Range){event->deviceAddress, event->deviceAddress + event->size}, event->name,
                               kind == BUFFER_GLOBAL ? (Site){0} : siteOf(event->construct));
    if (!buffer || !buffer->home || kind == BUFFER_GLOBAL || kind == BUFFER_ASSOCIATION)
        return buffer;
    buffer->isStatic = isImageStorage(buffer->home);
    if (!buffer->isStatic && !isValueStorage(buffer->home))
        fillAsUnwritten(buffer->device);
    return buffer;
}

static Range ownPagesOf(Range host, HostBlock block)
{
    bool ownsFirst = block.ownsItsPages && host.begin == block.range.begin;
    bool ownsLast = block.ownsItsPages && host.end == block.range.end;
    return (Range){ownsFirst ? pageOf(host.begin) : alignUp(host.begin, PAGE_BYTES),
                   ownsLast ? alignUp(host.end, PAGE_BYTES) : pageOf(host.end)};
}

/* clang joins the members that a directive names in an item without a name, whose base is their struct. Gives the name
 * of one of them, or null if this is no such item. */
static const char *nameOfMember(const Construct *construct, Range host)
{
    FOR_EACH (item, construct->items)
        if (isWithin(item->begin, host) && item->size && !isNameless(item->name))
            return item->name;
    FOR_EACH (attach, construct->attaches)
        if (isWithin(attach->pointer, host) && !isNameless(construct->items.at[attach->pointee].name))
            return construct->items.at[attach->pointee].name;
    return NULL;
}

/* GCC's item for them has no name either, but its event has the first member's. */
static bool spansGccMembers(const Event *event)
{
    FOR_EACH (item, event->construct->items)
        if ((item->flags & MAP_SPANS_MEMBERS) && item->begin == event->host)
            return event->construct->gcc.convention != FERRY_CALL_LLVM;
    return false;
}

static void learnVariable(Buffer *buffer, const Event *event)
{
    /* Each of these searches the list, which a mapper can make very long. */
    if (!event->construct || !event->name || event->construct->items.count > LONG_LIST)
        return;
    if (isFlangName(event->name)) {
        learnFortranVariable(buffer, event);
    } else if (spansGccMembers(event)) {
        buffer->isNamedByMember = true;
    } else if (isNameless(event->name)) {
        buffer->name = keepText(nameOfMember(event->construct, (Range){event->host, event->host + event->size}));
        buffer->isNamedByMember = buffer->name;
    }
}

static void findEarlyChanges(Buffer *global)
{
    const uint8_t *known = findExactly(&initialValues, global->host.begin);
    uint8_t *guessed = known || !hasGccCode ? NULL : guessInitialValue(global->host, global->home);
    compareWithInitialValue(global, known ? known : guessed);
    free(guessed);
}

/* A data region's items are held instead. */
static bool isLocalDeclare(const Construct *construct)
{
    return construct && isOpenAcc(construct) && construct->gcc.isStructured && !(construct->itemFlags & MAP_HOLD);
}

/* GCC drops a `declare target` variable from a list unless it has `always`. If it does not list such variables, this
 * one seems absent although its counterpart has values. */
static bool mayBeDeclared(const Construct *construct, Range host)
{
    if (!hasUnlistedVariables || !construct || construct->gcc.convention != FERRY_CALL_GCC_OPENMP)
        return false;
    FOR_EACH (item, construct->items)
        if ((item->flags & (MAP_ALWAYS | MAP_AUXILIARY)) == MAP_ALWAYS && rangesOverlap(rangeOf(item), host))
            return true;
    return false;
}

static void onCreate(const Event *event, BufferKind kind)
{
    Buffer *buffer = addBufferFor(event, kind);
    if (!buffer)
        return;
    learnVariable(buffer, event);
    buffer->isOpenAcc = wasOpenAccLatest;
    buffer->isDeclaredLocal = isLocalDeclare(event->construct);
    Range host = {event->host, event->host + event->size};
    /* The base of what a mapper or a Fortran descriptor names may be some other object. */
    buffer->baseOffset = event->value && event->value <= event->host ? event->host - event->value : 0;
    HostBlock block = findHostBlock(host.begin);
    if (block.range.end && host.end > block.range.end) {
        buffer->host = host;
        reportOversized(buffer, block.range);
        host.end = block.range.end;
    }
    if (kind == BUFFER_PRIVATE)
        buffer->host = (Range){0, 0};
    else
        setOriginal(buffer, host);
    if (!block.range.end && isConstructWatched && event->construct && event->construct->kind == CONSTRUCT_ENTER_DATA)
        buffer->frame = findFrameOf(host.begin);
    if (!buffer->home || kind == BUFFER_PRIVATE)
        return;
    if (buffer->isStatic && !mayBeDeclared(event->construct, host))
        beginStaticMapping(buffer);
    followHost(buffer, host);
    buffer->ownPages = ownPagesOf(host, block);
    if (buffer->hostSnapshot && block.isWritable && sizeOf(buffer->ownPages))
        buffer->openPages = allocZeroed(sizeOf(pagesOf(host)) / PAGE_BYTES, 1);
    if (kind == BUFFER_GLOBAL)
        findEarlyChanges(buffer);
}

static void onRemove(const Event *event, Index *index)
{
    Buffer *buffer = findExactly(index, event->deviceAddress);
    if (!buffer)
        return;
    followOrder(event);
    if (buffer->kind == BUFFER_GLOBAL) { /* its library is about to go */
        releaseMarks(buffer->host);
    } else if (buffer->home) {
        if (buffer->hostSnapshot)
            findDeviceChanges(buffer, (Range){0, sizeOf(buffer->host)}, true);
        checkEdges(buffer);
    }
    retireBuffer(buffer, siteOf(event->construct));
    if (buffer->isStatic)
        endStaticMapping(buffer);
}

static void onRegister(const Library *library)
{
    const Contents *contents = &library->contents;
    if (library->isHostCode)
        STORE(hasGccCode, true);
    hasUnlistedVariables |= library->isHostCode && !library->listsVariables;
    needsUnifiedMemory |= (contents->requirements & REQUIRES_UNIFIED_SHARED_MEMORY) != 0;
    FOR_EACH (image, contents->images) {
        FETCH_ADD(counters->cpuImages, image->plugin == PLUGIN_HOST);
        FETCH_ADD(counters->otherImages, image->plugin != PLUGIN_HOST);
    }
    FOR_EACH (symbol, contents->symbols) {
        if (library->isHostCode || symbol->kind != SYMBOL_VARIABLE || !symbol->host ||
            findExactly(&initialValues, symbol->host))
            continue;
        void *value = memcpy(resizeArray(NULL, symbol->size, 1), (const void *)symbol->host, symbol->size);
        insertKey(&initialValues, symbol->host, value);
    }
}

static void onUnregister(Range extent)
{
    releaseMarks(extent);
    for (IndexHit hit; (hit = findAbove(&initialValues, extent.begin)).value && hit.key < extent.end;) {
        removeKey(&initialValues, hit.key);
        free(hit.value);
    }
}

/* `reason` is null if the program asked for the host. */
static void onHostFallback(const char *reason)
{
    FETCH_ADD(counters->hostRequests, !reason);
    if (reason)
        reportReason(CAUSE_NO_DEVICE, reason);
    isInRuntime = false;
    endStretch();
}

static void onLaunch(void)
{
    FETCH_ADD(counters->launches, 1);
    FETCH_ADD(counters->watchedLaunches, isConstructWatched);
    if (isConstructWatched && runningConstruct && !needsUnifiedMemory) {
        noteRegionValues();
        findFirstprivateScalars();
    }
}

static void enterRuntime(const Event *event)
{
    isInRuntime = true;
    suspendStretch();
    runningConstruct = event->construct;
    wasOpenAccLatest = event->construct ? isOpenAcc(event->construct) : wasOpenAccLatest;
    /* A directive is new again when it first meets pending work, as after a long loop whose wait is missing. */
    const Construct *construct = event->construct;
    isConstructWatched =
        shouldWatchConstruct(construct ? (const char *)construct->callSite + overtakesQueuedWork(construct) : NULL);
}

static void leaveRuntime(const Event *event)
{
    isInRuntime = false;
    runningConstruct = NULL;
    /* A nowait construct ends inside its task, which may be on any thread. */
    if (isConstructWatched && !(event->construct && event->construct->isNowait))
        beginStretch();
    else
        endStretch();
    isConstructWatched = false;
}

static void readSpan(const Event *event)
{
    bool isTransfer = event->kind >= EVENT_COPY_TO_DEVICE && event->kind <= EVENT_FILL;
    bool isOutermost = event->kind == EVENT_CONSTRUCT || (isTransfer && !event->construct);
    if (isOutermost && !event->isEnd)
        enterRuntime(event);
    if (isTransfer) {
        (event->isEnd ? endTransfer : beginTransfer)(event);
        followScalarCopy(event);
    }
    if (!event->isEnd)
        followQueues(event);
    if (isTransfer || isOutermost)
        followOrder(event);
    if (event->isEnd)
        followQueues(event);
    if (isOutermost && event->isEnd)
        leaveRuntime(event);
}

static void dispatch(const Event *event)
{
    switch (event->kind) {
    case EVENT_REGISTER:
        onRegister(event->library);
        break;
    case EVENT_UNREGISTER:
        onUnregister(event->library->extent);
        break;
    case EVENT_HOST_FALLBACK:
        onHostFallback(event->text);
        break;
    case EVENT_LEFT_TO_LIBGOMP:
        reportReason(CAUSE_LEFT_TO_LIBGOMP, event->text);
        break;
    case EVENT_FAILURE_EXIT:
        reportReason(CAUSE_RUNTIME_ERROR, event->text);
        break;
    case EVENT_MAP_CREATE:
        onCreate(event, BUFFER_MAPPING);
        followOrder(event);
        break;
    case EVENT_MAP_RETAIN:
        followOrder(event);
        break;
    case EVENT_PRIVATE_CREATE:
        onCreate(event, BUFFER_PRIVATE);
        break;
    case EVENT_ASSOCIATE:
        onCreate(event,
                 event->name || isImageStorage(homeOf(event->deviceAddress)) ? BUFFER_GLOBAL : BUFFER_ASSOCIATION);
        break;
    case EVENT_USER_ALLOC:
        if (event->value != FERRY_MEMORY_DEVICE)
            STORE(usesPinnedMemory, true);
        addBufferFor(event, BUFFER_USER_BLOCK);
        break;
    case EVENT_MAP_REMOVE:
    case EVENT_PRIVATE_REMOVE:
    case EVENT_DISASSOCIATE:
        onRemove(event, &liveBuffers);
        break;
    case EVENT_USER_FREE:
        onRemove(event, &userBlocks);
        break;
    case EVENT_ATTACH:
    case EVENT_DETACH:
        noteAttachment(event);
        break;
    case EVENT_LAUNCH:
        if (!event->isEnd) {
            onLaunch();
            followQueues(event);
        }
        break;
    default:
        readSpan(event);
        break;
    }
}

void readEvent(const Event *event)
{
    if (isForkedChild)
        return;
    int savedError = errno;
    enterChecker();
    followLifetimes(event);
    dispatch(event);
    leaveChecker();
    errno = savedError;
}
