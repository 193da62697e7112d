/* The subcommands of `ferry`. Each has a file of its own, a row in main.c and an entry in packaging/ferry.1. */
#ifndef FERRY_CLI_COMMANDS_H
#define FERRY_CLI_COMMANDS_H

#include "support/base.h"

enum { EXIT_USAGE = 2 };

/* argv[0] is the subcommand's name. The result is the exit status. */
int runCommand(int argc, char **argv);
int checkCommand(int argc, char **argv);
int devicesCommand(int argc, char **argv);
int envCommand(int argc, char **argv);
int flagsCommand(int argc, char **argv);
int reportCommand(int argc, char **argv);
int showCommand(int argc, char **argv);

/* What the program does when it is started under another name. argv[0] is that name. */
int wrapC(int argc, char **argv);
int wrapCxx(int argc, char **argv);
int wrapFortran(int argc, char **argv);
int flangStepCommand(int argc, char **argv);

/* Prints the complaint and the running subcommand's usage line, and returns EXIT_USAGE. */
int usageError(const char *format, ...) PRINTF_LIKE(1);

#endif
