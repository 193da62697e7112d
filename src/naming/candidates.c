#include "naming/candidates.h"

#include "tools/fortran.h"
#include "tools/text.h"

enum { PART_DEPTH_LIMIT = 6, PART_LIMIT = 20000 };

static void addWritten(Candidates *candidates, const GccList *list, const Call *call, const Written *written)
{
    candidates->hasAllWritten = written->first != NULL;
    candidates->isOrderKnown = written->first && !isToken(written->first + 1, "declare");
    candidates->areReversed = !isFortranCall(call) && !written->isCombined;
    FOR_EACH (item, written->items) {
        Candidate added = {spellTokens(item->begin, item->end), item->clause, FROM_CLAUSE, .slot = NO_SLOT};
        if (!isListedClause(item->clause))
            continue;
        if (evaluateItem(call, item, &added.what)) {
            findListedElement(call, item, list, &added.what);
            *PUSH(candidates->all) = added;
        } else {
            candidates->hasAllWritten = false;
        }
    }
    placeSiblings(candidates, list);
}

/* A region's one argument points to a word for each item. Gives how many operations fetch that pointer. */
static size_t skipArgument(const Dwarf_Op *operations, size_t count, const Dwarf_Op *spilled, bool isAtEntry)
{
    if (count >= 2 && spilled && operations[0].atom == DW_OP_fbreg && operations[0].number == spilled->number &&
        operations[1].atom == DW_OP_deref)
        return 2;
    return count && ((isAtEntry && operations->atom == DW_OP_breg5) || operations->atom == DW_OP_entry_value ||
                     operations->atom == DW_OP_GNU_entry_value);
}

static size_t findSlot(Dwarf_Die *function, Dwarf_Die *variable)
{
    Dwarf_Die argument;
    Dwarf_Attribute found;
    Dwarf_Op *spilled = NULL, *operations;
    size_t count;
    Dwarf_Addr base, begin, end, entry = 0;
    if (dwarf_child(function, &argument) != 0 || !dwarf_attr(&argument, DW_AT_location, &found))
        return NO_SLOT;
    if (dwarf_getlocation(&found, &spilled, &count) != 0 || count != 1 || spilled->atom != DW_OP_fbreg)
        spilled = NULL;
    /* The argument is in its register for as long as its first location lasts. */
    Dwarf_Addr inRegisterUntil = 0;
    if (dwarf_getlocations(&found, 0, &base, &entry, &end, &operations, &count) > 0 && count == 1 &&
        operations->atom == DW_OP_reg5)
        inRegisterUntil = end;
    if (!dwarf_attr(variable, DW_AT_location, &found) ||
        dwarf_getlocations(&found, 0, &base, &begin, &end, &operations, &count) <= 0)
        return NO_SLOT;
    size_t at = skipArgument(operations, count, spilled, begin >= entry && begin < inRegisterUntil);
    if (at == 0)
        return NO_SLOT;
    uint64_t offset = operations->atom == DW_OP_breg5 ? operations->number : 0;
    if (at < count && operations[at].atom == DW_OP_plus_uconst)
        offset += operations[at++].number;
    bool isFetched = at + 1 == count && operations[at].atom == DW_OP_deref;
    return isFetched && offset % sizeof(void *) == 0 ? offset / sizeof(void *) : NO_SLOT;
}

static bool isPrivate(const Written *written, const char *name)
{
    FOR_EACH (item, written->items)
        if (strcmp(item->clause, "private") == 0 && isToken(item->begin, name))
            return true;
    return false;
}

/* gfortran reaches a dummy array `a` through a pointer `a.0`. Its other such names are of bounds. */
static const char *nameInSource(Dwarf_Die *entry)
{
    const char *name = dwarf_tag(entry) == DW_TAG_variable ? dwarf_diename(entry) : NULL;
    if (!name || !strchr(name, '.'))
        return name;
    Object object = makeObject(entry, (Location){NOWHERE, 0}, (Setting){0});
    return isPointer(&object) && *name != '.' ? keepText("%.*s", (int)strcspn(name, "."), name) : NULL;
}

static void addRegionVariable(Candidates *candidates, const Call *call, const char *name, size_t slot)
{
    bool isWritten = false;
    FOR_EACH (other, candidates->all) {
        if (strcmp(other->what.variable.name, name) != 0)
            continue;
        /* A struct with a listed component is mapped implicitly as well, or has an item of its own. */
        isWritten |= !other->what.isPart;
        other->slot = other->what.isPart || slot == NO_SLOT ? other->slot : slot;
    }
    Candidate added = {name, NULL, FROM_REGION, {.isWhole = true}, slot, false, false};
    if (isWritten)
        return;
    if (!findVariable(call, name, &added.what.variable)) {
        candidates->hasAllOfRegion = false;
        return;
    }
    added.what.object = added.what.variable.object;
    *PUSH(candidates->all) = added;
}

static const Token *endOfRegion(const Written *written)
{
    const Source *source = written->source;
    if (source->isFortran) {
        const Token *last = lastStatementOfRegion(source, written->first);
        return last ? endOfStatement(last) : NULL;
    }
    for (const Token *token = written->first; token < source->end; token = skipToken(token))
        if (isOneOf(token, " { ; ") && !isToken(skipToken(token), "else"))
            return skipToken(token);
    return NULL;
}

/* The region's function has no entries for the variables of another file. */
static bool addStaticsInSource(Candidates *candidates, const Call *call, const Written *written)
{
    const Token *end = written->first ? endOfRegion(written) : NULL;
    for (const Token *token = written->first; end && token < end; token++) {
        Variable variable;
        if (isIdentifier(token) && !isOneOf(token - 1, " % . -> ") && !isPrivate(written, token->text) &&
            findVariable(call, token->text, &variable) && variable.isStatic)
            addRegionVariable(candidates, call, token->text, NO_SLOT);
    }
    return end != NULL;
}

static void addRegionVariables(Candidates *candidates, const GccCallFacts *facts, const Call *call,
                               const Written *written)
{
    Call region = describeCall((uintptr_t)facts->function + 1, NULL);
    Dwarf_Die entry;
    candidates->hasAllOfRegion = region.scopeCount > 0;
    if (region.scopeCount == 0)
        return;
    FOR_EACH_CHILD (&entry, region.scopes) {
        const char *name = nameInSource(&entry);
        if (name && !isPrivate(written, name))
            addRegionVariable(candidates, call, name, findSlot(region.scopes, &entry));
    }
    FOR_EACH (item, written->items) {
        if (strcmp(item->clause, "reduction") != 0)
            continue;
        addRegionVariable(candidates, call, item->begin->text, NO_SLOT);
        FOR_EACH (candidate, candidates->all)
            candidate->isReduced |= strcmp(candidate->what.variable.name, item->begin->text) == 0;
    }
    if (!addStaticsInSource(candidates, call, written))
        candidates->hasAllOfRegion = false;
}

typedef struct {
    Candidates *candidates;
    const GccList *list;
    bool isFortran;
    size_t partCount;
    const Variable *variable;
} PartSearch;

static bool holdsListedAddress(const GccList *list, Range range, uintptr_t *address)
{
    for (size_t at = 0; at < list->count; at++) {
        *address = addressAt(list, at);
        if (meaningAt(list, at).role != ROLE_VALUE && *address >= range.begin && *address < range.end)
            return true;
    }
    return false;
}

static void addParts(PartSearch *search, const Object *object, const char *text, unsigned depth);
static void addInnerParts(PartSearch *search, const Object *object, const char *text, unsigned depth);

static void addMembers(PartSearch *search, const Object *object, const char *text, const char *joint, unsigned depth)
{
    Dwarf_Die type = object->type, member;
    FOR_EACH_CHILD (&member, &type) {
        if (dwarf_tag(&member) != DW_TAG_member && dwarf_tag(&member) != DW_TAG_inheritance)
            continue;
        Object part = memberOf(object, &member);
        const char *name = dwarf_diename(&member);
        if (!name && isStruct(&part))
            addMembers(search, &part, text, joint, depth);
        else if (name && search->isFortran && strcmp(name, "_data") == 0)
            addParts(search, &part, text, depth + 1);
        else if (name && !(search->isFortran && *name == '_'))
            addParts(search, &part, keepText("%s%s%s", text, joint, name), depth + 1);
    }
}

/* Of an array of structs, only an element that the list points into. */
static void addElement(PartSearch *search, const Object *array, const char *text, unsigned depth)
{
    Dwarf_Die type = array->type;
    Range data = dataOf(array);
    Object element = makeObject(&type, (Location){IN_MEMORY, data.begin}, array->setting);
    size_t size = sizeOfType(&element);
    uintptr_t address;
    if (!isStruct(&element) || !size || !holdsListedAddress(search->list, data, &address))
        return;
    element.location.word += (address - data.begin) / size * size;
    addMembers(search, &element, keepText("%s%s", text, search->isFortran ? "(:)" : "[]"),
               search->isFortran ? "%" : ".", depth);
}

static void addParts(PartSearch *search, const Object *object, const char *text, unsigned depth)
{
    if (object->location.kind == NOWHERE || depth > PART_DEPTH_LIMIT || (depth && ++search->partCount > PART_LIMIT))
        return;
    Range data = dataOf(object);
    uintptr_t address, own = object->location.word;
    if (holdsListedAddress(search->list, (Range){data.begin, maxSize(data.end, data.begin + 1)}, &address) ||
        holdsListedAddress(search->list, (Range){own, own + 1}, &address))
        *PUSH(search->candidates->all) =
            (Candidate){text,    NULL,  FROM_SCOPE, {*search->variable, !depth, depth, false, *object, 0, NULL, 0},
                        NO_SLOT, false, false};
    addInnerParts(search, object, text, depth);
}

static void addInnerParts(PartSearch *search, const Object *object, const char *text, unsigned depth)
{
    Object inner = *object;
    bool isFollowed = stepToPointee(&inner);
    if (isArray(&inner))
        addElement(search, &inner, text, depth);
    else if (isStruct(&inner))
        addMembers(search, &inner, text, search->isFortran ? "%" : isFollowed ? "->" : ".", depth + isFollowed);
}

/* A variable may have several entries, and may hide others of its name. */
static bool addVisible(void *context, const Variable *variable)
{
    PartSearch *search = context;
    size_t count = search->candidates->all.count;
    search->variable = variable;
    addParts(search, &variable->object, variable->name, 0);
    size_t kept = count;
    for (size_t at = count; at < search->candidates->all.count; at++) {
        Candidate *all = search->candidates->all.at;
        bool isNew = true;
        for (size_t other = 0; other < kept; other++)
            isNew = isNew && strcmp(all[other].text, all[at].text) != 0;
        if (isNew)
            all[kept++] = all[at];
    }
    search->candidates->all.count = kept;
    return false;
}

Candidates findCandidates(const GccCallFacts *facts, const Call *call, const Written *written)
{
    Candidates candidates = {0};
    addWritten(&candidates, facts->list, call, written);
    if (facts->function)
        addRegionVariables(&candidates, facts, call, written);
    PartSearch search = {&candidates, facts->list, isFortranCall(call), 0, NULL};
    if (!candidates.hasAllWritten || (facts->function && !candidates.hasAllOfRegion))
        searchVariables(call, NULL, addVisible, &search);
    /* From GCC 15 on, a variable's allocatable components come with it. */
    for (size_t at = 0, count = search.isFortran ? candidates.all.count : 0; at < count; at++) {
        Candidate whole = candidates.all.at[at];
        search.variable = &whole.what.variable;
        if (whole.evidence != FROM_SCOPE && !whole.what.isSection)
            addInnerParts(&search, &whole.what.object, whole.text, 0);
    }
    return candidates;
}
