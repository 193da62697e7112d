#include "check/view/debug.h"

#include "check/view/finding.h"
#include "tools/lines.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

json_t *packPlace(const char *file, unsigned line, const char *function)
{
    return json_pack("{s:o,s:i,s:o}", "file", packText(file), "line", (int)line, "function", packText(function));
}

/* Outlined regions have names that mean nothing to their authors. */
static const char *functionName(Dwarf_Die *scope)
{
    const char *name = dwarf_diename(scope);
    return name && !strstr(name, "omp_outlined") && !strstr(name, "__omp_offloading") ? name : NULL;
}

static unsigned numberOf(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), &number);
    return (unsigned)number;
}

/* Code that an optimiser has moved or merged has line 0, and the code that follows is the best guess. */
static const char *lineAt(Dwarf_Die *unit, uintptr_t address, int *number)
{
    enum { REACH = 64 };
    for (uintptr_t at = address; at < address + REACH; at++) {
        Dwarf_Line *line = dwarf_getsrc_die(unit, at);
        if (line && dwarf_lineno(line, number) == 0 && *number > 0)
            return dwarf_linesrc(line, NULL, NULL);
    }
    return NULL;
}

static const char *callerFile(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Files *files;
    return dwarf_getsrcfiles(unit, &files, NULL) == 0
               ? dwarf_filesrc(files, numberOf(inlined, DW_AT_call_file), NULL, NULL)
               : NULL;
}

typedef struct {
    Dwarf_Die *unit;
    uintptr_t address;
    const char *file;
    int line;
    json_t *places;
} Walk;

/* dwarf_getscopes gives up on the inlined functions that clang describes. */
static bool walkScopes(Walk *walk, Dwarf_Die *parent)
{
    Dwarf_Die scope;
    for (int end = dwarf_child(parent, &scope); !end; end = dwarf_siblingof(&scope, &scope)) {
        int tag = dwarf_tag(&scope);
        bool holdsIt = dwarf_haspc(&scope, walk->address) > 0;
        if (!((holdsIt || tag == DW_TAG_namespace || tag == DW_TAG_module) && walkScopes(walk, &scope)) && !holdsIt)
            continue;
        if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) && walk->file && walk->line > 0)
            json_array_append_new(walk->places, packPlace(walk->file, (unsigned)walk->line, functionName(&scope)));
        if (tag == DW_TAG_inlined_subroutine) {
            walk->file = callerFile(walk->unit, &scope);
            walk->line = (int)numberOf(&scope, DW_AT_call_line);
        }
        return true;
    }
    return false;
}

void appendPlaces(json_t *places, const Frame *frame)
{
    Dwarf_Die unit;
    if (!findUnit(frame->path, frame->address, &unit))
        return;
    Walk walk = {&unit, frame->address, NULL, 0, places};
    walk.file = lineAt(&unit, frame->address, &walk.line);
    if (!walkScopes(&walk, &unit) && walk.file)
        json_array_append_new(places, packPlace(walk.file, (unsigned)walk.line, NULL));
}

typedef struct {
    const char *name;
    unsigned line;
    uintptr_t address;
    unsigned bestScore;
    unsigned ties;
    Dwarf_Die best;
} VariableSearch;

enum { SCORE_NAME = 1, SCORE_IN_SCOPE = 2, SCORE_LINE = 4 };

/* The instances of a template share a name and a line, so the scope counts too. */
static void searchVariables(VariableSearch *search, Dwarf_Die *parent, bool isInScope)
{
    Dwarf_Die entry;
    for (int end = dwarf_child(parent, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
        int tag = dwarf_tag(&entry);
        bool isVariable = tag == DW_TAG_variable || tag == DW_TAG_formal_parameter || tag == DW_TAG_member;
        const char *name = isVariable ? dwarf_diename(&entry) : NULL;
        if (!name) {
            searchVariables(search, &entry, isInScope || dwarf_haspc(&entry, search->address) > 0);
        } else if (strcmp(name, search->name) == 0) {
            unsigned score = SCORE_NAME + isInScope * SCORE_IN_SCOPE +
                             (numberOf(&entry, DW_AT_decl_line) == search->line) * SCORE_LINE;
            search->ties += score == search->bestScore;
            if (score > search->bestScore)
                *search = (VariableSearch){name, search->line, search->address, score, 0, entry};
        }
    }
}

/* Replaces an entry by its type, without typedefs, qualifiers and references. */
static bool stepToType(Dwarf_Die *entry)
{
    Dwarf_Attribute type;
    if (!dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &type), entry) || dwarf_peel_type(entry, entry) != 0)
        return false;
    int tag = dwarf_tag(entry);
    return (tag != DW_TAG_reference_type && tag != DW_TAG_rvalue_reference_type) || stepToType(entry);
}

static char *memberAt(Dwarf_Die *type, uint64_t offset)
{
    const char *name = NULL;
    Dwarf_Die member;
    for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member))
        if (dwarf_tag(&member) == DW_TAG_member && dwarf_hasattr(&member, DW_AT_data_member_location) &&
            numberOf(&member, DW_AT_data_member_location) <= offset)
            name = dwarf_diename(&member);
    return name ? strdup(name) : NULL;
}

VariableShape findShape(const Frame *frame, const char *name, unsigned line, int64_t offset)
{
    Dwarf_Die unit;
    VariableSearch search = {.name = name, .line = line, .address = frame->address};
    if (findUnit(frame->path, frame->address, &unit))
        searchVariables(&search, &unit, false);
    Dwarf_Die *type = &search.best;
    if (!search.bestScore || (search.ties && search.bestScore < SCORE_LINE) || !stepToType(type))
        return (VariableShape){0};
    bool hasElements = dwarf_tag(type) == DW_TAG_pointer_type || dwarf_tag(type) == DW_TAG_array_type;
    for (bool goesOn = hasElements; goesOn; goesOn = dwarf_tag(type) == DW_TAG_array_type)
        if (!stepToType(type))
            return (VariableShape){0};
    Dwarf_Word size;
    if (dwarf_aggregate_size(type, &size) != 0 || !size)
        return (VariableShape){0};
    bool isInside = offset >= 0 && (hasElements || (uint64_t)offset < size);
    return (VariableShape){hasElements ? size : 0, isInside ? memberAt(type, (uint64_t)offset % size) : NULL};
}
