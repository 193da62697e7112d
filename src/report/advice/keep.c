#include "report/advice/keep.h"

#include <err.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <xxhash.h>

void *keepMemory(size_t size)
{
    static VECTOR(void *) blocks;
    *PUSH(blocks) = allocZeroed(1, size);
    return blocks.at[blocks.count - 1];
}

typedef struct {
    char *key;
    void *value;
} Entry;

static int compareEntries(const void *left, const void *right)
{
    return strcmp(((const Entry *)left)->key, ((const Entry *)right)->key);
}

void **keptValue(const char *format, ...)
{
    static void *table;
    Entry *entry = allocZeroed(1, sizeof *entry);
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&entry->key, format, arguments);
    va_end(arguments);
    Entry **found = length < 0 ? NULL : (Entry **)tsearch(entry, &table, compareEntries);
    if (!found)
        err(EXIT_FAILURE, NULL);
    if (*found != entry) {
        free(entry->key);
        free(entry);
    }
    return &(*found)->value; /* NOLINT(clang-analyzer-unix.Malloc): the table holds it. */
}

uint64_t hashText(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

bool hasText(const Texts *texts, const char *text)
{
    FOR_EACH (present, *texts)
        if (isSameText(*present, text))
            return true;
    return false;
}

void addText(Texts *texts, const char *text)
{
    if (!hasText(texts, text))
        *PUSH(*texts) = text;
}

static int compareTexts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void sortTexts(const Texts *texts)
{
    if (texts->count)
        qsort((void *)texts->at, texts->count, sizeof *texts->at, compareTexts);
}

const char *joinTexts(const Texts *texts, const char *lastSeparator)
{
    const char *joined = texts->count ? texts->at[0] : "";
    for (size_t at = 1; at < texts->count; at++)
        joined = keepText("%s%s%s", joined, at + 1 == texts->count ? lastSeparator : ", ", texts->at[at]);
    return joined;
}
