#include "cli/request.h"

#include "cli/commands.h"
#include "report/view/view.h"

#include <getopt.h>
#include <string.h>

/* `ferry report` has all but the first three, and `ferry show` all but the last. */
static const struct option options[] = {
    {"compare", no_argument, NULL, 'c'},     {"fail-if-slower", required_argument, NULL, 'f'},
    {"sarif", required_argument, NULL, 's'}, {"json", required_argument, NULL, 'j'},
    {"html", required_argument, NULL, 'h'},  {"all", no_argument, NULL, 'a'},
    {"bind", no_argument, NULL, 'b'},        {0}};

static void complainOfArgument(int letter)
{
    if (letter == 'f')
        usageError("--fail-if-slower needs a percentage");
    else
        usageError("--%s needs the name of a file", letter == 'j' ? "json" : letter == 's' ? "sarif" : "html");
}

bool readRequest(int argc, char **argv, Request *request)
{
    bool runsProgram = strcmp(argv[0], "report") == 0;
    const struct option *known = runsProgram ? options + 3 : options;
    opterr = 0;
    for (int letter; (letter = getopt_long(argc, argv, runsProgram ? "+:" : ":", known, NULL)) != -1;) {
        if (letter == 'a') {
            request->showsAll = true;
        } else if (letter == 'c') {
            request->compares = true;
        } else if (letter == 'b' && runsProgram) {
            request->binds = true;
        } else if (letter == '?' || letter == 'b') {
            if (optopt && strncmp(argv[optind - 1], "--", 2) != 0)
                usageError("unknown option '-%c'", optopt);
            else
                usageError("unknown option '%s'", argv[optind - 1]);
            return false;
        } else if (letter == ':' || !*optarg || strncmp(optarg, "--", 2) == 0) {
            complainOfArgument(letter == ':' ? optopt : letter);
            return false;
        } else if (letter == 'f') {
            request->allowedSlowdown = optarg;
        } else if (letter == 's') {
            request->outputs.names[OUTPUT_SARIF] = optarg;
        } else {
            request->outputs.names[letter == 'j' ? OUTPUT_REPORT : OUTPUT_PAGE] = optarg;
        }
    }
    return true;
}

bool saveReport(const Request *request, const json_t *report)
{
    return saveOutput(&request->outputs, OUTPUT_REPORT, request->outputs.rank, writeJson, report);
}

bool savePage(const Request *request, const json_t *before, const json_t *report)
{
    if (!request->outputs.names[OUTPUT_PAGE])
        return true;
    json_t *page = layOutPage(before, report);
    bool isSaved = saveOutput(&request->outputs, OUTPUT_PAGE, request->outputs.rank, writePage, page);
    json_decref(page);
    return isSaved;
}
