/* The functions that stand in for libgomp's. Programs reach them through libferry-gcc.so; see src/preload. */
#ifndef FERRY_GCC_CALLS_H
#define FERRY_GCC_CALLS_H

#include "support/base.h"

typedef struct {
    const char *name;
    void (*function)(void);
} GccCall;

/* The linker gathers these into one array. */
#define SERVE(name, function)                                                                     \
    __attribute__((used, section("ferry_gcc_calls"))) static const GccCall name##Served = {#name, \
                                                                                           (void (*)(void))(function)}

#endif
