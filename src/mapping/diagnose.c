#include "mapping/diagnose.h"

#include "mapping/terms.h"
#include "support/log.h"

#include <stdio.h>
#include <string.h>

/* A variable's name is at most this many items before its data. */
enum { DESCRIPTOR_ITEMS = 8 };

typedef enum { WARNING_PARTLY_MAPPED, WARNING_COUNTED_ONCE, WARNING_KIND_COUNT } WarningKind;

DEFINE_LOCK(warningLock, RANK_LEAF, NULL); /* guards changes to the next */
static Index warnedDirectives[WARNING_KIND_COUNT];

typedef struct {
    char text[512];
} Description;

void (*nameGccConstruct)(Construct *construct);

static void requireNames(const Construct *construct)
{
    if (construct->gcc.convention && !construct->place)
        nameGccConstruct((Construct *)construct);
}

const char *shownNameOf(const Construct *construct, const MapItem *item)
{
    const char *name = nameOfItem(construct, item);
    if (!name || !isNameless(name))
        return name;
    const MapItem *first = item - minSize((size_t)(item - construct->items.at), DESCRIPTOR_ITEMS);
    for (const MapItem *other = item; other-- > first;)
        if (namesDescriptorOf(other->name, name))
            return other->name;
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

static Description describeEntry(const Construct *construct, const Sighting *seen)
{
    EntryView view;
    bool isSame = viewEntry(seen->mapping, &view) && view.seen.state.generation == seen->state.generation;
    const char *name = isSame ? survivingName(view.name) : NULL;
    /* Nobody had asked for names when it was mapped. */
    return describeRange(!name && construct->gcc.convention ? "an earlier section" : name, seen->host.begin,
                         seen->host.end - seen->host.begin);
}

static const char *adviseOnAbsence(const Construct *construct)
{
    if (!isOpenAcc(construct))
        return "map it earlier, with target enter data or an enclosing target data, or drop the modifier";
    if (construct->gcc.routine)
        return "put it on the device earlier, with acc_copyin, acc_create or a data directive";
    if (construct->kind == CONSTRUCT_UPDATE)
        return "put it on the device earlier, with acc enter data or an enclosing acc data, or add if_present";
    return "put it on the device earlier, with copyin or create in acc enter data or an enclosing acc data";
}

/* Other compilers take `present(p)` for what a C pointer leads to. GCC takes it for the pointer. */
static bool isPointerToPresentData(const Construct *construct, const MapItem *item)
{
    Span name = itemName(item->name);
    uintptr_t value;
    if (!construct->gcc.convention || construct->gcc.routine || item->size != sizeof value || isNameless(item->name) ||
        isFlangName(item->name) || name.begin[name.length - 1] == ']')
        return false;
    memcpy(&value, (const void *)item->begin, sizeof value);
    return value < UINTPTR_MAX &&
           lookupMapping(construct->table, (Range){value, value + 1}, &(Sighting){0}) == MATCH_INSIDE;
}

/* gfortran gives the size of a strided array as if its last stride were whole, and as negative if it runs backwards. */
#define STRIDED_ADVICE "if it is a section with strides, such as a row, pass the whole array or a contiguous copy"

static bool isFromGfortran(const Construct *construct, const MapItem *item)
{
    return construct->gcc.convention && isFlangName(item->name);
}

Status failToMap(const Construct *construct, const MapItem *item, Finding finding, const Sighting *seen)
{
    requireNames(construct);
    Description wanted = describeItem(construct, item);
    const char *inPresent = termsOf(isOpenAcc(construct))->inPresent;
    if (finding == FOUND_SATURATED)
        return fail(FERRY_UNSUPPORTED,
                    "%s is in use by too many constructs at once: the limits are %d running, and %d with ompx_hold",
                    wanted.text, PIN_LIMIT, UINT16_MAX);
    if (finding != FOUND_PARTIAL) {
        fail(FERRY_FAILED, "%s %s, but is not mapped on the device", wanted.text, inPresent);
        if (isPointerToPresentData(construct, item))
            return addAdvice(FERRY_FAILED,
                             "what it points to is present, but GCC takes a bare name for the pointer itself; write "
                             "%.*s[0:length]",
                             SPAN_ARGUMENTS(itemName(item->name)));
        return addAdvice(FERRY_FAILED, "%s", adviseOnAbsence(construct));
    }
    fail(FERRY_FAILED, "%s %s%s\n  mapped: %s", wanted.text, item->flags & MAP_PRESENT ? inPresent : "",
         item->flags & MAP_PRESENT ? ", but is only partly mapped"
                                   : "overlaps a mapped section and extends beyond it; a mapping cannot be extended",
         describeEntry(construct, seen).text);
    bool mayBeStrided = isFromGfortran(construct, item) && item->begin > seen->host.begin;
    return addAdvice(FERRY_FAILED, "%s%s",
                     isOpenAcc(construct)
                         ? "name the whole section in the first data clause, or delete the smaller one with acc exit "
                           "data before this"
                         : "map the whole section the first time, or unmap the smaller one before this construct",
                     mayBeStrided ? "; " STRIDED_ADVICE : "");
}

Status failBadRange(const Construct *construct, const MapItem *item)
{
    requireNames(construct);
    Span name = itemName(item->name);
    if (!item->begin) {
        fail(FERRY_FAILED, "%.*s (%zu bytes) begins at a null pointer", SPAN_ARGUMENTS(name), item->size);
        return addAdvice(FERRY_FAILED, "allocate it first, or give the section a length of 0");
    }
    fail(FERRY_FAILED, "%.*s at %#zx has %s size, %td bytes", SPAN_ARGUMENTS(name), item->begin,
         (ptrdiff_t)item->size < 0 ? "a negative" : "an impossible", (ptrdiff_t)item->size);
    if (isFlangName(item->name))
        return addAdvice(FERRY_FAILED, "check the section's bounds, and those of the array, for an overflow%s",
                         isFromGfortran(construct, item) ? "; " STRIDED_ADVICE : "");
    return addAdvice(FERRY_FAILED,
                     "a section is written [first:length]; check the length for a wrong sign or an overflow");
}

Status failToAllocate(const Construct *construct, Status status)
{
    requireNames(construct);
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

/* An inlined directive has several call sites, but without -g all directives have the same place. */
static bool isFirstWarning(const Construct *construct, WarningKind kind)
{
    const void *directive = parseConstructPlace(construct->place).line ? construct->place : construct->callSite;
    uintptr_t key = maxSize((uintptr_t)directive, 1);
    lock(&warningLock);
    bool isFirst = !findExactly(&warnedDirectives[kind], key);
    if (isFirst)
        insertKey(&warnedDirectives[kind], key, &warnedDirectives[kind]);
    unlock(&warningLock);
    return isFirst;
}

static void warnWithLastFailure(const Construct *construct)
{
    addConstructContext(FERRY_FAILED, construct);
    say("warning: %s", failureText());
}

void warnPartlyMapped(const Construct *construct, const MapItem *item, const Sighting *lowest, size_t mappedBytes)
{
    if (!isFirstWarning(construct, WARNING_PARTLY_MAPPED))
        return;
    requireNames(construct);
    const char *name = item->name;
    FOR_EACH (listed, construct->items) /* the item is a copy */
        name = !name && listed->begin == item->begin && listed->size == item->size ? listed->name : name;
    fail(FERRY_FAILED, "%s is only partly mapped, so the directive acts on the %zu bytes that are\n  mapped: %s",
         describeRange(name, item->begin, item->size).text, mappedBytes, describeEntry(construct, lowest).text);
    warnWithLastFailure(construct);
}

void warnCountedOnce(const Construct *construct, const Use *use, bool isUnmapped, const char *otherPlace)
{
    if (!isFirstWarning(construct, WARNING_COUNTED_ONCE))
        return;
    Description entry = describeEntry(construct, &(Sighting){use->mapping, loadState(use->mapping), use->host});
    unsigned line = parseConstructPlace(survivingName(otherPlace)).line;
    char where[32] = "";
    if (line)
        snprintf(where, sizeof where, " on line %u", line);
    fail(FERRY_FAILED,
         "%s %s: a directive%s names it in several list items, and OpenMP 5.2 changes the reference count once per "
         "construct, where LLVM's runtime does so once per item",
         entry.text,
         isUnmapped ? "is unmapped here, but would stay mapped on LLVM"
                    : "stays mapped here, but would be unmapped on LLVM",
         where);
    addAdvice(FERRY_FAILED,
              "let the parts of one mapping enter and exit in the same groups, or each in its own directive");
    warnWithLastFailure(construct);
}

SourcePlace placeOfDirective(const char *place, const char *kernelName, const char *firstItem)
{
    SourcePlace source = parseConstructPlace(place), kernel = parseKernelName(kernelName);
    /* flang tells a region's line only in its kernel's name, and there a procedure is _QMmodulePname. */
    bool isMangled = strncmp(kernel.name.begin, "_Q", strlen("_Q")) == 0;
    if (!source.line && kernel.line && (isMangled || isFlangName(firstItem))) {
        const char *mark = isMangled ? memrchr(kernel.name.begin, 'P', (size_t)kernel.name.length) : NULL;
        source = kernel;
        if (mark)
            source.name = (Span){mark + 1, (int)(kernel.name.begin + kernel.name.length - mark - 1)};
        else if (isMangled)
            source.name = (Span){"the main program", sizeof "the main program" - 1};
    }
    /* It names no file either, but its variables do. */
    if (!hasFile(source))
        source.file = parseItemPlace(firstItem).file;
    return source;
}

Status addConstructContext(Status status, const Construct *construct)
{
    requireNames(construct);
    SourcePlace source = placeOfDirective(construct->place, construct->kernelName,
                                          construct->items.count ? construct->items.at[0].name : NULL);
    return addDirectiveContext(status, construct->kind, &construct->gcc, source, construct->table->device->number);
}

Status addDirectiveContext(Status status, ConstructKind kind, const GccTraits *traits, SourcePlace source, int device)
{
    Span directive = wordDirective(kind, traits, source);
    if (source.line == 0 && traits->convention && source.name.begin != unknownSpan.begin)
        return addContext(status, "%.*s in %.*s, on device %d (compile with -g for its line and variables)",
                          SPAN_ARGUMENTS(directive), SPAN_ARGUMENTS(source.name), device);
    if (source.line == 0)
        return addContext(status, "%.*s on device %d (compile with -g for its line and variables)",
                          SPAN_ARGUMENTS(directive), device);
    if (!hasFile(source))
        return addContext(status, "line %u: %.*s in %.*s, on device %d", source.line, SPAN_ARGUMENTS(directive),
                          SPAN_ARGUMENTS(source.name), device);
    return addContext(status, "%.*s:%u: %.*s in %.*s, on device %d", SPAN_ARGUMENTS(source.file), source.line,
                      SPAN_ARGUMENTS(directive), SPAN_ARGUMENTS(source.name), device);
}
