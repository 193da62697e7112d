/* ferry report and ferry show */
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/program.h"
#include "cli/tree.h"
#include "report/view/view.h"
#include "tools/rank.h"

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    Outputs outputs;
    bool showsAll;
} Request;

/* Leaves optind at the first operand. */
static bool readRequest(int argc, char **argv, bool stopsAtOperand, Request *request)
{
    static const struct option known[] = {{"json", required_argument, NULL, 'j'},
                                          {"html", required_argument, NULL, 'h'},
                                          {"all", no_argument, NULL, 'a'},
                                          {0}};
    opterr = 0;
    for (int letter; (letter = getopt_long(argc, argv, stopsAtOperand ? "+:" : ":", known, NULL)) != -1;) {
        if (letter == 'a') {
            request->showsAll = true;
        } else if (letter == '?') {
            if (optopt && optopt != 'a')
                usageError("unknown option '-%c'", optopt);
            else
                usageError("unknown option '%s'", argv[optind - 1]);
            return false;
        } else if (letter == ':' || !*optarg || strncmp(optarg, "--", 2) == 0) {
            usageError("--%s needs the name of a file", (letter == ':' ? optopt : letter) == 'j' ? "json" : "html");
            return false;
        } else {
            request->outputs.names[letter == 'j' ? OUTPUT_REPORT : OUTPUT_PAGE] = optarg;
        }
    }
    return true;
}

/* One report for each process. Removes the directory. */
static json_t *collectLedgers(const char *directory, bool wantsTimeline)
{
    json_t *reports = json_array();
    DIR *listing = opendir(directory);
    if (!listing)
        err(EXIT_FAILURE, "the record in %s is gone", directory);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (entry->d_name[0] == '.')
            continue;
        char *path = formatText("%s/%s", directory, entry->d_name);
        json_t *report = readLedger(path, wantsTimeline);
        if (report)
            json_array_append_new(reports, report);
        unlink(path);
        free(path);
    }
    closedir(listing);
    rmdir(directory);
    return reports;
}

static int rankOfReport(const json_t *report)
{
    const json_t *rank = json_object_get(json_array_get(json_object_get(report, "processes"), 0), "rank");
    return json_is_integer(rank) ? (int)json_integer_value(rank) : NO_RANK;
}

static json_t *mergeRank(const json_t *reports, int rank, bool takesAll)
{
    json_t *merged = createReport();
    size_t at;
    json_t *report;
    json_array_foreach (reports, at, report)
        if (takesAll || rankOfReport(report) == rank)
            mergeReport(merged, report);
    sortReport(merged);
    return merged;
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

static bool saveRequested(const Outputs *outputs, const json_t *report)
{
    bool isReportSaved = saveOutput(outputs, OUTPUT_REPORT, outputs->rank, writeJson, report);
    bool isPageSaved = saveOutput(outputs, OUTPUT_PAGE, outputs->rank, writePage, report);
    return isReportSaved && isPageSaved;
}

int reportCommand(int argc, char **argv)
{
    Request request = {0};
    if (!readRequest(argc, argv, true, &request))
        return EXIT_USAGE;
    if (optind == argc)
        return usageError("no program given");
    Outputs *outputs = &request.outputs;
    setProgram(outputs, argv + optind);
    requireSafeOutputs(outputs);
    char *directory = makeScratchDirectory("report");
    char *settings[] = {formatText("FERRY_REPORT_DIRECTORY=%s", directory), NULL};
    int status = runOnFerry(argv + optind, settings);
    /* The files must still be saved if a launcher sends its signal again, or if nobody reads the summary. */
    sigset_t held, previous;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGPIPE);
    sigprocmask(SIG_BLOCK, &held, &previous);

    bool savesFiles = outputs->names[OUTPUT_REPORT] || outputs->names[OUTPUT_PAGE];
    json_t *reports = collectLedgers(directory, savesFiles);
    bool neverStarted = !json_array_size(reports) && WIFEXITED(status) && WEXITSTATUS(status) >= 126;
    json_t *report = mergeRank(reports, NO_RANK, true);
    bool isSaved = neverStarted || saveRequested(outputs, report);
    if (outputs->rank == NO_RANK)
        isSaved &= saveEachRank(outputs, reports);
    /* When every rank saves a file, one screen is enough. */
    if (!neverStarted && (outputs->rank <= 0 || !savesFiles))
        printSummary(report, request.showsAll, stderr);
    json_decref(report);
    json_decref(reports);
    free(settings[0]);
    free(directory);
    sigprocmask(SIG_SETMASK, &previous, NULL);
    if (!isSaved && status == 0)
        return EXIT_FAILURE;
    exitLike(status);
}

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
static void requireNoRecordingLost(const Outputs *outputs, const json_t *merged)
{
    Destination destination;
    if (!findOutput(outputs, OUTPUT_REPORT, &destination) || destination.isStream ||
        !holdsSaved(&destination, OUTPUT_REPORT))
        return;
    json_t *old = loadReport(destination.name);
    bool wouldBeLost = isOfOneProcessOrRank(old) && !sharesProcess(merged, old);
    json_decref(old);
    if (wouldBeLost)
        errx(EXIT_FAILURE,
             "will not replace %s, which holds a process that the other files lack; name another file, or remove it",
             destination.name);
}

/* A file or pipe that the summary would spoil. */
static bool writesToStandardOutput(const Outputs *outputs)
{
    Destination destination;
    for (OutputKind kind = 0; kind < OUTPUT_KIND_COUNT; kind++)
        if (findOutput(outputs, kind, &destination) && isOpenAs(&destination, STDOUT_FILENO) &&
            !S_ISCHR(destination.facts.st_mode))
            return true;
    return false;
}

int showCommand(int argc, char **argv)
{
    Request request = {0};
    if (!readRequest(argc, argv, false, &request))
        return EXIT_USAGE;
    if (optind == argc)
        return usageError("no file given");
    Outputs *outputs = &request.outputs;
    outputs->inputs = argv + optind;
    outputs->rank = NO_RANK;
    requireSafeOutputs(outputs);
    json_t *merged = createReport();
    for (int at = optind; at < argc; at++) {
        json_t *report = loadReport(argv[at]);
        if (sharesProcess(merged, report))
            errx(EXIT_FAILURE, "%s holds a process that an earlier file has too, and would be counted twice", argv[at]);
        mergeReport(merged, report);
        json_decref(report);
    }
    sortReport(merged);
    requireNoRecordingLost(outputs, merged);
    bool isSaved = saveRequested(outputs, merged);
    printSummary(merged, request.showsAll, writesToStandardOutput(outputs) ? stderr : stdout);
    json_decref(merged);
    return isSaved ? EXIT_SUCCESS : EXIT_FAILURE;
}
