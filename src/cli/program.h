/* Running a program on Ferry.
 *
 * `command` ends with a null, and its first word is looked for on PATH. `settings` is null or a list of
 * "NAME=VALUE" that ends with a null. A program that cannot be started gets a line that says why, and
 * the shell's status: 127 if it is missing, else 126. */
#ifndef FERRY_CLI_PROGRAM_H
#define FERRY_CLI_PROGRAM_H

#include <sys/types.h>

/* Replaces this process. */
_Noreturn void execOnFerry(char *const *command, char *const *settings);

/* Runs a child, passes signals on to it, and returns its wait status. */
int runOnFerry(char *const *command, char *const *settings);

/* The same, and calls `watch` at the start and about ten times a second. */
typedef void Watcher(pid_t child, void *context);
int runWatched(char *const *command, char *const *settings, Watcher *watch, void *context);

/* The exit status, or 128 and the signal's number. */
int asShellStatus(int waitStatus);

/* Ends this process as the child ended: with the same exit status, or by the same signal. */
_Noreturn void exitLike(int waitStatus);

#endif
