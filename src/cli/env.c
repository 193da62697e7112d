/* ferry env */
#include "cli/commands.h"
#include "support/options.h"

#include <stdio.h>
#include <stdlib.h>

static void printOption(const char *variable, const char *fallback, const char *help)
{
    const char *value = getenv(variable);
    if (value)
        printf("%s=%s  (default: %s)\n", variable, value, *fallback ? fallback : "none");
    else
        printf("%s=%s\n", variable, fallback);
    printf("    %s\n", help);
}

int envCommand(int argc, char **argv)
{
    if (argc > 1)
        return usageError("unexpected argument '%s'", argv[1]);
    /* Only for its warnings about unreadable values and unknown names. */
    readOptions();
#define PRINT_OPTION(field, type, variable, fallback, help) printOption(variable, fallback, help);
    OPTIONS(PRINT_OPTION)
    return EXIT_SUCCESS;
}
