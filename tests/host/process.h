/* What the system says of the test's process. */
#ifndef TEST_PROCESS_H
#define TEST_PROCESS_H

#include "check.h"

static inline int countThreads(void)
{
    int count = 0;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status);
    while (!count && fgets(line, sizeof line, status))
        if (strncmp(line, "Threads:", 8) == 0)
            count = atoi(line + 8);
    fclose(status);
    return count;
}

#endif
