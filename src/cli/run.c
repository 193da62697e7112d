/* ferry run */
#include "cli/commands.h"
#include "cli/program.h"

#include <string.h>

int runCommand(int argc, char **argv)
{
    int first = 1;
    if (first < argc && strcmp(argv[first], "--") == 0)
        first++;
    else if (first < argc && argv[first][0] == '-')
        return usageError("unknown option '%s'", argv[first]);
    if (first == argc)
        return usageError("no program given");
    execOnFerry(argv + first, NULL);
}
