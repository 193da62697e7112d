#include "cli/files.h"

#include "cli/commands.h"
#include "tools/rank.h"
#include "tools/text.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

void setProgram(Outputs *outputs, char *const *command)
{
    const char *trace = getenv("LIBOMPTARGET_PROFILE");
    outputs->names[OUTPUT_TRACE] = trace && *trace ? trace : NULL;
    outputs->inputs = command;
    outputs->rank = findRank();
}

bool findOutput(const Outputs *outputs, OutputKind kind, Destination *destination)
{
    return outputs->names[kind] && findDestination(outputs->names[kind], outputs->rank, destination) == FERRY_OK;
}

static Status checkAgainstOtherOutputs(const Outputs *outputs, OutputKind kind, const Destination *destination)
{
    static const char *const askedBy[] = {[OUTPUT_REPORT] = "--json",
                                          [OUTPUT_PAGE] = "--html",
                                          [OUTPUT_FINDINGS] = "--json",
                                          [OUTPUT_SARIF] = "--sarif",
                                          [OUTPUT_TRACE] = "LIBOMPTARGET_PROFILE"};
    if (S_ISCHR(destination->facts.st_mode)) /* /dev/null or a terminal, where nothing is kept */
        return FERRY_OK;
    for (OutputKind other = 0; other < OUTPUT_KIND_COUNT; other++) {
        Destination theirs;
        if (other != kind && findOutput(outputs, other, &theirs) && isSameFile(destination, &theirs))
            return fail(FERRY_FAILED, "%s and %s name the same file, %s", askedBy[kind], askedBy[other],
                        destination->name);
    }
    return FERRY_OK;
}

void requireSafeOutputs(const Outputs *outputs)
{
    for (OutputKind kind = 0; kind < OUTPUT_KIND_COUNT; kind++) {
        /* The program checks its own trace, and runs without one that it cannot write. */
        if (!outputs->names[kind] || kind == OUTPUT_TRACE)
            continue;
        Destination destination;
        if (findDestination(outputs->names[kind], outputs->rank, &destination) != FERRY_OK ||
            checkDestination(&destination, kind, outputs->inputs) != FERRY_OK)
            errx(EXIT_FAILURE, "%s", failureText());
        if (checkAgainstOtherOutputs(outputs, kind, &destination) != FERRY_OK)
            exit(usageError("%s", failureText()));
    }
}

/* Closes the file. */
static Status writeFile(const Destination *destination, int file, ReportWriter *write, const json_t *report)
{
    FILE *stream = file < 0 ? NULL : fdopen(file, "w");
    if (!stream)
        return failToWrite(destination);
    write(report, stream);
    bool isWritten = fflush(stream) == 0 && !ferror(stream) && (destination->isStream || fsync(file) == 0);
    Status status = isWritten ? FERRY_OK : failToWrite(destination);
    bool isClosed = fclose(stream) == 0;
    return isWritten && !isClosed ? failToWrite(destination) : status;
}

/* Opened anew, standard output would not share its position with what the program and the shell write there. */
static int openStream(const Destination *destination)
{
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (isOpenAs(destination, descriptor))
            return dup(descriptor);
    return open(destination->path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

static Status replaceFile(const Destination *destination, ReportWriter *write, const json_t *report)
{
    Draft draft;
    TRY(createDraft(destination, &draft));
    Status status = writeFile(destination, draft.file, write, report);
    if (status == FERRY_OK)
        return publishDraft(destination, &draft);
    unlink(draft.path);
    return status;
}

static Status save(const Outputs *outputs, OutputKind kind, int rank, ReportWriter *write, const json_t *report)
{
    Destination destination;
    TRY(findDestination(outputs->names[kind], rank, &destination));
    if (destination.isStream)
        return writeFile(&destination, openStream(&destination), write, report);
    /* Checked again: files may have come during the run, and an inner launcher's ranks were not known before it. */
    TRY(checkDestination(&destination, kind, outputs->inputs));
    TRY(checkAgainstOtherOutputs(outputs, kind, &destination));
    /* No signal may leave a draft behind, and `ulimit -f` is to fail the write like a full disk. */
    sigset_t all, previous;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &previous);
    Status status = replaceFile(&destination, write, report);
    sighandler_t onFileLimit = signal(SIGXFSZ, SIG_IGN); /* discards a pending one */
    sigprocmask(SIG_SETMASK, &previous, NULL);
    signal(SIGXFSZ, onFileLimit);
    return status;
}

bool saveOutput(const Outputs *outputs, OutputKind kind, int rank, ReportWriter *write, const json_t *report)
{
    Status status = outputs->names[kind] ? save(outputs, kind, rank, write, report) : FERRY_OK;
    if (status != FERRY_OK)
        warnx("%s", failureText());
    return status == FERRY_OK;
}

FILE *chooseSummaryStream(const Outputs *outputs)
{
    Destination destination;
    for (OutputKind kind = 0; kind < OUTPUT_KIND_COUNT; kind++)
        if (findOutput(outputs, kind, &destination) && isOpenAs(&destination, STDOUT_FILENO) &&
            !S_ISCHR(destination.facts.st_mode))
            return stderr;
    return stdout;
}

char *makeScratchDirectory(const char *subcommand)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    char *pattern = formatText("%s/ferry-%s.XXXXXX", parent, subcommand);
    char *directory = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!directory)
        err(EXIT_FAILURE, "cannot make a directory in %s (TMPDIR)", parent);
    free(pattern);
    return directory;
}
