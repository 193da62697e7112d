/* Where Ferry's files are. The build directory and an installed tree have the same layout. */
#ifndef FERRY_CLI_TREE_H
#define FERRY_CLI_TREE_H

#include "tools/text.h"

/* The absolute path of a file such as "lib/libomptarget.so". The caller frees it. */
char *pathInTree(const char *relative);

#endif
