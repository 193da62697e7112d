#include "report/advice/plans.h"

#include "report/advice/obstacles.h"
#include "report/advice/symbols.h"
#include "report/advice/updates.h"
#include "report/advice/waste.h"
#include "tools/wording.h"

/* Allocating counts for this much of a copy. */
#define WORTH_OF_ALLOCATION (1.0 / 64)

typedef struct {
    Amount mappings;
    uint64_t unmappings;
    uint64_t repeats;      /* mappings that follow one of the same range inside the enclosure */
    uint64_t changes;      /* those of them for which the host had other bytes */
    uint64_t firstUploads; /* with mappings that follow none */
    bool isSpoiled;        /* a mapping may have ended with bytes on the device that the host never got */
    bool hasUploads;
    bool hasNeededDownloads;
} Totals;

static bool areDownloadsWaste(const Member *member)
{
    uint64_t count = member->flow->record->largeCopies[TALLY_FROM];
    return wastedDownloadsOf(member->flow).count == count && !(count && member->item->isAssigned);
}

/* The flow's mappings that follow one inside the enclosure, and those of them for which the host had other bytes. */
static LinkRecord repeatsOf(const Recording *run, const Plan *plan, const Flow *flow)
{
    LinkRecord sum = {0};
    FOR_EACH (link, run->links) {
        if (link->later == flow && hasMember(plan->resident, link->earlier) && holdsLink(plan->enclosure, run, link)) {
            sum.count += link->record->count;
            sum.changedCount += link->record->changedCount;
        }
    }
    return sum;
}

static Totals addUp(const Recording *run, const Plan *plan)
{
    Totals totals = {0};
    FOR_EACH (member, plan->resident->members) {
        const FlowRecord *record = member->flow->record;
        totals.mappings.count += record->mappings.count;
        totals.mappings.bytes += record->mappings.bytes;
        totals.unmappings += record->unmappingCount;
        totals.isSpoiled |= record->mappings.count && (record->endsChanged || !record->endsUnchanged);
        totals.isSpoiled |= record->mappings.count && member->visit->pragma->kind == PRAGMA_TARGET &&
                            member->item->isAssigned && !member->item->motion.from;
        totals.hasUploads |= record->entryCopies.count > 0;
        totals.hasNeededDownloads |= record->exitCopies.count && !areDownloadsWaste(member);
        LinkRecord repeats = repeatsOf(run, plan, member->flow);
        totals.repeats += repeats.count;
        totals.changes += repeats.changedCount;
        totals.firstUploads += excessOver(record->entryCopies.count, repeats.count);
    }
    return totals;
}

static void hinder(Plan *plan, const Pragma *pragma, const char *predicate)
{
    if (!plan->obstacle)
        plan->obstacle = keepText("the construct at %s %s", labelOfToken(pragma->source, pragma->begin), predicate);
}

typedef struct {
    uint64_t executions;
    uint64_t mappings;
    uint64_t unmappings;
    uint64_t copies;
    bool hasNeededDownloads;
} ItemTotals;

/* Wherever the directive was reached from, and whatever the item stood for. A `target data` has a row for each end. */
static ItemTotals addUpItem(const Recording *run, const Pragma *pragma, const ListedItem *item)
{
    ItemTotals totals = {0};
    FOR_EACH (row, run->rows)
        if (pragmaOfRow(row) == pragma && !(pragma->kind == PRAGMA_DATA && row->record->isExit))
            totals.executions += row->record->count;
    FOR_EACH (flow, run->flows) {
        if (itemOfFlow(flow) == item) {
            totals.mappings += flow->record->mappings.count;
            totals.unmappings += flow->record->unmappingCount;
            totals.copies += copiesOf(flow, TALLY_TO) + copiesOf(flow, TALLY_FROM);
            totals.hasNeededDownloads |= wastedDownloadsOf(flow).count < copiesOf(flow, TALLY_FROM) || item->isAssigned;
        }
    }
    return totals;
}

static void checkUpdates(Plan *plan, const Member *member, Motion motion)
{
    const Pragma *pragma = member->visit->pragma;
    const char *obstacle = findUpdateObstacle(pragma);
    if (motion.isDeleted != member->item->motion.isDeleted)
        hinder(plan, pragma, "has `finalize`");
    if (!member->item->isChangeable)
        hinder(plan, pragma, "would need an update of what none of its clauses names");
    if (pragma->kind == PRAGMA_DATA && plan->resident->storage.keys.count > 1)
        hinder(plan, pragma, "would need an update, by a name that may be swapped meanwhile");
    if (obstacle)
        hinder(plan, pragma, obstacle);
    if (!pragma->isOpenAcc && (member->item->motion.to == COPY_ALWAYS || member->item->motion.from == COPY_ALWAYS))
        hinder(plan, pragma, "would need an update as well as its `always`");
}

/* `always`, or an update, does no more than the directive did before only if its item was absent every time. */
static void changeItem(Plan *plan, const Recording *run, const Member *member, Motion motion)
{
    const Pragma *pragma = member->visit->pragma;
    Motion before = member->item->motion;
    if (motion.to == before.to && motion.from == before.from && motion.isDeleted == before.isDeleted)
        return;
    ItemTotals totals = addUpItem(run, pragma, member->item);
    /* This spares the item a second clause. */
    if (motion.to == COPY_ALWAYS && !totals.hasNeededDownloads && !pragma->isOpenAcc)
        motion.from = COPY_NEVER;
    bool isByUpdates = pragma->isOpenAcc || (member->flow->row->record->isFromGcc && needsTwoClauses(motion));
    if (isByUpdates)
        checkUpdates(plan, member, motion);
    else if (!member->item->isChangeable)
        hinder(plan, pragma, "would need `always`, and its clause cannot take it");
    else if (pragma->hasConditionalLines)
        hinder(plan, pragma, "would need `always`, and has an `#if` among its lines");
    if ((pragma->kind == PRAGMA_EXIT ? totals.unmappings : totals.mappings) != totals.executions)
        hinder(plan, pragma, "would have to change, and it sometimes finds the data present");
    *PUSH(plan->changes) = (Change){pragma, member->item, motion, isByUpdates, member->visit->scope->caller};
}

static Copying copyingInside(Copying before, bool isKept)
{
    return !before ? COPY_NEVER : isKept ? COPY_ALWAYS : COPY_IF_ABSENT;
}

/* After `scale(u, u)` one item may have made the mapping, and another its copies. Neither's clause then tells what
 * the directive does for the array. */
static bool sharesMapping(const Member *member)
{
    const FlowRecord *record = member->flow->record;
    Motion motion = member->item->motion;
    return record->entryCopies.count > (motion.to ? record->mappings.count : 0) ||
           record->exitCopies.count > (motion.from ? record->unmappingCount : 0);
}

static void planMember(Plan *plan, const Recording *run, const Member *member)
{
    const FlowRecord *record = member->flow->record;
    const Pragma *pragma = member->visit->pragma;
    if (plan->keepsDownloads && sharesMapping(member))
        hinder(plan, pragma, "would have to change, and maps it under two names");
    if (pragma->kind == PRAGMA_UPDATE)
        return;
    Motion motion = member->item->motion;
    if ((motion.to != COPY_ALWAYS && copiesOf(member->flow, TALLY_TO) != record->entryCopies.count) ||
        (motion.from != COPY_ALWAYS && copiesOf(member->flow, TALLY_FROM) != record->exitCopies.count))
        hinder(plan, pragma, "copies only a part of it");
    if (!record->mappings.count && !record->unmappingCount)
        return;
    /* Both ends of a `target data` must ask for the same. */
    bool needsDownloads = false;
    FOR_EACH (other, plan->resident->members)
        needsDownloads |= other->item == member->item && !areDownloadsWaste(other);
    motion.to = copyingInside(motion.to, plan->keepsUploads);
    motion.from = copyingInside(motion.from, plan->keepsDownloads && needsDownloads);
    motion.isDeleted = false; /* which would take the outer directive's count too */
    changeItem(plan, run, member, motion);
}

/* The directives that did not map the variable in this run. Once it stays mapped, they may act otherwise. */
static void checkBystanders(Plan *plan, const Recording *run)
{
    const Walk *walk = walkEnclosure(plan->enclosure);
    bool hasDelete = false;
    FOR_EACH (change, plan->changes)
        hasDelete |= change->item->motion.isDeleted;
    FOR_EACH (visit, walk->visits) {
        FOR_EACH (item, visit->pragma->items) {
            const char *key = keyOfItem(visit, item);
            PragmaKind kind = visit->pragma->kind;
            bool isOwn = hasText(&plan->resident->storage.keys, key);
            if (!isOwn && !(kind == PRAGMA_UPDATE && mayBeNameOf(walk, key, &plan->resident->storage)))
                continue;
            ItemTotals totals = addUpItem(run, visit->pragma, item);
            if (!isOwn && (totals.copies || !totals.executions))
                continue;
            if (item->clause && isToken(item->clause, "no_create"))
                hinder(plan, visit->pragma, "asks whether it is present, by `no_create`");
            if (plan->keepsDownloads && item->clause && !totals.executions)
                hinder(plan, visit->pragma, "maps it too, and did not run");
            if (kind != PRAGMA_UPDATE && item->motion.to == COPY_ALWAYS && !totals.mappings && !plan->keepsDownloads)
                hinder(plan, visit->pragma, "would send the host's outdated bytes, by `always`");
            if (kind == PRAGMA_UPDATE && totals.copies < totals.executions)
                hinder(plan, visit->pragma, "would then copy where today it finds nothing mapped");
            if ((hasDelete && kind == PRAGMA_ENTER && totals.mappings != totals.executions) ||
                (item->motion.isDeleted && !totals.unmappings))
                hinder(plan, visit->pragma, plan->isOpenAcc ? "has `finalize`" : "relies on `delete`");
        }
    }
}

/* Constructs on different queues may overlap, which is harmless while each has storage of its own. */
static void checkQueues(Plan *plan)
{
    const char *known = NULL;
    FOR_EACH (member, plan->resident->members) {
        const Token *clause = findClause(member->visit->pragma, "async");
        if (!clause)
            continue;
        bool hasNumber = isToken(clause + 1, "(");
        const char *queue = hasNumber ? clause[2].text : "";
        if ((hasNumber && (isIdentifier(clause + 2) || !isToken(clause + 3, ")"))) ||
            (known && !isSameText(known, queue)))
            hinder(plan, member->visit->pragma, "may overlap with one on another queue, and they would share it");
        known = queue;
    }
}

/* Whether the code for a list item may have a branch, as a C++ call has for its exceptions. */
static bool mayBranch(const Source *source, const char *text, int depth)
{
    for (const char *at = text; *at; at += maxSize(measureName(at), 1)) {
        const char *name = keepText("%.*s", (int)measureName(at), at);
        const char *next = at + strlen(name) + strspn(at + strlen(name), " ");
        const Token *macro = *name && depth < MACRO_DEPTH_LIMIT ? findMacro(source, name) : NULL;
        bool isSubscript = *at == '[' && at[strcspn(at, ":]")] == ']';
        bool isCall = (*name && *next == '(' && !macro && !isSameText(name, "sizeof")) || isSubscript;
        if (strchr("?&|", *at) || (isCall && !isPlainC(source)) ||
            (macro && mayBranch(source, spellTokens(macro + 1, endOfStatement(macro)), depth + 1)))
            return true;
    }
    return false;
}

/* clang 19 and 22 crash or hang on a `target data` whose list branches, but take the same list in `enter data`. */
static bool breaksClangsRegion(const Plan *plan)
{
    const Source *source = plan->enclosure->source;
    return !source->isFortran && !plan->resident->members.at[0].flow->row->record->isFromGcc &&
           mayBranch(source, joinTexts(&plan->resident->items, ", "), 0);
}

/* A region goes only around a loop, as braces around C's statements would hide their declarations. It must not end
 * while OpenACC's queues run, nor hold directives of the other language. */
static void chooseDirectives(Plan *plan)
{
    const Enclosure *enclosure = plan->enclosure;
    const Walk *walk = walkEnclosure(enclosure);
    plan->isOpenAcc = walk->isOpenAcc;
    plan->waits = walk->isOpenAcc && walk->usesQueues;
    GccBuild build = findGccBuild(enclosure->source->path);
    plan->isPair = !enclosure->isLoop || plan->waits || breaksClangsRegion(plan) ||
                   (walk->isOpenAcc && !build.lacksOpenMp && holdsOpenMpDirective(enclosure));
    if (plan->isPair && enclosure->isLoop && !hasRoomAround(enclosure->source, enclosure->begin, enclosure->end))
        plan->obstacle = "it takes one before the loop and one after it, and there is no room for them";
    if (plan->isOpenAcc && !build.lacksOpenMp && liesInOpenMpRegion(enclosure->source, enclosure->begin))
        plan->obstacle = "GCC allows none of OpenACC's inside an OpenMP region";
    if (plan->isOpenAcc ? build.lacksOpenAcc : build.lacksOpenMp)
        plan->obstacle = keepText("that file is compiled without %s", plan->isOpenAcc ? "-fopenacc" : "-fopenmp");
}

/* Where the enclosure may skip its constructs, as a loop may, a copy back needs something to copy. */
static bool isSureToRun(const Enclosure *enclosure)
{
    const Token *first = enclosure->source->isFortran ? keywordOf(enclosure->begin) : enclosure->begin;
    return !enclosure->isLoop && !isOneOf(first, " if for while do switch select { ");
}

Motion motionInside(const Plan *plan, const ListedItem *item)
{
    const Change *change = changeOf(item, &plan->changes);
    return change ? change->motion : item->motion;
}

static void countSavings(Plan *plan, const Recording *run, const Totals *totals, uint64_t instances)
{
    double size = (double)totals->mappings.bytes / (double)totals->mappings.count;
    double bytes = 0, timedBytes = 0, copyNs = 0, allocationNs = 0;
    FOR_EACH (member, plan->resident->members) {
        const FlowRecord *record = member->flow->record;
        bool dropsDownloads = motionInside(plan, member->item).from != COPY_ALWAYS;
        uint64_t sent = plan->keepsUploads ? 0 : record->entryCopies.bytes;
        uint64_t returned = dropsDownloads ? record->exitCopies.bytes : 0;
        bytes += (double)(sent + returned);
        /* The first mapping is slower, and will remain. So the repeats tell the time. */
        uint64_t repeated = (uint64_t)(size * (double)repeatsOf(run, plan, member->flow).count);
        timedBytes += (double)(minSize(sent, repeated) + returned);
        copyNs += (double)(timeOf(record, TALLY_TO, minSize(sent, repeated)) + timeOf(record, TALLY_FROM, returned));
        allocationNs += (double)timeOf(record, TALLY_ALLOCATED, repeated);
    }
    double added = size * (double)instances * ((plan->motion.to != COPY_NEVER) + (plan->motion.from != COPY_NEVER));
    double savedShare = 1 - (double)instances / (double)totals->mappings.count;
    if (added > bytes + 0.5 || savedShare <= 0) {
        plan->obstacle = plan->obstacle ? plan->obstacle : "that would save nothing";
        return;
    }
    plan->savedBytes = (uint64_t)(bytes - added + 0.5);
    plan->savedNs = (uint64_t)((timedBytes > 0 ? copyNs * (bytes - added) / timedBytes : 0) + allocationNs);
    plan->worth = (double)plan->savedBytes + WORTH_OF_ALLOCATION * savedShare * (double)totals->mappings.bytes;
}

Plan makePlan(const Recording *run, const Enclosure *enclosure, const Resident *resident)
{
    Plan plan = {.enclosure = enclosure, .resident = resident, .obstacle = resident->obstacle};
    Totals totals = addUp(run, &plan);
    if (!plan.obstacle && (!totals.repeats || totals.unmappings != totals.mappings.count))
        plan.obstacle = totals.repeats ? "some of its mappings end elsewhere" : "that would save nothing";
    if (!plan.obstacle)
        chooseDirectives(&plan);
    if (plan.obstacle)
        return plan;
    /* The host may change the bytes between two runs of the enclosure. Any other change is one that the walk missed. */
    bool hasHiddenWrites = totals.changes && (!enclosure->isInOuterLoop || 2 * totals.changes > totals.repeats);
    const HostUse *use = resident->hostUse;
    plan.keepsUploads = totals.isSpoiled || hasHiddenWrites || (use && use->action >= HOST_WRITES);
    plan.keepsDownloads = plan.keepsUploads || use;
    bool returns = totals.hasNeededDownloads && !plan.keepsDownloads;
    bool needsHostBytes = isSureToRun(enclosure) ? totals.firstUploads > 0 : totals.hasUploads || returns;
    plan.motion.to = needsHostBytes && !plan.keepsUploads ? COPY_IF_ABSENT : COPY_NEVER;
    plan.motion.from = returns ? COPY_IF_ABSENT : COPY_NEVER;
    FOR_EACH (member, resident->members)
        planMember(&plan, run, member);
    checkBystanders(&plan, run);
    if (plan.keepsUploads || totals.hasNeededDownloads)
        checkQueues(&plan);
    countSavings(&plan, run, &totals,
                 totals.mappings.count - totals.repeats + (plan.keepsUploads ? 0 : totals.changes));
    return plan;
}
