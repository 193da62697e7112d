#include "naming/clauses.h"

#include "tools/text.h"

#include <ctype.h>
#include <sys/stat.h>

#define DIRECTIVE_WORDS \
    " parallel kernels serial loop data host_data enter exit update declare target teams distribute for do simd "
#define TO_CLAUSES " to copyin pcopyin present_or_copyin device firstprivate "
#define FROM_CLAUSES " from copyout pcopyout present_or_copyout self host "
#define TOFROM_CLAUSES " tofrom copy pcopy present_or_copy "
#define OTHER_CLAUSES                                                                                            \
    " alloc release delete create pcreate present_or_create present no_create deviceptr device_resident attach " \
    "detach use_device use_device_ptr use_device_addr is_device_ptr has_device_addr "
#define REGION_CLAUSES                                                                                         \
    " aligned allocate bind collapse default defaultmap device dist_schedule firstprivate has_device_addr if " \
    "in_reduction is_device_ptr lastprivate linear map nontemporal num_teams num_threads order private "       \
    "proc_bind reduction safelen schedule shared simdlen thread_limit uses_allocators "

static bool isAmong(const char *word, const char *words)
{
    return isOneOf(&(Token){.text = word}, words);
}

uint32_t directionOfClause(const char *clause)
{
    return (isAmong(clause, TO_CLAUSES TOFROM_CLAUSES) ? MAP_TO : 0) |
           (isAmong(clause, FROM_CLAUSES TOFROM_CLAUSES) ? MAP_FROM : 0);
}

bool isListedClause(const char *clause)
{
    return !*clause || directionOfClause(clause) || isAmong(clause, OTHER_CLAUSES);
}

static void addItems(Written *written, const char *clause, const Token *begin, const Token *end)
{
    const Token *colon = findToken(begin, end, ":");
    if (strcmp(clause, "map") == 0)
        clause = colon < end && isListedClause(colon[-1].text) ? colon[-1].text : "tofrom";
    for (begin = colon < end ? colon + 1 : begin; begin < end; begin = findToken(begin, end, ",") + 1)
        *PUSH(written->items) = (WrittenItem){clause, begin, findToken(begin, end, ",")};
}

/* `device` and `self` have lists only in OpenACC's update. */
static bool hasList(const Token *clause, bool isAccUpdate)
{
    if (isOneOf(clause, " device self "))
        return isAccUpdate;
    return isListedClause(clause->text) || isOneOf(clause, " map private reduction ");
}

Written readDirectiveAt(const Source *source, const Token *first)
{
    bool isOpenAcc = isOpenAccDirective(first);
    Written written = {source, first, isOpenAcc ? "acc" : "", false, {0}};
    const Token *token = first + 1, *end = findToken(first, source->end, END_TOKEN);
    for (; isOneOf(token, DIRECTIVE_WORDS); token++)
        written.words = keepText("%s%s%s", written.words, *written.words ? " " : "", token->text);
    written.isCombined = token > first + 2 && !isOneOf(token - 1, " data update ");
    bool isAccUpdate = isOpenAcc && isToken(first + 1, "update");
    for (; token < end; token = skipToken(token))
        if (isToken(token + 1, "(") && token[1].partner && hasList(token, isAccUpdate))
            addItems(&written, token->text, token + 2, token[1].partner);
    const char *way = isAccUpdate && written.items.count ? written.items.at[0].clause : NULL;
    FOR_EACH (item, written.items)
        way = way && strcmp(way, item->clause) == 0 ? way : NULL;
    written.words = way ? keepText("%s %s", written.words, way) : written.words;
    return written;
}

bool hasClause(const Written *written, const char *name)
{
    const Token *end = findToken(written->first, written->source->end, END_TOKEN);
    return findToken(written->first, end, name) < end;
}

bool mayHideRegionClause(const Written *written)
{
    const Token *end = findToken(written->first, written->source->end, END_TOKEN);
    for (const Token *token = written->first + 1; token < end; token = skipToken(token))
        if (!isOneOf(token, DIRECTIVE_WORDS "nowait ( , ") &&
            !(isOneOf(token, REGION_CLAUSES) && isToken(token + 1, "(")))
            return true;
    return false;
}

bool isOfKind(const Token *first, const GccCallFacts *facts)
{
    const Token *word = first + 1 + !facts->isOpenAcc;
    if (facts->isOpenAcc ? !isOpenAccDirective(first) : !isOpenMpDirective(first) || !isToken(first + 1, "target"))
        return false;
    if (facts->isStructured)
        return isOneOf(word, " data host_data declare ");
    switch (facts->kind) {
    case CONSTRUCT_TARGET:
        return facts->isOpenAcc ? isOneOf(word, " parallel kernels serial ")
                                : !isOneOf(word, " data enter exit update ");
    case CONSTRUCT_ENTER_DATA:
        return isToken(word, "enter");
    case CONSTRUCT_EXIT_DATA:
        return isToken(word, "exit");
    default:
        return isToken(word, "update");
    }
}

/* Nothing is preprocessed, but a macro that makes a directive usually has list items for its arguments. */
static Written readMacroUse(const Source *source, const Token *name)
{
    Written written = {.source = source};
    if (isupper((unsigned char)*name->spelling) && isToken(name + 1, "(") && name[1].partner &&
        findToken(name + 2, name[1].partner, ":") == name[1].partner)
        addItems(&written, "", name + 2, name[1].partner);
    return written;
}

/* gfortran gives a continued directive its last line. */
static Written readDirective(const GccCallFacts *facts, const Source *source, unsigned line)
{
    const Token *first = tokenFrom(source, line, 0);
    if (first->line != line)
        return (Written){.source = source};
    Written ofMacro = readMacroUse(source, first);
    if (ofMacro.items.count && (!source->isFortran || first == source->begin || isToken(first - 1, END_TOKEN)))
        return ofMacro;
    free(ofMacro.items.at);
    while (first > source->begin && !isToken(first, DIRECTIVE_TOKEN) && !isToken(first - 1, END_TOKEN))
        first--;
    if (!isOfKind(first, facts) ||
        findPreprocessorLine(source, first->line, findToken(first, source->end, END_TOKEN)->line, CONDITIONALS))
        return (Written){.source = source};
    return readDirectiveAt(source, first);
}

/* Its first argument, if the statement has just one call of the routine. */
static Written readRoutineCall(const char *routine, const Source *source, unsigned line)
{
    Written written = {.source = source};
    const Token *token = tokenFrom(source, line, 0), *name = NULL;
    while (source->isFortran && token > source->begin && !isToken(token - 1, END_TOKEN))
        token--;
    for (; token->line <= line; token++) {
        if (!isToken(token, routine) || !token[1].partner)
            continue;
        if (name)
            return written;
        name = token;
    }
    if (name) {
        written.first = name;
        *PUSH(written.items) = (WrittenItem){"", name + 2, findToken(name + 2, name[1].partner, ",")};
    }
    return written;
}

static bool isUnchanged(const char *file, const char *binary)
{
    struct stat source, built;
    if (stat(file, &source) != 0 || stat(binary, &built) != 0)
        return false;
    return source.st_mtim.tv_sec != built.st_mtim.tv_sec ? source.st_mtim.tv_sec < built.st_mtim.tv_sec
                                                         : source.st_mtim.tv_nsec <= built.st_mtim.tv_nsec;
}

Written readWritten(const GccCallFacts *facts, const Call *call, const char *file, unsigned line)
{
    const Source *source = file && isUnchanged(file, call->object.path) ? readSource(file) : NULL;
    if (!source)
        return (Written){0};
    return facts->routine ? readRoutineCall(facts->routine, source, line) : readDirective(facts, source, line);
}
