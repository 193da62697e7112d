#include "mapping/diagnose.h"

#include "support/log.h"

#include <stdio.h>
#include <string.h>

enum { WARNING_LIMIT = 8, DESCRIPTOR_ITEMS = 8 };

typedef struct {
    char text[512];
} Description;

/* flang names an array's descriptor, and gives the data only the same file, line and column. */
const char *shownNameOf(const Construct *construct, const MapItem *item)
{
    static const char unnamed[] = ";unknown;";
    const char *name = nameOfItem(construct, item);
    const char *gap = name ? strstr(name, unnamed) : NULL;
    if (!gap || gap == name)
        return name;
    size_t before = (size_t)(gap - name) + 1;
    const MapItem *first = item - minSize((size_t)(item - construct->items.at), DESCRIPTOR_ITEMS);
    for (const MapItem *other = first; other < item; other++) {
        const char *rest =
            other->name && strncmp(other->name, name, before) == 0 ? strchr(other->name + before, ';') : NULL;
        if (rest && strcmp(rest + 1, gap + strlen(unnamed)) == 0 && !strstr(other->name, unnamed))
            return other->name;
    }
    return name;
}

static Description describeRange(const char *name, uintptr_t begin, size_t size)
{
    Description description;
    Span span = name ? itemName(name) : (Span){"an unnamed item", sizeof "an unnamed item" - 1};
    snprintf(description.text, sizeof description.text, "%.*s (%zu bytes, [%#zx, %#zx))",
             (int)minSize((size_t)span.length, sizeof description.text - 100), span.begin, size, begin, begin + size);
    return description;
}

static Description describeItem(const Construct *construct, const MapItem *item)
{
    return describeRange(shownNameOf(construct, item), item->begin, item->size);
}

static Description describeEntry(const Sighting *seen)
{
    EntryView view;
    bool isSame = viewEntry(seen->mapping, &view) && view.seen.state.generation == seen->state.generation;
    return describeRange(isSame ? survivingName(view.name) : NULL, seen->host.begin, seen->host.end - seen->host.begin);
}

Status failToMap(const Construct *construct, const MapItem *item, Finding finding, const Sighting *seen)
{
    Description wanted = describeItem(construct, item);
    if (finding == FOUND_SATURATED)
        return fail(FERRY_UNSUPPORTED,
                    "%s is in use by too many constructs at once: the limits are %d running, and %d with ompx_hold",
                    wanted.text, PIN_LIMIT, UINT16_MAX);
    if (finding != FOUND_PARTIAL) {
        fail(FERRY_FAILED, "%s has the present modifier, but is not mapped on the device", wanted.text);
        return addAdvice(FERRY_FAILED,
                         "map it earlier, with target enter data or an enclosing target data, or drop the modifier");
    }
    fail(FERRY_FAILED, "%s %s\n  mapped: %s", wanted.text,
         item->flags & MAP_PRESENT ? "has the present modifier, but is only partly mapped"
                                   : "overlaps a mapped section and extends beyond it; a mapping cannot be extended",
         describeEntry(seen).text);
    return addAdvice(FERRY_FAILED,
                     "map the whole section the first time, or unmap the smaller one before this construct");
}

Status failBadRange(const MapItem *item)
{
    Span name = itemName(item->name);
    if (!item->begin) {
        fail(FERRY_FAILED, "%.*s (%zu bytes) begins at a null pointer", SPAN_ARGUMENTS(name), item->size);
        return addAdvice(FERRY_FAILED, "allocate it first, or give the section a length of 0");
    }
    fail(FERRY_FAILED, "%.*s at %#zx has %s size, %td bytes", SPAN_ARGUMENTS(name), item->begin,
         (ptrdiff_t)item->size < 0 ? "a negative" : "an impossible", (ptrdiff_t)item->size);
    return addAdvice(FERRY_FAILED,
                     "a section is written [first:length]; check the length for a wrong sign or an overflow");
}

Status failToAllocate(const Construct *construct, Status status)
{
    /* Small items are served first, so the largest that is still waiting is the likely cause. */
    const StorageRequest *culprit = construct->requests.at;
    FOR_EACH (request, construct->requests)
        if (!request->storage.address && (culprit->storage.address || request->storage.size > culprit->storage.size))
            culprit = request;
    const Use *use = &construct->uses.at[culprit->owner];
    const Device *device = construct->table->device;
    Description wanted = describeRange(shownNameOf(construct, &construct->items.at[use->firstItem]), use->host.begin,
                                       culprit->storage.size);
    if (status != FERRY_OUT_OF_MEMORY)
        return addContext(status, "allocating %s", wanted.text);
    addContext(status, "out of device memory for %s, with %zu of the device's %zu bytes in use by this program",
               wanted.text, LOAD(device->pool.chunks.totalBytes), device->info.memoryBytes);
    return addAdvice(status,
                     "check the section's length, unmap what is no longer needed, or work on the data in parts");
}

void warnPartlyMapped(const Construct *construct, const MapItem *item, const Sighting *seen)
{
    static const void *warnedSites[WARNING_LIMIT];
    for (size_t at = 0; at < WARNING_LIMIT; at++) {
        const void *site = NULL;
        if (__atomic_compare_exchange_n(&warnedSites[at], &site, construct->callSite, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED)) {
            fail(FERRY_FAILED, "%s is skipped, because only %s of it is mapped", describeItem(construct, item).text,
                 describeEntry(seen).text);
            addConstructContext(FERRY_FAILED, construct);
            say("warning: %s", failureText());
            return;
        }
        if (site == construct->callSite)
            return;
    }
}

Status addConstructContext(Status status, const Construct *construct)
{
    SourcePlace source = parseConstructPlace(construct->place);
    /* flang's data directives name no file, but their variables do. */
    if (!hasFile(source) && construct->items.count)
        source.file = parseItemPlace(construct->items.at[0].name).file;
    return addDirectiveContext(status, construct->kind, source, construct->table->device->number);
}

Status addDirectiveContext(Status status, ConstructKind kind, SourcePlace source, int device)
{
    static const char *const directives[] = {"target", "target data or enter data", "target data or exit data",
                                             "target update"};
    if (source.line == 0)
        return addContext(status, "%s on device %d (compile with -g for its line and variables)", directives[kind],
                          device);
    return addContext(status, "%.*s:%u: %s in %.*s, on device %d", SPAN_ARGUMENTS(source.file), source.line,
                      directives[kind], SPAN_ARGUMENTS(source.name), device);
}
