#include "report/advice/scope.h"

#include "report/advice/clauses.h"
#include "report/advice/modules.h"
#include "report/advice/symbols.h"
#include "tools/wording.h"

Scope *scopeOfEnclosure(const Enclosure *enclosure)
{
    const Source *source = enclosure->source;
    Scope *scope = KEEP_NEW(Scope);
    *scope = (Scope){.enclosure = enclosure,
                     .source = source,
                     .function = source->isFortran ? NULL : functionAround(source, enclosure->begin),
                     .unit = source->isFortran ? unitAround(source, enclosure->begin) : NULL,
                     .object = {.text = "this", .key = "this"}};
    return scope;
}

const Scope *outermostScope(const Scope *scope)
{
    while (scope->caller)
        scope = scope->caller;
    return scope;
}

Declaration declarationIn(const Scope *scope, const char *name)
{
    Declaration **known = (Declaration **)keptValue("declaration %p %s", (const void *)scope->unit, name);
    if (!*known) {
        *known = KEEP_NEW(Declaration);
        **known = findDeclaration(scope->source, scope->unit, name);
    }
    return **known;
}

static const Binding *findBinding(const Scope *scope, const char *name, const Token *use)
{
    for (size_t at = scope->bindings.count; at-- > 0;) {
        const Binding *binding = &scope->bindings.at[at];
        if (isToken(binding->name, name) && binding->name <= use && use < binding->until)
            return binding;
    }
    return NULL;
}

const Token *findWord(const Token *begin, const Token *end, const char *word)
{
    while (begin < end && !(isToken(begin, word) && !isToken(begin - 1, "%")))
        begin++;
    return begin < end ? begin : NULL;
}

/* For what no source shows, such as a library's constant. A unit that names it without declaring it has it too. */
static bool isNamedIn(const Unit *unit, const char *name)
{
    FOR_EACH_STATEMENT (statement, unit->begin, unit->end) {
        if (isToken(statement, "contains"))
            break;
        if (findWord(statement, endOfStatement(statement), name))
            return true;
    }
    return unit->host && isNamedIn(unit->host, name);
}

Declaration declarationOrImportIn(const Scope *scope, const char *name)
{
    Declaration own = declarationIn(scope, name);
    return own.name ? own : findUsedVariable(scope->unit, name);
}

static bool isSameStatement(const Token *first, const Token *second)
{
    while (isToken(first, second->text) && *first->text && !isToken(first, END_TOKEN))
        first++, second++;
    return isToken(first, second->text);
}

static Meaning meaningOfFortranName(const Scope *scope, const Token *name)
{
    const Scope *outer = outermostScope(scope);
    Declaration declaration = declarationIn(scope, name->text);
    for (const Scope *host = scope->caller; host && declaration.name; host = host->caller) {
        const Binding *dummy = host->unit == declaration.unit ? findBinding(host, name->text, declaration.name) : NULL;
        if (dummy)
            return dummy->meaning;
    }
    const Token *outerName = declarationIn(outer, name->text).name;
    bool isDeclaredInside = declaration.name >= scope->enclosure->begin && declaration.name < scope->enclosure->end;
    if (!isDeclaredInside && (scope == outer || (declaration.name && declaration.name == outerName)))
        return (Meaning){.text = name->spelling, .key = name->text};
    const Token *outerCommon = declarationIn(outer, name->text).common;
    if (declaration.common)
        return (Meaning){.text =
                             outerCommon && isSameStatement(outerCommon, declaration.common) ? name->spelling : NULL,
                         .key = name->text};
    if (declaration.name && declaration.unit->kind != UNIT_MODULE)
        return (Meaning){.isOwner = !declaration.isPointer};
    const Token *variable = declarationOrImportIn(scope, name->text).name;
    bool lacksInclusion = isNamedIn(scope->unit, "include") && !isNamedIn(outer->unit, "include");
    bool isSame = variable == declarationOrImportIn(outer, name->text).name &&
                  (variable || (isNamedIn(outer->unit, name->text) && !lacksInclusion));
    return (Meaning){.text = isSame ? name->spelling : NULL, .key = name->text};
}

static bool isHiddenByLocal(const Scope *scope, const char *name)
{
    return findLocal(outermostScope(scope)->function, name, scope->enclosure->begin);
}

static Meaning meaningOfMember(const Scope *scope, const Token *name)
{
    const char *object = scope->object.text;
    Meaning member = {.key = scope->object.key ? keepText("%s.%s", scope->object.key, name->text) : NULL,
                      .isMember = true};
    bool isPublic =
        scope->function->className && findMembership(scope->function->className, name->text) == PUBLIC_MEMBER;
    if (isSameText(object, "this"))
        member.text = isHiddenByLocal(scope, name->text) ? keepText("this->%s", name->text) : name->text;
    else if (object && isPublic)
        member.text = keepText(*object == '&' ? "%s.%s" : "%s->%s", object + (*object == '&'), name->text);
    return member;
}

static bool isStaticIn(const Source *source, const char *name)
{
    const Token *first = findWord(source->begin, source->end, name);
    while (first && *first[-1].text && !isOneOf(first - 1, " ; } { "))
        first--;
    return first && isToken(first, "static");
}

static Meaning meaningOfCName(const Scope *scope, const Token *name)
{
    const Enclosure *enclosure = scope->enclosure;
    if (isToken(name, "this"))
        return scope->object;
    const char *className = scope->function->className;
    bool isOuterLocal = !scope->caller && isHiddenByLocal(scope, name->text);
    if (!isOuterLocal && className && findMembership(className, name->text) != NO_MEMBER)
        return meaningOfMember(scope, name);
    if (!scope->caller || isOneOf(name, " sizeof int long unsigned size_t double float char std "))
        return (Meaning){.text = name->text, .key = name->text};
    void **isVisible =
        keptValue("visible %p %p %s", (const void *)enclosure->begin, (const void *)scope->source, name->text);
    if (!*isVisible) {
        bool isOtherFiles = scope->source != enclosure->source && !isHeaderFile(scope->source->path) &&
                            isStaticIn(scope->source, name->text);
        bool isKnown = !isOtherFiles && !isHiddenByLocal(scope, name->text) &&
                       isKnownBefore(enclosure->source, name->text, enclosure->begin);
        *isVisible = (void *)(isKnown ? name->text : "");
    }
    return (Meaning){.text = *(const char *)*isVisible ? name->text : NULL, .key = name->text};
}

Meaning meaningOfName(const Scope *scope, const Token *name, const Token *use)
{
    const Binding *binding = findBinding(scope, name->text, use);
    if (binding)
        return binding->meaning;
    return scope->source->isFortran ? meaningOfFortranName(scope, name) : meaningOfCName(scope, name);
}

/* Of the name with which a designator begins. `this->a` is one name, so `next` tells what follows. */
static Meaning meaningOfRoot(const Scope *scope, const Token *root, const Token **next)
{
    bool isOwnMember = !scope->source->isFortran && isToken(root, "this") && isToken(root + 1, "->");
    *next = root + (isOwnMember ? 3 : 1);
    return isOwnMember ? meaningOfMember(scope, root + 2) : meaningOfName(scope, root, root);
}

Meaning meaningOf(const Scope *scope, const Token *begin, const Token *end)
{
    const Token *next;
    Meaning meaning = meaningOfRoot(scope, begin, &next);
    for (const Token *token = next; token < end; token = skipToken(token)) {
        meaning.isElement = token->partner || (meaning.isElement && !isToken(token, "->"));
        meaning.isCopy &= !isToken(token, "->");
        if (isIdentifier(token) && meaning.key)
            meaning.key = keepText("%s.%s", meaning.key, token->text);
    }
    meaning.text = translate(scope, begin, end);
    return meaning;
}

/* Whether the name, if it is a macro, would expand to the same before the enclosure. */
static bool expandsAlike(const Scope *scope, const char *name, const Token *use, int depth)
{
    const Source *outer = scope->enclosure->source;
    const Token *definition = findMacro(scope->source, name), *outerDefinition = findMacro(outer, name);
    if (!definition)
        return true;
    bool comesLater = outerDefinition >= outer->preprocessorBegin && outerDefinition < outer->preprocessorEnd &&
                      outerDefinition->line > scope->enclosure->begin->line;
    if (!outerDefinition || comesLater || !isSameStatement(definition, outerDefinition) || depth > MACRO_DEPTH_LIMIT)
        return false;
    const Token *body = bodyOfMacro(definition);
    for (const Token *token = body, *end = endOfStatement(body); token < end; token++)
        if (beginsDesignator(scope->source, token) && findToken(definition + 2, body, token->text) == body &&
            (!isSameText(meaningOfName(scope, token, use).text, token->spelling) ||
             !expandsAlike(scope, token->text, use, depth + 1)))
            return false;
    return true;
}

static bool isHarmlessCall(const Scope *scope, const Token *token)
{
    return scope->source->isFortran || !isIdentifier(token) || !isToken(token + 1, "(") ||
           isOneOf(token, " sizeof size data get min max size_t int long ") || findMacro(scope->source, token->text);
}

static bool isBracketed(const char *text)
{
    int depth = 0;
    do {
        depth += (*text == '(') - (*text == ')');
        text++;
    } while (*text && depth > 0);
    return !*text;
}

const char *translate(const Scope *scope, const Token *begin, const Token *end)
{
    const char *text = "";
    for (const Token *token = begin, *next; token < end; token = next) {
        const char *piece = token->spelling;
        next = token + 1;
        if (beginsDesignator(scope->source, token))
            piece = meaningOfRoot(scope, token, &next).text;
        if (!piece || !isHarmlessCall(scope, token) || isOneOf(token, " \" ' = ++ -- ") ||
            !expandsAlike(scope, token->text, token, 0))
            return NULL;
        if (isIdentifier(token) && *piece == '&' && next < end) {
            piece = keepText(isToken(next, "->") ? "%s." : "(%s)", piece + isToken(next, "->"));
            next += isToken(next, "->");
        }
        /* An argument's expression got brackets, which it does not need as a whole bound. */
        if (isIdentifier(token) && *piece == '(' && token > begin && isOneOf(token - 1, " [ ( : , ") &&
            isOneOf(next, " ] ) : , ") && isBracketed(piece))
            piece = keepText("%.*s", (int)strlen(piece) - 2, piece + 1);
        text = keepText("%s%s%s", text, token > begin && token->followsSpace ? " " : "", piece);
    }
    return text;
}
