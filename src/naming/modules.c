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
            *module = (Module){.name = dwarf_diename(&entry), .object = *object, .entry = entry};
            module->object.path = path;
        }
    }
    return false;
}

Module *findModule(const char *name)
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

/* The statement after the module's first. False if its source cannot be read. */
static bool findSpecification(Dwarf_Die *module, const Token **begin, const Token **endOfFile)
{
    const Source *source = readSource(fileAttribute(module, DW_AT_decl_file));
    const Token *heading = source ? tokenFrom(source, (unsigned)numberAttribute(module, DW_AT_decl_line), 0) : NULL;
    if (!heading || !isOneOf(heading, " module submodule "))
        return false;
    *begin = endOfStatement(heading) + 1;
    *endOfFile = source->end;
    return true;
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
    FOR_EACH_STATEMENT (statement, begin, end) {
        if (!isToken(statement, "use")) /* those after the first other statement are an interface's */
            break;
        const Token *colons = findToken(statement, endOfStatement(statement), "::");
        const Token *used = isToken(colons, "::") ? colons + 1 : statement + 1;
        Module *module = findModule(used->text);
        const char *there = nameInModule(used, name);
        if (module && there && visit(context, module, there))
            return true;
    }
    return false;
}

static bool endsSpecification(const Token *statement)
{
    return isOneOf(statement, " contains endmodule ") ||
           (isToken(statement, "end") && isOneOf(statement + 1, " module submodule \n "));
}

/* Reads the `private` and `public` statements and attributes. A type's are about its components. */
static void readAccess(Module *module)
{
    const Token *begin, *end;
    bool isInType = false;
    if (!findSpecification(&module->entry, &begin, &end))
        return;
    FOR_EACH_STATEMENT (statement, begin, end) {
        if (!isInType && endsSpecification(statement))
            break;
        const Token *last = endOfStatement(statement), *colons = findToken(statement, last, "::");
        const Token *list = colons < last ? colons + 1 : statement + 1;
        bool isPrivate = findToken(statement, list, "private") < list;
        if (isToken(statement, "endtype") || (isToken(statement, "end") && isToken(statement + 1, "type")))
            isInType = false;
        else if (isToken(statement, "type") && !isToken(statement + 1, "("))
            isInType = true;
        else if (!isInType && list == last)
            module->isPrivateByDefault |= isPrivate;
        else if (!isInType && (isPrivate || findToken(statement, list, "public") < list))
            for (const Token *name = list; name < last; name = findToken(name, last, ",") + 1)
                *PUSH(module->accesses) = (Access){name->text, isPrivate};
    }
}

bool isPrivateIn(Module *module, const char *name)
{
    if (!module->hasReadAccess)
        readAccess(module);
    module->hasReadAccess = true;
    FOR_EACH (access, module->accesses)
        if (strcmp(access->name, name) == 0)
            return access->isPrivate;
    return module->isPrivateByDefault;
}
