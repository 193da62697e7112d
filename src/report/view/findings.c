/* The part of a sheet that says what was wasted, and what to do about it. Each of its `findings` has a cost, a heading,
 * `edits` (each a `where` and the `text` to put there) and `details`; a minor one has `isFolded`.
 * One that is a single row of waste has that row's `fix` sentence instead. */
#include "report/view/sheet.h"

#include <stdlib.h>
#include <string.h>

enum { SCREEN_FINDINGS = 5, SCREEN_DETAILS = 3 };

/* clang-format off */
static const Section wasteSection = {"waste", "Waste, by variable", 0, (const Column[]){
    {"variable", "variable", AS_TEXT, 0}, {"cost", "timeNs", AS_TIME, 0}, {"kind", "kind", AS_WORD, 0},
    {"place", "place", AS_PLACE, 0}, {"count", "count", AS_COUNT, 0}, {"out of", "outOf", AS_COUNT, IF_ANY},
    {"bytes", "bytes", AS_BYTES, 0}, {"what happened", "reason", AS_TEXT, 0}, {0}}};
/* clang-format on */

/* Without -g, only its construct knows the place. */
static json_t *placeWaste(const Run *run)
{
    json_t *rows = withPlaces(run, listIn(run->report, "waste"));
    size_t at;
    json_t *row;
    json_array_foreach (rows, at, row) {
        const json_t *construct = json_object_get(run->byFingerprint, textIn(row, "construct"));
        if (construct)
            json_object_set(row, "place", json_object_get(construct, "place"));
    }
    return rows;
}

static char *describeWaste(const json_t *row)
{
    double count = figureIn(row, "count"), outOf = figureIn(row, "outOf");
    char *text = formatText("%s: %s at %s, %s (%s, ", textIn(row, "kind"), textIn(row, "variable"),
                            textIn(row, "place"), textIn(row, "reason"), asBytes(figureIn(row, "bytes")).text);
    if (outOf >= count && outOf > 0)
        appendText(&text, "%s of %s)", asCount(count).text, asCount(outOf).text);
    else if (count == 1)
        appendText(&text, "once)");
    else
        appendText(&text, "%s times)", asCount(count).text);
    return text;
}

static json_t *createFinding(double costNs, char *heading)
{
    json_t *finding = json_pack("{sf ss s[] s[]}", "costNs", costNs, "cost", asTime(costNs).text, "edits", "details");
    setText(finding, "heading", heading);
    return finding;
}

/* Frees the text. */
static void addDetail(json_t *finding, char *text)
{
    json_array_append_new(listIn(finding, "details"), json_string(text));
    free(text);
}

static json_t *describeEdit(const json_t *edit)
{
    const char *action = textIn(edit, "action");
    const char *prefix = "insert-";
    bool inserts = strncmp(action, prefix, strlen(prefix)) == 0;
    char *where = formatText("%s %s", inserts ? action + strlen(prefix) : action, textIn(edit, "place"));
    if (numberIn(edit, "lastLine") > numberIn(edit, "line"))
        appendText(&where, "-%lld", numberIn(edit, "lastLine"));
    if (*textIn(edit, "text"))
        appendText(&where, "%s:", inserts ? "" : " with");
    json_t *described = json_pack("{ss ss}", "text", textIn(edit, "text"), "file", textIn(edit, "file"));
    setText(described, "where", where);
    return described;
}

static char *makeHeading(const json_t *fix)
{
    const char *place = textIn(fix, "place"), *function = textIn(fix, "function");
    char *text = formatText("%s%s%s%s%s", place, *place && *function ? " in " : "", function,
                            *place || *function ? ": " : "", textIn(fix, "advice"));
    if (numberIn(fix, "savedNs"))
        appendText(&text, " (saves %s%s%s%s%s)", numberIn(fix, "isUpperBound") ? "up to " : "",
                   asTime(figureIn(fix, "savedNs")).text, numberIn(fix, "savedBytes") ? ", " : "",
                   numberIn(fix, "savedBytes") ? asBytes(figureIn(fix, "savedBytes")).text : "",
                   numberIn(fix, "processes") > 1 ? ", summed over the processes" : "");
    return text;
}

static json_t *describeFix(const Run *run, const json_t *fix, size_t offloadingProcesses)
{
    double savedNs = figureIn(fix, "savedNs"), wasteNs = figureIn(fix, "wasteNs");
    json_t *finding = createFinding(savedNs > wasteNs ? savedNs : wasteNs, makeHeading(fix));
    json_t *edits = withPlaces(run, listIn(fix, "edits"));
    for (size_t at = 0; at < json_array_size(edits); at++)
        json_array_append_new(listIn(finding, "edits"), describeEdit(json_array_get(edits, at)));
    json_decref(edits);
    if ((size_t)numberIn(fix, "processes") < offloadingProcesses)
        setText(finding, "warning",
                formatText("established in only %lld of %zu processes, so check the others first",
                           numberIn(fix, "processes"), offloadingProcesses));
    else if (offloadingProcesses == 1 && hasNumber(json_array_get(run->processes, 0), "rank") &&
             json_array_size(listIn(fix, "edits")))
        setText(finding, "warning",
                formatText("this holds for one rank, so merge the ranks' reports with `ferry show` first"));
    return finding;
}

/* One for each fix. Waste that belongs to none, as in the first reports of version 1, is a finding by itself. */
static json_t *collectFindings(const Run *run, const json_t *waste)
{
    size_t offloadingProcesses = 0, at;
    json_t *row;
    json_array_foreach (run->processes, at, row)
        offloadingProcesses += totalNsOf(row) > 0;
    json_t *findings = json_array(), *byId = json_object();
    json_t *fixes = withPlaces(run, listIn(run->report, "fixes"));
    json_array_foreach (fixes, at, row) {
        json_t *finding = describeFix(run, row, offloadingProcesses);
        json_array_append(findings, finding);
        json_object_set_new(byId, textIn(row, "id"), finding);
    }
    json_array_foreach (waste, at, row) {
        json_t *finding = json_object_get(byId, textIn(row, "fixId"));
        if (finding) {
            addDetail(finding, describeWaste(row));
        } else {
            finding = createFinding(figureIn(row, "timeNs"), describeWaste(row));
            setText(finding, "fix", formatText("%s", textIn(row, "fix")));
            json_array_append_new(findings, finding);
        }
    }
    json_decref(fixes);
    json_decref(byId);
    sortByFigure(findings, "costNs");
    return findings;
}

static void shortenDetails(json_t *finding)
{
    json_t *details = listIn(finding, "details");
    size_t count = json_array_size(details);
    if (count <= SCREEN_DETAILS + 1)
        return;
    while (json_array_size(details) > SCREEN_DETAILS)
        json_array_remove(details, json_array_size(details) - 1);
    addDetail(finding, formatText("and %zu more (--all)", count - SCREEN_DETAILS));
}

/* A fix that costs under 1% of the time in offloading is folded away, and so is what the screen has no room for. */
static void foldFindings(Sheet *sheet, const Run *run, const json_t *findings)
{
    size_t folded = 0, at;
    bool areAllMinor = true;
    json_t *finding;
    json_array_foreach (findings, at, finding) {
        bool isMinor = !json_object_get(finding, "fix") && 100 * figureIn(finding, "costNs") < totalNsOf(run->totals);
        if ((at > 0 && isMinor) || (!sheet->isForPage && at >= SCREEN_FINDINGS)) {
            json_object_set_new(finding, "isFolded", json_true());
            areAllMinor &= isMinor;
            folded++;
        } else if (!sheet->isForPage) {
            shortenDetails(finding);
        }
    }
    if (folded)
        setText(sheet->json, "folded", formatText("and %zu more%s", folded, areAllMinor ? ", each under 1%" : ""));
}

static void addSavingByRunningAhead(Sheet *sheet, const Run *run)
{
    const json_t *most = NULL;
    size_t at;
    json_t *process;
    json_array_foreach (run->processes, at, process)
        most = figureIn(process, "aheadSavingNs") > figureIn(most, "aheadSavingNs") ? process : most;
    double savingNs = figureIn(most, "aheadSavingNs"), waits = figureIn(most, "avoidableWaits");
    if (most && 100 * savingNs >= figureIn(run->totals, "wallNs"))
        addSentence(sheet, "notes",
                    "`ferry run --ahead` would save about %s (%s wait%s), by not waiting for kernels whose results "
                    "the host does not need yet.",
                    asTime(savingNs).text, asCount(waits).text, waits == 1 ? "" : "s");
}

void addFindings(Sheet *sheet, const Run *run)
{
    json_t *waste = placeWaste(run);
    json_t *findings = collectFindings(run, waste);
    if (sheet->isForPage || !sheet->showsAll)
        foldFindings(sheet, run, findings);
    if (sheet->isForPage)
        addSection(sheet, &wasteSection, waste);
    if (json_array_size(run->constructs) && !json_array_size(findings))
        addSentence(sheet, "notes", "No waste found.");
    addSavingByRunningAhead(sheet, run);
    json_object_set_new(sheet->json, "findings", findings);
    json_decref(waste);
}
