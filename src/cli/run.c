/* ferry run */
#include "cli/commands.h"
#include "cli/program.h"

#include <string.h>

int runCommand(int argc, char **argv)
{
    int first = 1;
    while (first < argc && strcmp(argv[first], "--ahead") == 0)
        first++;
    char *ahead[] = {(char[]){"FERRY_RUN_AHEAD=on"}, NULL};
    char *const *settings = first > 1 ? ahead : NULL;
    if (first < argc && strcmp(argv[first], "--") == 0)
        first++;
    else if (first < argc && argv[first][0] == '-')
        return usageError("unknown option '%s'", argv[first]);
    if (first == argc)
        return usageError("no program given");
    execOnFerry(argv + first, settings);
}
