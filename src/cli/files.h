/* The files that a subcommand writes. */
#ifndef FERRY_CLI_FILES_H
#define FERRY_CLI_FILES_H

#include "tools/output.h"

#include <jansson.h>
#include <stdio.h>

typedef struct {
    const char *names[OUTPUT_KIND_COUNT]; /* null for what was not asked for */
    char *const *inputs;                  /* the program and its arguments, or the files to show; ends with a null */
    int rank;                             /* this process's, which goes into each name */
} Outputs;

/* For a subcommand that runs a program, which will write the trace that LIBOMPTARGET_PROFILE names. */
void setProgram(Outputs *outputs, char *const *command);

/* Exits with a message unless all can be written and nothing of value would be replaced. Call it before a long run. */
void requireSafeOutputs(const Outputs *outputs);

/* False if it was not asked for, or if its name leads nowhere. */
bool findOutput(const Outputs *outputs, OutputKind kind, Destination *destination);

/* Numbers the file for `rank`. Does nothing if it was not asked for. Says why if it fails. */
typedef void ReportWriter(const json_t *report, FILE *stream);
bool saveOutput(const Outputs *outputs, OutputKind kind, int rank, ReportWriter *write, const json_t *report);

/* Standard output, unless that is a file or pipe which the summary would spoil. */
FILE *chooseSummaryStream(const Outputs *outputs);

/* The absolute path of a new directory in TMPDIR. The caller frees it. */
char *makeScratchDirectory(const char *subcommand);

#endif
