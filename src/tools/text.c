#include "tools/text.h"

#include <err.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *formatList(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        err(EXIT_FAILURE, NULL);
    return text;
}

char *formatText(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = formatList(format, arguments);
    va_end(arguments);
    return text;
}

void appendText(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *tail = formatList(format, arguments);
    va_end(arguments);
    char *joined = formatText("%s%s", *text, tail);
    free(*text);
    free(tail);
    *text = joined;
}

static int compareTexts(const void *left, const void *right)
{
    return strcmp(left, right);
}

const char *keepText(const char *format, ...)
{
    static void *keptTexts;
    va_list arguments;
    va_start(arguments, format);
    char *text = formatList(format, arguments);
    va_end(arguments);
    char **kept = (char **)tsearch(text, &keptTexts, compareTexts);
    if (!kept)
        err(EXIT_FAILURE, NULL);
    if (*kept != text)
        free(text);
    return *kept; /* NOLINT(clang-analyzer-unix.Malloc): the tree holds it. */
}

/* Zero unless a printable character begins here. */
static size_t measureCharacter(const unsigned char *text)
{
    static const uint32_t lowest[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    if (*text < 0x80)
        return *text >= ' ' && *text != 0x7f;
    size_t length = *text >= 0xf8 ? 0 : *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : *text >= 0xc0 ? 2 : 0;
    uint32_t code = *text & (0x7fU >> length);
    for (size_t at = 1; at < length; at++) {
        if ((text[at] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[at] & 0x3f);
    }
    return code < lowest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? 0 : length;
}

void cleanText(char *text)
{
    while (*text) {
        size_t length = measureCharacter((const unsigned char *)text);
        if (length)
            text += length;
        else
            *text++ = '?';
    }
}

const char *keepClean(const char *text)
{
    if (!text)
        return NULL;
    char *clean = formatText("%s", text);
    cleanText(clean);
    const char *kept = keepText("%s", clean);
    free(clean);
    return kept;
}
