#include "report/recorder/trace.h"

#include "support/log.h"
#include "tools/output.h"
#include "tools/rank.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Each write puts its events where this ending was, and adds it again. */
static const char ending[] = "\n]}\n";
enum { RUNTIME_TRACK = 0 };
/* The format's times are in microseconds. */
#define MICROSECONDS "%zu.%03zu"
#define AS_MICROSECONDS(ns) (ns) / 1000, (ns) % 1000

static char *tracePath; /* absolute, as the program may change directory; null if there is no trace */
static int file = -1;
static off_t length;
static VECTOR(char) pending;
static char *const *commandLine;

/* glibc passes main's arguments to constructors too. */
__attribute__((constructor)) static void noteCommandLine(int argc, char **argv)
{
    (void)argc;
    commandLine = argv;
}

static PRINTF_LIKE(1) void append(const char *format, ...)
{
    for (size_t needed = 1;;) {
        RESERVE(pending, pending.count + needed);
        size_t room = pending.capacity - pending.count;
        va_list arguments;
        va_start(arguments, format);
        needed = (size_t)vsnprintf(pending.at + pending.count, room, format, arguments) + 1;
        va_end(arguments);
        if (needed <= room) {
            pending.count += needed - 1;
            return;
        }
    }
}

/* The ledger's texts have no control characters. */
static void appendEscaped(Ref text)
{
    for (const char *at = textAt(text); *at; at++) {
        if (*at == '"' || *at == '\\')
            *PUSH(pending) = '\\';
        *PUSH(pending) = *at;
    }
}

/* Up to the inside of its name. */
static void beginEvent(char phase, unsigned track, uint64_t ns)
{
    append(",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%u,\"ts\":" MICROSECONDS ",\"name\":\"", phase, session.ledger->pid,
           track ? track + (unsigned)session.ledger->pid : (unsigned)session.ledger->pid, AS_MICROSECONDS(ns));
}

/* From the end of its name to the inside of its arguments. */
static void continueSlice(const char *category, uint64_t ns)
{
    append("\",\"cat\":\"%s\",\"dur\":" MICROSECONDS ",\"args\":{", category, AS_MICROSECONDS(ns));
}

static void stopTracing(void)
{
    free(tracePath);
    tracePath = NULL;
}

/* Sets errno if it fails. */
static bool writeWithEnding(void)
{
    size_t eventBytes = pending.count;
    append("%s", ending);
    size_t size = pending.count;
    pending.count = 0;
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(file, pending.at + done, size - done, length + (off_t)done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return false;
    }
    length += (off_t)eventBytes;
    return true;
}

static void writePending(void)
{
    if (writeWithEnding())
        return;
    say("the trace ends early, because %s cannot be written: %m", tracePath);
    stopTracing();
    if (pwrite(file, ending, strlen(ending), length) > 0)
        (void)!ftruncate(file, length + (off_t)strlen(ending));
}

static Status writeBeginning(const Destination *destination)
{
    const Ledger *ledger = session.ledger;
    append(TRACE_BEGINNING "\"ns\",\"traceEvents\":[\n"
                           "{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":\"",
           ledger->pid);
    appendEscaped(ledger->program);
    if (ledger->rank != NO_RANK)
        append(" rank %d", ledger->rank);
    append("\"}}");
    beginEvent('M', RUNTIME_TRACK, 0);
    append("thread_name\",\"args\":{\"name\":\"runtime\"}}");
    return writeWithEnding() ? FERRY_OK : failToWrite(destination);
}

/* A process holds a lock on its trace for as long as it lives. Some cluster file systems have no locks. */
static bool lockUnlessTaken(int descriptor)
{
    return flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

/* The draft takes the old file's place as soon as it is a whole trace, so that it is there however the process ends. */
static Status replaceWithNewTrace(const Destination *destination)
{
    Draft draft;
    TRY(createDraft(destination, &draft));
    file = draft.file;
    lockUnlessTaken(file);
    Status status = writeBeginning(destination);
    if (status == FERRY_OK)
        return publishDraft(destination, &draft);
    unlink(draft.path);
    return status;
}

/* Processes that start together take turns through a lock on the old file, so an empty one is made if need be. */
static Status claimFile(int number, bool *isTaken)
{
    Destination destination;
    TRY(findDestination(tracePath, number, &destination));
    if (destination.exists && !S_ISREG(destination.facts.st_mode))
        return fail(FERRY_FAILED, "cannot write %s: it is not a regular file", destination.name);
    if (destination.isStream && destination.facts.st_size)
        return fail(FERRY_FAILED, "will not write %s: it is open already, and not empty", destination.name);
    TRY(checkDestination(&destination, OUTPUT_TRACE, commandLine));
    int old = open(destination.path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    if (old < 0)
        return failToWrite(&destination);
    bool isLocked = lockUnlessTaken(old);
    /* Between the open and the lock, another process may have put its own trace under the name. */
    Status status = findDestination(tracePath, number, &destination);
    *isTaken = !isLocked || !isOpenAs(&destination, old);
    if (*isTaken) {
        status = fail(FERRY_FAILED, "cannot write %s: another process is writing it", destination.name);
    } else if (status == FERRY_OK && destination.isStream) {
        file = old;
        return writeBeginning(&destination);
    } else if (status == FERRY_OK) {
        status = replaceWithNewTrace(&destination);
    }
    close(old);
    return status;
}

static void openTrace(bool mayUsePlainName)
{
    bool isTaken = !mayUsePlainName;
    Status status = isTaken ? FERRY_FAILED : claimFile(session.ledger->rank, &isTaken);
    if (isTaken)
        status = claimFile(session.ledger->pid, &isTaken);
    if (status != FERRY_OK) {
        say("ignoring LIBOMPTARGET_PROFILE: %s", failureText());
        forgetTrace();
        stopTracing();
    }
}

void startTrace(const char *path)
{
    bool isRelative = *path != '/' && strcmp(path, "-") != 0;
    char *directory = isRelative ? get_current_dir_name() : NULL;
    append("%s%s%s", directory ? directory : "", directory ? "/" : "", path);
    tracePath = copyText(pending.at);
    pending.count = 0;
    free(directory);
    openTrace(true);
}

void forgetTrace(void)
{
    if (file >= 0)
        close(file);
    file = -1;
    length = 0;
    pending.count = 0;
}

static bool isTracing(void)
{
    if (tracePath && file < 0)
        openTrace(false);
    return tracePath != NULL;
}

static void appendStep(const Lane *lane, const Step *step)
{
    static const char *const actions[] = {[STEP_TO] = "send ",
                                          [STEP_FROM] = "receive ",
                                          [STEP_BETWEEN] = "copy between devices",
                                          [STEP_FILL] = "fill",
                                          [STEP_KERNEL] = "kernel "};
    bool isKernel = step->kind == STEP_KERNEL;
    beginEvent('X', lane->track, step->beginNs);
    append("%s", actions[step->kind]);
    const FlowRecord *flow = step->subject;
    appendEscaped(isKernel ? lane->execution.row->label : flow ? flow->label : 0);
    continueSlice(isKernel ? "kernel" : "copy", step->ns);
    if (!isKernel)
        append("\"bytes\":%zu", step->bytes);
    append("}}");
}

void traceExecution(Lane *lane)
{
    if (!isTracing())
        return;
    if (!lane->isInTrace) {
        beginEvent('M', lane->track, 0);
        append("thread_name\",\"args\":{\"name\":\"device %d queue %u\"}}", lane->state->record->number, lane->number);
        lane->isInTrace = true;
    }
    const Execution *execution = &lane->execution;
    const RowRecord *row = execution->row->record;
    beginEvent('X', lane->track, execution->beginNs);
    append("%s ", textAt(row->kind));
    appendEscaped(execution->row->label);
    continueSlice("construct", execution->endNs - execution->beginNs);
    append("\"tag\":%zu,\"fingerprint\":\"%016zx\",\"function\":\"", execution->tag, row->fingerprint);
    appendEscaped(row->function);
    append("\"}}");
    FOR_EACH (step, lane->watch.steps)
        appendStep(lane, step);
    writePending();
}

void traceMemory(const DeviceState *device, uint64_t now)
{
    if (!isTracing())
        return;
    beginEvent('C', RUNTIME_TRACK, now);
    append("device %d memory\",\"args\":{\"bytes\":%zu}}", device->record->number, device->liveBytes);
    writePending();
}

/* As an asynchronous pair, because two devices may start at once and a track's slices must nest. */
void traceStartup(const char *action, const DeviceState *device, uint64_t beginNs, uint64_t endNs)
{
    if (!isTracing())
        return;
    for (int isEnd = 0; isEnd <= 1; isEnd++) {
        beginEvent(isEnd ? 'e' : 'b', RUNTIME_TRACK, isEnd ? endNs : beginNs);
        append("%s device %d\",\"cat\":\"startup\",\"id\":\"%#zx\"}", action, device->record->number, beginNs);
    }
    writePending();
}

void traceFallback(const Row *row)
{
    if (!isTracing())
        return;
    beginEvent('i', RUNTIME_TRACK, readClock());
    append("on the host ");
    appendEscaped(row->label);
    append("\",\"cat\":\"fallback\",\"s\":\"t\"}");
    writePending();
}
