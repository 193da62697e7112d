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

/* Slurm lists the tasks of all nodes, as in "4(x2),3". */
static int countSlurmTasks(void)
{
    char *list = getenv("SLURM_STEP_TASKS_PER_NODE");
    for (long node = readNumber("SLURM_NODEID"); list && node >= 0;) {
        long tasks = strtol(list, &list, 10);
        node -= strncmp(list, "(x", 2) == 0 ? strtol(list + 2, &list, 10) : 1;
        if (node < 0)
            return tasks > 0 && tasks <= INT_MAX ? (int)tasks : 0;
        list = strchr(list, ',');
        list = list ? list + 1 : NULL;
    }
    return 0;
}

LocalRank findLocalRank(void)
{
    static const struct {
        const char *rank;
        const char *size;
    } launchers[] = {{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
                     {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
                     {"PMI_LOCAL_RANK", "PMI_LOCAL_SIZE"},
                     {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"}};
    for (size_t at = 0; at < COUNT_OF(launchers); at++) {
        int number = readNumber(launchers[at].rank), count = readNumber(launchers[at].size);
        if (number >= 0)
            return (LocalRank){number, count > number ? count : 0};
    }
    int rank = findRank();
    if (rank == NO_RANK)
        return (LocalRank){0, 1};
    /* Another launcher inside a Slurm job passes on the job's own variables. */
    if (rank == readNumber("SLURM_PROCID") && readNumber("SLURM_LOCALID") >= 0)
        return (LocalRank){readNumber("SLURM_LOCALID"), countSlurmTasks()};
    /* Launchers give a node neighbouring ranks unless they are told otherwise. */
    return (LocalRank){rank, 0};
}

void numberPath(const char *path, int number, char *numbered, size_t size)
{
    const char *name = basename(path);
    const char *dot = strrchr(name, '.');
    const char *ending = dot && dot != name ? dot : name + strlen(name);
    snprintf(numbered, size, "%.*s.%d%s", (int)(ending - path), path, number, ending);
}
