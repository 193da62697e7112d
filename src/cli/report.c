/* ferry report and ferry show */
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/program.h"
#include "cli/tree.h"
#include "report/rank.h"
#include "report/view/view.h"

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
    const char *json;
    const char *html;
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
            optopt &&optopt != 'a' ? usageError("unknown option '-%c'", optopt)
                                   : usageError("unknown option '%s'", argv[optind - 1]);
            return false;
        } else if (letter == ':' || !*optarg || strncmp(optarg, "--", 2) == 0) {
            usageError("--%s needs the name of a file", (letter == ':' ? optopt : letter) == 'j' ? "json" : "html");
            return false;
        } else {
            *(letter == 'j' ? &request->json : &request->html) = optarg;
        }
    }
    if (request->json && request->html && strcmp(request->json, request->html) == 0) {
        usageError("--json and --html name the same file");
        return false;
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
static bool saveEachRank(const json_t *reports, const char *path)
{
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
            isSaved &= saveReport(writeJson, own, path, rank);
            json_decref(own);
        }
    }
    return isSaved;
}

static bool saveRequested(const Request *request, const json_t *report, int rank)
{
    bool isSaved = !request->json || saveReport(writeJson, report, request->json, rank);
    return (!request->html || saveReport(writePage, report, request->html, rank)) && isSaved;
}

int reportCommand(int argc, char **argv)
{
    Request request = {0};
    if (!readRequest(argc, argv, true, &request))
        return EXIT_USAGE;
    if (optind == argc)
        return usageError("no program given");
    requireWritable(request.json);
    requireWritable(request.html);
    char *directory = makeScratchDirectory("report");
    char *settings[] = {formatText("FERRY_REPORT_DIRECTORY=%s", directory), NULL};
    int status = runOnFerry(argv + optind, settings);
    /* A launcher repeats its signal, and a closed pipe must not cost the files. */
    sigset_t held, previous;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGPIPE);
    sigprocmask(SIG_BLOCK, &held, &previous);

    bool savesFiles = request.json || request.html;
    json_t *reports = collectLedgers(directory, savesFiles);
    bool neverStarted = !json_array_size(reports) && WIFEXITED(status) && WEXITSTATUS(status) >= 126;
    json_t *report = mergeRank(reports, NO_RANK, true);
    int rank = findRank();
    bool isSaved = neverStarted || saveRequested(&request, report, rank);
    if (request.json && rank == NO_RANK)
        isSaved &= saveEachRank(reports, request.json);
    /* When every rank saves a file, one screen is enough. */
    if (!neverStarted && (rank <= 0 || !savesFiles))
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

int showCommand(int argc, char **argv)
{
    Request request = {0};
    if (!readRequest(argc, argv, false, &request))
        return EXIT_USAGE;
    if (optind == argc)
        return usageError("no file given");
    json_t *merged = createReport();
    for (int at = optind; at < argc; at++) {
        json_t *report = loadReport(argv[at]);
        if (sharesProcess(merged, report))
            errx(EXIT_FAILURE, "%s holds a process that an earlier file has too, and would be counted twice", argv[at]);
        mergeReport(merged, report);
        json_decref(report);
    }
    sortReport(merged);
    bool isSaved = saveRequested(&request, merged, NO_RANK);
    printSummary(merged, request.showsAll, stdout);
    json_decref(merged);
    return isSaved ? EXIT_SUCCESS : EXIT_FAILURE;
}
