/* Adapts what a compiler can do only once for each source, or only for the host, to a build with devices. */
#ifndef FERRY_CLI_COMPILE_HOSTONLY_H
#define FERRY_CLI_COMPILE_HOSTONLY_H

#include "cli/compile/recipe.h"

/* Whether the command precompiles a header. */
bool compilesHeader(const Words *arguments);

/* Gives the user's arguments with those changes, or exits naming one that cannot work. */
Words adaptToDevices(const Request *request, const Words *arguments);

/* Each device's pass reads the source again. So this saves standard input, if "-" is a source, and names it as a file.
 */
Words saveStandardInput(const Request *request, const Words *arguments);

#endif
