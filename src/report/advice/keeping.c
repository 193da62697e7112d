/* Chooses where to keep each variable mapped, and writes one directive for each such place. */
#include "report/advice/fixes.h"
#include "report/advice/obstacles.h"
#include "report/advice/plans.h"
#include "report/advice/waste.h"

/* Enclosures are sought for the links that moved most, until there are this many. */
enum { ENCLOSURE_LIMIT = 48 };
/* A loop takes one directive, and a run of statements two, which must be worth more. */
#define WORTH_OF_STATEMENTS 0.8

typedef VECTOR(Plan) Plans;

static double weightOf(const Link *link)
{
    Amount mappings = link->later->record->mappings;
    return (double)link->record->count * (double)mappings.bytes / (double)maxSize(mappings.count, 1);
}

static int compareLinks(const void *left, const void *right)
{
    double excess = weightOf(right) - weightOf(left);
    return excess != 0
               ? (excess > 0) - (excess < 0)
               : compareAddresses((uintptr_t)((const Link *)left)->record, (uintptr_t)((const Link *)right)->record);
}

static bool isInBundle(const Plan *plan, const Plan *first)
{
    return plan->enclosure == first->enclosure && isSameText(plan->resident->bundle, first->resident->bundle);
}

/* One item may stand for several variables, as a parameter does. What it copies, it copies for them all. */
static bool disagree(const Plan *plan, const Plan *other)
{
    FOR_EACH (member, plan->resident->members) {
        Motion own = motionInside(plan, member->item), others = motionInside(other, member->item);
        if ((own.to == COPY_ALWAYS) == (others.to == COPY_ALWAYS) &&
            (own.from == COPY_ALWAYS) == (others.from == COPY_ALWAYS))
            continue;
        FOR_EACH (theirs, other->resident->members)
            if (theirs->item == member->item)
                return true;
    }
    return false;
}

/* A region's directive must stay next to its loop, so two fixes with one first line both take `enter data`. */
static bool beginTogether(const Plan *plan, const Plan *other)
{
    return plan->enclosure != other->enclosure && plan->enclosure->begin == other->enclosure->begin;
}

static bool hasRoomForPair(const Plan *plan)
{
    return plan->isPair || hasRoomAround(plan->enclosure->source, plan->enclosure->begin, plan->enclosure->end);
}

/* Rules out the plans that cannot be applied beside an adopted one. */
static void ruleOutRivals(const Plans *plans, const Plan *adopted)
{
    FOR_EACH (plan, *plans) {
        FOR_EACH (member, plan->resident->members)
            if (member->flow->isKept && !plan->obstacle)
                plan->obstacle = "another fix keeps it for a part of that";
        if (!plan->obstacle && beginTogether(plan, adopted) && !(hasRoomForPair(plan) && hasRoomForPair(adopted)))
            plan->obstacle = "another fix takes that place";
        if (!plan->obstacle && disagree(plan, adopted))
            plan->obstacle = keepText("a construct inside must treat it as it does %s", adopted->resident->names.at[0]);
    }
}

/* Zero if one of them is unsound. */
static double worthOfBundle(const Plans *plans, const Plan *first)
{
    double worth = 0;
    FOR_EACH (plan, *plans) {
        if (!isInBundle(plan, first))
            continue;
        if (plan->obstacle || (plan != first && disagree(plan, first)))
            return 0;
        worth += plan->worth;
    }
    return first->enclosure->isLoop ? worth : worth * WORTH_OF_STATEMENTS;
}

/* Of equals the first wins, which is the outermost. */
static const Plan *findBestBundle(const Plans *plans)
{
    const Plan *best = NULL;
    double bestWorth = 0;
    FOR_EACH (plan, *plans) {
        double worth = plan->obstacle ? 0 : worthOfBundle(plans, plan);
        if (worth > bestWorth) {
            best = plan;
            bestWorth = worth;
        }
    }
    return best;
}

static Place placeOf(const Enclosure *enclosure)
{
    return (Place){enclosure->source->path, enclosure->begin->line, 0, enclosure->function};
}

static const char *extentOf(const Enclosure *enclosure)
{
    return enclosure->isLoop ? "for the whole loop" : keepText("from here to line %u", enclosure->end[-1].line);
}

static Fix *fixOfPlan(Recording *run, const Plan *plan)
{
    const char *device = plan->resident->device;
    return findFix(run, placeOf(plan->enclosure), "keep ",
                   keepText(" on%s %s", *device ? device : " the device", extentOf(plan->enclosure)));
}

static void explainKeptUploads(Recording *run, const Plan *plan, Flow *flow)
{
    const HostUse *use = plan->resident->hostUse;
    const char *why = use && use->action >= HOST_WRITES
                          ? keepText("the host may write it at %s", labelOfToken(use->source, use->token))
                          : "some of these copies are needed";
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if ((cause == CAUSE_MAPPED_AGAIN || cause == CAUSE_BOUNCED_BY_MAP) && flow->waste[cause].count) {
            flow->fixes[cause] = findFix(run, flow->row->shownPlace, "once it stays mapped, send ",
                                         keepText(" only when it has changed. No directive can tell that, as %s", why));
            addText(&flow->fixes[cause]->names, flow->variable);
        }
    }
}

static void adoptPlan(Recording *run, const Plan *plan)
{
    Fix *fix = fixOfPlan(run, plan);
    fix->savedBytes += plan->savedBytes;
    fix->savedNs += plan->savedNs;
    fix->isUpperBound |= plan->enclosure->isInOuterLoop || plan->resident->mayBeLarger;
    FOR_EACH (name, plan->resident->names)
        addText(&fix->names, *name);
    const HostUse *use = plan->resident->hostUse;
    FOR_EACH (change, plan->changes) {
        *PUSH(fix->changes) = *change;
        if (use && (change->motion.to == COPY_ALWAYS || change->motion.from == COPY_ALWAYS)) {
            FOR_EACH (name, plan->resident->names)
                addText(&fix->stillCopied, *name);
            addText(&fix->hostUses, labelOfToken(use->source, use->token));
        }
    }
    FOR_EACH (member, plan->resident->members) {
        Flow *flow = member->flow;
        const FlowRecord *record = flow->record;
        if (!record->mappings.count && !record->unmappingCount && !record->entryCopies.count &&
            !record->exitCopies.count)
            continue;
        flow->isKept = true;
        const Stack *stack = &flow->row->stack;
        bool isInCallee = callInside(plan->enclosure, run, flow->row) != &stack->at[stack->count - 1];
        fix->isUpperBound |= flow->row->hasGuessedCallers && isInCallee;
        Motion motion = motionInside(plan, member->item);
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
            TallyKind tally = wasteKinds[cause].tally;
            bool isSaved = tally == TALLY_ALLOCATED || (tally == TALLY_TO ? motion.to : motion.from) != COPY_ALWAYS;
            flow->fixes[cause] = isSaved ? fix : NULL;
        }
        if (plan->keepsUploads)
            explainKeptUploads(run, plan, flow);
    }
}

/* The clauses of one of the new directives, in a fixed order. */
static const char *clausesOf(Recording *run, const Plans *adopted, const Fix *fix, PragmaKind kind)
{
    static const char *const order[] = {"map(tofrom: ", "map(to: ", "map(from: ", "map(alloc: ", "map(release: ",
                                        "copy(",        "copyin(",  "copyout(",   "create(",     "delete("};
    const char *text = "", *others = "";
    for (size_t at = 0; at < COUNT_OF(order); at++) {
        Texts items = {0};
        FOR_EACH (plan, *adopted) {
            Motion motion = {kind == PRAGMA_EXIT ? COPY_NEVER : plan->motion.to,
                             kind == PRAGMA_ENTER ? COPY_NEVER : plan->motion.from, false, false};
            Texts heads = {0};
            addClauseHeads(&heads, kind, plan->isOpenAcc, motion);
            if (fixOfPlan(run, plan) == fix && hasText(&heads, order[at])) {
                others = plan->waits ? " wait" : plan->resident->device;
                FOR_EACH (item, plan->resident->items)
                    addText(&items, *item);
            }
            free((void *)heads.at);
        }
        sortTexts(&items);
        text = items.count ? keepText("%s %s%s)", text, order[at], joinTexts(&items, ", ")) : text;
        free((void *)items.at);
    }
    return keepText("%s%s", text, others);
}

static void writeDirectives(Recording *run, const Plans *adopted, const Plan *first)
{
    Fix *fix = fixOfPlan(run, first);
    if (fix->edits.count)
        return;
    const Enclosure *enclosure = first->enclosure;
    const Source *source = enclosure->source;
    Edit before = {.action = "insert-before", .line = enclosure->begin->line};
    Edit after = {.action = "insert-after", .line = enclosure->end[-1].line};
    Texts declarations = {0};
    FOR_EACH (plan, *adopted)
        for (size_t at = 0; fixOfPlan(run, plan) == fix && at < plan->resident->declarations.count; at++)
            addText(&declarations, plan->resident->declarations.at[at]);
    sortTexts(&declarations);
    FOR_EACH (declaration, declarations) {
        before.text = *declaration;
        addEdit(fix, source, before);
    }
    free((void *)declarations.at);
    const char *sentinel = sentinelOf(source, first->isOpenAcc), *target = first->isOpenAcc ? "" : " target";
    if (first->isPair) {
        before.text = keepText("%s%s enter data%s", sentinel, target, clausesOf(run, adopted, fix, PRAGMA_ENTER));
        after.text = keepText("%s%s exit data%s", sentinel, target, clausesOf(run, adopted, fix, PRAGMA_EXIT));
    } else {
        before.text = keepText("%s%s data%s", sentinel, target, clausesOf(run, adopted, fix, PRAGMA_DATA));
        after.text = source->isFortran ? keepText("%s end%s data", sentinel, target) : NULL;
    }
    addEdit(fix, source, before);
    if (after.text)
        addEdit(fix, source, after);
}

static const char *obstacleIn(const Plans *plans, const Enclosure *enclosure, const Flow *flow)
{
    FOR_EACH (plan, *plans) {
        if (plan->enclosure != enclosure || !hasMember(plan->resident, flow))
            continue;
        FOR_EACH (other, *plans)
            if (isInBundle(other, plan) && other->obstacle)
                return (plan->obstacle ? plan : other)->obstacle;
        return "a construct inside must treat its members alike";
    }
    return "there is no way to name it there";
}

/* The innermost loop is the one that is sure to repeat. */
static bool isCloser(const Enclosure *enclosure, const Enclosure *other)
{
    if (enclosure->isLoop != other->isLoop)
        return enclosure->isLoop;
    return enclosure->depth != other->depth ? enclosure->depth > other->depth : enclosure->begin > other->begin;
}

/* Says where a data region would have to go, and why none is given. */
static Fix *describeRepeats(Recording *run, const Enclosures *enclosures, const Plans *plans, const Link *link)
{
    Flow *flow = link->later;
    const Stack *stack = stackOf(run, flow->row);
    if (!flow->row->place.file)
        return findFix(run, flow->row->shownPlace, "keep ",
                       " mapped between these constructs. Build with -g to get the directive");
    if (flow->row->isRoutine)
        return findFix(
            run, flow->row->shownPlace, "keep ",
            " on the device from one of these calls to the next. There is no directive, as a routine maps it");
    if (isSameText(flow->row->kind, "acc declare"))
        return findFix(run, flow->row->shownPlace, "keep ",
                       " on the device between calls of this function. There is no directive, as `declare` maps it");
    if (!pragmaOfRow(flow->row))
        return findFix(run, stack->at[0], "keep ",
                       " mapped around the repeats, which all come from this line. There is no directive, as the "
                       "construct's source cannot be read or has changed");
    const Enclosure *chosen = NULL;
    FOR_EACH (enclosure, *enclosures)
        if (holdsLink(enclosure, run, link) && (!chosen || isCloser(enclosure, chosen)))
            chosen = enclosure;
    if (!chosen)
        return findFix(
            run, flow->row->shownPlace, "keep ",
            " mapped between these constructs. There is no directive, as no loop or block was found around them");
    return findFix(
        run, placeOf(chosen), "keep ",
        keepText(" on the device %s. There is no directive, as %s", extentOf(chosen), obstacleIn(plans, chosen, flow)));
}

static void describeRest(Recording *run, const Enclosures *enclosures, const Plans *plans)
{
    static const Cause causes[] = {CAUSE_MAPPED_AGAIN, CAUSE_BOUNCED_BY_MAP, CAUSE_ALLOCATED_AGAIN};
    FOR_EACH (link, run->links) {
        Flow *flow = link->later;
        for (size_t at = 0; at < COUNT_OF(causes); at++) {
            if (!flow->waste[causes[at]].count || flow->fixes[causes[at]])
                continue;
            flow->fixes[causes[at]] = describeRepeats(run, enclosures, plans, link);
            addText(&flow->fixes[causes[at]]->names, flow->variable);
        }
    }
}

void adviseKeeping(Recording *run)
{
    if (!run->links.count)
        return;
    qsort(run->links.at, run->links.count, sizeof(Link), compareLinks);
    noteRegions(run);
    Enclosures *enclosures = KEEP_NEW(Enclosures);
    FOR_EACH (link, run->links)
        if (enclosures->count < ENCLOSURE_LIMIT && pragmaOfRow(link->later->row))
            addEnclosures(enclosures, run, link);
    Plans *plans = KEEP_NEW(Plans);
    FOR_EACH (enclosure, *enclosures) {
        const Residents *residents = findResidents(run, enclosure);
        FOR_EACH (resident, *residents)
            if (resident->storage.host.end)
                *PUSH(*plans) = makePlan(run, enclosure, resident);
    }
    Plans adopted = {0};
    for (const Plan *best = findBestBundle(plans); best; best = findBestBundle(plans)) {
        size_t earlier = adopted.count;
        FOR_EACH (plan, *plans)
            if (isInBundle(plan, best))
                *PUSH(adopted) = *plan;
        for (size_t at = earlier; at < adopted.count; at++) {
            adoptPlan(run, &adopted.at[at]);
            ruleOutRivals(plans, &adopted.at[at]);
        }
    }
    FOR_EACH (plan, adopted)
        FOR_EACH (other, adopted)
            plan->isPair |= beginTogether(plan, other) || (plan->enclosure == other->enclosure && other->isPair);
    FOR_EACH (plan, adopted)
        writeDirectives(run, &adopted, plan);
    free(adopted.at);
    describeRest(run, enclosures, plans);
}
