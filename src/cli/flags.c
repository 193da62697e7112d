/* `ferry flags`: what a compiler needs in order to build a program for Ferry and its device runtime. */
#include "cli/commands.h"
#include "cli/compile/recipe.h"
#include "cli/tree.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

static void printFlags(const Request *request)
{
    Words flags = makeFlags(request);
    /* The shell splits and expands what $(ferry flags) gives, and would not heed quotes. */
    FOR_EACH (flag, flags)
        if (strpbrk(*flag, " \t\n*?["))
            errx(EXIT_FAILURE,
                 "a shell would split or expand '%s'; move that path, or use ferry-cc, ferry-c++ or ferry-fc", *flag);
    char *line = joinWords(&flags, " ");
    puts(line);
    free(line);
    free(flags.at);
}

int flagsCommand(int argc, char **argv)
{
    static const struct option known[] = {
        {"compiler", required_argument, NULL, 'c'}, {"debug", no_argument, NULL, 'd'}, {0}};
    Request request = beginRequest(pathInTree("lib"));
    request.links = true;
    const char *compiler = "clang-22";
    opterr = 0;
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == '?')
            return usageError("cannot use the option '%s'", argv[optind - 1]);
        if (option == 'd')
            request.isDebug = true;
        else
            compiler = optarg;
    }
    const char *fault = identifyCompiler(compiler, &request.compiler);
    if (fault)
        return usageError("unknown compiler '%s': %s; " COMPILER_ADVICE, compiler, fault);
    for (int at = optind; at < argc; at++) {
        const char *unknown = addArchitectures(&request.architectures, argv[at]);
        if (unknown)
            return usageError("unknown architecture '%s'; " ARCHITECTURE_ADVICE, unknown);
    }
    if (!request.architectures.hasHost && !hasGpu(&request.architectures))
        return usageError("no architecture given");
    printFlags(&request);
    return EXIT_SUCCESS;
}
