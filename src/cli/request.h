/* The options of `ferry report` and `ferry show`, and the views that they ask for. */
#ifndef FERRY_CLI_REQUEST_H
#define FERRY_CLI_REQUEST_H

#include "cli/files.h"

typedef struct {
    Outputs outputs;
    bool showsAll;
    bool compares;
    bool binds;
    const char *allowedSlowdown; /* the argument of --fail-if-slower, or null */
} Request;

/* Leaves optind at the first operand. False after a complaint. */
bool readRequest(int argc, char **argv, Request *request);

/* These say why if they fail, and do nothing unless the file was asked for. `before` is null except in a comparison. */
bool saveReport(const Request *request, const json_t *report);
bool savePage(const Request *request, const json_t *before, const json_t *report);

#endif
