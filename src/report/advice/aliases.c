#include "report/advice/aliases.h"

#include "report/advice/symbols.h"
#include "tools/wording.h"

bool areKeysNested(const char *first, const char *second)
{
    size_t length = minSize(strlen(first), strlen(second));
    return strncmp(first, second, length) == 0 && strchr(".", first[length]) && strchr(".", second[length]);
}

bool isAllocation(const Token *begin, const Token *end)
{
    const Token *last = findToken(begin, end, ",");
    if (findToken(begin, last, "=") < last || findToken(begin, last, "?") < last)
        return false;
    for (const Token *token = begin; token < end; token = skipToken(token))
        if (isOneOf(token, " new make_unique ") || (strcasestr(token->text, "alloc") && isOneOf(token + 1, " ( < ")) ||
            (isOneOf(token, " static_cast reinterpret_cast ") && isAllocation(findToken(token, end, "(") + 1, end)))
            return true;
    return false;
}

static const char *rootOf(const char *key)
{
    return keepText("%.*s", (int)strcspn(key, "."), key);
}

static const Token *localNamed(const Walk *walk, const char *key)
{
    return findLocal(walk->scope->function, rootOf(key), walk->scope->enclosure->begin);
}

static TypeFacts typeOfKey(const Walk *walk, const char *key)
{
    const Token *local = strchr(key, '.') ? NULL : localNamed(walk, key);
    return local ? typeOfLocal(key, walk->scope->source->path, local->line) : typeOfShared(lastIdentifier(key));
}

/* An array, a container, or a pointer that gets nothing but new storage outside the enclosure. */
static bool ownsItsStorage(const Walk *walk, const char *key)
{
    const Scope *scope = walk->scope;
    const Token *local = strchr(key, '.') ? NULL : localNamed(walk, key);
    if (local && local < scope->function->body)
        return false;
    if (!typeOfKey(walk, key).mayBorrow)
        return true;
    bool isOwner = false;
    const Token *end = local ? scope->function->body->partner : scope->source->end;
    for (const Token *token = local ? local : scope->source->begin; token < end; token++) {
        if (!isToken(token, lastIdentifier(key)) || (token >= scope->enclosure->begin && token < scope->enclosure->end))
            continue;
        if (isDeclarator(token) && isToken(token + 1, "["))
            isOwner = true;
        if (!isToken(token + 1, "=") || isOneOf(token + 2, " NULL nullptr 0 { "))
            continue;
        const Token *last = token;
        while (last < end && !isOneOf(last, " , ; ) "))
            last = skipToken(last);
        if (!isAllocation(token + 2, last))
            return false;
        isOwner = true;
    }
    return isOwner;
}

bool isAlwaysAllocated(const Walk *walk, const char *key)
{
    const Token *local = localNamed(walk, key), *name = local ? local : findGlobal(walk->scope->source, key);
    if (!name || strchr(key, '.') || (local && local < walk->scope->function->body))
        return false;
    const Token *end = findToken(name, walk->scope->source->end, ";");
    return isToken(name + 1, "[") || (isToken(name + 1, "=") && isAllocation(name + 2, findToken(name, end, ",")));
}

static bool isOwnLocal(const Walk *walk, const char *key)
{
    const Token *local = strchr(key, '.') ? NULL : localNamed(walk, key);
    return local && local > walk->scope->function->body;
}

/* Storage that the function has made cannot be what it was given. */
static bool mayAliasInC(const Walk *walk, const char *key, const char *other)
{
    if (!other)
        return true;
    bool owns = ownsItsStorage(walk, key);
    bool otherOwns = ownsItsStorage(walk, other) && typeOfKey(walk, other).leads < LEADS_ANYWHERE;
    const char *owner = owns ? key : other, *borrower = owns ? other : key;
    const Token *parameter = strchr(borrower, '.') ? NULL : localNamed(walk, borrower);
    bool isGiven = parameter && parameter < walk->scope->function->body;
    return !(owns && otherOwns) && !((owns || otherOwns) && isOwnLocal(walk, owner) && isGiven);
}

/* In `p->mass`, `p` may point into an array of structs. */
static bool mayBeElementOf(const Walk *walk, const char *key, const char *other)
{
    const char *dot = strrchr(other, '.');
    if (!dot)
        return false;
    const char *holder = keepText("%.*s", (int)(dot - other), other);
    return !areKeysNested(holder, key) && (typeOfKey(walk, holder).structSizes & typeOfKey(walk, key).structSizes) &&
           mayAliasInC(walk, key, holder);
}

/* As `state` and `ocean::state` are, or an inherited member and `this->` with it. */
static bool isShortFor(const char *key, const char *other)
{
    const char *dot = strrchr(other, '.');
    return dot && strcmp(dot + 1, key) == 0;
}

/* In Fortran only a pointer, an associate name or an equivalence gives storage a second name. */
static bool hasSecondName(const Walk *walk, const char *key)
{
    FOR_EACH (source, walk->sources) {
        for (const Token *token = (*source)->begin; token < (*source)->end; token++) {
            if (!isOneOf(token, " => equivalence c_f_pointer c_loc ") || isToken(statementOf(token), "use"))
                continue;
            for (const Token *word = statementOf(token); !isToken(word, END_TOKEN) && *word->text; word++)
                if (isToken(word, lastIdentifier(key)) && !isToken(token + 1, "null"))
                    return true;
        }
    }
    return false;
}

/* For a module's variable or a component, whose declaration may be in any file. */
static bool isDeclaredSomewhereAs(const char *attribute, const char *name)
{
    const Texts *files = fortranFiles();
    FOR_EACH (file, *files) {
        const Source *source = readSource(*file);
        void **isRead = keptValue("attributes %s %s", attribute, *file);
        for (const Token *token = source && !*isRead ? source->begin : NULL; token && token < source->end; token++)
            if (isToken(token, attribute) && isDeclaration(statementOf(token)))
                for (const Token *word = token + 1; word < endOfStatement(token); word = skipToken(word))
                    *keptValue("attribute %s %s", attribute, word->text) = (void *)word;
        *isRead = (void *)source;
    }
    return *keptValue("attribute %s %s", attribute, name);
}

/* Whether the variable, or a part of it that the key names, is a pointer or a target. */
static bool hasAttribute(const Walk *walk, const char *key, const char *attribute)
{
    for (const char *part = key; *part; part += strcspn(part, "."), part += *part == '.') {
        const char *name = keepText("%.*s", (int)strcspn(part, "."), part);
        Declaration own = part == key ? declarationIn(walk->scope, name) : (Declaration){0};
        bool isOwnSo = isSameText(attribute, "pointer") ? own.isPointer : own.isTarget;
        if (own.name ? isOwnSo : isDeclaredSomewhereAs(attribute, name))
            return true;
    }
    return false;
}

static bool isPointer(const Walk *walk, const char *key)
{
    return strchr(key, '.') ? isDeclaredSomewhereAs("pointer", lastIdentifier(key))
                            : hasAttribute(walk, key, "pointer");
}

static bool mayBeSecondName(const Walk *walk, const char *key)
{
    return isPointer(walk, key) || hasSecondName(walk, key);
}

/* By `use state, only: temperature => field`. */
static bool isRenamedAs(const char *key, const char *other)
{
    const Texts *files = fortranFiles();
    FOR_EACH (file, *files) {
        const Source *source = readSource(*file);
        void **isRead = keptValue("renamings %s", *file);
        for (const Token *token = source && !*isRead ? source->begin : NULL; token && token < source->end; token++)
            if (isToken(token, "=>") && isToken(statementOf(token), "use"))
                *keptValue("renamed %s %s", token[-1].text, token[1].text) = (void *)token;
        *isRead = (void *)source;
    }
    return *keptValue("renamed %.*s %.*s", (int)strcspn(key, "."), key, (int)strcspn(other, "."), other);
}

static bool isInCommon(const Walk *walk, const char *key)
{
    FOR_EACH (source, walk->sources)
        FOR_EACH_STATEMENT (statement, (*source)->begin, (*source)->end)
            if (key && isToken(keywordOf(statement), "common") &&
                findToken(statement, endOfStatement(statement), key) < endOfStatement(statement))
                return !declarationIn(walk->scope, key).name;
    return false;
}

/* In each call in the program of the enclosure's procedure, notes what begins the argument for each dummy. */
static void noteActuals(const Unit *unit, const Source *source)
{
    const Token *dummies = unit->name + 1;
    for (const Token *call = source->begin; call < source->end; call++) {
        if (call == unit->name || !isToken(call, unit->name->text) || call[1].partner <= call)
            continue;
        const Token *dummy = dummies + 1 + 2 * isToken(call - 1, "%"), *end = call[1].partner;
        for (const Token *actual = call + 2; actual < end && dummy < dummies->partner; dummy += 2) {
            bool hasKeyword = isToken(actual + 1, "=");
            *keptValue("actual %p %s %s", (const void *)unit, (hasKeyword ? actual : dummy)->text,
                       actual[2 * hasKeyword].text) = (void *)actual;
            actual = findToken(actual, end, ",") + 1;
        }
    }
}

/* As in `call advance(u)`, where the procedure or its callees also know `u` from a module or a host. */
static bool isPassedAs(const Walk *walk, const char *key, const char *dummy)
{
    const Unit *unit = walk->scope->unit;
    Declaration declaration = declarationIn(walk->scope, rootOf(key));
    if (!unit->name || unit->name[1].partner <= unit->name ||
        (declaration.name && declaration.unit == unit && !declaration.common))
        return false;
    const Texts *files = fortranFiles();
    void **isRead = keptValue("actuals %p", (const void *)unit);
    for (size_t at = 0; !*isRead && at < files->count; at++)
        if (readSource(files->at[at]))
            noteActuals(unit, readSource(files->at[at]));
    *isRead = (void *)unit;
    bool areOtherParts =
        strchr(key, '.') && strchr(dummy, '.') && !isSameText(lastIdentifier(key), lastIdentifier(dummy));
    return !areOtherParts && *keptValue("actual %p %s %s", (const void *)unit, rootOf(dummy), rootOf(key));
}

static bool mayAliasInFortran(const Walk *walk, const char *key, const char *other)
{
    if (other && (isRenamedAs(key, other) || isRenamedAs(other, key) || isPassedAs(walk, key, other) ||
                  isPassedAs(walk, other, key)))
        return true;
    bool isTarget = hasAttribute(walk, key, "target") || hasAttribute(walk, key, "pointer");
    bool mayPointAtIt =
        other ? declarationIn(walk->scope, other).isPointer || (isTarget && isPointer(walk, other)) : isTarget;
    bool mayBeItsTarget = other && isPointer(walk, key) && hasAttribute(walk, other, "target");
    /* Each procedure may call the parts of a common block what it likes. */
    bool isShared = declarationIn(walk->scope, key).common && isInCommon(walk, other);
    return mayPointAtIt || mayBeItsTarget || isShared ||
           (mayBeSecondName(walk, key) && (!other || mayBeSecondName(walk, other)));
}

static bool isGlobal(const Walk *walk, const char *key)
{
    if (!walk->scope->unit)
        return !localNamed(walk, key);
    Declaration declaration = declarationIn(walk->scope, rootOf(key));
    return !declaration.name || declaration.common || declaration.isTarget || declaration.unit->kind == UNIT_MODULE;
}

static bool liesElsewhere(const Storage *storage, const char *key, const Storages *mapped)
{
    FOR_EACH (other, *mapped)
        if (key && hasText(&(*other)->keys, key) && (*other)->host.end)
            return !rangesOverlap(storage->host, (*other)->host);
    return false;
}

static bool isNumber(const Scope *scope, const Token *name)
{
    const Token *declared = findLocal(scope->function, name->text, name);
    const Token *macro = findMacro(scope->source, name->text);
    if (macro && isNameOrNumber(macro + 1) && !isIdentifier(macro + 1) && isToken(macro + 2, END_TOKEN))
        return true;
    return declared && !isIndirectDeclarator(declared) &&
           isOneOf(declared - 1, " int long size_t unsigned double float ");
}

/* An allocator of the program's own may hand out parts of a pool, which it is given or knows by name. */
static bool namesPool(const Walk *walk, const Token *begin, const Token *end, const char *pool)
{
    if (typeOfKey(walk, pool).leads == LEADS_NOWHERE)
        return false;
    const CFunctions *functions = functionsOf(walk->scope->source);
    const char *name = lastIdentifier(pool);
    FOR_EACH (function, *functions) {
        const Token *call = findToken(begin, end, function->name->text);
        if (call < end && isToken(call + 1, "(") &&
            (findWord(call, skipToken(call + 1), name) ||
             (!isOwnLocal(walk, pool) && findWord(function->body, function->body->partner, name))))
            return true;
    }
    return false;
}

/* After `double *p = values.data()`, whatever is done to `values` may be done to `p`. */
static bool wasTakenFrom(const Walk *walk, const char *key, const char *other)
{
    const Scope *scope = walk->scope;
    const Token *local = scope->function && other ? localNamed(walk, key) : NULL;
    for (const Token *token = local; token && token < scope->enclosure->begin; token++) {
        if (!isToken(token, local->text) || !isOneOf(token + 1, " = { "))
            continue;
        const Token *end = findToken(token, scope->enclosure->begin, ";");
        if (isAllocation(token + 2, end) && namesPool(walk, token + 2, findToken(token, end, ","), other))
            return true;
        for (const Token *name = token + 2; name < end && !isAllocation(token + 2, end); name++) {
            const Token *after = beginsDesignator(scope->source, name) && !isNumber(scope, name)
                                     ? afterDesignator(scope->source, name)
                                     : NULL;
            bool isMethod = after && isToken(after, "(") && isOneOf(after - 2, " . -> ");
            const char *taken = after ? meaningOf(scope, name, isMethod ? after - 2 : after).key : NULL;
            if (taken && areKeysNested(taken, other))
                return true;
        }
    }
    return false;
}

static bool mayLeadTo(const Walk *walk, const HostUse *use, const char *key)
{
    if (walk->scope->unit)
        return use->isIndirect && mayAliasInFortran(walk, key, use->key);
    if (!use->key)
        return use->isIndirect;
    Leads leads = typeOfKey(walk, use->key).leads;
    const char *root = rootOf(use->key);
    bool holdsAddress = typeOfKey(walk, root).leads != LEADS_NOWHERE;
    return wasTakenFrom(walk, key, use->key) || (holdsAddress && wasTakenFrom(walk, root, key)) ||
           isShortFor(key, use->key) || isShortFor(use->key, key) || mayBeElementOf(walk, key, use->key) ||
           ((use->isIndirect || leads >= LEADS_TO_ARRAY) && mayAliasInC(walk, key, use->key));
}

static bool mayTouch(const Walk *walk, const HostUse *use, const Storage *storage, const Storages *mapped)
{
    bool isApart = liesElsewhere(storage, use->key, mapped);
    for (size_t at = 0; at < storage->keys.count; at++) {
        const char *key = storage->keys.at[at];
        if (use->isOpaque ? isGlobal(walk, key) : use->key && areKeysNested(use->key, key))
            return true;
        if (use->isBoundless || (!isApart && mayLeadTo(walk, use, key)))
            return true;
    }
    return false;
}

bool mayBeNameOf(const Walk *walk, const char *key, const Storage *storage)
{
    return mayTouch(walk, &(HostUse){.key = key, .isIndirect = true}, storage, &(Storages){0});
}

const HostUse *findHostUse(const Walk *walk, const Storage *storage, const Storages *mapped)
{
    const HostUse *found = NULL;
    FOR_EACH (use, walk->uses)
        if ((!found || use->action > found->action) && mayTouch(walk, use, storage, mapped))
            found = use;
    /* Only between the storage's own names is an assignment no use. */
    FOR_EACH (exchange, walk->exchanges) {
        HostUse reading = {.key = exchange->value};
        if (!found && !hasText(&storage->keys, exchange->value) && mayTouch(walk, &reading, storage, mapped))
            found = &exchange->use;
    }
    return found;
}
