/* Reading the JSON files that Ferry saves, also after an editor or another tool has saved them again.
 * A file that cannot be read, or is not JSON, ends the process with one line that names it. */
#ifndef FERRY_TOOLS_SAVED_H
#define FERRY_TOOLS_SAVED_H

#include <jansson.h>

/* UTF-8 without a byte-order mark, followed by a null. The caller frees the bytes. */
typedef struct {
    char *bytes;
    size_t size;
} SavedText;

/* "-" is standard input. */
SavedText readSaved(const char *path);

/* Every text in the result is safe to print (see cleanText), and a whole number is an integer, even if it was written
 * as 12.0 or 1.2e1. The caller checks the format and its fields. `path` is for messages. */
json_t *parseSaved(SavedText text, const char *path);

/* Null if it is not JSON. */
json_t *tryToParseSaved(SavedText text);

/* Reads and parses. */
json_t *loadSaved(const char *path);

#endif
