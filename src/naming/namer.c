/* names.so: gives GCC's directives the places and names that clang passes with its own. */
#include "dialect/names.h"
#include "naming/dropped.h"
#include "naming/matching.h"
#include "naming/merges.h"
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

/* gfortran gives a dummy argument the line of its procedure, but one of assumed shape none. */
static Dwarf_Die entryWithLine(Dwarf_Die entry)
{
    Dwarf_Die *scopes = NULL;
    int count = numberAttribute(&entry, DW_AT_decl_line) ? 0 : dwarf_getscopes_die(&entry, &scopes);
    for (int at = 1; at < count && !numberAttribute(&entry, DW_AT_decl_line); at++)
        entry = scopes[at];
    free(scopes);
    return entry;
}

/* In flang's order for Fortran, which is how the readers tell the language. */
static const char *encodeItem(const Candidate *candidate, bool isOwner, bool isImplicit, const Call *call, Place place)
{
    Dwarf_Die entry = entryWithLine(candidate->what.variable.entry);
    const char *file = fileAttribute(&entry, DW_AT_decl_file);
    unsigned line = (unsigned)numberAttribute(&entry, DW_AT_decl_line),
             column = (unsigned)numberAttribute(&entry, DW_AT_decl_column);
    if (!file || !line) {
        file = place.file;
        line = place.line;
        column = 0;
    }
    char *text = copyText(isOwner ? candidate->text : withoutSection(candidate->text)), *end = text;
    for (const char *at = text; *at; at++)
        if (*at != ';' && (*at != ' ' || (end > text && isNameCharacter(end[-1]) && isNameCharacter(at[1]))))
            *end++ = *at;
    *end = '\0';
    const char *note = !isOwner               ? TEMPORARY_NOTE
                       : candidate->clause    ? candidate->clause
                       : candidate->isReduced ? "reduction"
                       : isImplicit           ? IMPLICIT_NOTE
                                              : "";
    const char *name = keepName(keepText(";%s;%s;%u;%u;%s;", isFortranCall(call) ? file : text,
                                         isFortranCall(call) ? text : file, line, column, note));
    free(text);
    return name;
}

/* If the call may be another directive's too, takes the one that fits the list best. */
static Matching matchBestDirective(const GccCallFacts *facts, Located *located)
{
    Matching best = matchItems(facts, &located->call, &located->written);
    Directives others = best.misfits || best.hasDeduced ? findMergedDirectives(facts, located) : (Directives){0};
    bool hasEqual = false;
    FOR_EACH (first, others) {
        Written written = readDirectiveAt(located->written.source, *first);
        Matching other = matchItems(facts, &located->call, &written);
        if (other.misfits == 0 && best.misfits > 0 && other.candidates.hasAllWritten) {
            destroyMatching(&best);
            best = other;
            setWritten(located, written);
            hasEqual = false;
        } else {
            hasEqual |= other.misfits <= best.misfits && other.candidates.hasAllWritten;
            destroyMatching(&other);
            free(written.items.at);
        }
    }
    for (size_t at = 0; hasEqual && at < facts->list->count; at++)
        best.items[at].candidate = best.items[at].isDeduced ? NULL : best.items[at].candidate;
    free((void *)others.at);
    return best;
}

/* Whether the item's next name may differ if its address does. An absent item may be told once it is present, and a
 * static variable at another address shows that the call is shared. */
static bool isProvisional(const GccList *list, size_t at, const ItemMatch *owner, bool isOwner)
{
    if (!owner->candidate)
        return !list->addresses[at] && meaningAt(list, at).role != ROLE_VALUE;
    const Designated *what = &owner->candidate->what;
    return owner->isProvisional || (isOwner && what->isWhole && what->variable.isStatic && !isIndirect(&what->object) &&
                                    what->object.location.word == addressAt(list, at));
}

static void nameItems(const GccCallFacts *facts, Located *located, GccNames *named)
{
    const GccList *list = facts->list;
    Matching matching = matchBestDirective(facts, located);
    for (size_t at = 0; at < list->count; at++) {
        const ItemMatch *owner = &matching.items[matching.items[at].owner];
        bool isOwner = matching.items[at].owner == at;
        if (owner->candidate)
            named->names[at] = encodeItem(owner->candidate, isOwner, matching.candidates.hasAllWritten, &located->call,
                                          located->place);
        else if (owner->isTemporary)
            named->names[at] = keepName(TEMPORARY_NAME);
        named->validAt[at] = isProvisional(list, at, owner, isOwner) ? addressAt(list, at) : ANY_ADDRESS;
    }
    destroyMatching(&matching);
}

static GccNames nameCall(const GccCallFacts *facts)
{
    size_t count = facts->list->count;
    GccNames named = {NULL, (const char **)allocZeroed(count + 1, sizeof(char *)),
                      allocZeroed(count + 1, sizeof(uintptr_t))};
    for (size_t at = 0; at < count; at++)
        named.validAt[at] = ANY_ADDRESS;
    Located located = locateCall(facts);
    if (located.place.file) {
        nameItems(facts, &located, &named);
        Place place = located.place;
        named.place = keepName(keepText(";%s;%s;%u;%u;%s;", place.file, place.function, place.line, place.column,
                                        located.written.words ? located.written.words : ""));
    } else if (facts->callerSymbol) {
        named.place = keepName(keepText(";unknown;%.*s;0;0;;", SPAN_ARGUMENTS(nameOfGccSymbol(facts->callerSymbol))));
    }
    free(located.written.items.at);
    closeMemory();
    return named;
}

static ClauseState readClause(const Written *written, const char *clause)
{
    if (written->first && hasClause(written, clause))
        return CLAUSE_PRESENT;
    return written->first && !mayHideRegionClause(written) ? CLAUSE_ABSENT : CLAUSE_UNKNOWN;
}

static ClauseState findRegionClause(const GccCallFacts *facts, const char *clause)
{
    Located located = locateCall(facts);
    ClauseState state = readClause(&located.written, clause);
    Directives others = findMergedDirectives(facts, &located);
    FOR_EACH (first, others)
        if (readClause(&(Written){.source = located.written.source, .first = *first}, clause) != state)
            state = CLAUSE_UNKNOWN;
    free((void *)others.at);
    free(located.written.items.at);
    closeMemory();
    return state;
}

EXPORT const Namer namer __asm__(NAMER_ENTRY_NAME) = {stepOut, nameCall, findDroppedItems, findRegionClause};
