#include "naming/modules.h"

#include "naming/frames.h"
#include "naming/symbols.h"
#include "tools/fortran.h"
#include "tools/text.h"

static VECTOR(Module *) modules;

static bool addModulesIfNew(void *unused, const LoadedObject *object)
{
    (void)unused;
    static VECTOR(const char *) paths;
    const char *path = keepText("%s", object->path);
    FOR_EACH (known, paths)
        if (*known == path)
            return false;
    *PUSH(paths) = path;
    Dwarf *dwarf = isHostObject(object) ? openDebugInfo(path) : NULL;
    Dwarf_Die unit, entry;
    FOR_EACH_UNIT (&unit, dwarf) {
        if (!isFortranEntry(&unit))
            continue;
        FOR_EACH_CHILD (&entry, &unit) {
            if (dwarf_tag(&entry) != DW_TAG_module || !dwarf_diename(&entry) ||
                dwarf_hasattr(&entry, DW_AT_declaration))
                continue;
            Module *module = *PUSH(modules) = allocZeroed(1, sizeof *module);
            *module = (Module){dwarf_diename(&entry), *object, entry};
            module->object.path = path;
        }
    }
    return false;
}

const Module *findModule(const char *name)
{
    for (int attempt = 0; name && attempt < 2; attempt++) {
        if (attempt)
            searchLoadedObjects(addModulesIfNew, NULL);
        FOR_EACH (module, modules)
            if (strcmp((*module)->name, name) == 0)
                return *module;
    }
    return NULL;
}

bool searchAllModules(ModuleVisitor *visit, void *context)
{
    searchLoadedObjects(addModulesIfNew, NULL);
    for (size_t at = 0; at < modules.count; at++)
        if (visit(context, modules.at[at], NULL))
            return true;
    return false;
}

/* The statements before its `contains`. */
static bool findSpecification(Dwarf_Die *module, const Token **begin, const Token **end)
{
    const Source *source = readSource(fileAttribute(module, DW_AT_decl_file));
    if (!source)
        return false;
    *begin = *end = statementOf(tokenFrom(source, (unsigned)numberAttribute(module, DW_AT_decl_line), 0));
    while (*end < source->end && !isOneOf(*end, " contains endmodule ") &&
           !(isToken(*end, "end") && isOneOf(*end + 1, " module submodule \n ")))
        *end = endOfStatement(*end) + 1;
    return isOneOf(*begin, " module submodule ");
}

/* What the `use` statement calls the name in its module, or null if it does not bring it. */
static const char *nameInModule(const Token *module, const char *name)
{
    const Token *end = endOfStatement(module), *listed = findToken(module + 1, end, name);
    while (listed < end && isToken(listed - 1, "=>"))
        listed = findToken(listed + 1, end, name);
    if (listed < end)
        return isToken(listed + 1, "=>") ? listed[2].text : name;
    bool isOnly = isToken(module + 2, "only") && isToken(module + 3, ":");
    return isOnly || findToken(module + 1, end, name) < end ? NULL : name;
}

bool searchUsedModules(Dwarf_Die *user, const char *name, ModuleVisitor *visit, void *context)
{
    const Token *begin, *end;
    if (!findSpecification(user, &begin, &end))
        return false;
    FOR_EACH_STATEMENT (statement, endOfStatement(begin) + 1, end) {
        if (!isToken(statement, "use")) /* those after the first other statement are an interface's */
            break;
        const Token *colons = findToken(statement, endOfStatement(statement), "::");
        const Token *used = isToken(colons, "::") ? colons + 1 : statement + 1;
        const Module *module = findModule(used->text);
        const char *there = nameInModule(used, name);
        if (module && there && visit(context, module, there))
            return true;
    }
    return false;
}

bool isPrivateIn(const Module *module, const char *name)
{
    Dwarf_Die entry = module->entry;
    const Token *begin, *end;
    bool isDefault = false, isInType = false;
    if (!findSpecification(&entry, &begin, &end))
        return false;
    FOR_EACH_STATEMENT (statement, begin, end) {
        const Token *last = endOfStatement(statement), *colons = findToken(statement, last, "::");
        const Token *list = colons < last ? colons : statement + 1;
        bool isPrivate = findToken(statement, list, "private") < list;
        if (isToken(statement, "endtype") || (isToken(statement, "end") && isToken(statement + 1, "type")))
            isInType = false;
        else if (isToken(statement, "type") && !isToken(statement + 1, "("))
            isInType = true;
        else if (!isInType && list == last)
            isDefault |= isPrivate;
        else if (!isInType && findToken(list, last, name) < last &&
                 (isPrivate || findToken(statement, list, "public") < list))
            return isPrivate;
    }
    return isDefault;
}
