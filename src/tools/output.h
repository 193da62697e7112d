/* The files that Ferry writes for the user. A new file is written beside the old one as a draft and then renamed, so
 * a failure leaves the old one whole. Failures are recorded with `fail`, in a sentence that names the file. */
#ifndef FERRY_TOOLS_OUTPUT_H
#define FERRY_TOOLS_OUTPUT_H

#include "support/status.h"

#include <limits.h>
#include <sys/stat.h>

typedef enum { OUTPUT_REPORT, OUTPUT_PAGE, OUTPUT_FINDINGS, OUTPUT_SARIF, OUTPUT_TRACE, OUTPUT_KIND_COUNT } OutputKind;

#define TRACE_BEGINNING "{\"displayTimeUnit\":"

/* Where a name leads. The file need not exist. */
typedef struct {
    char name[PATH_MAX]; /* for messages */
    char path[PATH_MAX]; /* after symbolic links, so that a rename keeps them */
    bool exists;
    struct stat facts; /* of the file, or of its directory if it does not exist */
    /* A pipe, a device, or a file that is open already, as /dev/stdout is. It is added to, never replaced. */
    bool isStream;
} Destination;

/* "-" is standard output. A `number` other than NO_RANK goes into the name, unless that is a stream's. */
Status findDestination(const char *name, int number, Destination *destination);
bool isSameFile(const Destination *a, const Destination *b);
bool isOpenAs(const Destination *destination, int descriptor);

/* Whether the file is a saved report or saved findings, whichever `kind` says. */
bool holdsSaved(const Destination *destination, OutputKind kind);

/* Fails if the destination cannot be written, or if writing would destroy an input, a program, or a saved report of
 * another kind. `words` is a command line, ending with a null: any file that it names counts as an input. */
Status checkDestination(const Destination *destination, OutputKind kind, char *const *words);

/* Records `errno` as the cause. */
Status failToWrite(const Destination *destination);

typedef struct {
    int file; /* the caller closes it */
    char path[PATH_MAX];
} Draft;

/* Not for a stream. The draft has the permissions of the file that it will replace. */
Status createDraft(const Destination *destination, Draft *draft);
/* If the rename fails, the draft is kept and the message names it. */
Status publishDraft(const Destination *destination, const Draft *draft);

#endif
