/* The words of a command line. These programs are short-lived, so no word is ever freed. */
#ifndef FERRY_CLI_COMPILE_WORDS_H
#define FERRY_CLI_COMPILE_WORDS_H

#include "support/memory.h"
#include "tools/text.h"

#include <stdio.h>

typedef VECTOR(const char *) Words;

#define ADD(words, ...) addWords(words, (const char *const[]){__VA_ARGS__, NULL})
#define ADD_TEXT(words, ...) ADD(words, formatText(__VA_ARGS__))
#define IS_ONE_OF(word, ...) isListed(word, (const char *const[]){__VA_ARGS__, NULL})
#define HAS_PREFIX(word, ...) hasListedPrefix(word, (const char *const[]){__VA_ARGS__, NULL})

/* In these three, a null ends the list. */
void addWords(Words *words, const char *const *list);
bool isListed(const char *word, const char *const *list);
bool hasListedPrefix(const char *word, const char *const *list);

void addAll(Words *words, const Words *more);
bool containsWord(const Words *words, const char *word);
void removeWord(Words *words, const char *word);
char *joinWords(const Words *words, const char *separator);

/* What follows the prefix, or null if the word does not begin with it. */
const char *afterPrefix(const char *word, const char *prefix);

/* Prints one line, quoted for a shell. */
void printCommand(const Words *command);

/* Replaces this process. */
_Noreturn void becomeCommand(Words *command);

/* Runs the command to its end, and gives the lines that it wrote to one descriptor. */
Words readLines(Words *command, int descriptor, int *status);

void exitIfFailed(const Words *command, int status);

/* Gives the lines of its standard output. If the command fails, this process exits too. */
Words runOrExit(Words *command);

/* The first line that a command prints, or null if it prints none or fails. */
char *readFirstLine(Words *command);

/* The file that a shell would run, or null. */
char *findProgram(const char *name);

#endif
