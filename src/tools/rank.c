#include "tools/rank.h"

#include "support/base.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Negative unless the variable holds a number. */
static int readNumber(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    if (!text)
        return -1;
    char *rest;
    long number = strtol(text, &rest, 10);
    return rest == text || *rest || number < 0 || number > INT_MAX ? -1 : (int)number;
}

int findRank(void)
{
    /* Slurm is last, because an mpirun inside its job passes on the job's own variables. */
    static const struct {
        const char *rank;
        const char *size;
    } launchers[] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                     {"PMI_RANK", "PMI_SIZE"},
                     {"PMIX_RANK", NULL},
                     {"PALS_RANKID", NULL},
                     {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
    for (size_t at = 0; at < COUNT_OF(launchers); at++) {
        int rank = readNumber(launchers[at].rank);
        if (rank >= 0)
            return rank > 0 || !launchers[at].size || readNumber(launchers[at].size) > 1 ? rank : NO_RANK;
    }
    return NO_RANK;
}

void numberPath(const char *path, int number, char *numbered, size_t size)
{
    const char *name = basename(path);
    const char *dot = strrchr(name, '.');
    const char *ending = dot && dot != name ? dot : name + strlen(name);
    snprintf(numbered, size, "%.*s.%d%s", (int)(ending - path), path, number, ending);
}
