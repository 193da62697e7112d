/* The walk through Fortran. */
#include "report/advice/specifics.h"
#include "report/advice/symbols.h"
#include "report/advice/walk.h"

#define QUERIES " size lbound ubound shape allocated associated present kind "
/* Subroutines that the language or a library provides, and that know none of the program's variables. */
#define INTRINSICS                                                                                 \
    " cpu_time system_clock date_and_time random_number random_seed flush move_alloc c_f_pointer " \
    "get_command_argument get_environment_variable exit abort "

/* Intrinsic functions, and words that a bracket follows. Any other function may write its arguments. */
#define READERS                                                                                                     \
    " if while case is concurrent where abs aimag all any char cmplx conjg cos count cshift dabs dble dmax1 dmin1 " \
    "dot_product dsqrt eoshift exp findloc float ieee_is_finite ieee_is_nan int isnan log log10 matmul max maxloc " \
    "maxval merge min minloc minval mod nint norm2 pack product real reshape sign sin spread sqrt sum tan tanh "    \
    "transfer transpose "

static void walkTokens(Walk *walk, Scope *scope, const Token *begin, const Token *end, HostAction action);
static bool followFunction(Walk *walk, Scope *scope, const Token *root, const Token *after);
static void followUncalled(Walk *walk, Scope *scope, const Token *name);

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
        walkMacro(walk, scope, begin);
        followUncalled(walk, scope, begin);
        if (followFunction(walk, scope, begin, end))
            return (Meaning){.isOwner = true, .isCopy = true};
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

/* Without a root, its arguments are not known. */
static void followCall(Walk *walk, Scope *caller, const Token *root, const Token *name, const Source *source,
                       const Unit *unit)
{
    const Token *last = root && isToken(name + 1, "(") && name[1].partner ? name[1].partner : name + 1;
    Scope *scope = beginCall(walk, caller, name, source, unit->name);
    if (!scope) {
        walkTokens(walk, caller, name + 2, last, HOST_WRITES);
        return;
    }
    scope->unit = unit;
    size_t position = 0;
    if (root && name > root && dummyAt(unit, 0)) /* the object of a type-bound procedure */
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

static bool isInterfaceBody(const Source *source, const Unit *unit)
{
    if (!unit->host)
        return false;
    bool followsContains = false; /* the host's own, and not a type's */
    FOR_EACH_STATEMENT (statement, unit->host->begin, unit->begin) {
        followsContains |= isToken(statement, "contains") && isToken(statement + 1, END_TOKEN);
        followsContains &= !(endsTypeDefinition(statement) && unitAround(source, statement) == unit->host);
    }
    return !followsContains;
}

/* Returns whether the procedure was found. */
static bool followProcedure(Walk *walk, Scope *scope, const Token *root, const Token *name, const char *procedure)
{
    bool isFound = false;
    Definers definers = definersOf(scope, procedure);
    FOR_EACH (source, definers) {
        for (const Unit *unit = NULL; *source && (unit = findUnitNamed(*source, procedure, unit));) {
            bool isDefinition = unit->kind == UNIT_PROCEDURE && !isInterfaceBody(*source, unit);
            if (isDefinition)
                followCall(walk, scope, root, name, *source, unit);
            isFound |= isDefinition;
        }
    }
    free((void *)definers.at);
    return isFound;
}

/* Every procedure that a call could mean is followed. Returns whether all were found. */
static bool followCandidates(Walk *walk, Scope *scope, const Token *root, const Token *use, const char *name)
{
    bool isFound = followProcedure(walk, scope, root, use, name);
    const Texts *specifics = specificsOf(name);
    isFound |= specifics->count > 0;
    FOR_EACH (specific, *specifics)
        isFound &= followProcedure(walk, scope, root, use, *specific);
    return isFound;
}

void followFortranProcedures(Walk *walk, Scope *caller, const Token *use, const char *name)
{
    followCandidates(walk, caller, NULL, use, name);
}

void walkFortranOperators(Walk *walk, Scope *scope)
{
    const Texts *specifics = specificsOf(UNNAMED);
    FOR_EACH (specific, *specifics)
        followProcedure(walk, scope, NULL, scope->enclosure->begin, *specific);
}

/* As `status = nf90_get_var(file, id, forcing)` does. */
static void addWritesOfArguments(Walk *walk, Scope *scope, const Token *bracket)
{
    for (const Token *actual = bracket + 1, *end; actual < bracket->partner; actual = end + 1) {
        end = findToken(actual, bracket->partner, ",");
        actual += isToken(actual + 1, "=") ? 2 : 0;
        Declaration declaration = declarationOrImportIn(scope, actual->text);
        if ((declaration.dimensions || declaration.isAggregate) && afterDesignator(scope->source, actual) == end) {
            Meaning meaning = meaningOf(scope, actual, end);
            meaning.isElement = true;
            addHostUse(walk, scope, actual, meaning, HOST_WRITES);
        }
    }
}

static bool isDummy(const Unit *unit, const char *name)
{
    const Token *first = unit->name ? dummyAt(unit, 0) : NULL;
    return first && findToken(first, unit->name[1].partner, name) < unit->name[1].partner;
}

/* Returns whether the designator is a call of functions that were all found. */
static bool followFunction(Walk *walk, Scope *scope, const Token *root, const Token *after)
{
    Declaration declaration = declarationIn(scope, root->text);
    const Token *name = isToken(after - 1, ")") ? after[-1].partner - 1 : NULL;
    if (!name || !isIdentifier(name) || (name == root && declaration.dimensions))
        return false;
    if (name == root && isOneOf(name, QUERIES)) {
        walkSubscripts(walk, scope, name + 2, after - 1);
        return true;
    }
    visitLibraryCall(walk, scope, name);
    /* A component may be an array with a function's name, so it counts as both. */
    if (followCandidates(walk, scope, root, name, name->text))
        return name == root;
    if (name == root && !isOneOf(name, READERS) && !declarationOrImportIn(scope, name->text).dimensions)
        addWritesOfArguments(walk, scope, name + 1);
    bool isGiven = name == root && isDummy(scope->unit, name->text) && !declaration.isAggregate;
    if (isGiven || specificsOf(name->text)->count || isLinkedIn(keepText("%s_", name->text))) {
        addOpaqueCall(walk, scope, name);
        walkTokens(walk, scope, root, name > root ? root + 1 : root, HOST_WRITES);
    }
    return false;
}

static bool isBeingWalked(const Scope *scope, const char *name)
{
    for (; scope; scope = scope->caller)
        if (scope->unit->name && isToken(scope->unit->name, name))
            return true;
    return false;
}

/* A procedure may be called by an operator, or by whoever is given its name. */
static void followUncalled(Walk *walk, Scope *scope, const Token *name)
{
    bool isOperator = isToken(name - 1, ".") && isToken(name + 1, ".");
    bool isPassed = isOneOf(name - 1, " ( , = => ") && isOneOf(name + 1, " ) , " END_TOKEN " ") &&
                    (filesWithFunction(name->text)->count || findUnitNamed(scope->source, name->text, NULL)) &&
                    !declarationIn(scope, name->text).name;
    if ((isOperator || isPassed) && !isBeingWalked(scope, name->text))
        followFortranProcedures(walk, scope, name, name->text);
}

/* `action` is for the designators at this level, and their subscripts are read. */
static void walkTokens(Walk *walk, Scope *scope, const Token *begin, const Token *end, HostAction action)
{
    for (const Token *token = begin; token < end; token++) {
        if (!beginsDesignator(scope->source, token))
            continue;
        const Token *after = afterDesignator(scope->source, token);
        walkMacro(walk, scope, token);
        followUncalled(walk, scope, token);
        if (!followFunction(walk, scope, token, after)) {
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
    visitLibraryCall(walk, scope, name);
    walkMacro(walk, scope, root);
    bool isLibrarys = isOneOf(name, INTRINSICS) || !strncmp(name->text, "mpi_", 4) || !strncmp(name->text, "omp_", 4) ||
                      !strncmp(name->text, "acc_", 4);
    if (isLibrarys ? followProcedure(walk, scope, root, name, name->text)
                   : followCandidates(walk, scope, root, name, name->text))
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

/* A whole allocatable array takes the shape of its new value, as in `cells = [cells, added]`. */
static bool mayReallocate(const Scope *scope, const Token *assignment, const Token *end)
{
    return isToken(assignment + 1, "=") && declarationOrImportIn(scope, assignment->text).isAllocatable &&
           (findWord(assignment, end, "[") || findWord(assignment, end, "("));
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
        walkTokens(walk, scope, keyword, sign,
                   equals < end && !mayReallocate(scope, keyword, end) ? HOST_WRITES : HOST_REBINDS);
        walkTokens(walk, scope, sign, end, equals < end ? HOST_READS : HOST_WRITES);
    } else if (isToken(keyword, "call")) {
        walkCallStatement(walk, scope, keyword + 1, end);
    } else if (isToken(keyword, "associate") && afterBracket > keyword + 1) {
        walkAssociations(walk, scope, statementOf(keyword), keyword + 1);
    } else if (keyword < end) {
        bool rebinds = isOneOf(keyword, " allocate deallocate nullify ");
        bool writes = isOneOf(keyword, " read select ");
        walkMacro(walk, scope, keyword);
        walkTokens(walk, scope, keyword + 1, end, rebinds ? HOST_REBINDS : writes ? HOST_WRITES : HOST_READS);
    }
}

/* The name of the namelist group or statement function that the statement defines, or null. */
static const Token *shorthandOf(const Scope *scope, const Token *keyword)
{
    if (isToken(keyword, "namelist") && isToken(keyword + 1, "/"))
        return keyword + 2;
    if (!isToken(keyword + 1, "(") || !isToken(skipToken(keyword + 1), "="))
        return NULL;
    Declaration declaration = declarationIn(scope, keyword->text);
    return declaration.dimensions || declaration.isAggregate ? NULL : keyword;
}

/* These stand before the first statement that runs, so the walk through an enclosure does not come by them. */
static void walkShorthands(Walk *walk, Scope *scope, const Token *begin, const Token *end)
{
    for (const Unit *unit = scope->unit; unit; unit = unit->host) {
        FOR_EACH_STATEMENT (statement, unit->begin, unit->end) {
            const Token *keyword = keywordOf(statement), *name = shorthandOf(scope, keyword);
            if (isOneOf(keyword, " contains call do if allocate " DIRECTIVE_TOKEN " ") && !name &&
                !isOneOf(keyword + 1, " declare routine threadprivate "))
                break;
            if (name && findWord(begin, end, name->text))
                walkTokens(walk, scope, skipToken(name + 1), endOfStatement(statement),
                           name == keyword ? HOST_READS : HOST_WRITES);
        }
    }
}

static bool isSpecification(const Token *statement)
{
    return isDeclaration(statement) ||
           isOneOf(keywordOf(statement),
                   " use implicit intent save optional parameter external procedure namelist include ");
}

void walkFortran(Walk *walk, Scope *scope, const Token *begin, const Token *end)
{
    walkShorthands(walk, scope, begin, end);
    bool hasBegunToRun = !scope->caller;
    const Token *statement = begin;
    while (statement < end && !isToken(statement, "contains")) {
        const Token *last = endOfStatement(statement), *keyword = keywordOf(statement);
        const Token *inclusion = isToken(keyword, "include") && isOneOf(keyword + 1, " \" ' ") ? keyword : NULL;
        if (!inclusion && last + 1 < end)
            inclusion = findPreprocessorLine(scope->source, last->line, last[1].line, " include ");
        bool isAssignment = findToken(keyword, last, "=") < last && findToken(keyword, last, "::") == last;
        bool runs = !isSpecification(statement) || isAssignment;
        hasBegunToRun |= runs;
        /* A file among the declarations is taken to hold declarations. */
        if (inclusion && (hasBegunToRun || isOneOf(last + 1, " end contains return ")))
            addBoundlessUse(walk, scope, inclusion);
        if (isToken(statement, DIRECTIVE_TOKEN)) {
            statement = visitDirective(walk, scope, statement);
            continue;
        }
        if (isDeclaration(statement)) /* for the bounds of automatic arrays */
            walkSubscripts(walk, scope, skipToken(keyword + 1), last);
        else if (runs && (isAssignment || !isToken(keyword, "end")))
            walkStatement(walk, scope, keyword, last);
        statement = last + 1;
    }
}
