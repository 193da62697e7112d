/* The walk through Fortran. */
#include "report/advice/symbols.h"
#include "report/advice/walk.h"

#define QUERIES " size lbound ubound shape allocated associated present kind "
/* Subroutines that the language or a library provides, and that know none of the program's variables. */
#define INTRINSICS                                                                                 \
    " cpu_time system_clock date_and_time random_number random_seed flush move_alloc c_f_pointer " \
    "get_command_argument get_environment_variable exit abort "

static void walkTokens(Walk *walk, Scope *scope, const Token *begin, const Token *end, HostAction action);

static void walkSubscripts(Walk *walk, Scope *scope, const Token *begin, const Token *end)
{
    for (const Token *token = begin; token < end; token = skipToken(token))
        if (token->partner > token)
            walkTokens(walk, scope, token + 1, token->partner, HOST_READS);
}

/* What a dummy argument or an associate name stands for. */
static Meaning meaningOfActual(Walk *walk, Scope *scope, const Token *begin, const Token *end)
{
    if (begin < end && isIdentifier(begin) && afterDesignator(scope->source, begin) == end &&
        !filesWithFunction(begin->text)->count && !isOneOf(begin, QUERIES)) {
        walkSubscripts(walk, scope, begin, end);
        return meaningOf(scope, begin, end);
    }
    walkTokens(walk, scope, begin, end, HOST_READS);
    const char *text = translate(scope, begin, end);
    return (Meaning){.text = text && end > begin + 1 ? keepText("(%s)", text) : text, .isOwner = true, .isCopy = true};
}

static const Token *dummyAt(const Unit *unit, size_t position)
{
    const Token *bracket = unit->name + 1;
    const Token *dummy = bracket + 1 + 2 * position;
    return isToken(bracket, "(") && bracket->partner && dummy < bracket->partner ? dummy : NULL;
}

/* An array that may have gaps goes to a dummy without a descriptor as a packed copy. */
static bool mayBePacked(const Scope *caller, const Token *actual, const Scope *callee, const Token *dummy)
{
    Declaration given = declarationIn(caller, actual->text), taken = declarationIn(callee, dummy->text);
    return given.dimensions && given.hasDescriptor && !given.isAllocatable && !taken.hasDescriptor;
}

static void followCall(Walk *walk, Scope *caller, const Token *root, const Token *name, const Source *source,
                       const Unit *unit)
{
    const Token *last = isToken(name + 1, "(") && name[1].partner ? name[1].partner : name + 1;
    Scope *scope = beginCall(walk, caller, name, source, unit->name);
    if (!scope) {
        walkTokens(walk, caller, name + 2, last, HOST_WRITES);
        return;
    }
    scope->unit = unit;
    size_t position = 0;
    if (name > root && dummyAt(unit, 0)) /* the object of a type-bound procedure */
        *PUSH(scope->bindings) = (Binding){dummyAt(unit, position++), unit->end, meaningOf(caller, root, name - 1)};
    for (const Token *actual = name + 2, *end; actual < last; actual = end + 1) {
        end = findToken(actual, last, ",");
        const Token *dummy = dummyAt(unit, position++);
        if (isToken(actual + 1, "=") && dummyAt(unit, 0)) {
            dummy = findToken(dummyAt(unit, 0), unit->name[1].partner, actual->text);
            actual += 2;
        }
        Meaning meaning = meaningOfActual(walk, caller, actual, end);
        if (!dummy) {
            addHostUse(walk, caller, actual, meaning, HOST_WRITES);
            continue;
        }
        meaning.isCopy |= mayBePacked(caller, actual, scope, dummy);
        *PUSH(scope->bindings) = (Binding){dummy, unit->end, meaning};
    }
    walkCall(walk, scope, endOfStatement(unit->begin) + 1, unit->end);
}

static bool isInterfaceBody(const Unit *unit)
{
    if (!unit->host)
        return false;
    FOR_EACH_STATEMENT (statement, unit->host->begin, unit->begin)
        if (isToken(statement, "contains") && isToken(statement + 1, END_TOKEN))
            return false;
    return true;
}

/* Returns whether the procedure was found. */
static bool followProcedure(Walk *walk, Scope *scope, const Token *root, const Token *name, const char *procedure)
{
    bool isFound = false;
    Definers definers = definersOf(scope, procedure);
    FOR_EACH (source, definers) {
        for (const Unit *unit = NULL; *source && (unit = findUnitNamed(*source, procedure, unit));) {
            bool isDefinition = unit->kind == UNIT_PROCEDURE && !isInterfaceBody(unit);
            if (isDefinition)
                followCall(walk, scope, root, name, *source, unit);
            isFound |= isDefinition;
        }
    }
    free((void *)definers.at);
    return isFound;
}

/* What a name is bound to by `procedure :: name => other`, or by the `module procedure` of a generic interface. */
static void addSpecifics(Texts *specifics, const Source *source, const char *name)
{
    bool isInGeneric = false;
    FOR_EACH_STATEMENT (statement, source->begin, source->end) {
        const Token *end = endOfStatement(statement);
        bool listsSpecifics = isInGeneric && findToken(statement, end, "procedure") < end;
        for (const Token *token = statement; (listsSpecifics || isToken(statement, "procedure")) && token < end;
             token++)
            if (listsSpecifics ? isOneOf(token + 1, " , " END_TOKEN " ")
                               : isToken(token - 1, "=>") && isToken(token - 2, name))
                addText(specifics, token->text);
        isInGeneric = listsSpecifics || (isToken(statement, "interface") && isToken(statement + 1, name));
    }
}

/* Every procedure that a call statement could mean is followed. Returns whether all were found. */
static bool followSubroutines(Walk *walk, Scope *scope, const Token *root, const Token *name)
{
    bool isFound = followProcedure(walk, scope, root, name, name->text);
    if (isFound && name == root)
        return true;
    Texts **specifics = (Texts **)keptValue("specifics %s", name->text);
    if (!*specifics) {
        *specifics = KEEP_NEW(Texts);
        const Texts *files = fortranFiles();
        FOR_EACH (file, *files)
            if (readSource(*file))
                addSpecifics(*specifics, readSource(*file), name->text);
    }
    isFound |= (*specifics)->count > 0;
    FOR_EACH (specific, **specifics)
        isFound &= followProcedure(walk, scope, root, name, *specific);
    return isFound;
}

/* `action` is for the designators at this level, and their subscripts are read. */
static void walkTokens(Walk *walk, Scope *scope, const Token *begin, const Token *end, HostAction action)
{
    for (const Token *token = begin; token < end; token++) {
        if (!beginsDesignator(scope->source, token))
            continue;
        const Token *after = afterDesignator(scope->source, token);
        bool mayBeCall = isToken(token + 1, "(") && !declarationIn(scope, token->text).dimensions;
        if (!(mayBeCall && (isOneOf(token, QUERIES) || followProcedure(walk, scope, token, token, token->text)))) {
            Meaning meaning = meaningOf(scope, token, after);
            meaning.isElement = action != HOST_REBINDS; /* a whole array is used without subscripts too */
            addHostUse(walk, scope, token, meaning, action);
            if (isToken(token, "c_loc"))
                walkTokens(walk, scope, token + 1, after, HOST_WRITES);
            walkSubscripts(walk, scope, token, after);
        }
        token = after - 1;
    }
}

static void walkCallStatement(Walk *walk, Scope *scope, const Token *root, const Token *end)
{
    const Token *name = isToken(end - 1, ")") && end[-1].partner ? end[-1].partner - 1 : end - 1;
    if (isToken(name, "omp_set_default_device"))
        walk->obstacle = "it changes the default device";
    bool isLibrarys = isOneOf(name, INTRINSICS) || !strncmp(name->text, "mpi_", 4) || !strncmp(name->text, "omp_", 4);
    if (isLibrarys ? followProcedure(walk, scope, root, name, name->text) : followSubroutines(walk, scope, root, name))
        return;
    if (!isLibrarys)
        addOpaqueCall(walk, scope, name);
    if (name > root)
        walkTokens(walk, scope, root, root + 1, HOST_WRITES);
    walkTokens(walk, scope, name + 2, end, isOneOf(name, " move_alloc c_f_pointer ") ? HOST_REBINDS : HOST_WRITES);
}

static void walkAssociations(Walk *walk, Scope *scope, const Token *statement, const Token *bracket)
{
    const Token *until = lastStatementOf(scope->source, statement);
    for (const Token *name = bracket + 1, *end; name < bracket->partner; name = end + 1) {
        end = findToken(name, bracket->partner, ",");
        Binding binding = {name, until, meaningOfActual(walk, scope, name + 2, end)};
        *PUSH(scope->bindings) = binding;
    }
}

static void walkStatement(Walk *walk, Scope *scope, const Token *keyword, const Token *end)
{
    const Token *afterBracket = isToken(keyword + 1, "(") ? skipToken(keyword + 1) : keyword + 1;
    const Token *equals = findToken(keyword, end, "="), *arrow = findToken(keyword, end, "=>");
    if (isOneOf(keyword, " if where forall ") && afterBracket > keyword + 1 && afterBracket != equals) {
        walkTokens(walk, scope, keyword + 1, afterBracket, HOST_READS);
        walkStatement(walk, scope, afterBracket, end);
    } else if (equals < end || arrow < end) {
        const Token *sign = equals < end ? equals : arrow;
        walkTokens(walk, scope, keyword, sign, equals < end ? HOST_WRITES : HOST_REBINDS);
        walkTokens(walk, scope, sign, end, equals < end ? HOST_READS : HOST_WRITES);
    } else if (isToken(keyword, "call")) {
        walkCallStatement(walk, scope, keyword + 1, end);
    } else if (isToken(keyword, "associate") && afterBracket > keyword + 1) {
        walkAssociations(walk, scope, statementOf(keyword), keyword + 1);
    } else if (keyword < end) {
        bool rebinds = isOneOf(keyword, " allocate deallocate nullify ");
        bool writes = isOneOf(keyword, " read select ");
        walkTokens(walk, scope, keyword + 1, end, rebinds ? HOST_REBINDS : writes ? HOST_WRITES : HOST_READS);
    }
}

void walkFortran(Walk *walk, Scope *scope, const Token *begin, const Token *end)
{
    for (const Token *statement = begin; statement < end && !isToken(statement, "contains");) {
        const Token *last = endOfStatement(statement);
        const Token *keyword = keywordOf(statement);
        if (isToken(statement, OPENMP_TOKEN)) {
            statement = visitDirective(walk, scope, statement);
            continue;
        }
        if (!isDeclaration(statement) && !isOneOf(keyword, " use implicit intent save optional parameter end "))
            walkStatement(walk, scope, keyword, last);
        statement = last + 1;
    }
}
