/* The places of a finding. Without -g a place has only its function, from the symbol table. */
#include "check/view/describe.h"
#include "check/view/results.h"

#include "dialect/names.h"
#include "support/elf.h"
#include "tools/text.h"
#include "tools/wording.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool beginsWith(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* `_ZN4Grid4stepEi` is `Grid::step`. A name with anything but plain identifiers stays as it is. */
static const char *demangle(const char *symbol)
{
    if (!symbol || !beginsWith(symbol, "_Z"))
        return symbol;
    const char *at = symbol + strlen("_Z"), *name = NULL;
    bool isNested = *at == 'N';
    at += strspn(at, "NKL");
    while (isdigit((unsigned char)*at) && (isNested || !name)) {
        char *begin;
        size_t wanted = strtoul(at, &begin, 10), length = strnlen(begin, wanted);
        name = keepText("%s%s%.*s", name ? name : "", name ? "::" : "", (int)length, begin);
        at = begin + length;
    }
    return name && (!isNested || *at == 'E') ? name : symbol;
}

static json_t *packPlace(Place place)
{
    if (!place.file && !place.function)
        return json_null();
    return json_pack("{s:o,s:o,s:o}", "file", packText(place.file), "line",
                     place.line ? json_integer(place.line) : json_null(), "function",
                     packText(demangle(place.function)));
}

typedef struct {
    uintptr_t address;
    const char *found;
} SymbolSearch;

static void considerSymbol(void *argument, const ElfSymbol *symbol)
{
    SymbolSearch *search = argument;
    if (symbol->type == STT_FUNC && search->address - symbol->address < symbol->size)
        search->found = keepText("%s", symbol->name);
}

/* Null for a runtime's code, and for what a compiler has outlined. */
static const char *functionAt(const Frame *frame)
{
    static const char *const systemPaths[] = {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"};
    static const char *const runtimes[] = {"libomp",   "libgomp",   "libgfortran", "libmpi",
                                           "libflang", "libstdc++", "libc.so",     "check-device"};
    static const char *const helpers[] = {"__", "_start", "_Fortran", "_ZN7Fortran", ".omp"};
    for (size_t at = 0; at < COUNT_OF(systemPaths); at++)
        if (beginsWith(frame->path, systemPaths[at]))
            return NULL;
    for (size_t at = 0; at < COUNT_OF(runtimes); at++)
        if (beginsWith(basename(frame->path), runtimes[at]))
            return NULL;
    SymbolSearch search = {frame->address, NULL};
    forEachSymbolInFile(frame->path, considerSymbol, &search);
    for (size_t at = 0; search.found && at < COUNT_OF(helpers); at++)
        if (beginsWith(search.found, helpers[at]))
            return NULL;
    return search.found ? wordFunction(keepText("%.*s", (int)strcspn(search.found, "."), search.found)) : NULL;
}

Directive directiveOf(const SavedSite *site)
{
    return (Directive){site->place, site->kernelName, site->call.path, site->call.address};
}

json_t *placeOfSite(const SavedSite *site)
{
    if (!*site->call.path)
        return json_null();
    Directive directive = directiveOf(site);
    Place place = findDirective(&directive);
    if (!place.file && !place.function)
        place.function = functionAt(&site->call);
    return packPlace(place);
}

static bool liesUnder(const Frame *frame, const char *directory)
{
    char *path = realpath(frame->path, NULL);
    bool isUnder = path && beginsWith(path, directory);
    free(path);
    return isUnder;
}

/* Some builds of these have debugging information. */
static bool isInGccRuntime(const Frame *frame)
{
    return beginsWith(basename(frame->path), "libgfortran.") || beginsWith(basename(frame->path), "libgomp.");
}

json_t *placesOfStack(const CallStack *calls, const char *ferryLibraries)
{
    json_t *stack = json_array();
    bool isInOutlinedCode = false;
    for (const Frame *frame = calls->frames; frame < calls->frames + FRAME_LIMIT; frame++) {
        if (!*frame->path || liesUnder(frame, ferryLibraries) || isInGccRuntime(frame))
            continue;
        Places places = findPlaces(frame->path, frame->address);
        const char *function = places.count ? NULL : functionAt(frame);
        if (function)
            places = (Places){.count = 1, .at = {{.function = function}}};
        for (const Place *place = places.at; place < places.at + places.count; place++) {
            /* Outlined code is called from frames that only repeat its directive's line. */
            if (!isInOutlinedCode)
                json_array_append_new(stack, packPlace(*place));
            isInOutlinedCode = !place->function;
        }
    }
    return stack;
}
