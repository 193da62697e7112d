/* Which compiler a name or a path stands for. */
#ifndef FERRY_CLI_COMPILE_COMPILER_H
#define FERRY_CLI_COMPILE_COMPILER_H

#include "support/base.h"

#define COMPILER_ADVICE "use clang or clang++ 14 to 23, or flang 22"

typedef struct {
    const char *command;
    bool isFlang;
    int release;
} Compiler;

/* A name such as clang++-22 is believed. Any other program is asked for its version.
 * Returns null, or why the compiler cannot be used. */
const char *identifyCompiler(const char *command, Compiler *compiler);

/* The most capable release on PATH of "clang", "clang++" or "flang". Returns whether there is one. */
bool findCompiler(const char *family, Compiler *compiler);

#endif
