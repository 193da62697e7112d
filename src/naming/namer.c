/* names.so: gives GCC's directives the places and names that clang passes with its own. */
#include "dialect/names.h"
#include "naming/matching.h"
#include "tools/places.h"
#include "tools/text.h"
#include "tools/wording.h"

#include <search.h>

enum { NAME_SPACE = 32 << 20 };

static int compareTexts(const void *left, const void *right)
{
    return strcmp(left, right);
}

/* Names lie in this object's own memory, as a compiler's lie in the program's: see survivingName. */
static const char *keepName(const char *text)
{
    static char space[NAME_SPACE];
    static size_t used;
    static void *kept;
    size_t size = strlen(text) + 1;
    if (size > sizeof space - used)
        return NULL;
    char *copy = memcpy(space + used, text, size);
    cleanText(copy);
    char **found = (char **)tsearch(copy, &kept, compareTexts);
    used += found && *found == copy ? size : 0;
    return found ? *found : NULL;
}

static const void *stepOut(Range libgomp)
{
    bool hasEntered = false;
    for (const Frame *frame = captureFrames(); frame; frame = frame->caller) {
        bool isInside = containsRange(libgomp, (Range){frame->returnAddress - 1, frame->returnAddress});
        if (hasEntered && !isInside)
            return (const void *)frame->returnAddress;
        hasEntered = isInside;
    }
    return NULL;
}

/* A deferred task, and the end of a data region, are no longer in the call. */
static Call findCall(const void *callSite)
{
    const Frame *innermost = captureFrames();
    for (const Frame *frame = innermost; frame; frame = frame->caller)
        if (frame->returnAddress == (uintptr_t)callSite)
            return describeCall(frame->returnAddress, frame);
    return describeCall((uintptr_t)callSite, NULL);
}

static const char *functionOf(const Call *call)
{
    for (size_t at = call->scopeCount; at-- > 0;) {
        Dwarf_Die scope = call->scopes[at], *around = NULL;
        const char *name = dwarf_tag(&scope) == DW_TAG_lexical_block ? NULL : dwarf_diename(&scope);
        /* The directive is within a host construct, whose code has a function of its own. */
        int count = name && strstr(name, "._omp_fn.") ? dwarf_getscopes_die(&scope, &around) : 0;
        for (int outer = 1; outer < count && strstr(name, "._omp_fn."); outer++)
            name = dwarf_tag(&around[outer]) == DW_TAG_subprogram && dwarf_diename(&around[outer])
                       ? dwarf_diename(&around[outer])
                       : name;
        free(around);
        if (name)
            return wordFunction(keepText("%.*s", SPAN_ARGUMENTS(nameOfGccSymbol(name))));
    }
    return "unknown";
}

/* In flang's order for Fortran, which is how the readers tell the language. */
static const char *encodeItem(const Candidate *candidate, bool isOwner, bool isImplicit, const Call *call, Place place)
{
    Dwarf_Die entry = candidate->what.variable.entry;
    const char *file = fileAttribute(&entry, DW_AT_decl_file);
    unsigned line = (unsigned)numberAttribute(&entry, DW_AT_decl_line),
             column = (unsigned)numberAttribute(&entry, DW_AT_decl_column);
    if (!file || !line) { /* gfortran gives none for an array of assumed shape */
        file = place.file;
        line = place.line;
        column = 0;
    }
    char *text = copyText(isOwner ? candidate->text : withoutSection(candidate->text)), *end = text;
    for (const char *at = text; *at; at++)
        if (*at != ';' && (*at != ' ' || (end > text && isNameCharacter(end[-1]) && isNameCharacter(at[1]))))
            *end++ = *at;
    *end = '\0';
    const char *note = !isOwner            ? TEMPORARY_NOTE
                       : candidate->clause ? candidate->clause
                       : isImplicit        ? IMPLICIT_NOTE
                                           : "";
    const char *name = keepName(keepText(";%s;%s;%u;%u;%s;", isFortranCall(call) ? file : text,
                                         isFortranCall(call) ? text : file, line, column, note));
    free(text);
    return name;
}

static void nameItems(const GccCallFacts *facts, const Call *call, const Written *written, Place place, GccNames *named)
{
    const GccList *list = facts->list;
    Candidates candidates = findCandidates(facts, call, written);
    ItemMatch *matches = matchItems(facts, &candidates);
    for (size_t at = 0; at < list->count; at++) {
        const ItemMatch *owner = &matches[matches[at].owner];
        const Candidate *candidate = owner->candidate;
        if (candidate)
            named->names[at] = encodeItem(candidate, owner == &matches[at], candidates.hasAllWritten, call, place);
        else if (owner->isTemporary)
            named->names[at] = keepName(TEMPORARY_NAME);
        /* An absent item may be told once it is present. */
        bool isProvisional =
            candidate ? owner->isProvisional : !list->addresses[at] && meaningAt(list, at).role != ROLE_VALUE;
        named->validAt[at] = isProvisional ? addressAt(list, at) : ANY_ADDRESS;
    }
    free(matches);
    free(candidates.all.at);
}

static GccNames nameCall(const GccCallFacts *facts)
{
    size_t count = facts->list->count;
    GccNames named = {NULL, (const char **)allocZeroed(count + 1, sizeof(char *)),
                      allocZeroed(count + 1, sizeof(uintptr_t))};
    for (size_t at = 0; at < count; at++)
        named.validAt[at] = ANY_ADDRESS;
    Call call = findCall(facts->callSite);
    Places places = findPlaces(call.object.path, call.offset);
    if (places.count == 0) {
        if (facts->callerSymbol)
            named.place =
                keepName(keepText(";unknown;%.*s;0;0;;", SPAN_ARGUMENTS(nameOfGccSymbol(facts->callerSymbol))));
        return named;
    }
    Place place = places.at[0];
    Written written = readWritten(facts, &call, place.file, place.line);
    if (written.first)
        place = (Place){place.file, written.first->line, written.first->column, NULL};
    named.place = keepName(keepText(";%s;%s;%u;%u;%s;", place.file, functionOf(&call), place.line, place.column,
                                    written.words ? written.words : ""));
    nameItems(facts, &call, &written, place, &named);
    free(written.items.at);
    closeMemory();
    return named;
}

EXPORT const Namer namer __asm__(NAMER_ENTRY_NAME) = {stepOut, nameCall};
