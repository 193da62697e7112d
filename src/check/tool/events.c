/* Follows the core's events. */
#include "check/tool/host.h"
#include "check/tool/links.h"

#include "image/library.h"
#include "mapping/construct.h"

#include <string.h>

THREAD_LOCAL const Construct *runningConstruct;
THREAD_LOCAL bool isConstructWatched;
THREAD_LOCAL bool isInRuntime;

/* Of declare-target variables, by host address. */
static Index initialValues;

Moment momentOf(const Construct *construct)
{
    if (construct)
        return (Moment){keepText(construct->place), (uintptr_t)construct->callSite - 1};
    return (Moment){NULL, (uintptr_t)toolCore->routineCallSite() - 1};
}

static bool isNamed(const char *name)
{
    return name && !strstr(name, ";unknown;");
}

/* flang names an allocatable's descriptor, and not the data that follows it in the list. */
static const char *nameFor(const Event *event)
{
    const char *name = event->name;
    if (isNamed(name) || !event->construct)
        return name;
    FOR_EACH (item, event->construct->items) {
        name = isNamed(item->name) ? item->name : name;
        if (item->begin == event->host && item->size)
            break;
    }
    return name;
}

static Link *addLinkFor(const Event *event, LinkKind kind)
{
    Link *link = addLink(kind, (Range){event->deviceAddress, event->deviceAddress + event->size}, nameFor(event),
                         kind == LINK_GLOBAL ? (Moment){0} : momentOf(event->construct));
    if (link && link->home && kind != LINK_GLOBAL && kind != LINK_ASSOCIATION)
        openSection(link->device);
    return link;
}

static Range ownPagesOf(Range host, HostBlock block)
{
    bool ownsFirst = block.ownsItsPages && host.begin == block.range.begin;
    bool ownsLast = block.ownsItsPages && host.end == block.range.end;
    return (Range){ownsFirst ? pageOf(host.begin) : alignUp(host.begin, PAGE_BYTES),
                   ownsLast ? alignUp(host.end, PAGE_BYTES) : pageOf(host.end)};
}

static void onCreate(const Event *event, LinkKind kind)
{
    Link *link = addLinkFor(event, kind);
    if (!link)
        return;
    Range host = {event->host, event->host + event->size};
    /* The base of what a mapper or a Fortran descriptor names may be some other object. */
    link->lead = event->value && event->value <= event->host ? event->host - event->value : 0;
    HostBlock block = findHostBlock(host.begin);
    if (block.range.end && host.end > block.range.end) {
        link->host = host;
        reportOversized(link, block.range);
        host.end = block.range.end;
    }
    link->host = kind == LINK_PRIVATE ? (Range){0, 0} : host;
    if (!link->home || kind == LINK_PRIVATE)
        return;
    followHost(link, host);
    link->ownPages = ownPagesOf(host, block);
    if (link->hostSeen && block.isWritable && sizeOf(link->ownPages))
        link->openPages = allocZeroed(sizeOf(pagesOf(host)) / PAGE_BYTES, 1);
    if (kind == LINK_GLOBAL)
        compareWithInitialValue(link, findExactly(&initialValues, host.begin));
}

static void onRemove(const Event *event, Index *index)
{
    Link *link = findExactly(index, event->deviceAddress);
    if (!link)
        return;
    if (link->kind == LINK_GLOBAL) { /* its library is about to go */
        releaseMarks(link->host);
    } else if (link->home) {
        if (link->hostSeen)
            surveyDevice(link, (Range){0, sizeOf(link->host)}, true);
        checkEdges(link);
    }
    retireLink(link, momentOf(event->construct));
}

static void onRegister(const Contents *contents)
{
    needsUnifiedMemory |= (contents->requirements & REQUIRES_UNIFIED_SHARED_MEMORY) != 0;
    FOR_EACH (symbol, contents->symbols) {
        if (symbol->kind != SYMBOL_VARIABLE || !symbol->host || findExactly(&initialValues, symbol->host))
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

static void enterRuntime(const Event *event)
{
    isInRuntime = true;
    suspendStretch();
    runningConstruct = event->construct;
    isConstructWatched = shouldWatchConstruct(event->construct ? event->construct->callSite : NULL);
}

static void leaveRuntime(const Event *event)
{
    isInRuntime = false;
    runningConstruct = NULL;
    /* A nowait construct ends on some other thread than the program's. */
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
    if (isTransfer)
        (event->isEnd ? endTransfer : beginTransfer)(event);
    if (isOutermost && event->isEnd)
        leaveRuntime(event);
}

static void dispatch(const Event *event)
{
    switch (event->kind) {
    case EVENT_REGISTER:
        onRegister(&event->library->contents);
        break;
    case EVENT_UNREGISTER:
        onUnregister(event->library->extent);
        break;
    case EVENT_HOST_FALLBACK:
        FETCH_ADD(tally->hostFallbacks, event->text != NULL);
        isInRuntime = false;
        endStretch();
        break;
    case EVENT_MAP_CREATE:
        onCreate(event, LINK_MAPPING);
        break;
    case EVENT_PRIVATE_CREATE:
        onCreate(event, LINK_PRIVATE);
        break;
    case EVENT_ASSOCIATE:
        onCreate(event, event->name ? LINK_GLOBAL : LINK_ASSOCIATION);
        break;
    case EVENT_USER_ALLOC:
        addLinkFor(event, LINK_USER_BLOCK);
        break;
    case EVENT_MAP_REMOVE:
    case EVENT_PRIVATE_REMOVE:
    case EVENT_DISASSOCIATE:
        onRemove(event, &liveLinks);
        break;
    case EVENT_USER_FREE:
        onRemove(event, &userBlocks);
        break;
    case EVENT_ATTACH:
        noteAttachment(event);
        break;
    case EVENT_LAUNCH:
        FETCH_ADD(tally->launches, !event->isEnd);
        FETCH_ADD(tally->watchedLaunches, !event->isEnd && isConstructWatched);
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
    dispatch(event);
    leaveChecker();
    errno = savedError;
}
