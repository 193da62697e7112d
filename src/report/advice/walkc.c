/* The walk through C and C++. */
#include "report/advice/aliases.h"
#include "report/advice/symbols.h"
#include "report/advice/walk.h"

#include <ctype.h>

#define KEYWORDS                                                                                   \
    " if else for while do switch case default return break continue goto sizeof new static_cast " \
    "const_cast reinterpret_cast double float int long unsigned size_t const auto NULL nullptr "
/* Library functions that write through none of their arguments. */
#define READERS                                                                                           \
    " printf fprintf fwrite puts assert fabs fabsf abs sqrt sqrtf pow exp log sin cos fmax fmin max min " \
    "isnan isinf isfinite memcmp "
#define QUERIES " size empty length capacity "

static const Token *afterParameter(const Token *begin, const Token *end)
{
    int depth = 0;
    for (; begin < end && (depth > 0 || !isToken(begin, ",")); begin = skipToken(begin))
        depth += isToken(begin, "<") - isToken(begin, ">");
    return begin < end ? begin : end;
}

static bool isAssignedIn(const Token *name, const Token *begin, const Token *end)
{
    for (const Token *token = begin; token < end; token++) {
        if (token == name || !isToken(token, name->text) || isOneOf(token - 1, " . -> "))
            continue;
        bool isPointee = isToken(token - 1, "*") && isUnaryOperator(token - 1);
        bool isWhole = !isOneOf(token + 1, " [ -> . ");
        if ((isAssignmentOperator(token + 1) && !isPointee) || (isWhole && isOneOf(token - 1, " ++ -- ")) ||
            (isWhole && isToken(token - 1, "&") && isUnaryOperator(token - 1)))
            return true;
    }
    return false;
}

/* After `f(&p)`, `*parameter` is `p` itself. */
static bool undoesAddress(const Scope *scope, const Token *star)
{
    const char *text = isToken(star, "*") && isIdentifier(star + 1) ? meaningOf(scope, star + 1, star + 2).text : NULL;
    return text && *text == '&' && afterDesignator(scope->source, star + 1) == star + 2;
}

static bool pointsToVoid(const Token *declared)
{
    while (declared && isOneOf(declared - 1, " * const restrict __restrict __restrict__ "))
        declared--;
    return declared && isToken(declared - 1, "void");
}

/* What a parameter or a new variable stands for. The data that it is given as a plain name is not used yet. */
static Meaning meaningOfValue(Walk *walk, Scope *scope, const Token *name, const Token *begin, const Token *end)
{
    bool isCast = isToken(begin, "(") && begin->partner && isToken(begin->partner - 1, "*");
    const Token *operand = isCast ? begin->partner + 1 : begin;
    bool isAddress = isToken(operand, "&");
    const Token *root = operand + (isAddress || undoesAddress(scope, operand));
    const Token *after = root < end && isIdentifier(root) ? afterDesignator(scope->source, root) : begin;
    bool isData = after + 2 == end && isOneOf(after - 1, " data get ") && isToken(after - 2, ".");
    const char *text = translate(scope, begin, end);
    if (after != end && !isData) {
        walkC(walk, scope, begin, end);
        return (Meaning){.text = text && end > begin + 1 ? keepText("(%s)", text) : text,
                         .isOwner = isAllocation(begin, end)};
    }
    Meaning meaning = meaningOf(scope, root, isData ? after - 2 : after);
    for (const Token *token = root; token < after; token = skipToken(token))
        if (token->partner)
            walkC(walk, scope, token + 1, token->partner);
    bool isCopied = !isAddress && !isData && !isCast && !(name && isIndirectDeclarator(name));
    if (isCopied || (meaning.isElement && !isAddress))
        addHostUse(walk, scope, root, meaning, HOST_READS);
    meaning.isElement &= !(isAddress && isToken(after - 2, "0")); /* &v[0] is all of v */
    /* A pointer into a copy leads elsewhere than the same words do outside. */
    bool pointsIntoCopy = meaning.isCopy && !isCopied && (isAddress || after > root + 1);
    meaning.isCopy |= isCopied;
    meaning.isMember = false;
    /* C converts from `void *` without a cast, and the caller's elements may have another size. */
    if (!isCast && after == root + 1 && pointsToVoid(findLocal(scope->function, root->text, root)))
        text = NULL;
    meaning.text = !text || pointsIntoCopy || isToken(operand, "*") ? NULL : isCast ? keepText("(%s)", text) : text;
    return meaning;
}

static const Token *walkDeclarator(Walk *walk, Scope *scope, const Token *name)
{
    const Token *block = bracketAround(name);
    const Token *until = isToken(block - 1, "for") ? afterStatement(block - 1) : block->partner;
    const Token *end = name + 1;
    while (end < until && !isOneOf(end, " , ; ) "))
        end = skipToken(end);
    Meaning meaning = {.isOwner = !isIndirectDeclarator(name) || isToken(name + 1, "[")};
    if (isToken(name + 1, "=") && name + 2 < end) {
        Meaning value = meaningOfValue(walk, scope, name, name + 2, end);
        value.isOwner |= meaning.isOwner && !value.key && !isToken(name - 1, "auto");
        bool isReference = isToken(name - 1, "&");
        if (!isReference && isAssignedIn(name, name, until)) {
            addHostUse(walk, scope, name, value, HOST_WRITES); /* from here on, nobody follows the pointer */
            value = (Meaning){.isOwner = meaning.isOwner || (value.isOwner && !value.key)};
        }
        meaning = value;
    } else {
        walkC(walk, scope, name + 1, end);
    }
    /* After a run of statements, the name would mean this variable. */
    if (!scope->caller && until >= scope->enclosure->end && !scope->enclosure->isLoop)
        addHostUse(walk, scope, name, (Meaning){.key = name->text}, HOST_REBINDS);
    *PUSH(scope->bindings) = (Binding){name, until, meaning};
    return end;
}

static size_t countBetweenCommas(const Token *bracket, bool areParameters)
{
    size_t count = 0;
    for (const Token *at = bracket + 1, *end = bracket->partner; at < end; count++)
        at = (areParameters ? afterParameter(at, end) : findToken(at, end, ",")) + 1;
    return count;
}

static Meaning objectOfCall(const Scope *scope, const Token *root, const Token *name)
{
    if (!isOneOf(name - 1, " . -> "))
        return scope->object;
    Meaning object = meaningOf(scope, root, name - 1);
    if (object.text && isToken(name - 1, "."))
        object.text = keepText("&%s", object.text);
    object.text = object.isCopy ? NULL : object.text;
    return object;
}

static void followCall(Walk *walk, Scope *caller, const Token *root, const Token *name, const Source *source,
                       const CFunction *function)
{
    Scope *scope = beginCall(walk, caller, name, source, function->name);
    const Token *lastArgument = name[1].partner, *lastParameter = function->name[1].partner;
    if (!scope) {
        walkC(walk, caller, name + 2, lastArgument);
        return;
    }
    scope->function = function;
    scope->object = objectOfCall(caller, root, name);
    const Token *argument = name + 2;
    for (const Token *parameter = function->name + 2, *end; parameter < lastParameter; parameter = end + 1) {
        end = afterParameter(parameter, lastParameter);
        const Token *declared = nameOfParameter(parameter, end);
        const Token *after = findToken(argument, lastArgument, ",");
        Meaning meaning = argument < after ? meaningOfValue(walk, caller, declared, argument, after) : (Meaning){0};
        argument = after + 1;
        if (declared && isAssignedIn(declared, function->body, function->body->partner))
            meaning.text = NULL;
        if (declared)
            *PUSH(scope->bindings) = (Binding){declared, function->body->partner, meaning};
    }
    walkC(walk, caller, argument, lastArgument); /* those for `...` */
    walkCall(walk, scope, function->body + 1, function->body->partner);
}

typedef struct {
    const Source *source;
    const CFunction *function;
} Definition;

typedef VECTOR(Definition) Definitions;

/* All the overloads. */
static Definitions definitionsOf(Walk *walk, const Scope *scope, const Token *call, const char *name)
{
    Definitions definitions = {0};
    Definers definers = definersOf(scope, name);
    FOR_EACH (source, definers) {
        if (!*source) {
            addOpaqueCall(walk, scope, call);
            continue;
        }
        const CFunctions *functions = functionsOf(*source);
        FOR_EACH (function, *functions)
            if (isToken(function->name, name))
                *PUSH(definitions) = (Definition){*source, function};
    }
    free((void *)definers.at);
    return definitions;
}

/* Returns whether the function was found. Every overload that could be meant is followed. */
static bool followCalls(Walk *walk, Scope *scope, const Token *root, const Token *name)
{
    bool isFound = false;
    Definitions definitions = definitionsOf(walk, scope, name, name->text);
    FOR_EACH (definition, definitions) {
        const CFunction *function = definition->function;
        bool isVariadic = isToken(function->name[1].partner - 1, ".");
        bool fits = (function->className || !isOneOf(name - 1, " . -> ")) &&
                    (isVariadic || countBetweenCommas(name + 1, false) <= countBetweenCommas(function->name + 1, true));
        if (fits)
            followCall(walk, scope, root, name, definition->source, function);
        isFound |= fits;
    }
    free(definitions.at);
    return isFound;
}

static void addExchange(Walk *walk, const Scope *scope, const Token *token, const char *target, const char *value)
{
    *PUSH(walk->exchanges) =
        (Exchange){target, value, {target, HOST_REBINDS, false, false, scope->source, token, false}};
}

/* The key of a name that fills [begin, end), or null. */
static const char *keyOfWhole(const Scope *scope, const Token *begin, const Token *end)
{
    begin += begin < end && undoesAddress(scope, begin);
    if (begin >= end || !isIdentifier(begin) || isOneOf(begin, KEYWORDS) ||
        afterDesignator(scope->source, begin) != end)
        return NULL;
    Meaning meaning = meaningOf(scope, begin, end);
    return meaning.isElement ? NULL : meaning.key;
}

static bool walkSwap(Walk *walk, const Scope *scope, const Token *root, const Token *name)
{
    const Token *end = name[1].partner;
    const Token *comma = findToken(name + 2, end, ",");
    bool isMethod = isToken(name - 1, ".");
    const Token *second = isMethod ? name + 2 : comma + 1;
    const char *one =
        isMethod ? meaningOf(scope, root, name - 1).key : keyOfWhole(scope, name + 2 + isToken(name + 2, "&"), comma);
    const char *other = keyOfWhole(scope, second + isToken(second, "&"), end);
    if (!isToken(name, "swap") || !one || !other)
        return false;
    addExchange(walk, scope, name, one, other);
    addExchange(walk, scope, name, other, one);
    return true;
}

void followCFunctions(Walk *walk, Scope *caller, const Token *use, const char *name)
{
    Definitions definitions = definitionsOf(walk, caller, use, name);
    FOR_EACH (definition, definitions) {
        const CFunction *function = definition->function;
        Scope *scope = beginCall(walk, caller, use, definition->source, function->name);
        if (!scope)
            continue;
        scope->function = function;
        for (const Token *token = function->name + 2; token < function->name[1].partner; token++)
            if (isIdentifier(token) && isOneOf(token + 1, " , ) [ = "))
                *PUSH(scope->bindings) = (Binding){token, function->body->partner, {0}};
        walkCall(walk, scope, function->name[1].partner + 1, function->body->partner); /* with member initialisers */
    }
    free(definitions.at);
}

static bool hasNoLowerCase(const char *text)
{
    while (*text && !islower((unsigned char)*text))
        text++;
    return !*text;
}

/* Gives the token with which the walk goes on. */
static const Token *walkCallOf(Walk *walk, Scope *scope, const Token *root, const Token *name)
{
    visitLibraryCall(walk, scope, name);
    bool isSwap = walkSwap(walk, scope, root, name), isStandard = isToken(name - 2, "std");
    if ((!(isSwap && isStandard) && followCalls(walk, scope, root, name)) || isSwap)
        return name[1].partner + 1;
    bool hasObject = isOneOf(name - 1, " . -> ");
    Meaning callee = meaningOf(scope, root, hasObject ? name - 1 : name + 1);
    if (hasObject && isOneOf(name, QUERIES))
        return name + 1;
    /* It may be an object with an operator (), or a pointer to a function. */
    bool isVariable = !hasObject && (callee.isMember || findLocal(scope->function, name->text, name));
    bool changesStorage = hasObject && !isOneOf(name, " data get begin end at front back ");
    addHostUse(walk, scope, root, callee, changesStorage ? HOST_REBINDS : HOST_WRITES);
    if (isVariable) /* a lambda may have captured anything */
        addHostUse(walk, scope, name, (Meaning){.isElement = true}, HOST_WRITES);
    if (isVariable || (!hasObject && isLinkedIn(name->text)) ||
        (hasNoLowerCase(name->text) && !findMacro(scope->source, name->text)))
        addOpaqueCall(walk, scope, name);
    return name + 1;
}

/* The name of the function of which the designator is a whole argument, or null. */
static const Token *receiverOf(const Token *first, const Token *end)
{
    const Token *bracket = isOneOf(first - 1, " ( , ) ") && isOneOf(end, " , ) ") ? bracketAround(first) : NULL;
    return bracket && isToken(bracket, "(") && isIdentifier(bracket - 1) && !isOneOf(bracket - 1, KEYWORDS)
               ? bracket - 1
               : NULL;
}

static HostAction actionOn(const Scope *scope, const Token *root, const Token *end, Meaning *meaning)
{
    bool isPointee = isToken(root - 1, "*") && isUnaryOperator(root - 1);
    bool isAddress = isToken(root - 1, "&") && isUnaryOperator(root - 1);
    const Token *first = root - (isPointee || isAddress);
    bool isStreamedInto = isToken(first - 1, ">") && isToken(first - 2, ">");
    meaning->isElement |= isPointee && !undoesAddress(scope, root - 1);
    const Token *receiver = receiverOf(first, end);
    bool isOnlyRead = receiver && isOneOf(receiver, READERS);
    if (!isOnlyRead &&
        (isAssignmentOperator(end) || isOneOf(first - 1, " ++ -- delete ") || isAddress || isStreamedInto))
        return HOST_REBINDS;
    if (receiver && (isOneOf(receiver, " free realloc ") || strcasestr(receiver->text, "swap")))
        return HOST_REBINDS;
    if (meaning->isElement)
        return receiver && !isOnlyRead ? HOST_WRITES : HOST_READS;
    /* Whoever gets a pointer may write through it. */
    const Token *declared = receiver && end == root + 1 ? findLocal(scope->function, root->text, root) : NULL;
    if (receiver && end == root + 1 && !declared)
        declared = findGlobal(scope->source, root->text);
    meaning->isElement = declared && isIndirectDeclarator(declared) && !isOneOf(declared - 2, " FILE char ");
    return isOnlyRead ? HOST_READS : HOST_WRITES;
}

static const Token *walkDesignator(Walk *walk, Scope *scope, const Token *root)
{
    const Token *end = afterDesignator(scope->source, root);
    walkMacro(walk, scope, root);
    if (isToken(root, "operator")) /* as in `operator()(i, j)`, which is the method's own object's */
        addHostUse(walk, scope, root, scope->object, HOST_WRITES);
    if (isToken(end, "(") && end->partner && isIdentifier(end - 1))
        return walkCallOf(walk, scope, root, end - 1);
    Meaning meaning = meaningOf(scope, root, end);
    /* It may name a callback, a template, or a class whose constructor and destructor run. */
    bool isVariable = !meaning.key || meaning.isMember || findLocal(scope->function, root->text, root);
    if (!isVariable && isIdentifier(end - 1) && !isOneOf(end - 2, " . -> ") && !isOneOf(end, " * & "))
        followCFunctions(walk, scope, end - 1, end[-1].text);
    if (isToken(end, "=") && isOneOf(root - 1 - undoesAddress(scope, root - 1), " ; { } ") && meaning.key &&
        !meaning.isElement) {
        const Token *last = findToken(end, scope->function->body->partner, ";");
        const char *value = keyOfWhole(scope, end + 1, last);
        if (value) {
            addExchange(walk, scope, root, meaning.key, value);
            return last;
        }
    }
    HostAction action = actionOn(scope, root, end, &meaning);
    addHostUse(walk, scope, root, meaning, action);
    return root + 1;
}

static void addGlobalUses(Walk *walk, const Scope *inFile, const CFunction *function, const Token *begin,
                          const Token *end)
{
    for (const Token *token = begin; token < end; token++) {
        bool isOuterName =
            beginsDesignator(inFile->source, token) && !(function && findLocal(function, token->text, token + 1));
        const Token *global = isOuterName ? findGlobal(inFile->source, token->text) : NULL;
        if (global && !bracketAround(global))
            addHostUse(walk, inFile, token, (Meaning){.key = token->text}, function ? HOST_WRITES : HOST_READS);
    }
}

/* As in `struct Probe { double centre = field[0]; }`. */
static void walkMemberInitialisers(Walk *walk, const Scope *inFile)
{
    for (const Token *word = inFile->source->begin; word < inFile->source->end; word++) {
        if (!isOneOf(word, " struct class ") || !isOneOf(word + 2, " { : final "))
            continue;
        const Token *body = findToken(word, inFile->source->end, "{");
        for (const Token *token = body + 1; body->partner && token < body->partner; token = skipToken(token))
            if (isToken(token, "=") && !isToken(token - 1, "operator"))
                addGlobalUses(walk, inFile, NULL, token, findToken(token, body->partner, ";"));
    }
}

void walkOperators(Walk *walk, Scope *scope)
{
    FOR_EACH (source, walk->sources) {
        Scope inFile = {.enclosure = scope->enclosure, .source = *source};
        walkMemberInitialisers(walk, &inFile);
        const CFunctions *functions = functionsOf(*source);
        FOR_EACH (function, *functions)
            if (!isIdentifier(function->name))
                addGlobalUses(walk, &inFile, function, function->body, function->body->partner);
    }
}

/* Without a `try` around the enclosure, it is taken for an error that ends the program. */
static void visitThrow(Walk *walk, const Scope *scope, const Token *token)
{
    for (const Token *block = bracketAround(scope->enclosure->begin); block; block = bracketAround(block))
        if (isToken(block - 1, "try"))
            walk->obstacle =
                keepText("the `throw` at %s would jump out of the region", labelOfToken(scope->source, token));
}

void walkC(Walk *walk, Scope *scope, const Token *begin, const Token *end)
{
    for (const Token *token = begin; token < end;) {
        if (isToken(token, DIRECTIVE_TOKEN))
            token = visitDirective(walk, scope, token);
        else if (isToken(token, "throw"))
            visitThrow(walk, scope, token++);
        else if (isToken(token, "sizeof"))
            token = skipToken(token + 1);
        else if (!beginsDesignator(scope->source, token) || isOneOf(token, KEYWORDS))
            token++;
        else if (isDeclarator(token))
            token = walkDeclarator(walk, scope, token);
        else
            token = walkDesignator(walk, scope, token);
    }
}
