#include "naming/scopes.h"

#include "naming/modules.h"
#include "naming/symbols.h"
#include "support/memory.h"

#include <string.h>

typedef struct {
    const char *name;
    VariableVisitor *visit;
    void *context;
    VECTOR(void *) visitedModules;
} Search;

/* Where the entries that are being searched come from. */
typedef struct {
    const LoadedObject *object;
    const Call *call; /* null unless they are in its frame */
} Home;

static bool isWanted(const Search *search, const char *name)
{
    return name && *name != '.' && strncmp(name, "__", 2) != 0 && (!search->name || strcmp(search->name, name) == 0);
}

static bool visitVariable(Search *search, Home home, Dwarf_Die *entry, const char *name, uintptr_t address)
{
    Setting setting = {home.call, home.object->bias, 0};
    Variable variable = {name, *entry, objectOfVariable(entry, setting), false};
    Dwarf_Attribute found;
    Location fixed =
        evaluateAttribute(&(Setting){NULL, setting.bias, 0}, dwarf_attr_integrate(entry, DW_AT_location, &found));
    if (!address && dwarf_hasattr_integrate(entry, DW_AT_external) && (!fixed.word || !home.object->isProgram)) {
        const char *symbol = textAttribute(entry, DW_AT_linkage_name);
        address = findSymbol(home.object, symbol ? symbol : dwarf_diename(entry)).begin;
    }
    if (address)
        variable.object = makeObject(entry, (Location){IN_MEMORY, address}, setting);
    variable.isStatic = address || fixed.kind == IN_MEMORY;
    return search->visit(search->context, &variable);
}

/* Gives the block's size, or zero if that is not known. `offset` gets the wanted member's. */
static size_t layOutCommonBlock(Dwarf_Die *block, const Dwarf_Die *wanted, size_t *offset)
{
    Dwarf_Die entry;
    size_t end = 0, blockAlignment = 1;
    FOR_EACH_CHILD (&entry, block) {
        Object member = makeObject(&entry, (Location){NOWHERE, 0}, (Setting){0});
        Object element = isArray(&member) ? makeObject(&member.type, member.location, member.setting) : member;
        if (!sizeOfType(&member) || isStruct(&element))
            return 0;
        bool isComplex = numberAttribute(&element.type, DW_AT_encoding) == DW_ATE_complex_float;
        size_t alignment = dwarf_tag(&element.type) == DW_TAG_string_type ? 1 : sizeOfType(&element) >> isComplex;
        blockAlignment = maxSize(blockAlignment, alignment);
        *offset = entry.addr == wanted->addr ? alignUp(end, alignment) : *offset;
        end = alignUp(end, alignment) + sizeOfType(&member);
    }
    return alignUp(end, blockAlignment);
}

/* gfortran often gives the members no location. They lie in order, which the block's size confirms. */
static bool searchCommonBlock(Search *search, Home home, Dwarf_Die *block)
{
    Dwarf_Die entry;
    const char *symbol = textAttribute(block, DW_AT_linkage_name);
    FOR_EACH_CHILD (&entry, block) {
        if (!isWanted(search, dwarf_diename(&entry)))
            continue;
        Range storage = symbol ? findSymbol(home.object, symbol) : (Range){0, 0};
        size_t offset = 0, size = layOutCommonBlock(block, &entry, &offset);
        bool isKnown = size && size == storage.end - storage.begin && !dwarf_hasattr(&entry, DW_AT_location);
        if (visitVariable(search, home, &entry, dwarf_diename(&entry), isKnown ? storage.begin + offset : 0))
            return true;
    }
    return false;
}

static bool searchScope(Search *search, Home home, Dwarf_Die *scope);

static bool searchOnce(Search *search, Home home, Dwarf_Die *module)
{
    FOR_EACH (visited, search->visitedModules)
        if (*visited == module->addr)
            return false;
    *PUSH(search->visitedModules) = module->addr;
    return searchScope(search, home, module);
}

static bool searchUsedModule(void *context, Module *module, const char *name)
{
    Search *search = context;
    const char *ownName = search->name;
    Dwarf_Die entry = module->entry;
    search->name = name;
    bool isDone = (!name || !isPrivateIn(module, name)) && searchOnce(search, (Home){&module->object, NULL}, &entry);
    search->name = ownName;
    return isDone;
}

/* Fortran's `use`, or C++'s `using namespace`. */
static bool searchImportedModule(Search *search, Home home, Dwarf_Die *entry)
{
    Module *module = dwarf_tag(entry) == DW_TAG_module ? findModule(dwarf_diename(entry)) : NULL;
    return module ? searchUsedModule(search, module, search->name)
                  : searchOnce(search, (Home){home.object, NULL}, entry);
}

/* `use m, only: a => b`, or C++'s `using`. */
static bool searchImportedName(Search *search, Home home, Dwarf_Die *import)
{
    Dwarf_Attribute found;
    Dwarf_Die entry;
    if (!dwarf_formref_die(dwarf_attr(import, DW_AT_import, &found), &entry) || dwarf_tag(&entry) != DW_TAG_variable)
        return false;
    const char *name = dwarf_diename(import) ? dwarf_diename(import) : dwarf_diename(&entry);
    return isWanted(search, name) && visitVariable(search, (Home){home.object, NULL}, &entry, name, 0);
}

static bool searchNamespace(Search *search, Home home, Dwarf_Die *entry)
{
    const char *name = dwarf_diename(entry), *whole = search->name;
    if (!name)
        return searchScope(search, home, entry);
    size_t length = strlen(name);
    if (!whole || strncmp(whole, name, length) != 0 || strncmp(whole + length, "::", 2) != 0)
        return false;
    search->name = whole + length + 2;
    bool isDone = searchScope(search, home, entry);
    search->name = whole;
    return isDone;
}

static bool searchEntry(Search *search, Home home, Dwarf_Die *entry)
{
    switch (dwarf_tag(entry)) {
    case DW_TAG_variable:
    case DW_TAG_constant:
    case DW_TAG_formal_parameter:
        return isWanted(search, dwarf_diename(entry)) && visitVariable(search, home, entry, dwarf_diename(entry), 0);
    case DW_TAG_common_block:
        return searchCommonBlock(search, home, entry);
    case DW_TAG_imported_declaration:
        return searchImportedName(search, home, entry);
    case DW_TAG_imported_module: /* its children are the names that it changes */
        return searchScope(search, home, entry);
    case DW_TAG_namespace:
        return searchNamespace(search, home, entry);
    default:
        return false;
    }
}

static bool searchScope(Search *search, Home home, Dwarf_Die *scope)
{
    Dwarf_Die entry, module;
    Dwarf_Attribute found;
    FOR_EACH_CHILD (&entry, scope)
        if (searchEntry(search, home, &entry))
            return true;
    FOR_EACH_CHILD (&entry, scope)
        if (dwarf_tag(&entry) == DW_TAG_imported_module &&
            dwarf_formref_die(dwarf_attr(&entry, DW_AT_import, &found), &module) &&
            searchImportedModule(search, home, &module))
            return true;
    return dwarf_tag(scope) == DW_TAG_module && search->name &&
           searchUsedModules(scope, search->name, searchUsedModule, search);
}

static bool stepToOrigin(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    return dwarf_formref_die(dwarf_attr(entry, attribute, &found), entry);
}

/* The procedure, module or namespace around a function, and so on up to its unit. */
static bool searchAround(Search *search, const Call *call, Dwarf_Die function)
{
    while (stepToOrigin(&function, DW_AT_abstract_origin) || stepToOrigin(&function, DW_AT_specification))
        continue;
    Dwarf_Die *scopes = NULL;
    int count = dwarf_getscopes_die(&function, &scopes);
    bool isDone = false;
    for (int at = 1; at < count && !isDone; at++)
        isDone = searchScope(search, (Home){&call->object, NULL}, &scopes[at]);
    free(scopes);
    return isDone;
}

/* An inlined function's own entry has what its copy has lost or shares with the others. */
static bool searchFrom(Search *search, const Call *call)
{
    for (size_t at = call->scopeCount; at-- > 0;) {
        Dwarf_Die scope = call->scopes[at], origin = scope;
        if (searchScope(search, (Home){&call->object, call}, &scope) ||
            (stepToOrigin(&origin, DW_AT_abstract_origin) && searchScope(search, (Home){&call->object, NULL}, &origin)))
            return true;
        if (dwarf_tag(&scope) != DW_TAG_lexical_block)
            return searchAround(search, call, scope);
    }
    return false;
}

bool searchVariables(const Call *call, const char *name, VariableVisitor *visit, void *context)
{
    Search search = {name, visit, context, {0}};
    bool isDone =
        searchFrom(&search, call) || (!name && isFortranCall(call) && searchAllModules(searchUsedModule, &search));
    free((void *)search.visitedModules.at);
    return isDone;
}

static bool keepFirst(void *found, const Variable *variable)
{
    *(Variable *)found = *variable;
    return true;
}

bool findVariable(const Call *call, const char *name, Variable *found)
{
    Variable self;
    bool isFound = searchVariables(call, name, keepFirst, found);
    found->name = name; /* its module may have another for it */
    if ((isFound && !found->isStatic) || !searchVariables(call, "this", keepFirst, &self) ||
        !stepToMember(&self.object, name))
        return isFound;
    *found = (Variable){name, self.entry, self.object, false};
    return true;
}
