/* What GCC's OpenMP and OpenACC directives have in common. */
#ifndef FERRY_GCC_DIRECTIVES_H
#define FERRY_GCC_DIRECTIVES_H

#include "gcc/list.h"
#include "runtime/execute.h"

typedef struct {
    Site site; /* a region's key is its host function */
    GccTraits traits;
    GccList list;
} Directive;

/* Null if the directive is left to the host. The number is OpenMP's, and not a request for the default device. */
Target *findGccTarget(const Directive *directive, int number);

/* False if the host must run the region. */
bool runGccRegion(const Directive *directive, Target *target, const LaunchRequest *request);
/* `extraFlags` are added to each item that the program names. */
void runGccData(const Directive *directive, Target *target, uint32_t extraFlags);

/* The end of a data region names nothing, so each thread has a stack of them. The target is null for the host. */
void beginDataRegion(const Directive *directive, Target *target);
void endDataRegion(const void *callSite);

#endif
