/* The files of a subcommand that runs a program and then writes about it. */
#ifndef FERRY_CLI_FILES_H
#define FERRY_CLI_FILES_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* Exits unless the path is null or can be written: before a long run, not after it. */
void requireWritable(const char *path);

/* Under the path, numbered for the rank. Says why if it fails. */
bool saveReport(void (*write)(const json_t *report, FILE *stream), const json_t *report, const char *path, int rank);

/* The absolute path of a new directory in TMPDIR. The caller frees it. */
char *makeScratchDirectory(const char *subcommand);

#endif
