#include "tools/output.h"

#include "tools/rank.h"

#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/vfs.h>
#include <unistd.h>

Status failToWrite(const Destination *destination)
{
    return fail(FERRY_FAILED, "cannot write %s: %m", destination->name);
}

/* The path of `name` in the directory that holds `path`. Sets errno if it is too long. */
static bool nameBeside(const char *path, const char *name, char result[PATH_MAX])
{
    int directoryLength = *name == '/' ? 0 : (int)(basename(path) - path);
    if (snprintf(result, PATH_MAX, "%.*s%s", directoryLength, path, name) < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

/* Such a link stands for an open descriptor, and what it reads as need not be a path. */
static bool isLinkInProc(const char *link)
{
    char directory[PATH_MAX];
    struct statfs system;
    return nameBeside(link, ".", directory) && statfs(directory, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* realpath would refuse a link to a file that is yet to be made. `stat` has ruled out a loop. */
static bool followLinks(Destination *destination)
{
    for (;;) {
        char target[PATH_MAX] = "", next[PATH_MAX];
        if (readlink(destination->path, target, sizeof target - 1) < 0)
            return true;
        if (isLinkInProc(destination->path)) {
            destination->isStream = true;
            return true;
        }
        if (!nameBeside(destination->path, target, next))
            return false;
        strcpy(destination->path, next);
    }
}

/* Sets errno if it fails. */
static bool locate(const char *name, Destination *destination)
{
    *destination = (Destination){0};
    snprintf(destination->name, sizeof destination->name, "%s", name);
    strcpy(destination->path, destination->name);
    destination->exists = stat(name, &destination->facts) == 0;
    if (!destination->exists && errno != ENOENT)
        return false;
    if (!followLinks(destination))
        return false;
    char directory[PATH_MAX];
    if (!destination->exists)
        return nameBeside(destination->path, ".", directory) && stat(directory, &destination->facts) == 0;
    if (S_ISDIR(destination->facts.st_mode)) {
        errno = EISDIR;
        return false;
    }
    destination->isStream |= !S_ISREG(destination->facts.st_mode) || isOpenAs(destination, STDOUT_FILENO) ||
                             isOpenAs(destination, STDERR_FILENO);
    return true;
}

Status findDestination(const char *name, int number, Destination *destination)
{
    bool isFound = locate(strcmp(name, "-") == 0 ? "/dev/stdout" : name, destination);
    if (number != NO_RANK && !destination->isStream) {
        char numbered[PATH_MAX + 1]; /* so that a name that is cut short is still too long for `stat` */
        numberPath(name, number, numbered, sizeof numbered);
        isFound = locate(numbered, destination);
    }
    return isFound ? FERRY_OK : failToWrite(destination);
}

static bool isSameInode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool isSameFile(const Destination *a, const Destination *b)
{
    return isSameInode(&a->facts, &b->facts) && (a->exists || strcmp(basename(a->path), basename(b->path)) == 0);
}

bool isOpenAs(const Destination *destination, int descriptor)
{
    struct stat facts;
    return destination->exists && fstat(descriptor, &facts) == 0 && isSameInode(&destination->facts, &facts);
}

static bool hasContents(const Destination *destination)
{
    return destination->exists && S_ISREG(destination->facts.st_mode) && destination->facts.st_size > 0;
}

/* Null if there is nothing to read. */
static FILE *openContents(const Destination *destination)
{
    return hasContents(destination) ? fopen(destination->path, "re") : NULL;
}

static bool beginsWith(const Destination *destination, const char *prefix)
{
    FILE *stream = openContents(destination);
    if (!stream)
        return false;
    while (*prefix && getc_unlocked(stream) == *prefix)
        prefix++;
    fclose(stream);
    return !*prefix;
}

/* Passes over spaces, a byte-order mark, and the zero bytes of UTF-16. */
static int readVisible(FILE *stream)
{
    int character = getc_unlocked(stream);
    while (character != EOF && !(isascii(character) && isgraph(character)))
        character = getc_unlocked(stream);
    return character;
}

/* A JSON tool may have indented the file and sorted its keys, so the field is looked for anywhere. */
bool holdsSaved(const Destination *destination, OutputKind kind)
{
    const char *field = kind == OUTPUT_REPORT ? "\"format\":\"ferry-report\"" : "\"format\":\"ferry-check\"";
    /* An old trace may have gigabytes. */
    FILE *stream = beginsWith(destination, TRACE_BEGINNING) ? NULL : openContents(destination);
    if (!stream)
        return false;
    size_t matched = 0;
    int character = readVisible(stream);
    bool isObject = character == '{';
    while (isObject && character != EOF && field[matched]) {
        character = readVisible(stream);
        matched = character == field[matched] ? matched + 1 : character == *field;
    }
    fclose(stream);
    return !field[matched];
}

static bool isNamedBy(const Destination *destination, const char *name)
{
    Destination named;
    return locate(name, &named) && isSameFile(destination, &named);
}

/* A file that does not exist yet counts too: the program may be about to write it. */
static Status checkAgainstInputs(const Destination *destination, char *const *words)
{
    for (; *words; words++) {
        const char *value = strchr(*words, '='); /* as in --input=FILE */
        if (isNamedBy(destination, *words) || (value && isNamedBy(destination, value + 1)))
            return fail(FERRY_FAILED, "will not write %s: the command line also names that file, as '%s'",
                        destination->name, *words);
    }
    if (isOpenAs(destination, STDIN_FILENO))
        return fail(FERRY_FAILED, "will not write %s: it is the standard input", destination->name);
    return FERRY_OK;
}

static Status checkContents(const Destination *destination, OutputKind kind)
{
    static const char *const names[] = {[OUTPUT_REPORT] = "a saved report",
                                        [OUTPUT_PAGE] = "a page",
                                        [OUTPUT_FINDINGS] = "the findings of `ferry check`",
                                        [OUTPUT_SARIF] = "a SARIF file",
                                        [OUTPUT_TRACE] = "a trace"};
    const char *present = NULL;
    if (beginsWith(destination, ELFMAG) || beginsWith(destination, "#!"))
        present = "a program or library";
    else if (kind != OUTPUT_REPORT && holdsSaved(destination, OUTPUT_REPORT))
        present = names[OUTPUT_REPORT];
    else if (kind != OUTPUT_FINDINGS && holdsSaved(destination, OUTPUT_FINDINGS))
        present = names[OUTPUT_FINDINGS];
    if (present)
        return fail(FERRY_FAILED, "will not replace %s, which holds %s, with %s; name another file, or remove it",
                    destination->name, present, names[kind]);
    return FERRY_OK;
}

Status checkDestination(const Destination *destination, OutputKind kind, char *const *words)
{
    if (!destination->isStream || hasContents(destination))
        TRY(checkAgainstInputs(destination, words));
    TRY(checkContents(destination, kind));
    /* These are written through their descriptors, whoever owns the terminal or pipe. */
    if (isOpenAs(destination, STDOUT_FILENO) || isOpenAs(destination, STDERR_FILENO))
        return FERRY_OK;
    if (destination->exists && access(destination->path, W_OK) != 0)
        return failToWrite(destination);
    char directory[PATH_MAX];
    if (!destination->isStream && (!nameBeside(destination->path, ".", directory) || access(directory, W_OK) != 0))
        return fail(FERRY_FAILED, "cannot write %s: no file can be made in its directory: %m", destination->name);
    return FERRY_OK;
}

/* Not mkstemp, whose mode ignores the umask. The name is hidden, so that no pattern such as *.json matches it. */
Status createDraft(const Destination *destination, Draft *draft)
{
    uint64_t random;
    char name[32];
    if (getentropy(&random, sizeof random) != 0)
        return failToWrite(destination);
    snprintf(name, sizeof name, ".ferry-%016zx", random);
    if (!nameBeside(destination->path, name, draft->path))
        return failToWrite(destination);
    const struct stat *old = &destination->facts;
    draft->file = open(draft->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, destination->exists ? 0600 : 0666);
    if (draft->file < 0)
        return failToWrite(destination);
    if (destination->exists) {
        /* Only root may keep the owner, and some file systems have neither owners nor modes. */
        (void)!fchown(draft->file, geteuid() == 0 ? old->st_uid : (uid_t)-1, old->st_gid);
        fchmod(draft->file, old->st_mode & ACCESSPERMS);
    }
    return FERRY_OK;
}

Status publishDraft(const Destination *destination, const Draft *draft)
{
    if (rename(draft->path, destination->path) != 0)
        return fail(FERRY_FAILED, "cannot replace %s: %m; the new file is %s", destination->name, draft->path);
    return FERRY_OK;
}
