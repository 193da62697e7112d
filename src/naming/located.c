#include "naming/located.h"

#include "dialect/names.h"
#include "tools/fortran.h"
#include "tools/text.h"
#include "tools/wording.h"

/* A deferred task is no longer in its call, and so has no frame. */
static Call findCall(const GccCallFacts *facts)
{
    Call call = describeCall((uintptr_t)facts->callSite, NULL);
    const void *site = facts->laterSite ? facts->laterSite : facts->callSite;
    const Frame *frame = captureFrames();
    while (frame && frame->returnAddress != (uintptr_t)site)
        frame = frame->caller;
    Call running = frame ? describeCall(frame->returnAddress, frame) : call;
    return running.scopes[0].addr == call.scopes[0].addr ? running : call;
}

/* A directive within a host construct is in a function of its own, whose entry lies in its parent's. */
static const char *nameOfFunction(Dwarf_Die *function)
{
    const char *name = dwarf_diename(function);
    Dwarf_Die *around = NULL;
    int count = strstr(name, "._omp_fn.") ? dwarf_getscopes_die(function, &around) : 0;
    for (int at = 1; at < count && strstr(name, "._omp_fn."); at++)
        if (dwarf_tag(&around[at]) == DW_TAG_subprogram && dwarf_diename(&around[at]))
            name = dwarf_diename(&around[at]);
    free(around);
    return wordFunction(keepText("%.*s", SPAN_ARGUMENTS(nameOfGccSymbol(name))));
}

static const char *functionOf(const Call *call)
{
    for (size_t at = call->scopeCount; at-- > 0;) {
        Dwarf_Die scope = call->scopes[at];
        if (dwarf_diename(&scope))
            return nameOfFunction(&scope);
    }
    return "unknown";
}

typedef struct {
    const char *file;
    unsigned line;
    Dwarf_Die entry;
} Definition;

typedef VECTOR(Definition) Definitions;

static void addDefinitions(Definitions *definitions, Dwarf_Die *parent)
{
    Dwarf_Die entry;
    FOR_EACH_CHILD (&entry, parent) {
        addDefinitions(definitions, &entry);
        if (dwarf_tag(&entry) != DW_TAG_subprogram || dwarf_hasattr(&entry, DW_AT_declaration) ||
            dwarf_hasattr(&entry, DW_AT_abstract_origin) || !dwarf_diename(&entry) ||
            strncmp(dwarf_diename(&entry), "__", 2) == 0)
            continue;
        /* Fortran's `main` only calls the main program. */
        bool isStub = isFortranEntry(&entry) && strcmp(dwarf_diename(&entry), "main") == 0 &&
                      !dwarf_hasattr(&entry, DW_AT_main_subprogram);
        const char *file = fileAttribute(&entry, DW_AT_decl_file);
        if (file && !isStub)
            *PUSH(*definitions) = (Definition){file, (unsigned)numberAttribute(&entry, DW_AT_decl_line), entry};
    }
}

bool findFunctionAt(const Call *call, const char *file, unsigned line, Dwarf_Die *found)
{
    static Definitions definitions;
    static const void *latestUnit;
    Dwarf_Die unit = call->unit;
    if (unit.addr != latestUnit) {
        latestUnit = unit.addr;
        definitions.count = 0;
        addDefinitions(&definitions, &unit);
    }
    const Definition *best = NULL;
    FOR_EACH (definition, definitions)
        if (definition->line <= line && (!best || definition->line > best->line) && strcmp(definition->file, file) == 0)
            best = definition;
    if (best)
        *found = best->entry;
    return best != NULL;
}

static const Token *endOfFunction(const Source *source, const Token *heading)
{
    if (!source->isFortran)
        return skipToken(findToken(heading, source->end, "{"));
    const Unit *unit = unitAround(source, heading);
    return unit ? unit->end : heading;
}

void setWritten(Located *located, Written written)
{
    free(located->written.items.at);
    located->written = written;
    if (written.first) {
        located->place.line = written.first->line;
        located->place.column = written.first->column;
    }
}

/* Of two functions with the same code, an optimiser keeps one. The other gets a copy that has only its first line,
 * and no entries. That tells the directive if there is just one of the kind. */
static void locateInCopy(const GccCallFacts *facts, Located *located)
{
    const Source *source = located->written.source;
    Dwarf_Die function;
    if (!findFunctionAt(&located->call, located->place.file, located->place.line, &function) ||
        numberAttribute(&function, DW_AT_decl_line) != located->place.line)
        return;
    located->call.scopes[located->call.scopeCount++] = function;
    located->call.frame = NULL;
    located->isInCopy = true;
    const Token *heading = tokenFrom(source, located->place.line, 0), *found = NULL;
    for (const Token *token = heading, *end = endOfFunction(source, heading); token < end; token++) {
        if (!isOfKind(token, facts))
            continue;
        if (found)
            return;
        found = token;
    }
    if (found && !facts->routine)
        setWritten(located, readDirectiveAt(source, found));
}

/* gfortran makes one data region of a procedure's `declare` directives, and gives it any line. */
static void locateDeclarations(Located *located)
{
    Dwarf_Die function = located->call.scopes[located->call.scopeCount - 1];
    for (size_t at = located->call.scopeCount - 1; at > 0 && !dwarf_diename(&function);)
        function = located->call.scopes[--at];
    const Source *source = located->written.source;
    const char *file = fileAttribute(&function, DW_AT_decl_file);
    const Token *heading = tokenFrom(source, (unsigned)numberAttribute(&function, DW_AT_decl_line), 0);
    const Unit *unit = file && strcmp(file, located->place.file) == 0 ? unitAround(source, heading) : NULL;
    Written all = {.source = source, .words = "acc declare"};
    for (const Token *token = heading; unit && token < unit->end && !isToken(token, "contains"); token++) {
        if (!isOpenAccDirective(token) || !isToken(token + 1, "declare"))
            continue;
        Written one = readDirectiveAt(source, token);
        all.first = all.first ? all.first : token;
        FOR_EACH (item, one.items)
            *PUSH(all.items) = *item;
        free(one.items.at);
    }
    if (all.first)
        setWritten(located, all);
}

Located locateCall(const GccCallFacts *facts)
{
    Located located = {.call = findCall(facts)};
    const LoadedObject *object = &located.call.object;
    Places places = findPlaces(object->path, (uintptr_t)facts->callSite - 1 - object->bias);
    if (places.count == 0)
        return located;
    located.place = places.at[0];
    setWritten(&located, readWritten(facts, &located.call, located.place.file, located.place.line));
    if (located.call.scopeCount == 0 && located.written.source && !located.written.first)
        locateInCopy(facts, &located);
    bool isUnexplained = located.written.source && !located.written.first && !located.written.items.count;
    if (isUnexplained && facts->isOpenAcc && facts->isStructured && isFortranCall(&located.call))
        locateDeclarations(&located);
    located.place.function = functionOf(&located.call);
    return located;
}
