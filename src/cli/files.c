#include "cli/files.h"

#include "cli/tree.h"
#include "report/rank.h"

#include <err.h>
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void requireWritable(const char *path)
{
    if (!path)
        return;
    char *copy = formatText("%s", path);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        errx(EXIT_FAILURE, "cannot write %s: %s", path, strerror(EISDIR));
    if (access(exists ? path : dirname(copy), W_OK) != 0)
        err(EXIT_FAILURE, "cannot write %s", path);
    free(copy);
}

bool saveReport(void (*write)(const json_t *report, FILE *stream), const json_t *report, const char *path, int rank)
{
    char *numbered = numberedPath(path, rank);
    FILE *stream = numbered ? fopen(numbered, "w") : NULL;
    if (stream)
        write(report, stream);
    bool isSaved = stream && !(ferror(stream) | fclose(stream));
    if (!isSaved)
        warn("cannot write %s", numbered ? numbered : path);
    free(numbered);
    return isSaved;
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
