#include "readers/info.h"

#include "device/kernel.h"
#include "dialect/names.h"
#include "image/library.h"
#include "mapping/terms.h"
#include "support/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    INFO_ARGUMENTS = 0x1,
    INFO_EXISTS = 0x2,
    INFO_TABLE = 0x4,
    INFO_CHANGED = 0x8,
    INFO_LAUNCHES = 0x10,
    INFO_TRANSFERS = 0x20,
    INFO_ABSENT = 0x40,
};

static uint32_t infoMask;

static bool shows(uint32_t bit)
{
    return (LOAD(infoMask) & bit) || (options.debug && bit != INFO_TABLE);
}

/* One write, so that the lines of threads and of MPI ranks do not mix. */
PRINTF_LIKE(2) static void printLine(const Device *device, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length >= 0) {
        fprintf(stderr, "omptarget device %d info: %s\n", device->number, text);
        free(text);
    }
}

typedef struct {
    char text[16];
} CountText;

static CountText dynamicCount(uint32_t count, bool isPermanent)
{
    CountText shown = {"INF"};
    if (!isPermanent)
        snprintf(shown.text, sizeof shown.text, "%u", count);
    return shown;
}

void printTable(MappingTable *table, const Construct *after)
{
    const Device *device = table->device;
    SourcePlace place = parseConstructPlace(after ? after->place : NULL);
    flockfile(stderr);
    if (after)
        printLine(device,
                  "%s Host-Device pointer mappings after block at %.*s:%u:%u:", termsOf(isOpenAcc(after))->language,
                  SPAN_ARGUMENTS(place.file), place.line, place.column);
    else
        printLine(device, "OpenMP Host-Device pointer mappings:");
    printLine(device, "%-18s %-18s %-8s %-11s %-12s %s", "Host Ptr", "Target Ptr", "Size (B)", "DynRefCount",
              "HoldRefCount", "Declaration");
    FOR_EACH_HIT (hit, &table->byBegin) {
        EntryView view;
        if (!viewEntry(entryOf(hit), &view) || !isPresentIn(view.seen.state))
            continue;
        place = parseItemPlace(survivingName(view.name));
        printLine(device, "0x%016zx 0x%016zx %-8zu %-11s %-12u %.*s at %.*s:%u:%u", view.seen.host.begin, view.device,
                  view.seen.host.end - view.seen.host.begin,
                  dynamicCount(view.seen.state.dynamic, isPermanent(view.seen.state)).text, view.seen.state.hold,
                  SPAN_ARGUMENTS(place.name), SPAN_ARGUMENTS(place.file), place.line, place.column);
    }
    funlockfile(stderr);
}

static void printArgument(const Construct *construct, const MapItem *item)
{
    SourcePlace name = parseItemPlace(item->name);
    const char *term = wordClause(item->flags, construct->kind, isOpenAcc(construct));
    bool isImplicit = (item->flags & MAP_IMPLICIT) || isImplicitName(item->name);
    Span clause = isOpenAcc(construct) && name.note.length && !isImplicit ? name.note : (Span){term, (int)strlen(term)};
    printLine(construct->table->device, "%.*s(%.*s)[%zu]%s", SPAN_ARGUMENTS(clause), SPAN_ARGUMENTS(name.name),
              item->size, isImplicit ? " (implicit)" : "");
}

static void printArguments(const Construct *construct)
{
    static const char *const actions[][2] = {
        {"Entering", "kernel"}, {"Entering", "data region"}, {"Exiting", "data region"}, {"Updating", "data"}};
    SourcePlace place = parseConstructPlace(construct->place);
    Span words = isOpenAcc(construct) ? wordDirective(construct->kind, &construct->gcc, place) : (Span){"", 0};
    size_t count = 0;
    FOR_EACH (item, construct->clauses)
        count += !isTemporaryName(item->name);
    flockfile(stderr);
    printLine(
        construct->table->device, "%s %s %s%s%.*s%s at %.*s:%u:%u with %zu arguments:", actions[construct->kind][0],
        termsOf(isOpenAcc(construct))->language, actions[construct->kind][1], words.length ? " (" : "",
        SPAN_ARGUMENTS(words), words.length ? ")" : "", SPAN_ARGUMENTS(place.file), place.line, place.column, count);
    FOR_EACH (item, construct->clauses)
        if (!isTemporaryName(item->name))
            printArgument(construct, item);
    funlockfile(stderr);
}

static void printEntry(const Event *event, uint32_t bit, const char *action, const char *change)
{
    if (shows(bit))
        printLine(event->device,
                  "%s with HstPtrBase=0x%016zx, HstPtrBegin=0x%016zx, TgtPtrBegin=0x%016zx, Size=%zu, "
                  "DynRefCount=%s%s, HoldRefCount=%u, Name=%.*s",
                  action, event->value ? event->value : event->host, event->host, event->deviceAddress, event->size,
                  dynamicCount(event->counts.dynamic, event->counts.arePermanent).text, change, event->counts.hold,
                  SPAN_ARGUMENTS(itemName(event->name)));
}

static void printCopy(const Event *event)
{
    size_t size = event->size * maxSize(event->rows.count, 1);
    Span name = itemName(event->name);
    if (event->kind == EVENT_COPY_TO_DEVICE)
        printLine(event->device,
                  "Copying data from host to device, HstPtr=0x%016zx, TgtPtr=0x%016zx, Size=%zu, Name=%.*s",
                  event->host, event->deviceAddress, size, SPAN_ARGUMENTS(name));
    else if (event->kind == EVENT_COPY_FROM_DEVICE)
        printLine(event->device,
                  "Copying data from device to host, TgtPtr=0x%016zx, HstPtr=0x%016zx, Size=%zu, Name=%.*s",
                  event->deviceAddress, event->host, size, SPAN_ARGUMENTS(name));
    else
        printLine(event->device, "Copying data to device %d, SrcPtr=0x%016zx, DstPtr=0x%016zx, Size=%zu",
                  event->peer->number, event->deviceAddress, event->value, size);
}

static void printLaunch(const Event *event)
{
    static const char *const modes[] = {[MODE_BARE] = "bare",
                                        [MODE_GENERIC] = "Generic",
                                        [MODE_SPMD] = "SPMD",
                                        [MODE_GENERIC_SPMD] = "Generic-SPMD",
                                        [MODE_SPMD_NO_LOOP] = "SPMD-No-Loop"};
    const FerryLaunch *launch = event->launch;
    if (event->device->info.vendor == FERRY_VENDOR_CPU)
        printLine(event->device, "Launching kernel %s on the CPU", event->kernel->name);
    else
        printLine(event->device, "Launching kernel %s with [%u,%u,%u] blocks and [%u,%u,%u] threads in %s mode",
                  event->kernel->name, launch->blocks[0], launch->blocks[1], launch->blocks[2], launch->threads[0],
                  launch->threads[1], launch->threads[2], modes[event->kernel->traits.mode]);
}

static void printInfo(const Event *event)
{
    if (event->isEnd) {
        if (event->kind == EVENT_CONSTRUCT && shows(INFO_TABLE))
            printTable(event->construct->table, event->construct);
        return;
    }
    switch (event->kind) {
    case EVENT_CONSTRUCT:
        if (shows(INFO_ARGUMENTS))
            printArguments(event->construct);
        break;
    case EVENT_MAP_CREATE:
    case EVENT_ASSOCIATE:
        printEntry(event, INFO_CHANGED, "Creating new map entry", "");
        break;
    case EVENT_MAP_RETAIN:
        printEntry(event, INFO_EXISTS, "Mapping exists", " (incremented)");
        break;
    case EVENT_MAP_RELEASE:
        printEntry(event, INFO_EXISTS, "Mapping exists", " (decremented)");
        break;
    case EVENT_MAP_REMOVE:
    case EVENT_DISASSOCIATE:
        printEntry(event, INFO_CHANGED, "Removing map entry", "");
        break;
    case EVENT_MAP_ABSENT:
        if (shows(INFO_ABSENT))
            printLine(event->device, "Mapping does not exist for HstPtrBegin=0x%016zx, Size=%zu, Name=%.*s",
                      event->host, event->size, SPAN_ARGUMENTS(itemName(event->name)));
        break;
    case EVENT_COPY_TO_DEVICE:
    case EVENT_COPY_FROM_DEVICE:
    case EVENT_COPY_BETWEEN:
        if (shows(INFO_TRANSFERS))
            printCopy(event);
        break;
    case EVENT_PINNED_RESULT:
        if (shows(INFO_TRANSFERS))
            printLine(event->device,
                      "Reducing in pinned host memory, with no copy, HstPtr=0x%016zx, Size=%zu, Name=%.*s", event->host,
                      event->size, SPAN_ARGUMENTS(itemName(event->name)));
        break;
    case EVENT_LAUNCH:
        if (shows(INFO_LAUNCHES))
            printLaunch(event);
        break;
    default:
        break;
    }
}

void setInfoMask(uint32_t mask)
{
    STORE(infoMask, mask);
    if (mask)
        addEventReader(printInfo, READS_STORY);
}

static void printDebug(const Event *event)
{
    int number = event->device ? event->device->number : -1;
    if (event->isEnd)
        return;
    switch (event->kind) {
    case EVENT_REGISTER:
        debug("registered %s: %zu images, %zu kernels and variables, requirements %#zx", libraryName(event->library),
              event->library->contents.images.count, event->library->contents.symbols.count,
              event->library->contents.requirements);
        break;
    case EVENT_UNREGISTER:
        debug("unregistered %s", libraryName(event->library));
        break;
    case EVENT_DEVICE_START:
        debug("starting device %d", number);
        break;
    case EVENT_IMAGE_LOAD:
    case EVENT_IMAGE_UNLOAD:
        debug("%s the image of %s on device %d", event->kind == EVENT_IMAGE_LOAD ? "loading" : "unloading",
              libraryName(event->library), number);
        break;
    case EVENT_HOST_FALLBACK:
        debug("%s is left to the host: %s", constructKindName(event->construct->kind),
              event->text ? event->text : "as requested");
        break;
    case EVENT_PRIVATE_CREATE:
        debug("%zu private bytes for %.*s at %#zx", event->size, SPAN_ARGUMENTS(itemName(event->name)),
              event->deviceAddress);
        break;
    case EVENT_ATTACH:
        debug("attached the pointer at %#zx: its copy at %#zx holds %#zx", event->host, event->deviceAddress,
              event->value);
        break;
    case EVENT_USER_ALLOC:
    case EVENT_USER_FREE:
        debug("%s %zu bytes at %#zx on device %d", event->kind == EVENT_USER_ALLOC ? "allocated" : "freed", event->size,
              event->deviceAddress, number);
        break;
    case EVENT_WAIT:
        debug("waiting for queue %u of device %d", event->queue->id, number);
        break;
    default:
        break;
    }
}

void startDebugText(void)
{
    addEventReader(printInfo, READS_STORY);
    addEventReader(printDebug, READS_STORY);
}
