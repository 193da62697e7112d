#include "naming/dropped.h"

#include "naming/merges.h"
#include "naming/symbols.h"

/* What one directive would mean, if the call were its. */
typedef struct {
    VECTOR(DroppedItem) items;
    /* For each direction: how many more items it has than the list and the dropped ones together, and how many of its
     * names might be dropped variables that are not known. */
    ptrdiff_t missing[MAP_FROM + 1];
    ptrdiff_t unknown[MAP_FROM + 1];
} Reading;

/* Empty for one whose data lies elsewhere, which GCC passes as a section. False if that is not known. */
static bool findStaticStorage(const Call *call, const Token *name, const WrittenItem *item, Range *storage)
{
    Designated what;
    *storage = (Range){0, 0};
    if (!evaluateItem(call, item, &what)) { /* C's unit describes only the external variables that its code uses */
        *storage = isFortranCall(call) ? *storage : findSymbol(&call->object, name->text);
        return storage->begin != 0;
    }
    Object object = what.object;
    if (isFortranCall(call) && (isIndirect(&object) || stepToMember(&object, "_vptr")))
        return true;
    if (what.variable.isStatic && object.location.kind == IN_MEMORY)
        *storage = (Range){object.location.word, object.location.word + sizeOfType(&object)};
    return storage->begin
               ? storage->end > storage->begin
               : dwarf_tag(&what.variable.entry) == DW_TAG_formal_parameter || object.location.kind != NOWHERE;
}

static bool isWholeVariable(const WrittenItem *item)
{
    const Token *token = item->begin;
    while (isToken(token + 1, "::"))
        token += 2;
    return token + 1 == item->end;
}

static bool isListed(const GccList *list, Range storage)
{
    for (size_t at = 0; at < list->count; at++)
        if (addressAt(list, at) == storage.begin && list->sizes[at] == storage.end - storage.begin)
            return true;
    return false;
}

static Reading readAgainstList(const GccList *list, const Call *call, const Written *written)
{
    Reading reading = {0};
    for (size_t at = 0; at < list->count; at++)
        if (meaningAt(list, at).role == ROLE_DATA)
            reading.missing[meaningAt(list, at).flags & MAP_FROM ? MAP_FROM : MAP_TO]--;
    FOR_EACH (item, written->items)
        reading.missing[directionOfClause(item->clause) & MAP_FROM ? MAP_FROM : MAP_TO]++;
    /* If items are still missing, a variable that seems to be listed is only some argument's storage too. */
    for (int seemsListed = 0; seemsListed < 2; seemsListed++) {
        FOR_EACH (item, written->items) {
            uint16_t way = directionOfClause(item->clause) & MAP_FROM ? MAP_FROM : MAP_TO;
            Range storage;
            if (!isWholeVariable(item)) {
                reading.unknown[way] += !seemsListed && isToken(item->begin, "/");
            } else if (!findStaticStorage(call, item->begin, item, &storage)) {
                reading.unknown[way] += !seemsListed;
            } else if (storage.begin && isListed(list, storage) == seemsListed &&
                       (!seemsListed || reading.missing[way] > 0)) {
                /* It is declared, and so present whatever if_present says. */
                uint16_t kind = (way == MAP_TO ? KIND_TO : KIND_FROM) | KIND_FORCED;
                *PUSH(reading.items) = (DroppedItem){(void *)storage.begin, storage.end - storage.begin, kind};
                reading.missing[way]--;
            }
        }
    }
    return reading;
}

static bool fitsList(const Reading *reading)
{
    for (int way = MAP_TO; way <= MAP_FROM; way++)
        if (reading->missing[way] < 0 || reading->missing[way] > reading->unknown[way])
            return false;
    return true;
}

static bool isComplete(const Reading *reading)
{
    return reading->missing[MAP_TO] <= 0 && reading->missing[MAP_FROM] <= 0;
}

static bool meanTheSame(const Reading *one, const Reading *other)
{
    bool isSame = one->items.count == other->items.count && isComplete(one) == isComplete(other);
    for (size_t at = 0; isSame && at < one->items.count; at++)
        isSame = one->items.at[at].address == other->items.at[at].address &&
                 one->items.at[at].kind == other->items.at[at].kind;
    return isSame;
}

/* The list may show that the call is another directive's. Gives the line of one that it could equally be, or zero. */
static unsigned chooseReading(const GccCallFacts *facts, const Located *located, const Directives *others,
                              Reading *chosen)
{
    unsigned rival = 0;
    FOR_EACH (directive, *others) {
        Written written = readDirectiveAt(located->written.source, *directive);
        Reading reading = readAgainstList(facts->list, &located->call, &written);
        if (fitsList(&reading) && !fitsList(chosen)) {
            Reading earlier = *chosen;
            *chosen = reading;
            reading = earlier;
        } else if (fitsList(&reading) && !meanTheSame(&reading, chosen)) {
            rival = (*directive)->line;
        }
        free(reading.items.at);
        free(written.items.at);
    }
    return rival;
}

static const char *explainAbsence(const Located *located)
{
    if (!located->place.file)
        return "it was compiled without -g";
    if (located->isInCopy)
        return "its procedure has the code of another that looks the same, which -fno-ipa-icf prevents";
    if (located->written.source && !located->call.scopeCount)
        return "its debugging information is incomplete, as with -gsplit-dwarf";
    return located->written.source ? "the preprocessor has made it, or has chosen among its lines"
                                   : "its source cannot be read, or is newer than the program";
}

static bool hasAllArgumentsOfMacro(const GccList *list, const Located *located)
{
    Reading reading = readAgainstList(list, &located->call, &located->written);
    bool hasAll = located->written.items.count && !reading.items.count &&
                  reading.missing[MAP_TO] + reading.missing[MAP_FROM] <= 0;
    FOR_EACH (item, located->written.items)
        hasAll = hasAll && evaluateItem(&located->call, item, &(Designated){0});
    free(reading.items.at);
    return hasAll;
}

static DroppedItems findInDirective(const GccCallFacts *facts, const Located *located)
{
    Reading reading = readAgainstList(facts->list, &located->call, &located->written);
    Directives others = findMergedDirectives(facts, located);
    DroppedItems dropped = {.rivalLine = chooseReading(facts, located, &others, &reading),
                            .isShared = others.count > 0};
    dropped.count = reading.items.count;
    dropped.items = reading.items.at;
    dropped.obstacle = isComplete(&reading) ? NULL : "it names a variable that has no debugging information";
    if (dropped.count && mayBeMergedAcrossFiles(&located->call))
        dropped.obstacle = "-flto may have merged it with others";
    free((void *)others.at);
    return dropped;
}

DroppedItems findDroppedItems(const GccCallFacts *facts)
{
    Located located = locateCall(facts);
    DroppedItems dropped = {0};
    if (located.written.first && located.call.scopeCount)
        dropped = findInDirective(facts, &located);
    else if (located.written.first || !hasAllArgumentsOfMacro(facts->list, &located))
        dropped.obstacle = explainAbsence(&located);
    free(located.written.items.at);
    closeMemory();
    return dropped;
}
