/* The parts of a sheet that set processes against each other. Their size does not grow with the number of ranks. */
#include "report/view/figures.h"
#include "report/view/sheet.h"

/* More processes than fit on a screen are shown as a spread and its outliers. */
enum { SCREEN_PROCESSES = 6, DRAWN_IN_FULL = 16, DRAWN_FAILED = 2 };

/* clang-format off */
static const Column processColumns[] = {
    {"process", "name", AS_TEXT, 0}, {"host", "host", AS_TEXT, 0}, {"wall", "wallNs", AS_TIME, 0},
    {"offloading", "totalNs", AS_TIME, PAGE_ONLY}, {"kernel", "kernelNs", AS_TIME, 0}, {"copy", "copyNs", AS_TIME, 0},
    {"overhead", "overheadNs", AS_TIME, 0}, {"to device", "bytesToDevice", AS_BYTES, 0},
    {"from device", "bytesFromDevice", AS_BYTES, 0}, {"between devices", "bytesBetweenDevices", AS_BYTES, IF_ANY},
    {"peak memory", "peakBytes", AS_BYTES, 0}, {"against the median", "deviationNs", AS_TIME_CHANGE, IF_ANY}, {0}};
static const Section processSection = {"processes", "Processes", SCREEN_PROCESSES, processColumns};
static const Section outlierSection = {"processes", "Processes, outliers first", SCREEN_PROCESSES - 2, processColumns};
static const Section spreadSection = {"spread", "Spread", 10, (const Column[]){
    {"figure", "figure", AS_WORD, 0}, {"least", "least", AS_QUANTITY, 0}, {"10%", "low", AS_QUANTITY, 0},
    {"median", "median", AS_QUANTITY, 0}, {"90%", "high", AS_QUANTITY, 0}, {"most", "most", AS_QUANTITY, 0},
    {"most in", "process", AS_TEXT, 0}, {0}}};
static const Section imbalanceSection = {"imbalance", "Imbalance, by time lost", 3, (const Column[]){
    {"place", "place", AS_PLACE, 0}, {"function", "function", AS_NAME, 0}, {"lost", "lostNs", AS_TIME, 0},
    {"slowest", "slowestProcess", AS_TEXT, IF_ANY}, {"its time", "maxProcessNs", AS_TIME, 0},
    {"mean", "meanNs", AS_TIME, 0}, {0}}};
/* clang-format on */

/* The largest first. */
static json_t *orderedBy(const json_t *rows, const char *field)
{
    json_t *ordered = json_copy((json_t *)rows);
    sortByFigure(ordered, field);
    return ordered;
}

/* The row that `percent` of the others do not exceed. */
static json_t *rowAtPercentile(const json_t *ordered, size_t percent)
{
    return json_array_get(ordered, ((json_array_size(ordered) - 1) * (100 - percent) + 50) / 100);
}

static void addSpread(Sheet *sheet, const Run *run)
{
    static const struct {
        const char *field;
        size_t percent;
    } points[] = {{"least", 0}, {"low", 10}, {"median", 50}, {"high", 90}, {"most", 100}};
    json_t *rows = json_array();
    for (const Column *column = processColumns; column->title; column++) {
        if ((column->style != AS_TIME && column->style != AS_BYTES) || sumOf(run->processes, column->field) == 0)
            continue;
        json_t *ordered = orderedBy(run->processes, column->field);
        bool areAlike = figureIn(rowAtPercentile(ordered, 0), column->field) ==
                        figureIn(rowAtPercentile(ordered, 100), column->field);
        json_t *row = json_pack("{ss ss}", "figure", column->title, "process",
                                areAlike ? "all alike" : textIn(rowAtPercentile(ordered, 100), "name"));
        for (size_t at = 0; at < COUNT_OF(points); at++) {
            double value = figureIn(rowAtPercentile(ordered, points[at].percent), column->field);
            json_object_set_new(row, points[at].field, json_string(inStyle(column->style, value).text));
        }
        json_array_append_new(rows, row);
        json_decref(ordered);
    }
    addSection(sheet, &spreadSection, rows);
    json_decref(rows);
}

static json_t *addOutliers(Sheet *sheet, const Run *run, double medianNs)
{
    size_t at;
    json_t *process;
    json_array_foreach (run->processes, at, process) {
        double deviationNs = totalNsOf(process) - medianNs;
        setFigure(process, "deviationNs", deviationNs);
        setFigure(process, "distanceNs", deviationNs < 0 ? -deviationNs : deviationNs);
    }
    json_t *ordered = orderedBy(run->processes, "distanceNs");
    json_t *section = addSection(sheet, &outlierSection, ordered);
    json_decref(ordered);
    return section;
}

/* For the page's chart: each process's name and time in offloading. */
static void addOffloadTimes(Sheet *sheet, const Run *run)
{
    json_t *points = json_array();
    size_t at;
    json_t *process;
    json_array_foreach (run->processes, at, process)
        json_array_append_new(points, json_pack("[sf]", textIn(process, "name"), totalNsOf(process)));
    json_object_set_new(sheet->json, "offloadTimes", points);
}

void addProcesses(Sheet *sheet, const Run *run)
{
    size_t count = json_array_size(run->processes);
    json_t *ordered = orderedBy(run->processes, "totalNs");
    json_t *section;
    if (count > SCREEN_PROCESSES + 1) {
        addSpread(sheet, run);
        addOffloadTimes(sheet, run);
        section = addOutliers(sheet, run, totalNsOf(rowAtPercentile(ordered, 50)));
    } else {
        section = addSection(sheet, &processSection, run->processes);
    }
    const json_t *slowest = rowAtPercentile(ordered, 100), *fastest = rowAtPercentile(ordered, 0);
    if (totalNsOf(slowest) > totalNsOf(fastest))
        setText(section, "footer",
                formatText("imbalance: %s offloads for %s, %.2fx the mean; %s for %s", textIn(slowest, "name"),
                           asTime(totalNsOf(slowest)).text,
                           totalNsOf(slowest) * (double)count / sumOf(ordered, "totalNs"), textIn(fastest, "name"),
                           totalNsOf(fastest) > 0 ? asTime(totalNsOf(fastest)).text : "no time"));
    json_decref(ordered);
}

/* The time lost is what the slowest rank would save if all shared the construct's work evenly.
 * The processes of a script or of fork() need not be doing the same work, or at the same time. */
void addImbalance(Sheet *sheet, const Run *run)
{
    size_t count = json_array_size(run->processes);
    if (json_equal(json_object_get(json_array_get(run->processes, 0), "rank"),
                   json_object_get(json_array_get(run->processes, count - 1), "rank")))
        return;
    json_t *rows = json_array();
    size_t at;
    json_t *row;
    json_array_foreach (run->constructs, at, row) {
        double meanNs = totalNsOf(row) / (double)count;
        setFigure(row, "meanNs", meanNs);
        setFigure(row, "lostNs", figureIn(row, "maxProcessNs") - meanNs);
        if (figureIn(row, "lostNs") >= 1)
            json_array_append(rows, row);
    }
    sortByFigure(rows, "lostNs");
    addSection(sheet, &imbalanceSection, rows);
    json_decref(rows);
}

static void markAsDrawn(json_t *process, const char *role)
{
    if (!*textIn(process, "role"))
        json_object_set_new(process, "role", json_string(role));
}

/* Those that stopped first. */
static void markFailed(const Run *run)
{
    json_t *failed = json_array();
    size_t at;
    json_t *process;
    json_array_foreach (run->processes, at, process) {
        setFigure(process, "earliness", -figureIn(process, "wallNs"));
        if (wasCutShort(process))
            json_array_append(failed, process);
    }
    sortByFigure(failed, "earliness");
    for (at = 0; at < minSize(json_array_size(failed), DRAWN_FAILED); at++)
        markAsDrawn(json_array_get(failed, at), "failed");
    json_decref(failed);
}

json_t *chooseDrawnProcesses(const Run *run)
{
    size_t count = json_array_size(run->processes);
    if (count <= DRAWN_IN_FULL)
        return json_copy(run->processes);
    json_t *ordered = orderedBy(run->processes, "totalNs");
    markAsDrawn(json_array_get(ordered, 0), "slowest");
    markAsDrawn(json_array_get(ordered, 1), "second slowest");
    markAsDrawn(json_array_get(ordered, 2), "third slowest");
    markAsDrawn(json_array_get(ordered, count - 1), "fastest");
    markAsDrawn(json_array_get(ordered, count - 2), "second fastest");
    markAsDrawn(rowAtPercentile(ordered, 50), "median");
    markFailed(run);
    json_decref(ordered);
    json_t *drawn = json_array();
    size_t at;
    json_t *process;
    json_array_foreach (run->processes, at, process)
        if (*textIn(process, "role"))
            json_array_append(drawn, process);
    return drawn;
}
