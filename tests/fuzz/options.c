/* Any text, as the value of every variable and as the name of one. */
#include "fuzz.h"

#include "support/options.h"

#include <stdio.h>
#include <unistd.h>

#define OPTION_VARIABLE(field, type, variable, ...) variable "=",

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const beginnings[] = {"FERRY_", OPTIONS(OPTION_VARIABLE)};
    char *assignments[COUNT_OF(beginnings) + 1] = {0};
    char *text = copyInput(data, size, 1);
    for (size_t at = 0; at < COUNT_OF(beginnings); at++)
        INSIST(asprintf(&assignments[at], "%s%s", beginnings[at], text) >= 0);
    char **original = environ;
    environ = assignments;
    readOptions();
    environ = original;
    INSIST(options.offload <= OFFLOAD_DISABLED && options.plugins >> PLUGIN_COUNT == 0 &&
           options.hostDevices <= INT32_MAX);
    for (size_t at = 0; at < COUNT_OF(beginnings); at++)
        free(assignments[at]);
    free(text);
    return 0;
}
