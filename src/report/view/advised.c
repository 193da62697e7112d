/* A process's waste and its fixes, as the saved format has them. */
#include "report/advice/fixes.h"
#include "report/advice/waste.h"
#include "report/view/convert.h"
#include "report/view/view.h"

/* The whole fix in one sentence. It is the same in every process that established the fix, and so identifies it. */
static const char *sentenceOf(const Fix *fix)
{
    const char *text = adviceOf(fix);
    FOR_EACH (edit, fix->edits) {
        bool isReplaced = isSameText(edit->action, "replace");
        const char *action = isSameText(edit->action, "insert-before")  ? "before"
                             : isSameText(edit->action, "insert-after") ? "after"
                                                                        : edit->action;
        text = keepText("%s%s %s %s:%u", text, edit == fix->edits.at ? ":" : ";", action, basename(edit->file),
                        edit->line);
        if (*edit->text)
            text = keepText("%s %s `%s`", text, isReplaced ? "with" : "put", edit->text);
    }
    return keepClean(text);
}

static const char *idOf(const Fix *fix, const char *sentence)
{
    const char *where = fix->place.file ? fix->place.file : fix->place.function;
    return keepText("%016zx", hashText(keepText("%s:%u %s", where ? where : "", fix->place.line, sentence), 0));
}

static json_t *describeFix(const Fix *fix)
{
    json_t *edits = json_array();
    FOR_EACH (edit, fix->edits)
        json_array_append_new(edits, json_pack("{ss ss sI sI ss}", "action", edit->action, "file",
                                               keepClean(edit->file), "line", (json_int_t)edit->line, "lastLine",
                                               (json_int_t)edit->lastLine, "text", keepClean(edit->text)));
    const char *sentence = sentenceOf(fix);
    return json_pack("{ss ss? so ss? ss sI sI si si si so ss}", "id", idOf(fix, sentence), "file",
                     keepClean(fix->place.file), "line", lineOrNull(fix->place.line), "function",
                     keepClean(fix->place.function), "advice", keepClean(adviceOf(fix)), "savedNs",
                     INTEGER(fix->savedNs), "savedBytes", INTEGER(fix->savedBytes), "wasteNs", 0, "isUpperBound",
                     fix->isUpperBound, "processes", 1, "edits", edits, "sentence", sentence);
}

/* How often a construct did one kind of work on a variable, by whatever calls it was reached. */
static uintptr_t *totalOf(const Recording *run, const Flow *flow, TallyKind kind)
{
    return (uintptr_t *)keptValue("total %p %s %d %s", (const void *)run, flow->row->fingerprint, kind, flow->variable);
}

static void addWaste(json_t *rows, json_t *fix, const Recording *run, const Flow *flow, Cause cause)
{
    static const char *const directions[TALLY_COUNT] = {[TALLY_TO] = "to-device", [TALLY_FROM] = "from-device"};
    const WasteKind *kind = &wasteKinds[cause];
    const Place *place = &flow->row->shownPlace;
    json_int_t ns = INTEGER(timeOf(flow->record, kind->tally, flow->waste[cause].bytes));
    json_object_set_new(fix, "wasteNs", json_integer(INTEGER((uint64_t)numberIn(fix, "wasteNs") + ns)));
    /* Rows are summed as they are merged, so only the first of a kind brings the total. */
    void **isCounted = keptValue("counted %p %s %d %s %s", (const void *)run, flow->row->fingerprint, cause,
                                 textIn(fix, "id"), flow->variable);
    json_t *row = json_pack("{ss ss ss? so sI sI sI sI ss? ss ss ss ss}", "kind", kind->kind, "variable",
                            flow->variable, "file", keepClean(place->file), "line", lineOrNull(place->line), "bytes",
                            INTEGER(flow->waste[cause].bytes), "count", INTEGER(flow->waste[cause].count), "outOf",
                            INTEGER(*isCounted ? 0 : *totalOf(run, flow, kind->tally)), "timeNs", ns, "direction",
                            directions[kind->tally], "construct", flow->row->fingerprint, "reason", kind->reason, "fix",
                            textIn(fix, "sentence"), "fixId", textIn(fix, "id"));
    *isCounted = rows;
    mergeRow(rows, "waste", row);
    json_decref(row);
}

void addAdviceTo(json_t *report, Recording *run)
{
    advise(run);
    FOR_EACH (flow, run->flows) {
        *totalOf(run, flow, TALLY_TO) += copiesOf(flow, TALLY_TO);
        *totalOf(run, flow, TALLY_FROM) += copiesOf(flow, TALLY_FROM);
        *totalOf(run, flow, TALLY_ALLOCATED) += flow->record->mappings.count;
    }
    json_t *waste = json_object(), *fixes = json_object();
    FOR_EACH (flow, run->flows) {
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
            if (!flow->waste[cause].count)
                continue;
            const char *key = keepText("%p", (void *)flow->fixes[cause]);
            if (!json_object_get(fixes, key))
                json_object_set_new(fixes, key, describeFix(flow->fixes[cause]));
            addWaste(waste, json_object_get(fixes, key), run, flow, cause);
        }
    }
    const char *key;
    json_t *fix;
    json_object_foreach (fixes, key, fix)
        json_object_del(fix, "sentence");
    setRows(report, "waste", waste);
    setRows(report, "fixes", fixes);
}
