/* The sheet of one run, with any number of processes. */
#include "report/view/figures.h"
#include "report/view/sheet.h"

#include <stdlib.h>
#include <string.h>

/* clang-format off */
const Column totalColumns[] = {
    {"wall time", "wallNs", AS_TIME, 0}, {"kernels", "kernelNs", AS_TIME, 0}, {"copies", "copyNs", AS_TIME, 0},
    {"runtime overhead", "overheadNs", AS_TIME, 0}, {"to devices", "bytesToDevice", AS_BYTES, 0},
    {"from devices", "bytesFromDevice", AS_BYTES, 0}, {"between devices", "bytesBetweenDevices", AS_BYTES, IF_ANY},
    {"peak device memory", "peakBytes", AS_BYTES, 0}, {"wasted", "wastedNs", AS_TIME, 0},
    {"regions on the host", "hostCount", AS_COUNT, IF_ANY}, {0}};

static const Section constructSection = {"constructs", "Constructs", 8, (const Column[]){
    {"place", "place", AS_PLACE, 0}, {"kind", "kind", AS_WORD, 0}, {"function", "function", AS_NAME, 0},
    {"count", "count", AS_COUNT, 0}, {"total", "totalNs", AS_TIME, PAGE_ONLY}, {"kernel", "kernelNs", AS_TIME, 0},
    {"copy", "copyNs", AS_TIME, 0}, {"overhead", "overheadNs", AS_TIME, 0}, {"to device", "bytesToDevice", AS_BYTES, 0},
    {"from device", "bytesFromDevice", AS_BYTES, 0}, {"between devices", "bytesBetweenDevices", AS_BYTES, IF_ANY},
    {"estimated", "estimatedCount", AS_COUNT, PAGE_ONLY | IF_ANY},
    {"library", "library", AS_TEXT, IF_ALL | IF_ANY}, {"imbalance", "imbalance", AS_RATIO, TERMINAL_ONLY | IF_ANY}, {0}}};
static const Section variableSection = {"variables", "Variables", 4, (const Column[]){
    {"name", "name", AS_TEXT, 0}, {"declared", "place", AS_PLACE, 0}, {"to device", "bytesToDevice", AS_BYTES, 0},
    {"times", "transfersToDevice", AS_COUNT, 0}, {"from device", "bytesFromDevice", AS_BYTES, 0},
    {"times", "transfersFromDevice", AS_COUNT, 0}, {"copy", "copyNs", AS_TIME, 0},
    {"allocations", "allocations", AS_COUNT, 0}, {0}}};
static const Section deviceSection = {"devices", "Devices", 4, (const Column[]){
    {"process", "process", AS_TEXT, IF_ANY}, {"device", "title", AS_TEXT, 0}, {"peak memory", "peakBytes", AS_BYTES, 0},
    {"start-up", "startupNs", AS_TIME, 0}, {0}}};
static const Section hostSection = {"hostRegions", "Ran on the host", 3, (const Column[]){
    {"place", "place", AS_PLACE, 0}, {"function", "function", AS_NAME, 0}, {"count", "count", AS_COUNT, 0},
    {"reason", "reason", AS_TEXT, 0}, {0}}};
/* clang-format on */

static bool isMerged(const Run *run)
{
    return json_array_size(run->processes) > 1;
}

/* A process that died unseen may have run for longer than its last offload shows. */
static const char *hedgeOnWallTime(const Run *run)
{
    size_t at;
    json_t *process;
    json_array_foreach (run->processes, at, process)
        if (hasFailed(process) && strcmp(textIn(process, "ending"), "unknown") == 0)
            return "at least ";
    return "";
}

static void addTotals(Sheet *sheet, const Run *run)
{
    for (const Column *column = totalColumns; column->title; column++) {
        double value = figureIn(run->totals, column->field);
        bool isWall = column == totalColumns;
        bool isKeptIfZero = !(column->rules & IF_ANY) && json_array_size(run->constructs);
        if (value > 0 || isKeptIfZero)
            json_array_append_new(listIn(sheet->json, "totals"),
                                  json_pack("{ss ss ss+}", "name", column->title, "field", column->field, "value",
                                            isWall ? hedgeOnWallTime(run) : "",
                                            value > 0 ? inStyle(column->style, value).text : "none"));
    }
}

#define TOTAL(style, field) inStyle(style, figureIn(run->totals, field)).text

/* Null unless some process left its offloading to libgomp. */
static const char *findWhyLibgomp(const Run *run)
{
    size_t at;
    json_t *process;
    json_array_foreach (run->processes, at, process)
        if (*textIn(process, "leftToLibgomp"))
            return textIn(process, "leftToLibgomp");
    return NULL;
}

static char *makeHeadline(const Run *run, const char *title)
{
    char *line = formatText("ferry report: %s", title);
    if (!json_array_size(run->processes))
        return line;
    appendText(&line, ", %s%s", hedgeOnWallTime(run), TOTAL(AS_TIME, "wallNs"));
    if (!json_array_size(run->constructs)) {
        appendText(&line, ": %s", findWhyLibgomp(run) ? "nothing was measured" : "nothing ran on a device");
        return line;
    }
    appendText(&line, "%s: kernels %s, copies %s, runtime %s; to devices %s, from them %s",
               isMerged(run) ? "; in all of them" : "", TOTAL(AS_TIME, "kernelNs"), TOTAL(AS_TIME, "copyNs"),
               TOTAL(AS_TIME, "overheadNs"), TOTAL(AS_BYTES, "bytesToDevice"), TOTAL(AS_BYTES, "bytesFromDevice"));
    if (figureIn(run->totals, "bytesBetweenDevices") > 0)
        appendText(&line, ", between them %s", TOTAL(AS_BYTES, "bytesBetweenDevices"));
    return line;
}

void addReasonForNoOffloading(Sheet *sheet, const Run *run, const char *prefix)
{
    const char *whyLibgomp = findWhyLibgomp(run);
    if (whyLibgomp)
        addSentence(sheet, "alerts", "%sNo directive from GCC was measured, as libgomp ran them: %s.", prefix,
                    whyLibgomp);
    if (json_array_size(run->constructs) || whyLibgomp)
        return;
    if (!json_array_size(run->processes))
        addSentence(sheet, "alerts",
                    "%sNo process loaded an OpenMP offload runtime. Build the program with the options that `ferry "
                    "flags` prints; under a launcher, start `ferry report` once for each rank.",
                    prefix);
    else if (json_array_size(run->hostRegions))
        addSentence(sheet, "alerts", "%sEvery region ran on the host: %s.", prefix,
                    textIn(json_array_get(run->hostRegions, 0), "reason"));
    else
        addSentence(sheet, "alerts",
                    "%sThe program loaded the offload runtime, but reached no target construct, or only those whose "
                    "`if` clause was false.",
                    prefix);
}

static void addConstructs(Sheet *sheet, const Run *run)
{
    size_t at;
    json_t *row;
    json_array_foreach (run->constructs, at, row)
        if (isMerged(run) && totalNsOf(row) > 0)
            setFigure(row, "imbalance",
                      figureIn(row, "maxProcessNs") * (double)json_array_size(run->processes) / totalNsOf(row));
    addSection(sheet, &constructSection, run->constructs);
}

static void addDevices(Sheet *sheet, const Run *run)
{
    json_t *rows = json_array();
    size_t at, number;
    json_t *process, *device;
    json_array_foreach (run->processes, at, process) {
        json_array_foreach (listIn(process, "devices"), number, device) {
            json_t *row = json_copy(device);
            setText(row, "title", formatText("%lld: %s", numberIn(device, "number"), textIn(device, "name")));
            json_object_set_new(row, "process", json_string(isMerged(run) ? textIn(process, "name") : ""));
            json_array_append_new(rows, row);
        }
    }
    addSection(sheet, &deviceSection, rows);
    json_decref(rows);
}

static bool lacksNames(const json_t *constructs)
{
    for (size_t at = 0; at < json_array_size(constructs); at++)
        if (!*textIn(json_array_get(constructs, at), "file"))
            return true;
    return false;
}

static void addNotes(Sheet *sheet, const Run *run)
{
    double unfinished = sumOf(run->processes, "unfinishedConstructs");
    double estimated = sumOf(run->constructs, "estimatedCount");
    if (sheet->isForPage && isMerged(run))
        addSentence(sheet, "notes", "%s", MERGED_FIGURES);
    if (unfinished > 0)
        addSentence(sheet, "notes",
                    "Constructs still running when the program ended: %.0f. They are counted, but not timed.",
                    unfinished);
    if (estimated > 0)
        addSentence(sheet, "notes",
                    "The GPU timed a sample of the short constructs; %.0f%% of executions are estimated from it.",
                    100 * estimated / sumOf(run->constructs, "count"));
    if (lacksNames(run->constructs) || lacksNames(run->hostRegions))
        addSentence(sheet, "notes", "Build with -g, which would name the variables, files and lines.");
}

void layOutRun(Sheet *sheet, const Run *run)
{
    char *title = describeRun(run);
    setText(sheet->json, "headline", makeHeadline(run, title));
    setText(sheet->json, "title", formatText("Ferry report: %s", title));
    free(title);
    addTotals(sheet, run);
    addEndings(sheet, run, "");
    addReasonForNoOffloading(sheet, run, "");
    if (sheet->isForPage)
        addTimelines(sheet, run, "");
    addConstructs(sheet, run);
    addSection(sheet, &variableSection, run->variables);
    if (isMerged(run)) {
        addImbalance(sheet, run);
        addProcesses(sheet, run);
    }
    if (sheet->isForPage || !isMerged(run))
        addDevices(sheet, run);
    addSection(sheet, &hostSection, run->hostRegions);
    addFindings(sheet, run);
    addNotes(sheet, run);
}
