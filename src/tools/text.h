/* Text for people and for saved files. */
#ifndef FERRY_TOOLS_TEXT_H
#define FERRY_TOOLS_TEXT_H

#include "support/base.h"

/* Like asprintf, but exits if memory runs out. */
char *formatText(const char *format, ...) PRINTF_LIKE(1);

/* The same, but the text lasts as long as the process, and equal texts are one. Not for use by several threads. */
const char *keepText(const char *format, ...) PRINTF_LIKE(1);

/* Adds to a text from formatText. */
void appendText(char **text, const char *format, ...) PRINTF_LIKE(2);
/* A kept text that has been through cleanText. Null gives null. */
const char *keepClean(const char *text);

/* Puts '?' for control characters and for bytes that are not UTF-8, so that a name from a program or
 * a file is fit for JSON and cannot command a terminal. */
void cleanText(char *text);

#endif
