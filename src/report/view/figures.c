#include "report/view/figures.h"

#include <string.h>

double sumOf(const json_t *rows, const char *field)
{
    double sum = 0;
    for (size_t at = 0; at < json_array_size(rows); at++)
        sum += figureIn(json_array_get(rows, at), field);
    return sum;
}

/* Processes are in the order of their ranks, and then of their starts. */
double wallNsOf(const json_t *report)
{
    const json_t *first = NULL; /* of the rank */
    double longestNs = 0, rankNs = 0, reachedNs = 0;
    size_t at;
    json_t *process;
    json_array_foreach (listIn(report, "processes"), at, process) {
        if (!first || !json_equal(json_object_get(first, "rank"), json_object_get(process, "rank"))) {
            first = process;
            rankNs = reachedNs = 0;
        }
        double beginNs = 1000 * (figureIn(process, "startUnixUs") - figureIn(first, "startUnixUs"));
        double endNs = beginNs + figureIn(process, "wallNs");
        if (endNs > reachedNs) {
            rankNs += endNs - (beginNs > reachedNs ? beginNs : reachedNs);
            reachedNs = endNs;
        }
        longestNs = rankNs > longestNs ? rankNs : longestNs;
    }
    return longestNs;
}

static json_int_t largestOf(json_int_t a, json_int_t b)
{
    return a > b ? a : b;
}

json_int_t peakBytesOf(const json_t *process)
{
    json_int_t peak = 0;
    size_t at;
    json_t *device;
    json_array_foreach (listIn(process, "devices"), at, device)
        peak = largestOf(peak, numberIn(device, "peakBytes"));
    return peak;
}

/* The sum of the findings' costs. A fix may save more than its waste: the copy back before a round trip goes too. */
static double wastedNsOf(const json_t *report)
{
    double ns = sumOf(listIn(report, "waste"), "timeNs");
    size_t at;
    json_t *fix;
    json_array_foreach (listIn(report, "fixes"), at, fix)
        ns += (double)largestOf(numberIn(fix, "savedNs") - numberIn(fix, "wasteNs"), 0);
    return ns;
}

json_t *totalsOf(const json_t *report)
{
    static const char *const sums[] = {"kernelNs",      "copyNs",          "overheadNs",
                                       "bytesToDevice", "bytesFromDevice", "bytesBetweenDevices"};
    json_t *totals = json_object();
    for (size_t at = 0; at < COUNT_OF(sums); at++)
        setFigure(totals, sums[at], sumOf(listIn(report, "constructs"), sums[at]));
    json_int_t peak = 0;
    size_t at;
    json_t *process;
    json_array_foreach (listIn(report, "processes"), at, process)
        peak = largestOf(peak, peakBytesOf(process));
    setFigure(totals, "peakBytes", (double)peak);
    setFigure(totals, "wallNs", wallNsOf(report));
    setFigure(totals, "wastedNs", wastedNsOf(report));
    setFigure(totals, "hostCount", sumOf(listIn(report, "hostRegions"), "count"));
    return totals;
}

bool hasFailed(const json_t *process)
{
    /* Helpers that a program forks end by _exit as a matter of course, but not in the middle of a construct. */
    bool diedAtWork = strcmp(textIn(process, "ending"), "abrupt") == 0 && numberIn(process, "unfinishedConstructs");
    return diedAtWork || numberIn(process, "signal") || numberIn(process, "exitStatus") ||
           numberIn(process, "commandStatus");
}

bool wasCutShort(const json_t *process)
{
    return numberIn(process, "exitStatus") || (hasFailed(process) && strcmp(textIn(process, "ending"), "exit") != 0);
}

bool hasFailedProcess(const json_t *report)
{
    size_t at;
    json_t *process;
    json_array_foreach (listIn(report, "processes"), at, process)
        if (hasFailed(process))
            return true;
    return false;
}
