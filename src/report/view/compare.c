/* The sheet of `ferry show --compare`: what changed between two runs, the largest change first. */
#include "report/view/figures.h"
#include "report/view/match.h"
#include "report/view/sheet.h"

#include <stdlib.h>
#include <string.h>

/* clang-format off */
static const Section totalSection = {"changes", "Totals", 20, (const Column[]){
    {"figure", "figure", AS_WORD, 0}, {"before", "before", AS_QUANTITY, 0}, {"after", "after", AS_QUANTITY, 0},
    {"change", "change", AS_QUANTITY, 0}, {"by", "growth", AS_QUANTITY, 0}, {0}}};
static const Section constructSection = {"constructs", "Constructs", 8, (const Column[]){
    {"place", "place", AS_PLACE, 0}, {"was", "was", AS_TEXT, IF_ANY}, {"kind", "kind", AS_WORD, 0},
    {"function", "function", AS_NAME, 0}, {"count", "counts", AS_QUANTITY, 0},
    {"time before", "totalNs before", AS_TIME, 0}, {"after", "totalNs after", AS_TIME, 0},
    {"change", "totalNs change", AS_TIME_CHANGE, 0}, {"in kernels", "kernelNs change", AS_TIME_CHANGE, PAGE_ONLY},
    {"in copies", "copyNs change", AS_TIME_CHANGE, PAGE_ONLY}, {"copied before", "bytes before", AS_BYTES, 0},
    {"after", "bytes after", AS_BYTES, 0}, {0}}};
static const Section variableSection = {"variables", "Variables", 6, (const Column[]){
    {"name", "name", AS_TEXT, 0}, {"declared", "place", AS_PLACE, 0}, {"was", "was", AS_TEXT, IF_ANY},
    {"transfers", "counts", AS_QUANTITY, 0}, {"copied before", "bytes before", AS_BYTES, 0},
    {"after", "bytes after", AS_BYTES, 0}, {"change", "bytes change", AS_BYTES_CHANGE, 0},
    {"time before", "copyNs before", AS_TIME, 0}, {"after", "copyNs after", AS_TIME, 0},
    {"change", "copyNs change", AS_TIME_CHANGE, PAGE_ONLY}, {0}}};
/* clang-format on */

static void addTotals(Sheet *sheet, const Run *before, const Run *after)
{
    json_t *rows = json_array();
    for (const Column *column = totalColumns; column->title; column++) {
        double old = figureIn(before->totals, column->field), new = figureIn(after->totals, column->field);
        if (old == 0 && new == 0)
            continue;
        const char *sign = new > old ? "+" : new < old ? "-" : "";
        json_array_append_new(rows,
                              json_pack("{ss ss ss ss+ ss}", "figure", column->title, "before",
                                        inStyle(column->style, old).text, "after", inStyle(column->style, new).text,
                                        "change", sign, inStyle(column->style, new > old ? new - old : old - new).text,
                                        "growth", asGrowth(old, new).text));
    }
    addSection(sheet, &totalSection, rows);
    json_decref(rows);
}

/* Gives the size of the change. */
static double setChange(json_t *row, const char *name, double before, double after)
{
    const char *const suffixes[] = {"before", "after", "change"};
    const double values[] = {before, after, after - before};
    for (size_t at = 0; at < COUNT_OF(values); at++) {
        char *field = formatText("%s %s", name, suffixes[at]);
        setFigure(row, field, values[at]);
        free(field);
    }
    return after > before ? after - before : before - after;
}

static double bytesOf(const json_t *row)
{
    return figureIn(row, "bytesToDevice") + figureIn(row, "bytesFromDevice") + figureIn(row, "bytesBetweenDevices");
}

/* A construct's executions, or a variable's transfers. */
static double countOf(const json_t *row)
{
    return figureIn(row, "count") + figureIn(row, "transfersToDevice") + figureIn(row, "transfersFromDevice");
}

/* The row as it is now, or as it last was, with its figures from both runs. */
static json_t *describePair(const json_t *pair)
{
    json_t *before = json_object_get(pair, "before"), *after = json_object_get(pair, "after");
    json_t *row = json_copy(after ? after : before);
    bool hasMoved = strcmp(textIn(before, "place"), textIn(after, "place")) != 0;
    json_object_set_new(row, "was",
                        json_string(!before    ? "(new)"
                                    : !after   ? "(gone)"
                                    : hasMoved ? textIn(before, "place")
                                               : ""));
    char *counts = formatText("%s", asCount(countOf(before)).text);
    if (countOf(before) != countOf(after))
        appendText(&counts, " to %s", asCount(countOf(after)).text);
    setText(row, "counts", counts);
    setChange(row, "kernelNs", figureIn(before, "kernelNs"), figureIn(after, "kernelNs"));
    setChange(row, "copyNs", figureIn(before, "copyNs"), figureIn(after, "copyNs"));
    setFigure(row, "changeInTime", setChange(row, "totalNs", totalNsOf(before), totalNsOf(after)));
    setFigure(row, "changeInBytes", setChange(row, "bytes", bytesOf(before), bytesOf(after)));
    return row;
}

/* Takes the pairs. */
static void addPairs(Sheet *sheet, const Section *section, json_t *pairs, const char *order)
{
    json_t *rows = json_array();
    for (size_t at = 0; at < json_array_size(pairs); at++)
        json_array_append_new(rows, describePair(json_array_get(pairs, at)));
    sortByFigure(rows, "changeInTime"); /* which breaks ties */
    sortByFigure(rows, order);
    addSection(sheet, section, rows);
    json_decref(rows);
    json_decref(pairs);
}

static void addHeadline(Sheet *sheet, const Run *before, const Run *after)
{
    char *title = describeRun(before), *laterTitle = describeRun(after);
    if (strcmp(title, laterTitle) != 0)
        appendText(&title, ", then %s", laterTitle);
    double old = figureIn(before->totals, "wallNs"), new = figureIn(after->totals, "wallNs");
    setText(sheet->json, "title", formatText("Ferry comparison: %s", title));
    setText(sheet->json, "headline",
            formatText("ferry comparison: %s: %s before, %s after (%s)", title, asTime(old).text, asTime(new).text,
                       asGrowth(old, new).text));
    json_object_set_new(sheet->json, "totals",
                        json_pack("[{ss ss} {ss ss} {ss ss ss}]", "name", "wall time before", "value", asTime(old).text,
                                  "name", "after", "value", asTime(new).text, "name", "change", "value",
                                  asGrowth(old, new).text, "field", new > old ? "slower" : "faster"));
    free(title);
    free(laterTitle);
}

void layOutComparison(Sheet *sheet, const Run *before, const Run *after)
{
    addHeadline(sheet, before, after);
    addEndings(sheet, before, "Before: ");
    addReasonForNoOffloading(sheet, before, "Before: ");
    addEndings(sheet, after, "After: ");
    addReasonForNoOffloading(sheet, after, "After: ");
    if (sheet->isForPage) {
        addTimelines(sheet, before, "before");
        addTimelines(sheet, after, "after");
    }
    addTotals(sheet, before, after);
    addPairs(sheet, &constructSection, matchConstructs(before, after), "changeInTime");
    addPairs(sheet, &variableSection, matchVariables(before, after), "changeInBytes");
    if (json_array_size(before->processes) > 1 || json_array_size(after->processes) > 1)
        addSentence(sheet, "notes", "%s", MERGED_FIGURES);
    if (sumOf(before->constructs, "estimatedCount") + sumOf(after->constructs, "estimatedCount") > 0)
        addSentence(sheet, "notes",
                    "The GPU timed a sample of the short constructs, so their division into kernels and copies is "
                    "estimated.");
}
