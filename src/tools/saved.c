#include "tools/saved.h"

#include "tools/text.h"

#include <err.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UTF8_MARK "\xef\xbb\xbf"

static char *resize(char *bytes, size_t size)
{
    char *resized = realloc(bytes, size);
    if (!resized)
        errx(EXIT_FAILURE, "out of memory");
    return resized;
}

static SavedText readBytes(const char *path)
{
    FILE *stream = fopen(strcmp(path, "-") == 0 ? "/dev/stdin" : path, "re");
    if (!stream)
        err(EXIT_FAILURE, "cannot read %s", path);
    SavedText text = {0};
    /* JSON begins with a printable character or a mark. This keeps a device such as /dev/zero from filling memory. */
    for (size_t capacity = 4 * MIB; !feof(stream) && (!text.size || *text.bytes); capacity *= 2) {
        text.bytes = resize(text.bytes, capacity + 1);
        text.size += fread(text.bytes + text.size, 1, capacity - text.size, stream);
        if (ferror(stream))
            err(EXIT_FAILURE, "cannot read %s", path);
    }
    fclose(stream);
    return text;
}

/* As Windows PowerShell's `>` writes. A damaged end is left out, and then shows as a truncated file. */
static SavedText convertUtf16(SavedText text, const char *path)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        err(EXIT_FAILURE, "cannot read %s, which is in UTF-16", path);
    size_t room = 2 * text.size;
    char *converted = resize(NULL, room + 1);
    char *in = text.bytes, *out = converted;
    iconv(converter, &in, &text.size, &out, &room);
    iconv_close(converter);
    free(text.bytes);
    return (SavedText){converted, (size_t)(out - converted)};
}

static bool beginsWith(SavedText text, const char *mark)
{
    return text.size >= strlen(mark) && memcmp(text.bytes, mark, strlen(mark)) == 0;
}

SavedText readSaved(const char *path)
{
    SavedText text = readBytes(path);
    if (beginsWith(text, UTF8_MARK)) {
        text.size -= strlen(UTF8_MARK);
        memmove(text.bytes, text.bytes + strlen(UTF8_MARK), text.size);
    } else if (beginsWith(text, "\xff\xfe") || beginsWith(text, "\xfe\xff")) {
        text = convertUtf16(text, path);
    }
    text.bytes[text.size] = '\0';
    return text;
}

/* Returns a new value to take this one's place, or null if it can stay. */
static json_t *normalise(json_t *value)
{
    if (json_is_real(value)) {
        double number = json_real_value(value);
        bool isWhole = number > -0x1p63 && number < 0x1p63 && number == (double)(json_int_t)number;
        return isWhole ? json_integer((json_int_t)number) : NULL;
    }
    if (json_is_string(value)) /* cleaning keeps the length */
        cleanText((char *)json_string_value(value));
    for (size_t at = 0; at < json_array_size(value); at++) {
        json_t *replacement = normalise(json_array_get(value, at));
        if (replacement)
            json_array_set_new(value, at, replacement);
    }
    for (void *field = json_object_iter(value); field; field = json_object_iter_next(value, field)) {
        json_t *replacement = normalise(json_object_iter_value(field));
        if (replacement)
            json_object_iter_set_new(value, field, replacement);
    }
    return NULL;
}

static json_t *parse(SavedText text, json_error_t *error)
{
    json_t *saved = json_loadb(text.bytes, text.size, 0, error);
    normalise(saved);
    return saved;
}

json_t *tryToParseSaved(SavedText text)
{
    return parse(text, NULL);
}

json_t *parseSaved(SavedText text, const char *path)
{
    json_error_t error;
    json_t *saved = parse(text, &error);
    if (saved)
        return saved;
    bool beginsWell = text.bytes[strspn(text.bytes, " \t\r\n")] == '{';
    if (!text.size || (beginsWell && (size_t)error.position == text.size &&
                       json_error_code(&error) != json_error_end_of_input_expected))
        errx(EXIT_FAILURE, "%s is truncated, or is not a Ferry report: it ends after %zu bytes", path, text.size);
    cleanText(error.text);
    errx(EXIT_FAILURE, "%s is not a Ferry report: it is not valid JSON at line %d: %s", path, error.line, error.text);
}

json_t *loadSaved(const char *path)
{
    SavedText text = readSaved(path);
    json_t *saved = parseSaved(text, path);
    free(text.bytes);
    return saved;
}
