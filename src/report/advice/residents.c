#include "report/advice/residents.h"

#include "report/advice/items.h"
#include "report/advice/obstacles.h"
#include "report/advice/symbols.h"
#include "tools/wording.h"

const char *keyOfItem(const Visit *visit, const ListedItem *item)
{
    return isIdentifier(item->begin) ? meaningOf(visit->scope, item->begin, item->end).key : NULL;
}

static bool isCallAt(const Scope *scope, const Place *place)
{
    const Token *first = scope->call,
                *last = scope->call[1].partner > scope->call ? scope->call[1].partner : scope->call;
    if (scope->source->isFortran)
        first = statementOf(first);
    /* Two calls on one line differ in their columns, if the compiler gives those. */
    const Token *named = tokenFrom(scope->caller->source, place->line, place->column);
    bool isAnother = named != scope->call && isToken(named, scope->call->text) && named->column == place->column;
    return isInFile(place, scope->caller->source) && place->line >= first->line && place->line <= last->line &&
           !isAnother;
}

/* A tail call leaves no frame, so the walk may have more calls than the stack. */
static bool cameThisWay(const Scope *scope, const Place *outermost, const Place *directive)
{
    const Place *call = directive;
    for (; scope->caller && call > outermost; scope = scope->caller)
        call -= isCallAt(scope, call - 1);
    return call == outermost;
}

/* It has no visit unless all the ways that fit the stack give the item one meaning. */
static Member explainFlow(const Walk *walk, Flow *flow, const Place *call)
{
    const Pragma *pragma = pragmaOfRow(flow->row);
    const Stack *stack = &flow->row->stack;
    Member member = {flow, NULL, itemOfFlow(flow)};
    FOR_EACH (visit, walk->visits) {
        if (!member.item || visit->pragma != pragma || !cameThisWay(visit->scope, call, &stack->at[stack->count - 1]))
            continue;
        if (member.visit && !isSameText(keyOfItem(visit, member.item), keyOfItem(member.visit, member.item)))
            return (Member){flow, NULL, NULL};
        member.visit = visit;
    }
    return member;
}

static void addExchangedKeys(const Walk *walk, Texts *keys)
{
    for (size_t count = 0; count < keys->count;) {
        count = keys->count;
        FOR_EACH (exchange, walk->exchanges) {
            if (hasText(keys, exchange->target) || hasText(keys, exchange->value)) {
                addText(keys, exchange->target);
                addText(keys, exchange->value);
            }
        }
    }
}

static Resident *residentWith(Residents *residents, const Walk *walk, const char *key)
{
    FOR_EACH (resident, *residents)
        if (hasText(&resident->storage.keys, key))
            return resident;
    Resident *resident = PUSH(*residents);
    *resident = (Resident){.bundle = keepText("%.*s", (int)strcspn(key, "."), key)};
    addText(&resident->storage.keys, key);
    addExchangedKeys(walk, &resident->storage.keys);
    return resident;
}

static void hinder(Resident *resident, const char *obstacle)
{
    resident->obstacle = resident->obstacle ? resident->obstacle : obstacle;
}

static const char *deviceClauseOf(const Visit *visit)
{
    const Token *clause = visit->pragma->isOpenAcc ? NULL : findClause(visit->pragma, "device");
    const char *number = clause && clause[1].partner ? translate(visit->scope, clause + 2, clause[1].partner) : NULL;
    return !clause ? "" : number ? keepText(" device(%s)", number) : NULL;
}

static bool isOtherSection(const Resident *resident, const FlowRecord *record)
{
    const Amount *mappings = &record->mappings;
    bool isKnown = resident->storage.keys.count > 1;
    FOR_EACH (member, resident->members) {
        Amount other = member->flow->record->mappings;
        if (other.count && other.bytes / other.count != mappings->bytes / mappings->count)
            return true;
        isKnown |= other.count && containsRange(member->flow->record->host, record->host);
    }
    return !isKnown;
}

/* The lower bound of the item's first section, which is empty for 0. */
static const char *lowerBoundOf(const ListedItem *item, const Scope *scope)
{
    for (const Token *open = item->begin; open < item->end; open = skipToken(open)) {
        const Token *colon = open->partner > open ? findToken(open + 1, open->partner, ":") : NULL;
        if (colon && colon < open->partner)
            return colon == open + 2 && isToken(open + 1, "0") ? "" : translate(scope, open + 1, colon);
    }
    return "";
}

/* After a swap, each array is mapped by the other's section. */
static void checkSwappedSections(Resident *resident)
{
    const Member *first = NULL;
    FOR_EACH (member, resident->members) {
        if (resident->storage.keys.count == 1 || !member->flow->record->mappings.count)
            continue;
        first = first ? first : member;
        if (isOtherSection(resident, member->flow->record) ||
            !isSameText(lowerBoundOf(first->item, first->visit->scope),
                        lowerBoundOf(member->item, member->visit->scope)))
            hinder(resident, "the constructs map different sections of it");
    }
}

/* The source may hide that a bound changes, as a macro does. An outer loop may bring other arrays, but those lie apart.
 */
static bool hasMoved(const Resident *resident, const Member *member, const Enclosure *enclosure)
{
    const FlowRecord *record = member->flow->record;
    uint64_t size = record->mappings.bytes / record->mappings.count, extent = record->host.end - record->host.begin;
    return resident->storage.keys.count == 1 && extent != size && (!enclosure->isInOuterLoop || extent < 2 * size);
}

/* Before release 15, gfortran's `map` takes no part of an object that has an allocatable component. */
static bool mayBeRefused(const Member *member, const char *item)
{
    enum { FIRST_WITH_DEEP_MAPPING = 15 };
    const Scope *scope = member->visit->scope;
    unsigned release = findGccBuild(scope->enclosure->source->path).release;
    bool isAsWritten = !scope->caller && member->item->clause;
    return scope->unit && strchr(item, '%') && !member->visit->pragma->isOpenAcc && !isAsWritten &&
           member->flow->row->record->isFromGcc && release < FIRST_WITH_DEEP_MAPPING;
}

static void nameResident(Resident *resident, const Member *member)
{
    const FlowRecord *record = member->flow->record;
    OuterItem outer = translateItem(member->visit->scope, member->item->begin, member->item->end,
                                    member->flow->row->record->isFromGcc);
    const char *device = deviceClauseOf(member->visit);
    if (!outer.item)
        hinder(resident, "there is no way to name it there");
    if (outer.item && mayBeRefused(member, outer.item))
        hinder(resident, "gfortran before release 15 may not map a component there");
    const Scope *scope = outermostScope(member->visit->scope);
    if ((record->isConstant && record->isFortran && member->flow->row->record->isFromGcc) ||
        (scope->unit && member->visit->scope->caller && declarationOrImportIn(scope, resident->bundle).isConstant))
        hinder(resident, "it is a constant, which no clause takes");
    if (!device || (resident->device && !isSameText(device, resident->device)))
        hinder(resident, "its device cannot be named there");
    if (record->isPrivate || !(member->item->isChangeable || !member->item->clause))
        hinder(resident, "its clause does more than map it");
    resident->device = device;
    if (!outer.item || hasText(&resident->names, outer.variable)) {
        if (outer.item && !hasText(&resident->items, outer.item) && isOtherSection(resident, record))
            hinder(resident, "the constructs map different sections of it");
        return;
    }
    addText(&resident->names, outer.variable);
    addText(&resident->items, outer.item);
    resident->mayBeLarger |= outer.mayBeLarger;
    if (outer.declaration)
        addText(&resident->declarations, outer.declaration);
}

static bool hasWord(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = text; length && (at = strcasestr(at, word)); at++)
        if ((at == text || !isNameCharacter(at[-1])) && !isNameCharacter(at[length]))
            return true;
    return false;
}

static bool dependsOn(const Resident *resident, const char *key)
{
    const char *name = lastIdentifier(key);
    return hasWord(joinTexts(&resident->items, " "), name) || hasWord(joinTexts(&resident->declarations, " "), name) ||
           (resident->device && hasWord(resident->device, name));
}

static void checkUse(Resident *resident, const HostUse *use, bool isFortran)
{
    if (!use->key || use->action == HOST_TRANSLATES)
        return;
    bool isOwn = false;
    FOR_EACH (key, resident->storage.keys)
        isOwn |= areKeysNested(*key, use->key);
    bool changesBound =
        !isOwn && use->action >= (isFortran ? HOST_WRITES : HOST_REBINDS) && dependsOn(resident, use->key);
    /* As in `u[0 : sizes[level]]` or `levels[0][0 : n]`, the element that is written may be a bound or the base. */
    const char *element = keepText("%s[", lastIdentifier(use->key));
    bool changesElement = !isFortran && use->isIndirect && use->action >= HOST_WRITES &&
                          strstr(joinTexts(isOwn ? &resident->names : &resident->items, " "), element);
    /* To assign a Fortran object allocates its components anew. */
    bool replacesObject =
        isFortran && isOwn && use->action >= HOST_WRITES && strlen(use->key) < strlen(resident->storage.keys.at[0]);
    if (changesBound || changesElement || replacesObject || (isOwn && use->action == HOST_REBINDS))
        hinder(resident,
               keepText("`%s` may change at %s", lastIdentifier(use->key), labelOfToken(use->source, use->token)));
}

/* In a swap, each name is mapped or is a temporary, which is set before it is used. */
static void checkExchanges(Resident *resident, const Walk *walk)
{
    Texts known = {0};
    FOR_EACH (member, resident->members)
        if (member->flow->record->mappings.count)
            addText(&known, keyOfItem(member->visit, member->item));
    FOR_EACH (exchange, walk->exchanges) {
        bool isOwn = hasText(&resident->storage.keys, exchange->target);
        bool isReplaced = false;
        FOR_EACH (other, walk->exchanges)
            isReplaced |= isSameText(other->value, exchange->target);
        if (!isOwn || !hasText(&known, exchange->value) || !isReplaced)
            checkUse(resident, &exchange->use, false);
        if (isOwn)
            addText(&known, exchange->target);
    }
    free((void *)known.at);
}

/* A struct's members share one mapping, which cannot grow. So once the outer directive has mapped some of them, a
 * construct inside may use no others. */
static void checkStruct(Resident *resident, const Residents *residents, const Walk *walk)
{
    bool hasOwnPointers = resident->declarations.count == resident->items.count; /* which leave the struct unmapped */
    if (!strchr(resident->storage.keys.at[0], '.') || hasOwnPointers)
        return;
    FOR_EACH (visit, walk->visits) {
        FOR_EACH (item, visit->pragma->items) {
            Meaning meaning =
                isIdentifier(item->begin) ? meaningOf(visit->scope, item->begin, item->end) : (Meaning){0};
            bool namesStruct =
                meaning.isMember || strpbrk(item->variable, ".>%") || isSameText(meaning.key, resident->bundle);
            bool isKept = false;
            FOR_EACH (other, *residents)
                isKept |= other->items.count && hasText(&other->storage.keys, meaning.key);
            if (meaning.key && namesStruct && !isKept && areKeysNested(meaning.key, resident->bundle))
                hinder(resident, keepText("the construct at %s uses other parts of the same object",
                                          labelOfToken(visit->pragma->source, visit->pragma->begin)));
        }
    }
}

/* gfortran takes no object in one directive with a part of itself, and an update of it would undo its attachments. */
static void checkWholeObject(Resident *resident, const Residents *residents)
{
    FOR_EACH (other, *residents)
        if (other != resident && other->storage.host.end && resident->members.at[0].flow->row->record->isFromGcc &&
            areKeysNested(resident->storage.keys.at[0], other->storage.keys.at[0]))
            hinder(resident, "an object and its parts would each need a directive of their own");
}

static bool mayBeSkipped(const Visit *visit)
{
    const Token *place = visit->pragma->begin;
    for (const Scope *scope = visit->scope; scope; place = scope->call, scope = scope->caller)
        if (isConditionalInC(scope->caller ? scope->function->body : scope->enclosure->begin, place))
            return true;
    return false;
}

/* Fortran's directives skip what is absent or not allocated, but C's would copy from a null pointer. */
static void checkOptional(Resident *resident, const Walk *walk)
{
    if (walk->scope->unit || isAlwaysAllocated(walk, resident->storage.keys.at[0]))
        return;
    FOR_EACH (member, resident->members)
        if (member->flow->record->mappings.count && !mayBeSkipped(member->visit))
            return;
    hinder(resident, "it is mapped only under a condition, and may be null otherwise");
}

bool hasMember(const Resident *resident, const Flow *flow)
{
    FOR_EACH (member, resident->members)
        if (member->flow == flow)
            return true;
    return false;
}

static bool mayBeInside(const Enclosure *enclosure, const Recording *run, Row *row)
{
    if (callInside(enclosure, run, row))
        return true;
    const Walk *walk = walkEnclosure(enclosure);
    FOR_EACH (visit, walk->visits)
        if (row->hasPartialStack && visit->pragma == pragmaOfRow(row))
            return true;
    return false;
}

static bool overlapsMembers(const Resident *resident, Range host)
{
    FOR_EACH (member, resident->members)
        if (rangesOverlap(member->flow->record->host, host))
            return true;
    return false;
}

static void checkOverlaps(Resident *resident, Recording *run, const Enclosure *enclosure)
{
    FOR_EACH (flow, run->flows) {
        bool isAlias = overlapsMembers(resident, flow->record->host) && !hasMember(resident, flow);
        if ((isAlias || overlapsMembers(resident, flow->record->smallHost)) && mayBeInside(enclosure, run, flow->row))
            hinder(resident, keepText("the construct on line %u maps %s, which may be a part of it",
                                      flow->row->place.line, flow->variable));
    }
}

static void addMembers(Residents *residents, Recording *run, const Enclosure *enclosure, const Walk *walk)
{
    FOR_EACH (flow, run->flows) {
        const Place *call = callInside(enclosure, run, flow->row);
        Member member = call ? explainFlow(walk, flow, call) : (Member){0};
        const char *key = member.visit ? keyOfItem(member.visit, member.item) : NULL;
        if (!key)
            continue;
        Resident *resident = residentWith(residents, walk, key);
        Range *host = &resident->storage.host;
        if (flow->record->mappings.count) {
            nameResident(resident, &member);
            *host = host->end ? unionOf(*host, flow->record->host) : flow->record->host;
        }
        *PUSH(resident->members) = member;
    }
}

Residents *findResidents(Recording *run, const Enclosure *enclosure)
{
    const Walk *walk = walkEnclosure(enclosure);
    Residents *residents = KEEP_NEW(Residents);
    addMembers(residents, run, enclosure, walk);
    Storages mapped = {0};
    FOR_EACH (resident, *residents)
        *PUSH(mapped) = &resident->storage;
    bool isStatementOfBlock = isOneOf(enclosure->begin - 1, " ; { } ");
    FOR_EACH (resident, *residents) {
        if (!resident->storage.host.end)
            continue;
        hinder(resident, enclosure->obstacle ? enclosure->obstacle : walk->obstacle);
        if (resident->declarations.count && !isStatementOfBlock)
            hinder(resident, "there is no way to name it there");
        FOR_EACH (use, walk->uses)
            checkUse(resident, use, enclosure->source->isFortran);
        checkExchanges(resident, walk);
        checkSwappedSections(resident);
        checkOptional(resident, walk);
        checkStruct(resident, residents, walk);
        checkWholeObject(resident, residents);
        checkOverlaps(resident, run, enclosure);
        FOR_EACH (member, resident->members)
            if (member->flow->record->mappings.count && hasMoved(resident, member, enclosure))
                hinder(resident, "its address or size changed from one mapping to the next");
        const HostUse *use = resident->hostUse = findHostUse(walk, &resident->storage, &mapped);
        if (use && use->action == HOST_TRANSLATES)
            hinder(resident, keepText("the code at %s may then get its device address, and today the host's",
                                      labelOfToken(use->source, use->token)));
    }
    free((void *)mapped.at);
    return residents;
}
