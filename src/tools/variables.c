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

/* The instances of a template share a name and a line, so the scope counts too. Of several that hold the instruction,
 * as inlined functions with a `this` each do, the innermost comes last and wins. */
static void searchVariables(VariableSearch *search, Dwarf_Die *parent, bool isInScope)
{
    Dwarf_Die entry;
    FOR_EACH_CHILD (&entry, parent) {
        int tag = dwarf_tag(&entry);
        bool isVariable = tag == DW_TAG_variable || tag == DW_TAG_formal_parameter || tag == DW_TAG_member;
        const char *name = isVariable ? dwarf_diename(&entry) : NULL;
        if (!name) {
            bool isOwnBlock = isInScope && tag == DW_TAG_lexical_block;
            searchVariables(search, &entry, isOwnBlock || dwarf_haspc(&entry, search->instruction) > 0);
        } else if (strcmp(name, search->name) == 0) {
            unsigned score = SCORE_NAME + isInScope * SCORE_IN_SCOPE +
                             (search->line && numberAttribute(&entry, DW_AT_decl_line) == search->line) * SCORE_LINE;
            search->ties += score == search->bestScore;
            bool isInner = isInScope && score == search->bestScore && strcmp(name, "this") == 0;
            if (score > search->bestScore || isInner)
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

typedef struct {
    const ItemName *name;
    bool meansPointer;
    bool isOwn;
    bool isBorrowed;
} StorageSearch;

static void judgeDeclaration(StorageSearch *search, Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    if (!dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), &type) ||
        dwarf_peel_type(&type, &type) != 0)
        return;
    int tag = dwarf_tag(&type);
    bool isPointer = tag == DW_TAG_pointer_type || dwarf_hasattr(&type, DW_AT_data_location);
    bool isOwn = dwarf_tag(entry) == DW_TAG_variable && tag != DW_TAG_reference_type &&
                 tag != DW_TAG_rvalue_reference_type && (!isPointer || search->meansPointer);
    search->isOwn |= isOwn;
    search->isBorrowed |= !isOwn;
}

/* Outlined code declares the variables that it uses again, in ways of its own. */
static void searchDeclarations(StorageSearch *search, Dwarf_Die *parent)
{
    Dwarf_Die entry;
    FOR_EACH_CHILD (&entry, parent) {
        int tag = dwarf_tag(&entry);
        const char *name = dwarf_diename(&entry);
        if (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) {
            if (!name || !strstr(name, "omp_"))
                searchDeclarations(search, &entry);
        } else if (name && strcmp(name, search->name->variable) == 0 &&
                   numberAttribute(&entry, DW_AT_decl_line) == search->name->line) {
            judgeDeclaration(search, &entry);
        }
    }
}

bool hasOwnStorage(const char *modulePath, uint64_t instruction, const ItemName *name, bool meansPointer)
{
    StorageSearch search = {.name = name, .meansPointer = meansPointer};
    Dwarf_Die unit;
    if (name->variable && findUnit(modulePath, instruction, &unit))
        searchDeclarations(&search, &unit);
    return search.isOwn && !search.isBorrowed;
}

bool findMember(Dwarf_Die *type, uint64_t offset, Dwarf_Die *found)
{
    bool isFound = false;
    Dwarf_Die member;
    FOR_EACH_CHILD (&member, type) {
        bool isPart = dwarf_tag(&member) == DW_TAG_member || dwarf_tag(&member) == DW_TAG_inheritance;
        if (isPart && dwarf_hasattr(&member, DW_AT_data_member_location) &&
            numberAttribute(&member, DW_AT_data_member_location) <= offset) {
            *found = member;
            isFound = true;
        }
    }
    return isFound;
}

bool findVariableType(const char *modulePath, uint64_t instruction, const char *name, unsigned line, Dwarf_Die *type)
{
    VariableSearch search = {.name = name, .line = line, .instruction = instruction};
    Dwarf *dwarf = modulePath && *modulePath ? openDebugInfo(modulePath) : NULL;
    Dwarf_Die unit;
    if (dwarf && findUnit(modulePath, instruction, &unit) && findType(&unit, search, type))
        return true;
    /* The unit of a module's variable, or of a task's code, is not the instruction's. */
    FOR_EACH_UNIT (&unit, dwarf)
        if (findType(&unit, search, type))
            return true;
    return false;
}

/* Follows the pointers from a Fortran variable to the item: `op` may become `op%grid%weights`. An array of a derived
 * type ends the way, since each of its elements has such components. */
static const char *withComponents(const ItemName *name, const ItemClues *clues, const Directive *directive)
{
    Dwarf_Die type, member;
    bool isKnown =
        findVariableType(directive->modulePath, directive->offset, lastIdentifier(name->item), name->line, &type);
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
