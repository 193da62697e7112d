/* Makes the results of one run from its journal: the findings, why it failed besides, and what it could not see. */
#include "check/shared.h"
#include "check/view/describe.h"
#include "check/view/results.h"

#include "tools/debuginfo.h"
#include "tools/rank.h"
#include "tools/text.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#define CPU_FLAG "-fopenmp-targets=x86_64-pc-linux-gnu"

typedef struct {
    const CheckedRun *run;
    json_t *results;
    json_t *candidates;     /* by process: the best cause of its unmapped access so far, and the distance to beat */
    const char *noDevice;   /* why regions ran on the host */
    const char *whyLibgomp; /* ran the directives from GCC */
    bool hasRuntimeError;
    bool lacksDebugInfo;
} Reading;

static const char *labelled(int rank, const char *sentence)
{
    return rank == NO_RANK ? sentence : keepText("rank %d: %s", rank, sentence);
}

static void addFailure(const Reading *reading, const char *sentence)
{
    addRemark(reading->results, "failures", labelled(reading->run->rank, sentence));
}

static bool hasDebugInfo(const CheckFinding *entry)
{
    const Frame *frames[] = {&entry->stack.frames[0], &entry->construct.call, &entry->mapped.call};
    Dwarf_Die unit;
    for (size_t at = 0; at < COUNT_OF(frames); at++)
        if (!strstr(frames[at]->path, "/libc.so") && findUnit(frames[at]->path, frames[at]->address, &unit))
            return true;
    return false;
}

/* The nearest pointer that the types allow is the cause. Among equal ones, and for a null pointer, the source decides.
 * Gives the finding when the last candidate has come. */
static json_t *chooseCause(const Reading *reading, const CheckFinding *entry)
{
    const char *process = keepText("%d", entry->process);
    json_t *best = json_object_get(reading->candidates, process);
    bool isMember = entry->cause == CAUSE_UNMAPPED_MEMBER, isNull = isMember && entry->distance == entry->address;
    bool isTied = isMember && best && numberField(best, "distance") == (json_int_t)entry->distance;
    bool isOnLine = isMember && (!best || isTied) && isMemberOnLine(entry);
    /* A pointer that was read from where nothing is written or mapped has been reported already. */
    bool isSequel = entry->cause == CAUSE_UNMAPPED_ADDRESS && entry->address >> 32 == POISON &&
                    json_array_size(json_object_get(reading->results, "findings"));
    json_t *finding =
        isOnLine || (!best && !isNull && !isSequel) ? describeFinding(entry, reading->run->ferryLibraries) : NULL;
    if (finding) {
        best = json_pack("{s:o,s:I}", "finding", finding, "distance", isOnLine ? -1 : (json_int_t)entry->distance);
        json_object_set_new(reading->candidates, process, best);
    }
    return entry->cause == CAUSE_UNMAPPED_ADDRESS ? json_incref(json_object_get(best, "finding")) : NULL;
}

static void readEntry(Reading *reading, const CheckFinding *entry)
{
    const char *firstLine = keepText("%.*s", (int)strcspn(entry->text, "\n"), entry->text);
    if (entry->cause == CAUSE_NO_DEVICE) {
        reading->noDevice = firstLine;
        return;
    }
    if (entry->cause == CAUSE_LEFT_TO_LIBGOMP) {
        reading->whyLibgomp = firstLine;
        return;
    }
    if (entry->cause == CAUSE_RUNTIME_ERROR) {
        reading->hasRuntimeError = true;
        addRemark(reading->results, "failures",
                  labelled(entry->rank, keepText("the runtime stopped the program: %s", firstLine)));
        return;
    }
    json_t *finding = entry->cause <= CAUSE_UNMAPPED_ADDRESS ? chooseCause(reading, entry)
                                                             : describeFinding(entry, reading->run->ferryLibraries);
    if (!finding)
        return;
    reading->lacksDebugInfo |= !textField(finding, "file") && !hasDebugInfo(entry);
    addFinding(reading->results, "findings", finding);
}

/* Null if the program ended well. */
static const char *wordEnding(int status)
{
    if (WIFSIGNALED(status))
        return keepText("the program was killed by signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status) ? keepText("the program ended with status %d", WEXITSTATUS(status)) : NULL;
}

/* One that is still running, in the background, does not count. */
static bool hasKilledProcess(const char *directory)
{
    bool isFound = false;
    DIR *listing = opendir(directory);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (strncmp(entry->d_name, RUNNING_PREFIX, strlen(RUNNING_PREFIX)) == 0)
            isFound |= kill((pid_t)strtol(entry->d_name + strlen(RUNNING_PREFIX), NULL, 10), 0) != 0;
    if (listing)
        closedir(listing);
    return isFound;
}

/* Null if the program has what it takes, and just met no region. */
static const char *whyNoKernel(const Reading *reading, bool endedEarly)
{
    const Counters *counters = &reading->run->counters;
    if (counters->otherImages && !counters->cpuImages)
        return "the program has only GPU code; build it with " CPU_FLAG " as well";
    if (reading->noDevice)
        return keepText("its regions ran on the host: %s", reading->noDevice);
    if (counters->hostRequests)
        return "its regions ran on the host, as OMP_TARGET_OFFLOAD=disabled or the device's number asked";
    if (endedEarly)
        return counters->cpuImages ? "the program failed before its first kernel"
                                   : "the program failed, and had loaded no offloading code";
    return counters->cpuImages ? NULL
                               : "the program has no offloading code; build it with -fopenmp " CPU_FLAG
                                 ", or with GCC's -fopenmp or -fopenacc";
}

static void addFailures(const Reading *reading)
{
    const CheckedRun *run = reading->run;
    const char *ending = wordEnding(run->waitStatus);
    if (!ending && hasKilledProcess(run->directory))
        ending = "one of the program's processes crashed or was killed";
    bool wasStopped = run->counters.stoppedProcesses || reading->hasRuntimeError;
    if (run->counters.stoppedProcesses)
        addFailure(reading, "the program was stopped at an access that a real device could not carry out");
    if (ending && (!wasStopped || WIFSIGNALED(run->waitStatus)))
        addFailure(reading, ending);
    if (run->counters.lostFindings)
        addFailure(reading, "some findings could not be written to the temporary directory, and are lost");
    if (reading->whyLibgomp)
        addFailure(reading,
                   keepText("no directive from GCC was checked, as libgomp ran them: %s", reading->whyLibgomp));
    if (run->counters.launches || reading->whyLibgomp)
        return;
    const char *reason = whyNoKernel(reading, ending || wasStopped);
    /* Under a launcher each rank is checked alone, and some may rightly leave the kernels to others. */
    if (!reason && run->rank != NO_RANK)
        addRemark(reading->results, "notes", labelled(run->rank, "no target region ran on a device"));
    else
        addFailure(reading,
                   keepText("no kernel was checked: %s", reason ? reason : "no target region ran on a device"));
}

static void addNotes(const Reading *reading)
{
    const Counters *counters = &reading->run->counters;
    const struct {
        bool applies;
        const char *text;
    } possible[] = {
        {reading->lacksDebugInfo, "compile with -g to see lines and variables"},
        {reading->noDevice && counters->launches, "some regions found no device code, and ran on the host unchecked"},
        {counters->unifiedProcesses > 0, "with unified_shared_memory, only oversized-map and leak are looked for"},
        {counters->unfollowedTasks > 0,
         "missing-wait was not looked for: it needs OMPT, which is disabled or serves the program's own tool"},
        {!counters->isPrecise && counters->launches > 0 && !counters->unifiedProcesses,
         "only --precise watches every access of every launch, and follows the host for long after one; without it, "
         "a lone out-of-bounds, uninitialized or stale read can go unseen in a long loop or a long run"},
    };
    for (size_t at = 0; at < COUNT_OF(possible); at++)
        if (possible[at].applies)
            addRemark(reading->results, "notes", possible[at].text);
}

json_t *collectResults(const CheckedRun *run)
{
    static CheckFinding entry;
    Reading reading = {run, createResults(run->counters.isPrecise, run->rank), .candidates = json_object()};
    while (fread(&entry, sizeof entry, 1, run->journal) == 1 && entry.cause < CAUSE_COUNT)
        readEntry(&reading, &entry);
    json_decref(reading.candidates);
    json_object_set_new(reading.results, "launches", json_integer((json_int_t)run->counters.launches));
    json_object_set_new(reading.results, "watchedLaunches", json_integer((json_int_t)run->counters.watchedLaunches));
    addFailures(&reading);
    addNotes(&reading);
    return reading.results;
}
