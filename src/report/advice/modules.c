#include "report/advice/modules.h"

#include "report/advice/symbols.h"
#include "tools/wording.h"

/* Valid Fortran has no circle of modules or of parent types, but two of them may have one name. */
enum { DEPTH_LIMIT = 32 };

typedef struct {
    const Source *source;
    const Unit *unit;
    const Token *statement;
} Definition;

static const Token *nameOfType(const Token *statement)
{
    const Token *end = endOfStatement(statement), *colons = findToken(statement, end, "::");
    return colons < end ? colons + 1 : statement + 1;
}

static void noteDefinitions(const Source *source)
{
    FOR_EACH_STATEMENT (statement, source->begin, source->end) {
        bool isModule = isToken(statement, "module") && isToken(statement + 2, END_TOKEN);
        if (!isModule && !beginsTypeDefinition(statement))
            continue;
        Definition *definition = KEEP_NEW(Definition);
        *definition = (Definition){source, unitAround(source, statement), statement};
        *keptValue("defined %s %s", statement->text, nameOfType(statement)->text) = definition;
    }
}

/* `kind` is "module" or "type". Null if the program's sources have none of that name. */
static const Definition *findDefinition(const char *kind, const char *name)
{
    static size_t notedCount;
    for (const Texts *files = fortranFiles(); notedCount < files->count; notedCount++)
        if (readSource(files->at[notedCount]))
            noteDefinitions(readSource(files->at[notedCount]));
    return *keptValue("defined %s %s", kind, name);
}

static bool hasAttribute(const Token *statement, const char *attribute)
{
    const Token *end = endOfStatement(statement), *colons = findToken(statement, end, "::");
    return isToken(statement, attribute) || (colons < end && findToken(statement, colons, attribute) < colons);
}

/* A protected variable counts as hidden, since a copy back would write it. */
static bool isExported(const Unit *module, const char *name)
{
    bool isPublic = false, isPrivateByDefault = false, isInType = false;
    FOR_EACH_STATEMENT (statement, module->begin, module->end) {
        isInType = beginsTypeDefinition(statement) || (isInType && !endsTypeDefinition(statement));
        if (isInType)
            continue;
        if (isToken(statement, "contains"))
            break;
        isPrivateByDefault |= isToken(statement, "private") && isToken(statement + 1, END_TOKEN);
        const Token *end = endOfStatement(statement), *word = findToken(statement, end, name);
        if (word < end && (hasAttribute(statement, "private") || hasAttribute(statement, "protected")))
            return false;
        isPublic |= word < end && hasAttribute(statement, "public");
    }
    return isPublic || !isPrivateByDefault;
}

/* The module's own name for what the `use` statement calls so, or null if it brings in no such name. */
static const char *nameInModule(const Token *module, const char *name)
{
    bool isListed = isToken(module + 2, "only") && isToken(module + 3, ":"), isRenamed = false;
    for (const Token *word = module + 1, *end = endOfStatement(module); word < end; word = skipToken(word)) {
        if (isToken(word, name) && !isToken(word - 1, "=>"))
            return isToken(word + 1, "=>") ? word[2].text : name;
        isRenamed |= isToken(word, name);
    }
    return isListed || isRenamed ? NULL : name;
}

static Declaration findExport(const Definition *module, const char *name, int depth);

static Declaration findImport(const Unit *unit, const char *name, int depth)
{
    FOR_EACH_STATEMENT (statement, unit->name ? endOfStatement(unit->begin) + 1 : unit->begin, unit->end) {
        if (!isToken(statement, "use"))
            break;
        const Token *end = endOfStatement(statement), *colons = findToken(statement, end, "::");
        const Token *moduleName = colons < end ? colons + 1 : statement + 1;
        const Definition *module = findDefinition("module", moduleName->text);
        const char *original = module ? nameInModule(moduleName, name) : NULL;
        Declaration declaration = original ? findExport(module, original, depth + 1) : (Declaration){0};
        if (declaration.name)
            return declaration;
    }
    return (Declaration){0};
}

static Declaration findExport(const Definition *module, const char *name, int depth)
{
    Declaration **known = (Declaration **)keptValue("export %p %s", (const void *)module, name);
    if (!*known) {
        *known = KEEP_NEW(Declaration);
        if (depth < DEPTH_LIMIT && isExported(module->unit, name)) {
            Declaration own = findDeclaration(module->source, module->unit, name);
            **known = own.name ? own : findImport(module->unit, name, depth);
        }
    }
    return **known;
}

Declaration findUsedVariable(const Unit *unit, const char *name)
{
    Declaration declaration = {0};
    for (; unit && !declaration.name; unit = unit->host)
        declaration = findImport(unit, name, 0);
    return declaration;
}

static bool liesIn(const Unit *unit, const Unit *host)
{
    while (unit && unit != host)
        unit = unit->host;
    return unit;
}

/* The statement that declares the component in the type or a parent. Null if there is none that the unit may see. */
static const Token *findComponent(const Unit *unit, const char *typeName, const char *name, int depth)
{
    const Definition *type = depth < DEPTH_LIMIT ? findDefinition("type", typeName) : NULL;
    if (!type)
        return NULL;
    bool isPrivateByDefault = false;
    FOR_EACH_STATEMENT (statement, endOfStatement(type->statement) + 1, type->unit->end) {
        if (endsTypeDefinition(statement) || isToken(statement, "contains"))
            break;
        isPrivateByDefault |= isToken(statement, "private");
        const Token *end = endOfStatement(statement);
        if (!isDeclaration(statement) || findToken(statement, end, name) == end)
            continue;
        bool isPrivate =
            hasAttribute(statement, "private") || (isPrivateByDefault && !hasAttribute(statement, "public"));
        return isPrivate && !liesIn(unit, type->unit) ? NULL : statement;
    }
    const Token *end = endOfStatement(type->statement), *parent = findToken(type->statement, end, "extends");
    return parent < end ? findComponent(unit, parent[2].text, name, depth + 1) : NULL;
}

bool canNameComponents(const Unit *unit, Declaration root, const char *designator)
{
    const Token *statement = root.name ? statementOf(root.name) : NULL;
    for (const char *at = strchr(designator, '%'); at; at = strchr(at, '%')) {
        at += strspn(at, "% ");
        if (!statement || !isOneOf(statement, " type class "))
            return false;
        statement = findComponent(unit, statement[2].text, inLowerCase(keepText("%.*s", (int)measureName(at), at)), 0);
        if (!statement)
            return false;
    }
    return true;
}
