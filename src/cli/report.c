/* ferry report */
#include "cli/bind.h"
#include "cli/commands.h"
#include "cli/ledgers.h"
#include "cli/program.h"
#include "cli/request.h"
#include "report/view/view.h"
#include "tools/rank.h"

#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

static int rankOfReport(const json_t *report)
{
    const json_t *process = json_array_get(json_object_get(report, "processes"), 0);
    return hasNumber(process, "rank") ? (int)numberIn(process, "rank") : NO_RANK;
}

static json_t *mergeRank(const json_t *reports, int rank, bool takesAll)
{
    json_t *merge = beginMerge();
    size_t at;
    json_t *report;
    json_array_foreach (reports, at, report)
        if (takesAll || rankOfReport(report) == rank)
            addToMerge(merge, report);
    return finishMerge(merge);
}

/* The launcher ran inside the command, and each of its ranks still gets a file. */
static bool saveEachRank(const Outputs *outputs, const json_t *reports)
{
    Destination merged;
    if (!findOutput(outputs, OUTPUT_REPORT, &merged) || merged.isStream)
        return true;
    bool isSaved = true;
    size_t at;
    json_t *report;
    json_array_foreach (reports, at, report) {
        int rank = rankOfReport(report);
        size_t first = 0;
        while (rankOfReport(json_array_get(reports, first)) != rank)
            first++;
        if (first == at && rank != NO_RANK) {
            json_t *own = mergeRank(reports, rank, false);
            isSaved &= saveOutput(outputs, OUTPUT_REPORT, rank, writeJson, own);
            json_decref(own);
        }
    }
    return isSaved;
}

/* False if a file could not be saved. */
static bool presentReports(const Request *request, const json_t *reports, bool savesFiles)
{
    const Outputs *outputs = &request->outputs;
    json_t *report = mergeRank(reports, NO_RANK, true);
    bool isSaved = saveReport(request, report);
    isSaved &= savePage(request, NULL, report);
    if (outputs->rank == NO_RANK)
        isSaved &= saveEachRank(outputs, reports);
    /* When every rank saves a file, one screen is enough. */
    if (outputs->rank <= 0 || !savesFiles)
        printSummary(NULL, report, request->showsAll, stderr);
    json_decref(report);
    return isSaved;
}

int reportCommand(int argc, char **argv)
{
    Request request = {0};
    if (!readRequest(argc, argv, &request))
        return EXIT_USAGE;
    if (optind == argc)
        return usageError("no program given");
    if (request.binds && !bindProgram(argv + optind, false))
        return EXIT_USAGE;
    Outputs *outputs = &request.outputs;
    setProgram(outputs, argv + optind);
    requireSafeOutputs(outputs);
    Recording recording = record(argv + optind);
    int status = recording.status;
    /* The files must still be saved if a launcher sends its signal again, or if nobody reads the summary. */
    sigset_t held, previous;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGPIPE);
    sigprocmask(SIG_BLOCK, &held, &previous);

    bool savesFiles = outputs->names[OUTPUT_REPORT] || outputs->names[OUTPUT_PAGE];
    json_t *reports = collectLedgers(&recording, savesFiles);
    bool neverStarted = !json_array_size(reports) && WIFEXITED(status) && WEXITSTATUS(status) >= 126;
    bool isSaved = neverStarted || presentReports(&request, reports, savesFiles);
    json_decref(reports);
    sigprocmask(SIG_SETMASK, &previous, NULL);
    if (!isSaved && status == 0)
        return EXIT_FAILURE;
    exitLike(status);
}
