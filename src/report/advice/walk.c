#include "report/advice/walk.h"

#include "report/advice/obstacles.h"
#include "report/advice/symbols.h"

enum { STEP_LIMIT = 1 << 20 };

const char *labelOfToken(const Source *source, const Token *token)
{
    return keepText("%s:%u", basename(source->path), token->line);
}

static void addUse(Walk *walk, HostUse use)
{
    FOR_EACH (known, walk->uses)
        if (known->action == use.action && known->isIndirect == use.isIndirect && known->isOpaque == use.isOpaque &&
            known->isBoundless == use.isBoundless && isSameText(known->key, use.key))
            return;
    *PUSH(walk->uses) = use;
}

void addHostUse(Walk *walk, const Scope *scope, const Token *token, Meaning meaning, HostAction action)
{
    if (meaning.isElement && action == HOST_REBINDS)
        action = HOST_WRITES;
    if (meaning.key || (meaning.isElement && !meaning.isOwner))
        addUse(walk, (HostUse){meaning.key, action, meaning.isElement, false, scope->source, token, false});
}

void addOpaqueCall(Walk *walk, const Scope *scope, const Token *call)
{
    addUse(walk, (HostUse){NULL, HOST_WRITES, false, true, scope->source, call, false});
}

void addBoundlessUse(Walk *walk, const Scope *scope, const Token *token)
{
    addUse(walk, (HostUse){NULL, HOST_WRITES, false, false, scope->source, token, true});
}

static bool beginsWith(const Token *name, const char *prefix)
{
    return strncasecmp(name->text, prefix, strlen(prefix)) == 0;
}

static bool namesWord(const Source *source, const char *word)
{
    return findWord(source->begin, source->end, word);
}

static void askWhatIsMapped(Walk *walk, const Scope *scope, const Token *token)
{
    walk->obstacle = keepText("the code at %s asks what is mapped", labelOfToken(scope->source, token));
}

void visitLibraryCall(Walk *walk, const Scope *scope, const Token *name)
{
    if (isOneOf(name, " omp_set_default_device acc_set_device_num acc_set_device_type acc_shutdown "))
        walk->obstacle = "it changes the default device";
    if (isOneOf(name, " omp_target_is_present omp_get_mapped_ptr acc_is_present acc_deviceptr acc_map_data "))
        askWhatIsMapped(walk, scope, name);
    if (beginsWith(name, "acc_") && strstr(name->text, "_finalize"))
        walk->obstacle = keepText("the call at %s may end any mapping", labelOfToken(scope->source, name));
    walk->usesQueues |= beginsWith(name, "acc_") && (strstr(name->text, "_async") || strstr(name->text, "_wait"));
    bool runsHandlers =
        isToken(name, "exit") && (namesWord(scope->source, "atexit") || namesWord(scope->enclosure->source, "atexit"));
    if (runsHandlers || isOneOf(name, " longjmp siglongjmp "))
        walk->obstacle =
            keepText("the `%s` at %s would jump out of the region", name->text, labelOfToken(scope->source, name));
    /* Persistent requests and windows were given their buffers earlier. */
    if (beginsWith(name, "mpi_start") || beginsWith(name, "mpi_win_"))
        addBoundlessUse(walk, scope, name);
}

static void walkDefinition(Walk *walk, Scope *scope, const Token *use, const Token *definition, int depth)
{
    const Token *body = bodyOfMacro(definition);
    for (const Token *token = body; *token->text && !isToken(token, END_TOKEN); token++) {
        if (findToken(definition + 2, body, token->text) < body || !isIdentifier(token))
            continue;
        if (isToken(token + 1, "(") || isToken(token - 1, "call")) {
            visitLibraryCall(walk, scope, token);
            (scope->unit ? followFortranProcedures : followCFunctions)(walk, scope, use, token->text);
        }
        if (!beginsDesignator(scope->source, token))
            continue;
        const Token *inner = findMacro(scope->source, token->text);
        if (inner && depth < MACRO_DEPTH_LIMIT)
            walkDefinition(walk, scope, use, inner, depth + 1);
        Meaning meaning = meaningOfName(scope, token, use);
        meaning.isElement |= scope->unit || isToken(token + 1, "[");
        addHostUse(walk, scope, use, meaning, HOST_WRITES);
    }
}

void walkMacro(Walk *walk, Scope *scope, const Token *name)
{
    const Token *definition = findMacro(scope->source, name->text);
    if (definition)
        walkDefinition(walk, scope, name, definition, 0);
}

/* How many times noteRegions has learned something, which outdates the walks so far. */
static size_t regionFactCount;

static void **regionFact(const Pragma *pragma, const char *side)
{
    return keptValue("ran %p %s", (const void *)pragma, side);
}

/* Whether a directive of the language ran in the file, or with a null source, anywhere. */
static void **languageFact(const Source *source, bool isOpenAcc)
{
    return keptValue("language %p %d", (const void *)source, isOpenAcc);
}

static void establish(void **fact)
{
    regionFactCount += !*fact;
    *fact = (void *)fact;
}

void noteRegions(Recording *run)
{
    FOR_EACH (row, run->rows) {
        const Pragma *pragma = pragmaOfRow(row);
        if (!pragma)
            continue;
        establish(regionFact(pragma, row->record->hostCount ? "host" : "device"));
        establish(languageFact(pragma->source, pragma->isOpenAcc));
        establish(languageFact(NULL, pragma->isOpenAcc));
    }
}

/* The preprocessor may have taken the directive out and left its statements, and so may a file's own flags. */
static bool mayRunOnHost(const Pragma *pragma)
{
    bool isConditional = findPreprocessorLine(pragma->source, pragma->end->line, pragma->end[1].line, CONDITIONALS);
    return pragma->kind != PRAGMA_TARGET || findClause(pragma, "if") || findClause(pragma, "self") ||
           *regionFact(pragma, "host") || (isConditional && !*regionFact(pragma, "device")) ||
           !*languageFact(pragma->source, pragma->isOpenAcc);
}

static void visitOtherOpenAccDirective(Walk *walk, const Scope *scope, const Token *directive)
{
    const Token *word = directive + 1, *end = endOfStatement(directive);
    walk->usesQueues |= isToken(word, "wait");
    if (isOneOf(word, " set shutdown "))
        walk->obstacle = "it changes the default device";
    if (isToken(word, "host_data") && findToken(word, end, "if_present") < end)
        askWhatIsMapped(walk, scope, word);
}

/* Each thread of a team would have a data region of its own, and none would wait for the last one's copy back. */
static void visitHostDirective(Walk *walk, const Scope *scope, const Token *directive)
{
    const Token *word = directive + 1;
    if (isOneOf(word, " taskwait barrier ") && isToken(word + 1, END_TOKEN))
        walk->hasRunningTasks = false;
    walk->hasRunningTasks |= isToken(word, "task") && !walk->hasOwnTeam;
    walk->hasOwnTeam |= isOneOf(word, " parallel teams ");
    if (!walk->hasOwnTeam && isOneOf(word, " single master masked barrier for do sections workshare "))
        walk->obstacle =
            keepText("all the threads of a team may run it, to judge by %s", labelOfToken(scope->source, word));
}

static bool beginsItem(const Pragma *pragma, const Token *token)
{
    FOR_EACH (item, pragma->items)
        if (item->begin == token && item->clause)
            return true;
    return false;
}

static void addElementRead(Walk *walk, const Scope *scope, const Token *token)
{
    if (!beginsDesignator(scope->source, token) || isOneOf(token - 2, " size lbound ubound "))
        return;
    const Token *after = afterDesignator(scope->source, token);
    if (after > token + 1 && (scope->unit || !isToken(after, "(")))
        addHostUse(walk, scope, token, (Meaning){.key = meaningOf(scope, token, after).key}, HOST_READS);
}

/* The host works out the bounds of sections, the clauses' values and, with flang, the bounds of a region's loops. */
static void addHostReads(Walk *walk, const Scope *scope, const Pragma *pragma)
{
    const Token *end = pragma->end;
    bool isHostsLoop = scope->unit && (findClause(pragma, "distribute") || findClause(pragma, "loop"));
    for (; isHostsLoop && isToken(keywordOf(end + 1), "do"); isHostsLoop = findClause(pragma, "collapse"))
        end = endOfStatement(end + 1);
    for (const Token *token = pragma->begin; token < end; token++) {
        if (isToken(token, "depend") && token[1].partner) /* which takes only addresses */
            token = token[1].partner;
        if (!beginsItem(pragma, token))
            addElementRead(walk, scope, token);
    }
}

static bool listsName(const Pragma *pragma, const Token *name)
{
    FOR_EACH (item, pragma->items)
        if (isToken(item->begin, name->text))
            return true;
    return false;
}

/* Data that the directive itself maps has a device address in any case. */
static void addTranslations(Walk *walk, const Scope *scope, const Pragma *pragma)
{
    for (const Token *clause = pragma->begin; clause < pragma->end; clause = skipToken(clause)) {
        const Token *end = isOneOf(clause, " use_device_ptr use_device_addr ") ? clause[1].partner : NULL;
        for (const Token *name = clause + 2; end && name < end; name = findToken(name, end, ",") + 1) {
            if (listsName(pragma, name))
                continue;
            Meaning meaning = meaningOf(scope, name, afterDesignator(scope->source, name));
            meaning.isElement = true;
            addHostUse(walk, scope, name, meaning, HOST_TRANSLATES);
        }
    }
}

const Token *visitDirective(Walk *walk, const Scope *scope, const Token *directive)
{
    const Pragma *pragma = readPragma(scope->source, directive);
    const Token *end = endOfStatement(directive), *condition = findToken(directive, end, "if");
    for (const Token *token = condition + 1; !pragma && condition < end && token < condition[1].partner; token++)
        addElementRead(walk, scope, token);
    /* Many sources have both languages' directives, and are compiled for one. */
    if (!pragma || !*languageFact(NULL, pragma->isOpenAcc)) {
        if (!pragma)
            (isOpenAccDirective(directive) ? visitOtherOpenAccDirective : visitHostDirective)(walk, scope, directive);
        return skipToken(end);
    }
    if (walk->visits.count && walk->isOpenAcc != pragma->isOpenAcc)
        walk->obstacle = "it has both OpenMP and OpenACC constructs";
    if (pragma->hasMacroClauses)
        walk->obstacle = keepText("a macro hides clauses at %s", labelOfToken(scope->source, directive));
    if (findClause(pragma, "depend") && followsRunningTask(scope->enclosure))
        walk->obstacle = "it would map the data before an earlier task has ended";
    *PUSH(walk->visits) = (Visit){pragma, scope};
    walk->isOpenAcc = pragma->isOpenAcc;
    walk->usesQueues |= findClause(pragma, "async") || findClause(pragma, "wait");
    walk->hasRunningTasks |= findClause(pragma, "nowait") != NULL;
    addHostReads(walk, scope, pragma);
    addTranslations(walk, scope, pragma);
    /* An update sends the host's bytes, so they must be current. */
    FOR_EACH (item, pragma->items)
        if (item->motion.to == COPY_ALWAYS && pragma->kind == PRAGMA_UPDATE && isIdentifier(item->begin)) {
            Meaning meaning = meaningOf(scope, item->begin, item->end);
            addHostUse(walk, scope, item->begin, (Meaning){.key = meaning.key}, HOST_READS);
        }
    if (!mayRunOnHost(pragma))
        return skipToken(pragma->lastOfRegion);
    walk->hasOwnTeam |= pragma->kind == PRAGMA_TARGET;
    return skipToken(pragma->end);
}

Scope *beginCall(Walk *walk, const Scope *caller, const Token *call, const Source *source, const Token *function)
{
    const Enclosure *enclosure = caller->enclosure;
    for (const Scope *scope = caller; scope; scope = scope->caller) {
        if ((scope->unit ? scope->unit->name : scope->function->name) == function) {
            addOpaqueCall(walk, caller, call);
            return NULL;
        }
    }
    if (walk->steps > STEP_LIMIT) {
        walk->obstacle = "it runs too much code to see what the host uses";
        return NULL;
    }
    Scope *scope = KEEP_NEW(Scope);
    *scope = (Scope){.enclosure = enclosure, .source = source, .caller = caller, .call = call};
    return scope;
}

static void addSource(Walk *walk, const Source *source)
{
    FOR_EACH (known, walk->sources)
        if (*known == source)
            return;
    *PUSH(walk->sources) = source;
}

void walkCall(Walk *walk, Scope *scope, const Token *begin, const Token *end)
{
    const char *arguments = scope->object.key ? scope->object.key : "";
    FOR_EACH (binding, scope->bindings)
        arguments = keepText("%s,%s%d", arguments, binding->meaning.key ? binding->meaning.key : "",
                             binding->meaning.isOwner + 2 * binding->meaning.isElement);
    void **isDone = keptValue("walked %p %p %s", (void *)walk, (const void *)begin, arguments);
    if (*isDone)
        return;
    size_t visitCount = walk->visits.count;
    walk->steps += (size_t)(end - begin);
    addSource(walk, scope->source);
    const Token *inclusion = scope->unit
                                 ? NULL
                                 : findPreprocessorLine(scope->source, scope->caller ? begin[-1].line : begin->line,
                                                        end[scope->caller ? 0 : -1].line, " include ");
    if (inclusion)
        addBoundlessUse(walk, scope, inclusion);
    (scope->source->isFortran ? walkFortran : walkC)(walk, scope, begin, end);
    *isDone = walk->visits.count == visitCount ? walk : NULL;
}

Definers definersOf(const Scope *scope, const char *function)
{
    Definers definers = {0};
    *PUSH(definers) = scope->source;
    const Texts *files = filesWithFunction(function);
    FOR_EACH (file, *files) {
        const Source *source = readSource(*file);
        bool isNew = true;
        FOR_EACH (known, definers)
            isNew &= *known != source;
        if (isNew && (!source || source->isFortran == scope->source->isFortran))
            *PUSH(definers) = source;
    }
    return definers;
}

const Walk *walkEnclosure(const Enclosure *enclosure)
{
    Walk **known = (Walk **)keptValue("walk %p %p %zu", (const void *)enclosure->begin, (const void *)enclosure->end,
                                      regionFactCount);
    if (*known)
        return *known;
    Walk *walk = *known = KEEP_NEW(Walk);
    Scope *scope = scopeOfEnclosure(enclosure);
    walk->scope = scope;
    walkCall(walk, scope, enclosure->begin, enclosure->end);
    (scope->unit ? walkFortranOperators : walkOperators)(walk, scope);
    if (walk->hasRunningTasks && !walk->obstacle)
        walk->obstacle = "a task or a `nowait` construct may still be running at its end";
    return walk;
}
