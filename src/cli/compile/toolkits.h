/* Finds what a build needs besides the compiler and Ferry. Each gives a directory, or null if there is none. */
#ifndef FERRY_CLI_COMPILE_TOOLKITS_H
#define FERRY_CLI_COMPILE_TOOLKITS_H

#include "cli/compile/compiler.h"

#define LIBDEVICE "nvvm/libdevice/libdevice.10.bc"

/* A CUDA toolkit, which holds LIBDEVICE and bin/ptxas. */
char *findCuda(void);

/* AMD's device libraries, such as ocml.bc. */
char *findAmdLibraries(void);

/* The omp.h and libomp that scripts/setup has unpacked, for a compiler that was installed without its own. */
char *findUnpackedOpenmp(const Compiler *compiler);

/* The conda environment that the compiler belongs to. */
char *findCondaEnvironment(const Compiler *compiler);

bool hasFile(const char *directory, const char *file);

#endif
