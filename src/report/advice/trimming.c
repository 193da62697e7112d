/* Advice on a single directive. A copy is taken out of it only if that copy was waste in every execution, from wherever
 * the directive was reached. */
#include "report/advice/fixes.h"
#include "report/advice/waste.h"

typedef VECTOR(Flow *) Flows;

/* Of all the flows of one list item. */
typedef struct {
    uint64_t copies[TALLY_ALLOCATED];
    uint64_t entryCopies;
    uint64_t mappings;
    uint64_t executions;
    uint64_t waste[CAUSE_COUNT];
    bool isKept;
    bool hasFetchedUploads;
    bool isRequired;
    bool isAssigned;
} Totals;

static Totals addUp(const Recording *run, const Flows *flows)
{
    Totals totals = {0};
    FOR_EACH (flow, *flows) {
        totals.copies[TALLY_TO] += copiesOf(*flow, TALLY_TO);
        totals.copies[TALLY_FROM] += copiesOf(*flow, TALLY_FROM);
        totals.entryCopies += (*flow)->record->entryCopies.count;
        totals.mappings += (*flow)->record->mappings.count;
        totals.isKept |= (*flow)->isKept;
        totals.hasFetchedUploads |= (*flow)->record->hasFetchedUploads;
        totals.isRequired |= (*flow)->record->isRequired;
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
            totals.waste[cause] += (*flow)->waste[cause].count;
    }
    Row *first = flows->at[0]->row;
    totals.isAssigned = itemOfFlow(flows->at[0]) && itemOfFlow(flows->at[0])->isAssigned;
    FOR_EACH (row, run->rows)
        if (isSameText(row->kind, first->kind) && row->place.line == first->place.line &&
            isSameText(row->place.file, first->place.file))
            totals.executions += row->record->count;
    return totals;
}

static uint64_t repeatedUploads(const Totals *totals)
{
    return totals->waste[CAUSE_UPDATED_AGAIN] + totals->waste[CAUSE_BOUNCED_BY_UPDATE];
}

static uint64_t unreadUploads(const Totals *totals)
{
    return totals->waste[CAUSE_OVERWRITTEN] + totals->waste[CAUSE_DROPPED] + totals->waste[CAUSE_SENT_FOR_NOTHING];
}

/* What the item can do without, and which kinds of its work that ends. */
typedef struct {
    Motion motion;
    bool ends[TALLY_COUNT];
} Trim;

static Trim trimOf(const Totals *totals, Motion motion, bool isUpdate)
{
    Trim trim = {.motion = motion};
    uint64_t uploads = totals->copies[TALLY_TO], downloads = totals->copies[TALLY_FROM];
    uint64_t unused = totals->waste[CAUSE_SENT_FOR_NOTHING] + totals->waste[CAUSE_ALLOCATED_FOR_NOTHING];
    if (totals->mappings && totals->mappings == totals->executions && unused == totals->mappings && !totals->isRequired)
        return (Trim){{.isRemoved = true}, {true, true, true}};
    if (uploads && !totals->hasFetchedUploads && uploads == unreadUploads(totals) + repeatedUploads(totals)) {
        /* A repeat says nothing of what a first copy would be good for. */
        bool hasProof = isUpdate || !repeatedUploads(totals);
        trim.motion.to = hasProof ? COPY_NEVER : COPY_IF_ABSENT;
        trim.ends[TALLY_TO] = hasProof || !totals->entryCopies;
    } else if (!isUpdate && repeatedUploads(totals) && repeatedUploads(totals) == uploads - totals->entryCopies) {
        trim.motion.to = COPY_IF_ABSENT;
        trim.ends[TALLY_TO] = true;
    }
    if (downloads && !totals->isAssigned &&
        downloads == totals->waste[CAUSE_RETURNED_UNCHANGED] + totals->waste[CAUSE_RETURNED_AGAIN]) {
        trim.motion.from = motion.from == COPY_ALWAYS && !totals->mappings && !isUpdate ? COPY_IF_ABSENT : COPY_NEVER;
        trim.ends[TALLY_FROM] = true;
    }
    trim.motion.isRemoved = isUpdate && (trim.ends[TALLY_TO] || trim.ends[TALLY_FROM]);
    return trim;
}

static bool isMappedAgain(Cause cause)
{
    return cause == CAUSE_MAPPED_AGAIN || cause == CAUSE_BOUNCED_BY_MAP || cause == CAUSE_ALLOCATED_AGAIN;
}

static void claimWaste(Fix *fix, Flow *flow, const Trim *trim)
{
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        TallyKind tally = wasteKinds[cause].tally;
        uint64_t bytes = flow->waste[cause].bytes;
        if (!trim->ends[tally] || flow->fixes[cause] || (isMappedAgain(cause) && !trim->motion.isRemoved))
            continue;
        flow->fixes[cause] = fix;
        fix->savedBytes += tally == TALLY_ALLOCATED ? 0 : bytes;
        fix->savedNs += timeOf(flow->record, tally, bytes);
    }
}

static bool isChanged(const Recording *run, const ListedItem *item)
{
    FOR_EACH (fix, run->fixes)
        if (changeOf(item, &(*fix)->changes))
            return true;
    return false;
}

static bool hasWaste(const Flows *flows, TallyKind kind)
{
    FOR_EACH (flow, *flows)
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
            if (wasteKinds[cause].tally == kind && (*flow)->waste[cause].count && !(*flow)->fixes[cause])
                return true;
    return false;
}

static void trimItem(Recording *run, const Flows *flows)
{
    Flow *first = flows->at[0];
    const Pragma *pragma = pragmaOfRow(first->row);
    const ListedItem *item = itemOfFlow(first);
    Totals totals = addUp(run, flows);
    Trim trim = trimOf(&totals, item->motion, pragma->kind == PRAGMA_UPDATE);
    /* Without its last item the directive would go, and its dependences with it. */
    bool ordersTasks = trim.motion.isRemoved && (findClause(pragma, "depend") || findClause(pragma, "wait"));
    bool isUnwritable = first->row->record->isFromGcc && needsTwoClauses(trim.motion);
    bool savesMore = false;
    for (TallyKind kind = 0; kind < TALLY_COUNT; kind++)
        savesMore |= trim.ends[kind] && hasWaste(flows, kind);
    /* A data region around some of its executions counts on its uploads. */
    bool spoilsRegion = totals.isKept && (trim.ends[TALLY_TO] || isChanged(run, item));
    if (!savesMore || spoilsRegion || !item->isChangeable || pragma->hasConditionalLines || ordersTasks || isUnwritable)
        return;
    Fix *fix = findFix(run, first->row->place, "take out of this directive what it wastes on ",
                       " in every execution of this run");
    addText(&fix->names, first->variable);
    *PUSH(fix->changes) = (Change){.pragma = pragma, .item = item, .motion = trim.motion};
    FOR_EACH (flow, *flows)
        claimWaste(fix, *flow, &trim);
}

typedef struct {
    const char *before;
    const char *after;
} Words;

static Words wordsFor(const Flow *flow, Cause cause, const Totals *totals)
{
    TallyKind tally = wasteKinds[cause].tally;
    bool isUnread = isSameText(wasteKinds[cause].kind, "unused-transfer");
    uint64_t downloads = totals->waste[CAUSE_RETURNED_UNCHANGED] + totals->waste[CAUSE_RETURNED_AGAIN];
    uint64_t wasted = tally == TALLY_FROM ? downloads : repeatedUploads(totals) + unreadUploads(totals);
    if (cause == CAUSE_PRIVATE_AGAIN)
        return (Words){"if no region writes its copy of ",
                       flow->row->record->isOpenAcc ? ", put it in `copyin` around the loop in place of firstprivate"
                                                    : ", map it `to` around the loop in place of firstprivate"};
    if (isMappedAgain(cause))
        return (Words){"keep ", " mapped between these constructs"};
    if (tally == TALLY_ALLOCATED)
        return (Words){"map ", " only where a kernel uses it"};
    if (wasted == totals->copies[tally] && tally == TALLY_FROM && totals->isAssigned)
        return (Words){"keep this copy of ",
                       ", as the region assigns to it, though its bytes stayed the same in this run"};
    if (wasted == totals->copies[tally] && flow->row->isRoutine)
        return (Words){"remove this call: every copy of ", " that it made was waste"};
    if (wasted == totals->copies[tally])
        return (Words){tally == TALLY_FROM ? "take the copy back of " : "take the upload of ",
                       flow->row->place.file
                           ? " out of this construct: it was waste every time"
                           : " out of this construct: it was waste every time. Build with -g to get the directive"};
    if (isUnread)
        return (Words){"keep this copy of ",
                       ", which is needed at other times, and make it only before a kernel that reads it"};
    return (Words){"keep this copy of ", ", which is needed at other times, and skip it only when nothing has changed"};
}

static void describeRest(Recording *run, const Flows *flows)
{
    Totals totals = addUp(run, flows);
    FOR_EACH (member, *flows) {
        Flow *flow = *member;
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
            if (!flow->waste[cause].count || flow->fixes[cause])
                continue;
            Words words = wordsFor(flow, cause, &totals);
            flow->fixes[cause] = findFix(run, flow->row->shownPlace, words.before, words.after);
            addText(&flow->fixes[cause]->names, flow->variable);
        }
    }
}

void adviseTrimming(Recording *run)
{
    VECTOR(Flows *) groups = {0};
    FOR_EACH (flow, run->flows) {
        const ListedItem *item = itemOfFlow(flow);
        Flows **group = (Flows **)(item ? keptValue("item %p %p", (void *)run, (const void *)item)
                                        : keptValue("flows %p %s %zx %s", (void *)run, flow->row->fingerprint,
                                                    flow->record->position, flow->name.item ? flow->name.item : ""));
        if (!*group)
            *PUSH(groups) = *group = KEEP_NEW(Flows);
        *PUSH(**group) = flow;
    }
    FOR_EACH (group, groups) {
        if (!hasWaste(*group, TALLY_TO) && !hasWaste(*group, TALLY_FROM) && !hasWaste(*group, TALLY_ALLOCATED))
            continue;
        if (itemOfFlow((*group)->at[0]))
            trimItem(run, *group);
        describeRest(run, *group);
    }
    free((void *)groups.at);
}
