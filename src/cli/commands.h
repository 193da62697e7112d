/* The subcommands of `ferry`. Each has a file of its own and a row in main.c. */
#ifndef FERRY_CLI_COMMANDS_H
#define FERRY_CLI_COMMANDS_H

#include <stdbool.h>

enum { EXIT_USAGE = 2 };

/* argv[0] is the subcommand's name. The result is the exit status. */
int runCommand(int argc, char **argv);

/* Prints the complaint and the running subcommand's usage line, and returns EXIT_USAGE. */
int usageError(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
