/* ferry check */
#include "check/view/finding.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/program.h"
#include "cli/tree.h"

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
} Request;

/* Leaves optind at the program. */
static bool readRequest(int argc, char **argv, Request *request)
{
    static const struct option known[] = {
        {"json", required_argument, NULL, 'j'}, {"precise", no_argument, NULL, 'p'}, {0}};
    opterr = 0;
    for (int letter, word = optind; (letter = getopt_long(argc, argv, "+:", known, NULL)) != -1; word = optind) {
        if (letter == '?')
            return !usageError("unknown option '%s'", argv[word]);
        if (letter == 'p')
            request->isPrecise = true;
        else if (letter == ':' || !*optarg || strncmp(optarg, "--", 2) == 0)
            return !usageError("--json needs the name of a file");
        else
            request->outputs.names[OUTPUT_FINDINGS] = optarg;
    }
    return optind < argc || !usageError("no program given");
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

static void writeReport(const json_t *report, FILE *stream)
{
    json_dumpf(report, stream, JSON_INDENT(2));
    fputc('\n', stream);
}

int checkCommand(int argc, char **argv)
{
    Request request = {0};
    if (!readRequest(argc, argv, &request))
        return EXIT_USAGE;
    Outputs *outputs = &request.outputs;
    setProgram(outputs, argv + optind);
    requireSafeOutputs(outputs);
    char *directory = makeScratchDirectory("check");
    FILE *findings = createIn(directory, FINDINGS_FILE), *countersFile = createIn(directory, COUNTERS_FILE);
    Counters counters = {.isPrecise = request.isPrecise};
    if (fwrite(&counters, sizeof counters, 1, countersFile) != 1 || fflush(countersFile) != 0)
        err(EXIT_FAILURE, "cannot write in %s", directory);

    int status = runChecked(argv + optind, directory);
    signal(SIGPIPE, SIG_IGN);
    if (pread(fileno(countersFile), &counters, sizeof counters, 0) != sizeof counters)
        err(EXIT_FAILURE, "cannot read in %s", directory);
    char *ferryLibraries = pathInTree("lib/");
    json_t *report = buildCheckReport(findings, &counters, ferryLibraries);
    free(ferryLibraries);
    fclose(findings);
    fclose(countersFile);
    nftw(directory, removeFile, 1, FTW_DEPTH | FTW_PHYS);
    free(directory);

    bool neverStarted = !counters.processes && WIFEXITED(status) && WEXITSTATUS(status) >= 126;
    bool isSaved = neverStarted || saveOutput(outputs, OUTPUT_FINDINGS, outputs->rank, writeReport, report);
    if (!neverStarted)
        printCheckReport(report, stderr);
    bool hasErrors = json_integer_value(json_object_get(report, "errors")) > 0 || counters.lostFindings > 0;
    json_decref(report);
    if (hasErrors || (!isSaved && status == 0))
        return EXIT_FAILURE;
    exitLike(status);
}
