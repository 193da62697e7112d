#include "report/advice/csyntax.h"

#include "report/advice/symbols.h"

static const char *classNameIn(const Token *head, const Token *brace)
{
    const Token *word = head;
    for (int depth = 0; word < brace && (depth || !isOneOf(word, " class struct ")); word = skipToken(word))
        depth += isToken(word, "<") - isToken(word, ">");
    return word < brace && isIdentifier(word + 1) ? word[1].text : NULL;
}

static const char *qualifierOf(const Token *name)
{
    if (!isToken(name - 1, "::"))
        return NULL;
    const Token *qualifier = name - 2;
    for (int depth = 0; *qualifier->text && (depth || isToken(qualifier, ">")); qualifier--)
        depth += isToken(qualifier, ">") - isToken(qualifier, "<");
    return qualifier->text;
}

/* The name before the parameters in what leads up to a brace, or null if that is no function's head. */
static const Token *nameInHead(const Token *head, const Token *brace)
{
    for (const Token *token = head; token < brace; token = skipToken(token)) {
        if (isToken(token, "operator")) {
            const Token *bracket = findToken(skipToken(token + 1), brace, "(");
            return bracket < brace ? bracket - 1 : NULL;
        }
        if (isIdentifier(token) && isToken(token + 1, "(") && token[1].partner &&
            !isOneOf(token, " __attribute__ alignas decltype __declspec "))
            return token;
    }
    return NULL;
}

static void findFunctions(CFunctions *functions, const Token *begin, const Token *end, const char *className)
{
    const Token *head = begin;
    for (const Token *token = begin; token < end; token = skipToken(token)) {
        bool opens = isToken(token, "{") && token->partner;
        const Token *name = opens ? nameInHead(head, token) : NULL;
        if (name && isIdentifier(token - 1) && isOneOf(token - 2, " : , "))
            continue; /* a member's initialiser */
        if (name)
            *PUSH(*functions) = (CFunction){name, token, qualifierOf(name) ? qualifierOf(name) : className};
        else if (opens)
            findFunctions(functions, token + 1, token->partner, classNameIn(head, token));
        if (opens || isOneOf(token, " ; " END_TOKEN " "))
            head = skipToken(token);
    }
}

const CFunctions *functionsOf(const Source *source)
{
    CFunctions **functions = (CFunctions **)keptValue("functions %p", (const void *)source);
    if (!*functions) {
        *functions = KEEP_NEW(CFunctions);
        findFunctions(*functions, source->begin, source->end, NULL);
    }
    return *functions;
}

const CFunction *functionAround(const Source *source, const Token *token)
{
    const CFunctions *functions = functionsOf(source);
    FOR_EACH (function, *functions)
        if (function->name < token && token < function->body->partner)
            return function;
    return NULL;
}

static const Token *afterDirective(const Token *directive)
{
    const Token *end = directive;
    while (*end->text && !isToken(end, END_TOKEN))
        end++;
    bool standsAlone =
        isOpenAccDirective(directive)
            ? !isOneOf(directive + 1, " parallel kernels serial data host_data loop atomic ")
            : isOneOf(directive + 1,
                      " barrier taskwait taskyield flush cancel cancellation declare depobj interop scan "
                      "threadprivate allocate nothing ") ||
                  isOneOf(directive + 2, " update enter exit ");
    return standsAlone ? skipToken(end) : afterStatement(skipToken(end));
}

const Token *afterStatement(const Token *statement)
{
    if (isToken(statement, DIRECTIVE_TOKEN))
        return afterDirective(statement);
    if (isToken(statement, "{"))
        return skipToken(statement);
    if (isToken(statement, "if")) {
        const Token *after = afterStatement(skipToken(statement + 1 + isToken(statement + 1, "constexpr")));
        return isToken(after, "else") ? afterStatement(after + 1) : after;
    }
    if (isOneOf(statement, " for while switch "))
        return afterStatement(skipToken(statement + 1));
    if (isToken(statement, "do"))
        return afterStatement(afterStatement(statement + 1));
    if (isOneOf(statement, " try catch ")) {
        const Token *after = skipToken(isToken(statement, "try") ? statement + 1 : skipToken(statement + 1));
        return isToken(after, "catch") ? afterStatement(after) : after;
    }
    if (isIdentifier(statement) && isToken(statement + 1, "(") && isToken(skipToken(statement + 1), "{"))
        return skipToken(skipToken(statement + 1)); /* a macro that stands for a loop's head */
    const Token *token = statement;
    while (*token->text && !isOneOf(token, " ; } ) " DIRECTIVE_TOKEN " "))
        token = skipToken(token);
    return token + (isToken(token, ";") || (token == statement && *token->text));
}

static const Token *tokenBefore(const Token *token)
{
    return token[-1].partner && token[-1].partner < token - 1 ? token[-1].partner : token - 1;
}

const Token *bracketAround(const Token *token)
{
    const Token *before = token;
    do
        before = tokenBefore(before);
    while (*before->text && before->partner < token);
    return *before->text ? before : NULL;
}

static bool isDecoration(const Token *token)
{
    return isOneOf(token, " * & && const volatile restrict __restrict __restrict__ ");
}

/* `static const std::vector<int> *a, b` declares `a` first. Null if the statement is no declaration. */
static const Token *firstDeclarator(const Token *statement)
{
    if (isOneOf(statement, " return else case goto delete new sizeof throw do using typedef "))
        return NULL;
    size_t names = 0;
    const Token *token = statement;
    for (int depth = 0; *token->text && !isOneOf(token, " ; { } "); token = skipToken(token)) {
        depth += isToken(token, "<") - isToken(token, ">");
        if (depth < 0 || (depth == 0 && !isIdentifier(token) && !isOneOf(token, " :: > ") && !isDecoration(token)))
            break;
        if (isDecoration(token) && token == statement && !isIdentifier(token))
            return NULL;
        names += depth == 0 && isIdentifier(token) && !isToken(token - 1, "::") && !isDecoration(token);
    }
    return names >= 2 && isIdentifier(token - 1) && !isToken(token - 2, "::") ? token - 1 : NULL;
}

bool isPlainC(const Source *source)
{
    return isSameText(strrchr(source->path, '.'), ".c");
}

bool isDeclarator(const Token *name)
{
    if (!isIdentifier(name) || !isOneOf(name + 1, " = ; , [ ( { : "))
        return false;
    const Token *before = name - 1;
    while (isDecoration(before))
        before--;
    if (isToken(before, "}") && before->partner &&
        (isOneOf(before->partner - 1, " struct union ") || isOneOf(before->partner - 2, " struct union ")))
        return true;
    const Token *statement = name;
    while (*statement[-1].text && statement[-1].partner < statement && !isOneOf(statement - 1, " ; " END_TOKEN " ") &&
           !(isToken(statement - 1, "}") && !isOneOf(statement, " , ")))
        statement = tokenBefore(statement);
    if (isOneOf(statement - 1, " ( [ ") && !isToken(statement - 2, "for"))
        return false;
    const Token *first = firstDeclarator(statement);
    const Token *bracket = first && isToken(statement - 1, ";") ? bracketAround(statement) : NULL;
    if (bracket && isToken(bracket, "(")) /* as in `for (; scale * u[i] < limit; i++)` */
        return false;
    return first && (first == name || (first < name && isToken(before, ",")));
}

const Token *nameOfParameter(const Token *begin, const Token *end)
{
    const Token *name = NULL;
    for (const Token *token = begin; token < end && !isToken(token, "="); token = skipToken(token)) {
        if (isToken(token, "(") && isToken(token + 1, "*") && token->partner) /* as in `double (*a)[n]` */
            return token->partner - 1;
        name = isIdentifier(token) && token > begin ? token : name;
    }
    return name;
}

const Token *findLocal(const CFunction *function, const char *name, const Token *use)
{
    for (const Token *token = use - 1; token > function->body; token--) {
        if (isToken(token, "}") && token->partner)
            token = token->partner;
        else if (isToken(token, name) && isDeclarator(token))
            return token;
    }
    const Token *end = function->name[1].partner;
    for (const Token *token = function->name + 2; token < end; token++)
        if (isToken(token, name) && isOneOf(token + 1, " , ) [ = "))
            return token;
    return NULL;
}

const Token *findGlobal(const Source *source, const char *name)
{
    const Token **found = (const Token **)keptValue("global %p %s", (const void *)source, name);
    for (const Token *token = source->begin; !*found; token++)
        if (token == source->end || (isToken(token, name) && !functionAround(source, token) && isDeclarator(token)))
            *found = token;
    return *found < source->end ? *found : NULL;
}

bool isIndirectDeclarator(const Token *name)
{
    for (const Token *before = name - 1; isDecoration(before); before--)
        if (!isIdentifier(before))
            return true;
    return isToken(name + 1, "[");
}

bool isAssignmentOperator(const Token *token)
{
    bool isShift =
        (isToken(token, "<") && isToken(token + 1, "<=")) || (isToken(token, ">") && isToken(token + 1, ">="));
    return isShift || isOneOf(token, " = += -= *= /= %= |= &= ^= ++ -- ");
}

bool isUnaryOperator(const Token *token)
{
    bool followsCast = isToken(token - 1, ")") && isOneOf(token - 2, " * double float int long char ");
    bool followsValue =
        isOneOf(token - 1, " ) ] ") || (isNameOrNumber(token - 1) && !isOneOf(token - 1, " return else "));
    return followsCast || !followsValue || (token[-1].partner && isOneOf(token[-1].partner - 1, " if for while "));
}

typedef VECTOR(const Source *) Sources;

/* The compiler's search path is not recorded, but the directories of the files that it found are. */
static const Source *findHeader(const Source *source, const char *name)
{
    const Source *header =
        readSource(keepText("%.*s%s", (int)(basename(source->path) - source->path), source->path, name));
    const Texts *directories = sourceDirectories();
    for (size_t at = 0; !header && at < directories->count; at++)
        header = readSource(keepText("%s%s", directories->at[at], name));
    return header;
}

static void addWithHeaders(Sources *sources, const Source *source)
{
    FOR_EACH (known, *sources)
        if (*known == source)
            return;
    *PUSH(*sources) = source;
    for (const Token *token = source->preprocessorBegin; token < source->preprocessorEnd; token++) {
        if (!isToken(token, PREPROCESSOR_TOKEN) || !isToken(token + 1, "include"))
            continue;
        const Source *header = findHeader(source, token[2].spelling);
        if (header)
            addWithHeaders(sources, header);
    }
}

static const Sources *withHeaders(const Source *source)
{
    Sources **sources = (Sources **)keptValue("headers %p", (const void *)source);
    if (!*sources) {
        *sources = KEEP_NEW(Sources);
        addWithHeaders(*sources, source);
        FOR_EACH (file, **sources)
            for (const Token *token = (*file)->preprocessorBegin; token < (*file)->preprocessorEnd; token++)
                if (isToken(token, PREPROCESSOR_TOKEN) && isToken(token + 1, "define"))
                    *keptValue("macro %p %s", (const void *)source, token[2].text) = (void *)(token + 2);
    }
    return *sources;
}

const Token *findMacro(const Source *source, const char *name)
{
    withHeaders(source);
    return *keptValue("macro %p %s", (const void *)source, name);
}

const Token *bodyOfMacro(const Token *definition)
{
    bool hasParameters = isToken(definition + 1, "(") && !definition[1].followsSpace;
    return hasParameters ? skipToken(definition + 1) : definition + 1;
}

bool includesFile(const Source *source, const Source *file)
{
    const Sources *sources = withHeaders(source);
    FOR_EACH (known, *sources)
        if (*known == file)
            return true;
    return false;
}

/* Outside functions, such a name may be a template's parameter. */
static bool isInAngleBrackets(const Token *name)
{
    while (*name->text && !isOneOf(name, " < > ; { } "))
        name--;
    return isToken(name, "<");
}

static bool isEnumeration(const Token *brace)
{
    const Token *word = brace - 1;
    while ((isIdentifier(word) || isToken(word, ":")) && !isToken(word, "enum"))
        word--;
    return isToken(word, "enum");
}

bool isKnownBefore(const Source *source, const char *name, const Token *token)
{
    const Sources *sources = withHeaders(source);
    FOR_EACH (file, *sources)
        for (const Token *at = (*file)->begin; at < (*file == source ? token : (*file)->end); at++)
            if (isToken(at, name) && !functionAround(*file, at) && !isInAngleBrackets(at) &&
                (!bracketAround(at) || isEnumeration(bracketAround(at))))
                return true;
    return findMacro(source, name);
}
