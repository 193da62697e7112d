/* The flags that build a program for Ferry. `ferry flags` prints them, and the compiler wrappers use them.
 * No word comes twice, and each begins with a dash, because a CMake list drops repeats and takes the rest for files. */
#ifndef FERRY_CLI_COMPILE_RECIPE_H
#define FERRY_CLI_COMPILE_RECIPE_H

#include "cli/compile/architectures.h"
#include "cli/compile/compiler.h"

/* Tells cli/flangsteps.c the devices. */
#define DEVICES_OPTION "--ferry-devices="

typedef struct {
    const char *libraries; /* the directory of libomptarget.so */
    Compiler compiler;
    Architectures architectures;
    bool isDebug; /* the device runtime can trace its calls */
    bool links;   /* the command may link as well as compile */
} Request;

/* Also reads the environment, and prepares the plugins that `native` asks. */
Request beginRequest(const char *libraries);

/* Exits with the reason if the request cannot be met. If it links, warns of what may be lacking. */
Words makeFlags(const Request *request);

/* The part of them that finds Ferry, libomp and the C library. */
void addHostFlags(Words *flags, const Request *request);

#endif
