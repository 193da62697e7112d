/* ferry run */
#include "cli/bind.h"
#include "cli/commands.h"
#include "cli/program.h"

#include <getopt.h>

int runCommand(int argc, char **argv)
{
    int runsAhead = false, binds = false;
    const struct option known[] = {{"ahead", no_argument, &runsAhead, true}, {"bind", no_argument, &binds, true}, {0}};
    opterr = 0;
    for (int option, word = optind; (option = getopt_long(argc, argv, "+", known, NULL)) != -1; word = optind)
        if (option == '?')
            return usageError("unknown option '%s'", argv[word]);
    if (optind == argc)
        return usageError("no program given");
    if (binds && !bindProgram(argv + optind, false))
        return EXIT_USAGE;
    char *ahead[] = {(char[]){"FERRY_RUN_AHEAD=on"}, NULL};
    execOnFerry(argv + optind, runsAhead ? ahead : NULL);
}
