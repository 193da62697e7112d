/* ferry show */
#include "cli/commands.h"
#include "cli/findings.h"
#include "cli/request.h"
#include "report/view/figures.h"
#include "report/view/table.h"
#include "report/view/timelines.h"
#include "report/view/view.h"
#include "tools/rank.h"

#include <err.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As opposed to a merge, which can be made again from its parts. */
static bool isOfOneProcessOrRank(const json_t *report)
{
    const json_t *processes = json_object_get(report, "processes");
    const json_t *firstRank = json_object_get(json_array_get(processes, 0), "rank");
    for (size_t at = 1; at < json_array_size(processes); at++)
        if (json_is_null(firstRank) || !json_equal(firstRank, json_object_get(json_array_get(processes, at), "rank")))
            return false;
    return json_array_size(processes) > 0;
}

/* In `ferry show --json run.*.json` the option takes the first match, and rank 0's report would be lost. */
static void requireNoRecordingLost(const Outputs *outputs, const json_t *merge)
{
    Destination destination;
    if (!findOutput(outputs, OUTPUT_REPORT, &destination) || destination.isStream ||
        !holdsSaved(&destination, OUTPUT_REPORT))
        return;
    json_t *old = loadReport(destination.name);
    bool wouldBeLost = isOfOneProcessOrRank(old) && !sharesProcess(merge, old);
    json_decref(old);
    if (wouldBeLost)
        errx(EXIT_FAILURE,
             "will not replace %s, which holds a process that the other files lack; name another file, or remove it",
             destination.name);
}

/* `first` is the first file, already loaded. */
static int showMerged(const Request *request, json_t *first, size_t fileCount)
{
    const Outputs *outputs = &request->outputs;
    json_t *merge = beginMerge();
    for (char *const *path = outputs->inputs; *path; path++) {
        json_t *report = path == outputs->inputs ? first : loadAbridged(*path, fileCount);
        checkReport(report, *path);
        if (sharesProcess(merge, report))
            errx(EXIT_FAILURE, "%s holds a process that an earlier file has too, and would be counted twice", *path);
        addToMerge(merge, report);
        json_decref(report);
    }
    requireNoRecordingLost(outputs, merge);
    json_t *merged = finishMerge(merge);
    bool isSaved = saveReport(request, merged);
    isSaved &= savePage(request, NULL, merged);
    printSummary(NULL, merged, request->showsAll, chooseSummaryStream(outputs));
    json_decref(merged);
    return isSaved ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* "5", "2.5" or "5%". Negative if it is anything else. */
static double readPercentage(const char *text)
{
    char *end;
    double percent = strtod(text, &end);
    bool isDecimal = end > text && end <= text + strspn(text, " +0123456789.");
    end += strspn(end, " ");
    end += *end == '%';
    return isDecimal && !end[strspn(end, " \r\n")] ? percent : -1;
}

/* A run that stopped early would pass for a fast one. */
static bool canBeJudged(const json_t *report, const char *path)
{
    const char *fault = !json_array_size(json_object_get(report, "processes")) ? "recorded nothing"
                        : hasFailedProcess(report)                             ? "did not end well"
                                                                               : NULL;
    if (fault)
        warnx("--fail-if-slower cannot judge: the run in %s %s", path, fault);
    return !fault;
}

static bool isFastEnough(const json_t *before, const json_t *after, char *const *paths, double allowedPercent)
{
    if (!canBeJudged(before, paths[0]) || !canBeJudged(after, paths[1]))
        return false;
    double beforeNs = wallNsOf(before), afterNs = wallNsOf(after);
    bool isTooSlow = 100 * (afterNs - beforeNs) > allowedPercent * beforeNs;
    if (isTooSlow)
        warnx("slower than the %g%% allowed: the wall time went from %s to %s (%s)", allowedPercent,
              asTime(beforeNs).text, asTime(afterNs).text, asGrowth(beforeNs, afterNs).text);
    return !isTooSlow;
}

static json_t *loadInOrder(const char *path)
{
    json_t *merge = beginMerge();
    json_t *report = loadReport(path);
    addToMerge(merge, report);
    json_decref(report);
    return finishMerge(merge);
}

static int showComparison(const Request *request, double allowedPercent)
{
    char *const *paths = request->outputs.inputs;
    json_t *before = loadInOrder(paths[0]);
    json_t *after = loadInOrder(paths[1]);
    bool passes = savePage(request, before, after);
    printSummary(before, after, request->showsAll, chooseSummaryStream(&request->outputs));
    fflush(stdout); /* in a log, the verdict comes last */
    if (request->allowedSlowdown)
        passes &= isFastEnough(before, after, paths, allowedPercent);
    json_decref(before);
    json_decref(after);
    return passes ? EXIT_SUCCESS : EXIT_FAILURE;
}

int showCommand(int argc, char **argv)
{
    Request request = {0};
    if (!readRequest(argc, argv, &request))
        return EXIT_USAGE;
    Outputs *outputs = &request.outputs;
    size_t fileCount = (size_t)(argc - optind);
    double allowedPercent = request.allowedSlowdown ? readPercentage(request.allowedSlowdown) : 0;
    if (allowedPercent < 0)
        return usageError("--fail-if-slower needs a percentage such as 5 or 2.5, not '%s'", request.allowedSlowdown);
    if (request.allowedSlowdown && !request.compares)
        return usageError("--fail-if-slower needs --compare BEFORE AFTER");
    if (!fileCount)
        return usageError("no file given");
    if (request.compares && fileCount != 2)
        return usageError("--compare needs two files, BEFORE and AFTER%s",
                          fileCount > 2 ? "; first merge the ranks of each run, with `ferry show --json`" : "");
    if (request.compares && outputs->names[OUTPUT_REPORT])
        return usageError("a comparison cannot be saved with --json; --html writes it as a page");
    outputs->inputs = argv + optind;
    outputs->rank = NO_RANK;
    json_t *first = request.compares ? NULL : loadAbridged(outputs->inputs[0], fileCount);
    if (holdsFindings(first))
        return showFindings(first, outputs);
    if (outputs->names[OUTPUT_SARIF])
        exit(usageError("--sarif is for the findings of `ferry check`, and %s holds none", outputs->inputs[0]));
    requireSafeOutputs(outputs);
    return request.compares ? showComparison(&request, allowedPercent) : showMerged(&request, first, fileCount);
}
