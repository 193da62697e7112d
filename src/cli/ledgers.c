/* A process that is killed cannot note the time. For the command's own process, waiting gives it. Any other, such as a
 * rank under an inner launcher, holds a lock on its ledger while it lives, and a thread here waits for that lock. */
#include "cli/ledgers.h"

#include "cli/files.h"
#include "cli/program.h"
#include "report/ledger.h"
#include "report/view/view.h"
#include "tools/text.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Never freed, because its process, and so its thread, may outlast the command. */
typedef struct Watch {
    struct Watch *next;
    char *path;
    int file;
    bool isAwaited; /* a thread is waiting for the lock, or has waited */
    uint64_t endUnixNs;
} Watch;

/* The ledgers that were seen while the command ran. */
static Watch *watches;

static uint64_t readTimeOfDay(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static bool isLocked(int file)
{
    return flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

static void *awaitEnd(void *context)
{
    Watch *watch = context;
    if (flock(watch->file, LOCK_SH) == 0)
        STORE(watch->endUnixNs, readTimeOfDay());
    return NULL;
}

static Watch *findWatch(const char *path)
{
    Watch *watch = watches;
    while (watch && strcmp(watch->path, path) != 0)
        watch = watch->next;
    return watch;
}

/* The process that writes the ledger, or zero until it has begun it. */
static pid_t findLedgerOwner(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    uint64_t magic = 0;
    int pid = 0;
    ssize_t size = pread(file, &magic, sizeof magic, offsetof(Ledger, magic));
    size += pread(file, &pid, sizeof pid, offsetof(Ledger, pid));
    close(file);
    return size == sizeof magic + sizeof pid && magic == LEDGER_MAGIC ? pid : 0;
}

static void watchLedger(const Recording *recording, const char *path)
{
    pid_t owner = findWatch(path) ? 0 : findLedgerOwner(path);
    Watch *watch = owner ? malloc(sizeof *watch) : NULL;
    if (!watch)
        return;
    *watch = (Watch){.next = watches, .path = formatText("%s", path)};
    watches = watch;
    if (owner == recording->child)
        return;
    watch->file = open(path, O_RDONLY | O_CLOEXEC);
    if (watch->file < 0)
        return;
    pthread_t thread;
    if (!isLocked(watch->file)) {
        close(watch->file);
        return;
    }
    watch->isAwaited = pthread_create(&thread, NULL, awaitEnd, watch) == 0;
    if (watch->isAwaited)
        pthread_detach(thread);
}

/* The paths in a directory, or null if it is gone. */
static json_t *listLedgers(const char *directory)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return NULL;
    json_t *paths = json_array();
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char *path = formatText("%s/%s", directory, entry->d_name);
        if (entry->d_name[0] != '.')
            json_array_append_new(paths, json_string_nocheck(path));
        free(path);
    }
    closedir(listing);
    return paths;
}

static void watchNewLedgers(pid_t child, void *context)
{
    Recording *recording = context;
    recording->child = child;
    json_t *paths = listLedgers(recording->directory);
    for (size_t at = 0; at < json_array_size(paths); at++)
        watchLedger(recording, json_string_value(json_array_get(paths, at)));
    json_decref(paths);
}

Recording record(char *const *command)
{
    Recording recording = {.directory = makeScratchDirectory("report")};
    char *settings[] = {formatText("FERRY_REPORT_DIRECTORY=%s", recording.directory), NULL};
    recording.status = runWatched(command, settings, watchNewLedgers, &recording);
    recording.endUnixNs = readTimeOfDay();
    free(settings[0]);
    return recording;
}

/* Zero if it is not known: the process lives on, or came and went between two looks at the directory. */
static uint64_t findEnd(const Recording *recording, const char *path)
{
    const Watch *watch = findWatch(path);
    if (!watch || !watch->isAwaited || isLocked(watch->file))
        return 0;
    uint64_t endUnixNs = LOAD(watch->endUnixNs);
    return endUnixNs ? endUnixNs : recording->endUnixNs; /* its thread is just waking */
}

static void setEnding(json_t *process, const char *ending, uint64_t endUnixNs)
{
    uint64_t wallNs = excessOver(endUnixNs, (uint64_t)numberIn(process, "startUnixUs") * 1000);
    if (wallNs > (uint64_t)numberIn(process, "wallNs"))
        json_object_set_new(process, "wallNs", json_integer((json_int_t)wallNs));
    json_object_set_new(process, "ending", json_string(ending));
}

static void noteEnding(const Recording *recording, const char *path, json_t *process)
{
    int status = recording->status;
    bool hasExited = strcmp(textIn(process, "ending"), "exit") == 0;
    if (numberIn(process, "pid") != recording->child) {
        json_object_set_new(process, "commandStatus", json_integer(asShellStatus(status)));
        uint64_t endUnixNs = hasExited ? 0 : findEnd(recording, path);
        if (endUnixNs)
            setEnding(process, "abrupt", endUnixNs);
    } else if (WIFSIGNALED(status)) {
        json_object_set_new(process, "signal", json_integer(WTERMSIG(status)));
        setEnding(process, "signal", recording->endUnixNs);
    } else {
        json_object_set_new(process, "exitStatus", json_integer(WEXITSTATUS(status)));
        setEnding(process, "exit", hasExited ? 0 : recording->endUnixNs);
    }
}

json_t *collectLedgers(Recording *recording, bool wantsTimeline)
{
    json_t *paths = listLedgers(recording->directory);
    if (!paths)
        err(EXIT_FAILURE, "the record in %s is gone", recording->directory);
    json_t *reports = json_array();
    for (size_t at = 0; at < json_array_size(paths); at++) {
        const char *path = json_string_value(json_array_get(paths, at));
        json_t *report = readLedger(path, wantsTimeline);
        if (report) {
            noteEnding(recording, path, json_array_get(json_object_get(report, "processes"), 0));
            json_array_append_new(reports, report);
        }
        unlink(path);
    }
    json_decref(paths);
    rmdir(recording->directory);
    free(recording->directory);
    recording->directory = NULL;
    return reports;
}
