/* Where Ferry's files are. The build directory and an installed tree have the same layout. */
#ifndef FERRY_CLI_TREE_H
#define FERRY_CLI_TREE_H

#include "support/base.h"

/* The absolute path of a file such as "lib/libomptarget.so". The caller frees it. */
char *pathInTree(const char *relative);

/* Like asprintf, but exits if memory runs out. */
char *formatText(const char *format, ...) PRINTF_LIKE(1);

#endif
