#include "naming/merges.h"

#include "naming/symbols.h"

typedef struct {
    const char *callee;
    const void *function; /* the entry of the one whose code it is in */
    unsigned line;
    unsigned inlinedAt; /* the line that calls the function with this call; zero unless that is inlined */
} RecordedCall;

typedef VECTOR(RecordedCall) RecordedCalls;

typedef struct {
    const Token *first;
    const char *function;
    bool isLost; /* some call of that function may lead to another's directive */
} KnownDirective;

/* What a unit's code has of one file's directives. */
typedef struct {
    const void *unit;
    const Source *source;
    RecordedCalls ofRuntime;
    RecordedCalls ofOthers;
    VECTOR(KnownDirective) directives;
} Evidence;

static bool mayMerge(Dwarf_Die *unit)
{
    const char *producer = textAttribute(unit, DW_AT_producer), *level = NULL;
    if (!producer)
        return true;
    for (const char *next = strstr(producer, " -O"); next; next = strstr(next + 1, " -O"))
        level = next + strlen(" -O");
    return level && !strchr(" 01g", *level) &&
           !(strstr(producer, "-fno-ipa-icf ") && strstr(producer, "-fno-tree-tail-merge") &&
             strstr(producer, "-fno-crossjumping"));
}

bool mayBeMergedAcrossFiles(const Call *call)
{
    Dwarf_Die unit = call->unit;
    const char *producer = textAttribute(&unit, DW_AT_producer);
    return producer && strstr(producer, "GNU GIMPLE") && mayMerge(&unit);
}

static void recordCalls(Evidence *evidence, Dwarf_Die *unit, Dwarf_Die *parent, RecordedCall around)
{
    Dwarf_Die entry, callee;
    FOR_EACH_CHILD (&entry, parent) {
        uint64_t returnOffset;
        if (!readCallSite(&entry, &returnOffset, &callee)) {
            RecordedCall inner =
                dwarf_tag(&entry) == DW_TAG_subprogram ? (RecordedCall){.function = entry.addr} : around;
            if (dwarf_tag(&entry) == DW_TAG_inlined_subroutine)
                inner.inlinedAt = (unsigned)numberAttribute(&entry, DW_AT_call_line);
            recordCalls(evidence, unit, &entry, inner);
            continue;
        }
        const char *name = dwarf_diename(&callee);
        bool isOfRuntime = (strstr(name, "GOACC_") || strstr(name, "GOMP_target")) && !strstr(name, "_end");
        RecordedCalls *calls = isOfRuntime ? &evidence->ofRuntime : &evidence->ofOthers;
        int line = 0;
        dwarf_lineno(dwarf_getsrc_die(unit, returnOffset - 1), &line);
        *PUSH(*calls) = (RecordedCall){name, around.function, (unsigned)line, around.inlinedAt};
    }
}

/* The lines from the token to the end of its directive, statement or call. */
static bool isOnLinesOf(const Source *source, const Token *token, unsigned line)
{
    bool hasEnd = source->isFortran || isToken(token, DIRECTIVE_TOKEN);
    return line >= token->line &&
           line <= (hasEnd ? findToken(token, source->end, END_TOKEN) : skipToken(token + 1) - 1)->line;
}

/* With a null function, anywhere in the unit. With a mention, inlined there. */
static bool hasOwnCall(const Evidence *evidence, const Token *directive, const void *function, const Token *mention)
{
    FOR_EACH (call, evidence->ofRuntime)
        if ((!function || call->function == function) && isOnLinesOf(evidence->source, directive, call->line) &&
            (!mention || isOnLinesOf(evidence->source, mention, call->inlinedAt)))
            return true;
    return false;
}

static bool isCallOf(const Source *source, const Token *token, const char *name)
{
    if (source->isFortran)
        return isToken(token, name) && isToken(token - 1, "call");
    return isToken(token, name) && isToken(token + 1, "(") && !isOneOf(token - 1, " * :: ") &&
           (!isIdentifier(token - 1) || isOneOf(token - 1, " return else "));
}

static bool isCallKept(const Evidence *evidence, const Token *mention)
{
    FOR_EACH (call, evidence->ofOthers)
        if (isToken(mention, call->callee) && isOnLinesOf(evidence->source, mention, call->line))
            return true;
    return false;
}

/* A function that has become a jump to its double. */
static bool isJump(const Call *call, Dwarf_Die *function)
{
    enum { LONGEST_JUMP = 16 };
    const char *symbol = textAttribute(function, DW_AT_linkage_name);
    Range code = findSymbol(&call->object, symbol ? symbol : dwarf_diename(function));
    return code.begin && code.end - code.begin <= LONGEST_JUMP;
}

static bool isLost(const Evidence *evidence, const Call *call, const Token *directive, Dwarf_Die *function)
{
    const Source *source = evidence->source;
    const char *name = dwarf_diename(function);
    for (const Token *token = source->begin; token < source->end; token++)
        if (isCallOf(source, token, name) && !isCallKept(evidence, token) &&
            !hasOwnCall(evidence, directive, NULL, token))
            return true;
    return !hasOwnCall(evidence, directive, NULL, NULL) && isJump(call, function);
}

static const Evidence *findEvidence(const Located *located)
{
    static VECTOR(Evidence) gathered;
    const Source *source = located->written.source;
    Dwarf_Die unit = located->call.unit, function;
    FOR_EACH (evidence, gathered)
        if (evidence->unit == unit.addr && evidence->source == source)
            return evidence;
    Evidence *evidence = PUSH(gathered);
    *evidence = (Evidence){.unit = unit.addr, .source = source};
    recordCalls(evidence, &unit, &unit, (RecordedCall){0});
    for (const Token *token = source->begin; token < source->end; token++)
        if (isToken(token, DIRECTIVE_TOKEN) && !isOneOf(token + 1, " end loop ") &&
            findFunctionAt(&located->call, located->place.file, token->line, &function))
            *PUSH(evidence->directives) =
                (KnownDirective){token, dwarf_diename(&function), isLost(evidence, &located->call, token, &function)};
    return evidence;
}

static bool isAroundCall(const Call *call, const char *name)
{
    for (size_t at = 0; at < call->scopeCount; at++) {
        Dwarf_Die scope = call->scopes[at];
        if (dwarf_diename(&scope) && strcmp(dwarf_diename(&scope), name) == 0)
            return true;
    }
    return false;
}

Directives findMergedDirectives(const GccCallFacts *facts, const Located *located)
{
    Directives merged = {0};
    Dwarf_Die unit = located->call.unit;
    if (!located->written.first || facts->routine || !mayMerge(&unit))
        return merged;
    const Evidence *evidence = findEvidence(located);
    FOR_EACH (other, evidence->directives) {
        bool isAround = isAroundCall(&located->call, other->function);
        if (other->first == located->written.first || (!isAround && !other->isLost) || !isOfKind(other->first, facts))
            continue;
        if (!isAround || !hasOwnCall(evidence, other->first, located->call.scopes[0].addr, NULL))
            *PUSH(merged) = other->first;
    }
    return merged;
}
