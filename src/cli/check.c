/* ferry check */
#include "check/view/results.h"
#include "cli/bind.h"
#include "cli/commands.h"
#include "cli/findings.h"
#include "cli/program.h"
#include "cli/tree.h"
#include "support/memory.h"
#include "tools/rank.h"
#include "tools/text.h"

#include <err.h>
#include <ftw.h>
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    Outputs outputs;
    bool isPrecise;
    bool isStrict;
    bool binds;
    VECTOR(char *) suppressions;
    VECTOR(char *) baselines;
} Request;

enum { OPTION_JSON = 1, OPTION_SARIF, OPTION_SUPPRESS, OPTION_BASELINE, OPTION_PRECISE, OPTION_STRICT, OPTION_BIND };

/* Leaves optind at the program. */
static bool readRequest(int argc, char **argv, Request *request)
{
    static const struct option known[] = {{"json", required_argument, NULL, OPTION_JSON},
                                          {"sarif", required_argument, NULL, OPTION_SARIF},
                                          {"suppress", required_argument, NULL, OPTION_SUPPRESS},
                                          {"baseline", required_argument, NULL, OPTION_BASELINE},
                                          {"precise", no_argument, NULL, OPTION_PRECISE},
                                          {"strict", no_argument, NULL, OPTION_STRICT},
                                          {"bind", no_argument, NULL, OPTION_BIND},
                                          {0}};
    opterr = 0;
    for (int option, word = optind; (option = getopt_long(argc, argv, "+:", known, NULL)) != -1; word = optind) {
        if (option == '?')
            return !usageError("unknown option '%s'", argv[word]);
        if (option == ':' || (option < OPTION_PRECISE && (!*optarg || strncmp(optarg, "--", 2) == 0)))
            return !usageError("%.*s needs the name of a file", (int)strcspn(argv[word], "="), argv[word]);
        request->isPrecise |= option == OPTION_PRECISE;
        request->isStrict |= option == OPTION_STRICT;
        request->binds |= option == OPTION_BIND;
        if (option == OPTION_JSON || option == OPTION_SARIF)
            request->outputs.names[option == OPTION_JSON ? OUTPUT_FINDINGS : OUTPUT_SARIF] = optarg;
        else if (option == OPTION_SUPPRESS)
            *PUSH(request->suppressions) = optarg;
        else if (option == OPTION_BASELINE)
            *PUSH(request->baselines) = optarg;
    }
    return optind < argc || !usageError("no program given");
}

/* Before the run, so that a mistake in one costs no time. No output may replace them. */
static void readExcuses(Request *request)
{
    VECTOR(char *) inputs = {0};
    FOR_EACH (path, request->suppressions) {
        *PUSH(inputs) = *path;
        readSuppressions(*path);
    }
    FOR_EACH (path, request->baselines) {
        /* Under a launcher, --json has saved a file for each rank. */
        char numbered[PATH_MAX];
        numberPath(*path, request->outputs.rank, numbered, sizeof numbered);
        bool isNumbered = request->outputs.rank != NO_RANK && access(*path, F_OK) != 0 && access(numbered, F_OK) == 0;
        *PUSH(inputs) = isNumbered ? (char *)keepText("%s", numbered) : *path;
        readBaseline(inputs.at[inputs.count - 1]);
    }
    *PUSH(inputs) = NULL;
    Outputs guarded = request->outputs;
    guarded.inputs = inputs.at;
    requireSafeOutputs(&guarded);
    free((void *)inputs.at);
    free((void *)request->suppressions.at);
    free((void *)request->baselines.at);
}

static FILE *createIn(const char *directory, const char *name)
{
    char *path = formatText("%s/%s", directory, name);
    FILE *file = fopen(path, "w+e");
    if (!file)
        err(EXIT_FAILURE, "cannot write %s", path);
    free(path);
    return file;
}

static char *preloadSetting(const char *directory)
{
    char *tool = pathInTree("lib/ferry/check.so");
    if (access(tool, R_OK) != 0)
        err(EXIT_FAILURE, "cannot use %s", tool);
    /* The dynamic loader splits its list at spaces. */
    if (strchr(tool, ' ')) {
        char *link = formatText("%s/check.so", directory);
        if (strpbrk(link, " :") || symlink(tool, link) != 0)
            errx(EXIT_FAILURE, "cannot preload %s, whose path has a space, nor link to it in TMPDIR", tool);
        free(tool);
        tool = link;
    }
    const char *others = getenv("LD_PRELOAD");
    char *setting = formatText("LD_PRELOAD=%s %s", tool, others ? others : "");
    free(tool);
    return setting;
}

static int runChecked(char *const *command, const char *directory)
{
    char *settings[] = {formatText("FERRY_CHECK_DIRECTORY=%s", directory),
                        preloadSetting(directory),
                        formatText("FERRY_PLUGINS=host"),
                        formatText("FERRY_COPY_THREADS=1"),
                        formatText("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD=0"),
                        NULL};
    int status = runOnFerry(command, settings);
    for (char **setting = settings; *setting; setting++)
        free(*setting);
    return status;
}

static int removeFile(const char *path, const struct stat *facts, int type, struct FTW *position)
{
    (void)facts, (void)type, (void)position;
    remove(path);
    return 0;
}

/* Null if the program could not be started. */
static json_t *checkProgram(char *const *command, const Request *request, int *waitStatus)
{
    char *directory = makeScratchDirectory("check"), *ferryLibraries = pathInTree("lib/");
    CheckedRun run = {.directory = directory,
                      .journal = createIn(directory, FINDINGS_FILE),
                      .counters = {.isPrecise = request->isPrecise},
                      .rank = request->outputs.rank,
                      .ferryLibraries = ferryLibraries};
    FILE *countersFile = createIn(directory, COUNTERS_FILE);
    if (fwrite(&run.counters, sizeof run.counters, 1, countersFile) != 1 || fflush(countersFile) != 0)
        err(EXIT_FAILURE, "cannot write in %s", directory);

    *waitStatus = run.waitStatus = runChecked(command, directory);
    /* A launcher ends the other ranks when one fails, and their findings must still be told. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    if (pread(fileno(countersFile), &run.counters, sizeof run.counters, 0) != sizeof run.counters)
        err(EXIT_FAILURE, "cannot read in %s", directory);
    bool neverStarted = !run.counters.processes && WIFEXITED(run.waitStatus) &&
                        (WEXITSTATUS(run.waitStatus) == 126 || WEXITSTATUS(run.waitStatus) == 127);
    json_t *results = neverStarted ? NULL : collectResults(&run);
    fclose(run.journal);
    fclose(countersFile);
    nftw(directory, removeFile, 1, FTW_DEPTH | FTW_PHYS);
    free(directory);
    free(ferryLibraries);
    return results;
}

int checkCommand(int argc, char **argv)
{
    Request request = {0};
    if (!readRequest(argc, argv, &request) || (request.binds && !bindProgram(argv + optind, true)))
        exit(EXIT_USAGE);
    setProgram(&request.outputs, argv + optind);
    requireSafeOutputs(&request.outputs);
    readExcuses(&request);
    int status;
    json_t *results = checkProgram(argv + optind, &request, &status);
    if (!results)
        exitLike(status);
    applySuppressions(results);
    applyBaseline(results);
    giveVerdict(results, request.isStrict);
    bool isSaved = saveFindings(&request.outputs, results);
    printResults(results, stderr);
    bool hasErrors = numberField(results, "errors") > 0;
    bool hasPassed = isSaved && json_is_true(json_object_get(results, "passed"));
    json_decref(results);
    if (hasErrors || (!hasPassed && status == 0))
        return EXIT_FAILURE;
    exitLike(status);
}
