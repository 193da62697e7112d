#include "tools/variables.h"

#include "dialect/names.h"
#include "tools/debuginfo.h"
#include "tools/implicit.h"
#include "tools/text.h"
#include "tools/wording.h"

#include <string.h>

typedef struct {
    const char *name;
    unsigned line;
    uint64_t instruction;
    unsigned bestScore;
    unsigned ties;
    Dwarf_Die best;
} VariableSearch;

enum { SCORE_NAME = 1, SCORE_IN_SCOPE = 2, SCORE_LINE = 4 };

/* The instances of a template share a name and a line, so the scope counts too. */
static void searchVariables(VariableSearch *search, Dwarf_Die *parent, bool isInScope)
{
    Dwarf_Die entry;
    FOR_EACH_CHILD (&entry, parent) {
        int tag = dwarf_tag(&entry);
        bool isVariable = tag == DW_TAG_variable || tag == DW_TAG_formal_parameter || tag == DW_TAG_member;
        const char *name = isVariable ? dwarf_diename(&entry) : NULL;
        if (!name) {
            searchVariables(search, &entry, isInScope || dwarf_haspc(&entry, search->instruction) > 0);
        } else if (strcmp(name, search->name) == 0) {
            unsigned score = SCORE_NAME + isInScope * SCORE_IN_SCOPE +
                             (numberAttribute(&entry, DW_AT_decl_line) == search->line) * SCORE_LINE;
            search->ties += score == search->bestScore;
            if (score > search->bestScore)
                *search = (VariableSearch){name, search->line, search->instruction, score, 0, entry};
        }
    }
}

static bool findType(Dwarf_Die *unit, VariableSearch search, Dwarf_Die *type)
{
    searchVariables(&search, unit, false);
    *type = search.best;
    return search.bestScore && (!search.ties || search.bestScore >= SCORE_LINE) && stepToType(type);
}

static bool findMember(Dwarf_Die *type, uint64_t offset, Dwarf_Die *found)
{
    bool isFound = false;
    Dwarf_Die member;
    FOR_EACH_CHILD (&member, type) {
        if (dwarf_tag(&member) == DW_TAG_member && dwarf_hasattr(&member, DW_AT_data_member_location) &&
            numberAttribute(&member, DW_AT_data_member_location) <= offset) {
            *found = member;
            isFound = true;
        }
    }
    return isFound;
}

VariableShape findShape(const char *modulePath, uint64_t instruction, const char *name, unsigned line, int64_t offset)
{
    Dwarf_Die unit, type, member;
    if (!findUnit(modulePath, instruction, &unit) ||
        !findType(&unit, (VariableSearch){.name = name, .line = line, .instruction = instruction}, &type))
        return (VariableShape){0};
    bool hasElements = dwarf_tag(&type) == DW_TAG_pointer_type || dwarf_tag(&type) == DW_TAG_array_type;
    for (bool goesOn = hasElements; goesOn; goesOn = dwarf_tag(&type) == DW_TAG_array_type)
        if (!stepToType(&type))
            return (VariableShape){0};
    Dwarf_Word size;
    if (dwarf_aggregate_size(&type, &size) != 0 || !size)
        return (VariableShape){0};
    bool isInside = offset >= 0 && (hasElements || (uint64_t)offset < size);
    bool hasMember = isInside && findMember(&type, (uint64_t)offset % size, &member);
    return (VariableShape){hasElements ? size : 0, hasMember ? dwarf_diename(&member) : NULL};
}

/* Follows the pointers from a Fortran variable to the item: `op` may become `op%grid%weights`. An array of a derived
 * type ends the way, since each of its elements has such components. */
static const char *withComponents(const ItemName *name, const ItemClues *clues, const Directive *directive)
{
    VariableSearch search = {.name = lastIdentifier(name->item), .line = name->line, .instruction = directive->offset};
    Dwarf *dwarf = directive->modulePath ? openDebugInfo(directive->modulePath) : NULL;
    Dwarf_Die unit, type, member;
    /* The unit of a module's variable, or of a task's code, is not the directive's. */
    bool isKnown = dwarf && findUnit(directive->modulePath, directive->offset, &unit) && findType(&unit, search, &type);
    FOR_EACH_UNIT (&unit, isKnown ? NULL : dwarf)
        isKnown = findType(&unit, search, &type);
    const char *path = name->item;
    for (size_t step = 0; isKnown && step < minSize(clues->pointerCount, CLUE_POINTER_LIMIT); step++) {
        uint64_t offset = clues->pointerOffsets[step];
        while (isKnown && dwarf_tag(&type) == DW_TAG_structure_type && findMember(&type, offset, &member)) {
            path = keepText("%s%%%s", path, dwarf_diename(&member));
            offset -= numberAttribute(&member, DW_AT_data_member_location);
            type = member;
            isKnown = stepToType(&type);
        }
        isKnown = isKnown && dwarf_tag(&type) == DW_TAG_pointer_type && stepToType(&type);
    }
    return path;
}

ItemName findItemName(const char *encoded, const ItemClues *clues, const Directive *directive)
{
    SourcePlace place = parseItemPlace(encoded);
    ItemName name = {.file = place.line ? keepText("%.*s", SPAN_ARGUMENTS(place.file)) : NULL,
                     .line = place.line,
                     .isFortran = isFlangName(encoded) || (encoded && strncmp(encoded, "_Q", 2) == 0)};
    if (!isNameless(encoded)) {
        name.item = wordItem(keepText("%.*s", SPAN_ARGUMENTS(place.name)), name.isFortran);
    } else if (clues && directive && clues->isFortran) {
        name = findImplicitName(place, clues, directive);
        if (name.item)
            name.item = withComponents(&name, clues, directive);
    }
    name.variable = name.item ? withoutSection(name.item) : NULL;
    return name;
}
