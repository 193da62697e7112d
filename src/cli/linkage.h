/* What can be told of a program from its file, before it runs. */
#ifndef FERRY_CLI_LINKAGE_H
#define FERRY_CLI_LINKAGE_H

/* Warns if the program has libgomp's offloading linked in, where no library can stand in for it. */
void mentionStaticLibgomp(const char *command);

#endif
