#include "tools/places.h"

#include "dialect/names.h"
#include "tools/debuginfo.h"
#include "tools/text.h"
#include "tools/wording.h"

#include <string.h>

static bool hasExtension(const char *file, const char *extensions)
{
    const char *extension = strrchr(basename(file), '.');
    return extension && strcasestr(extensions, keepText("%s ", extension));
}

bool isFixedFormFile(const char *file)
{
    return hasExtension(file, ".f .for .ftn .fpp .f77 ");
}

bool isFortranFile(const char *file)
{
    return isFixedFormFile(file) || hasExtension(file, ".f90 .f95 .f03 .f08 .f18 ");
}

bool isHeaderFile(const char *file)
{
    return !strchr(basename(file), '.') || hasExtension(file, ".h .hh .hpp .hxx .h++ .cuh .inl .ipp .tcc .tpp ");
}

bool isSystemFile(const char *file)
{
    static const char *const directories[] = {"/include/c++/", "/usr/include/", "/usr/local/include/", "/lib/clang/"};
    for (size_t at = 0; at < COUNT_OF(directories); at++)
        if (strstr(file, directories[at]))
            return true;
    return false;
}

/* Outlined regions have names that mean nothing to their authors. flang has a program's name in capitals. */
static const char *functionName(Dwarf_Die *scope)
{
    const char *name = dwarf_diename(scope);
    if (!name || strstr(name, "omp_outlined") || strstr(name, "__omp_offloading") || strstr(name, "..omp_par") ||
        strstr(name, "._omp_fn.") || strncmp(name, ".omp", strlen(".omp")) == 0)
        return NULL;
    if (strcmp(name, "MAIN__") == 0)
        return "the main program";
    bool isNamedProgram = dwarf_hasattr_integrate(scope, DW_AT_main_subprogram) && *name != '_';
    return isNamedProgram ? inLowerCase(name) : wordFunction(name);
}

/* Code that an optimiser has moved or merged has line 0, and the code that follows is the best guess. */
static Place lineAt(Dwarf_Die *unit, uint64_t address)
{
    enum { REACH = 64 };
    for (uint64_t at = address; at < address + REACH; at++) {
        Dwarf_Line *row = dwarf_getsrc_die(unit, at);
        int line = 0, column = 0;
        dwarf_lineno(row, &line);
        dwarf_linecol(row, &column);
        if (line > 0)
            return (Place){sourcePathIn(unit, dwarf_linesrc(row, NULL, NULL)), (unsigned)line, (unsigned)column, NULL};
    }
    return (Place){0};
}

typedef struct {
    uint64_t address;
    Place next; /* all but its function */
    Places places;
} Walk;

static void addPlace(Walk *walk, const char *function)
{
    walk->next.function = function;
    /* With too many, the outermost still comes last. */
    walk->places.count -= walk->places.count == PLACE_LIMIT;
    if (walk->next.file && walk->next.line)
        walk->places.at[walk->places.count++] = walk->next;
}

static bool mayHoldFunctions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module;
}

/* dwarf_getscopes gives up on the inlined functions that clang describes. */
static bool walkScopes(Walk *walk, Dwarf_Die *parent)
{
    Dwarf_Die scope;
    FOR_EACH_CHILD (&scope, parent) {
        int tag = dwarf_tag(&scope);
        bool holdsIt = dwarf_haspc(&scope, walk->address) > 0;
        /* gfortran describes a contained procedure inside its host, whose addresses are apart. */
        bool isInChild = (holdsIt || mayHoldFunctions(tag) || tag == DW_TAG_subprogram) && walkScopes(walk, &scope);
        if (!holdsIt && isInChild)
            return true;
        if (!holdsIt)
            continue;
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
            addPlace(walk, functionName(&scope));
        if (tag == DW_TAG_subprogram && dwarf_lowpc(&scope, &walk->places.code.begin) == 0)
            dwarf_highpc(&scope, &walk->places.code.end);
        if (tag == DW_TAG_inlined_subroutine)
            walk->next = (Place){fileAttribute(&scope, DW_AT_call_file), numberAttribute(&scope, DW_AT_call_line),
                                 numberAttribute(&scope, DW_AT_call_column), NULL};
        return true;
    }
    return false;
}

Places findPlaces(const char *modulePath, uint64_t offset)
{
    Walk walk = {.address = offset};
    Dwarf_Die unit;
    if (!modulePath || !findUnit(modulePath, offset, &unit))
        return walk.places;
    walk.next = lineAt(&unit, offset);
    if (!walkScopes(&walk, &unit))
        addPlace(&walk, NULL);
    return walk.places;
}

typedef struct {
    const char *name; /* a symbol, or a procedure's plain name */
    unsigned line;
    Place found;
    bool isAmbiguous;
} FunctionSearch;

static void searchFunctions(FunctionSearch *search, Dwarf_Die *parent)
{
    Dwarf_Die entry;
    FOR_EACH_CHILD (&entry, parent) {
        if (mayHoldFunctions(dwarf_tag(&entry)) || dwarf_tag(&entry) == DW_TAG_subprogram)
            searchFunctions(search, &entry);
        const char *name = dwarf_tag(&entry) == DW_TAG_subprogram ? dwarf_diename(&entry) : NULL;
        const char *symbol = name ? textAttribute(&entry, DW_AT_linkage_name) : NULL;
        bool isNamed = name && (strcmp(name, search->name) == 0 || (symbol && strcmp(symbol, search->name) == 0));
        const char *file = isNamed ? fileAttribute(&entry, DW_AT_decl_file) : NULL;
        if (!file || numberAttribute(&entry, DW_AT_decl_line) > search->line)
            continue;
        search->isAmbiguous |= search->found.file && strcmp(search->found.file, file) != 0;
        search->found = (Place){file, search->line, 0, functionName(&entry)};
    }
}

/* A line of the named function. Its file is null if there is no such function, or one in each of several files. */
static Place findInFunction(const char *modulePath, const char *name, unsigned line)
{
    FunctionSearch search = {.name = name, .line = line};
    Dwarf *dwarf = modulePath ? openDebugInfo(modulePath) : NULL;
    Dwarf_Die unit;
    FOR_EACH_UNIT (&unit, dwarf)
        searchFunctions(&search, &unit);
    return search.isAmbiguous ? (Place){0} : search.found;
}

const char *locateSource(const Directive *directive, const char *file)
{
    Dwarf_Die unit;
    bool hasUnit = directive->modulePath && findUnit(directive->modulePath, directive->offset, &unit);
    return sourcePathIn(hasUnit ? &unit : NULL, file);
}

Place findDirective(const Directive *directive)
{
    SourcePlace source = parseConstructPlace(directive->place);
    if (!source.line)
        source = parseKernelName(directive->kernelName);
    const char *symbol = keepText("%.*s", SPAN_ARGUMENTS(source.name));
    Place place = {NULL, source.line, source.column, wordFunction(symbol)};
    if (hasFile(source)) {
        place.file = locateSource(directive, keepText("%.*s", SPAN_ARGUMENTS(source.file)));
        return place;
    }
    Places calls = findPlaces(directive->modulePath, directive->offset);
    if (!source.line)
        return calls.count ? calls.at[0] : (Place){0};
    /* flang names no file. With nowait it makes the call in a task, which has no line either. */
    Place known = calls.count ? calls.at[0] : (Place){0};
    if (known.line != source.line || !known.function) {
        Place inFunction = findInFunction(directive->modulePath, symbol, source.line);
        known = inFunction.file ? inFunction : known;
    }
    place.file = known.file;
    place.function = known.function ? known.function : place.function;
    return place;
}
