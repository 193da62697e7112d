#include "cli/program.h"

#include "cli/linkage.h"
#include "cli/tree.h"

#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define GCC_LIBRARY "libferry-gcc.so"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };

static void prependToList(const char *variable, const char *item)
{
    const char *rest = getenv(variable);
    size_t length = strlen(item);
    if (rest && strncmp(rest, item, length) == 0 && (rest[length] == ':' || !rest[length]))
        return;
    /* An empty item would put the working directory on a search path. */
    char *list = rest && *rest ? formatText("%s:%s", item, rest) : formatText("%s", item);
    if (setenv(variable, list, 1) != 0)
        err(EXIT_CANNOT_RUN, "cannot set %s", variable);
    free(list);
}

static void requireFile(const char *relative)
{
    char *path = pathInTree(relative);
    if (access(path, R_OK) != 0)
        err(EXIT_CANNOT_RUN, "cannot use %s", path);
    free(path);
}

static void chooseFerry(void)
{
    requireFile("lib/libomptarget.so");
    requireFile("lib/ferry/audit.so");
    char *libraries = pathInTree("lib"), *auditor = pathInTree("lib/ferry/audit.so");
    if (strpbrk(libraries, ":;"))
        errx(EXIT_CANNOT_RUN, "a library search path cannot hold ':' or ';', so %s must be moved", libraries);
    prependToList("LD_LIBRARY_PATH", libraries);
    prependToList("LD_AUDIT", auditor);
    /* With an auditor, glibc sizes static TLS before it has seen the program's libraries. */
    prependToList("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=4096");
    free(libraries);
    free(auditor);
}

static void preloadForGcc(void)
{
    requireFile("lib/" GCC_LIBRARY);
    char *path = pathInTree("lib/" GCC_LIBRARY);
    /* The dynamic loader splits this list at spaces, and looks for a bare name on the library search path. */
    prependToList("LD_PRELOAD", strchr(path, ' ') ? GCC_LIBRARY : path);
    /* GCC's AddressSanitizer would refuse to come second, for fear of another malloc. */
    prependToList("ASAN_OPTIONS", "verify_asan_link_order=0");
    free(path);
}

void execOnFerry(char *const *command, char *const *settings)
{
    for (; settings && *settings; settings++)
        if (putenv(*settings) != 0)
            err(EXIT_CANNOT_RUN, "cannot set %s", *settings);
    chooseFerry();
    preloadForGcc();
    mentionStaticLibgomp(command[0]);
    execvp(command[0], command);
    err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s", command[0]);
}

/* Ctrl-C and Ctrl-\ are not passed on: a terminal sends them to the child as well. */
static int waitPassingSignals(pid_t child, const sigset_t *signals, Watcher *watch, void *context)
{
    static const struct timespec interval = {.tv_nsec = 100000000};
    int status;
    for (pid_t ended; (ended = waitpid(child, &status, WNOHANG)) != child;) {
        if (ended < 0)
            err(EXIT_FAILURE, "cannot wait for the program");
        if (watch)
            watch(child, context);
        siginfo_t info;
        int number = sigtimedwait(signals, &info, watch ? &interval : NULL);
        bool isFromKeyboard = number > 0 && info.si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
        if (number > 0 && number != SIGCHLD && !isFromKeyboard && info.si_pid != child)
            kill(child, number);
    }
    return status;
}

int runOnFerry(char *const *command, char *const *settings)
{
    return runWatched(command, settings, NULL, NULL);
}

int runWatched(char *const *command, char *const *settings, Watcher *watch, void *context)
{
    static const int watched[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t signals, previous;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(watched); i++)
        sigaddset(&signals, watched[i]);
    sigprocmask(SIG_BLOCK, &signals, &previous);
    /* If it were ignored, the child's status would be lost. */
    sighandler_t onChild = signal(SIGCHLD, SIG_DFL);

    fflush(NULL);
    pid_t child = fork();
    if (child < 0)
        err(EXIT_CANNOT_RUN, "cannot run %s", command[0]);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGCHLD, onChild);
        sigprocmask(SIG_SETMASK, &previous, NULL);
        execOnFerry(command, settings);
    }
    if (watch)
        watch(child, context);
    int status = waitPassingSignals(child, &signals, watch, context);
    sigprocmask(SIG_SETMASK, &previous, NULL);
    return status;
}

int asShellStatus(int waitStatus)
{
    return WIFSIGNALED(waitStatus) ? EXIT_SIGNAL_BASE + WTERMSIG(waitStatus) : WEXITSTATUS(waitStatus);
}

void exitLike(int waitStatus)
{
    if (!WIFSIGNALED(waitStatus))
        exit(WEXITSTATUS(waitStatus));
    int number = WTERMSIG(waitStatus);
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0); /* a second core file would replace the program's */
    signal(number, SIG_DFL);
    raise(number);
    exit(asShellStatus(waitStatus));
}
