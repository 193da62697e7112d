/* Names for places in a program's code, which need no debugging information. */
#ifndef FERRY_REPORT_CODE_H
#define FERRY_REPORT_CODE_H

#include "support/base.h"

enum { FUNCTION_NAME_SIZE = 512 };

typedef struct {
    const char *module; /* a file name without its directory */
    uintptr_t offset;
    char function[FUNCTION_NAME_SIZE]; /* empty if unknown */
    unsigned line;                     /* zero if unknown */
} CodePlace;

/* A kernel's name, which may be null, holds its function and line. Otherwise the symbol table has the function. */
void describeCode(const void *address, const char *kernelName, CodePlace *place);

#endif
