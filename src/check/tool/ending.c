/* A script or a launcher may hide that one of its processes has crashed. So each keeps a file in the journal's
 * directory until it ends of its own accord, and `ferry check` looks for those that are left. */
#include "check/tool/tool.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void nameOwnFile(const char *directory, char path[NAME_BYTES])
{
    snprintf(path, NAME_BYTES, "%s/" RUNNING_PREFIX "%d", directory, getpid());
}

void noteRunning(void)
{
    char path[NAME_BYTES];
    nameOwnFile(journalDirectory, path);
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file >= 0)
        close(file);
}

static void removeOwnFile(const char *directory)
{
    char path[NAME_BYTES];
    if (!directory)
        return;
    nameOwnFile(directory, path);
    unlink(path);
}

void noteEnding(void)
{
    removeOwnFile(journalDirectory);
}

/* The program that this process ran before `exec` did not crash. */
__attribute__((constructor)) static void noteExec(void)
{
    if (!journalDirectory)
        removeOwnFile(getenv("FERRY_CHECK_DIRECTORY"));
}

EXPORT void _exit(int status)
{
    noteEnding();
    for (;;)
        syscall(SYS_exit_group, status, 0L, 0L, 0L, 0L, 0L);
}

EXPORT void _Exit(int status)
{
    _exit(status);
}
