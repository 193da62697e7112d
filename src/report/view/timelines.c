#include "report/view/timelines.h"

#include "report/view/view.h"
#include "tools/saved.h"
#include "tools/text.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Jansson parses this much in about a third of a second. */
#define PARSED_WHOLE (8 * MIB)
#define SPACES " \t\r\n"

/* The notes that stand in a process for its unread lists. Each is an object of "offset", "size" and "path". */
static const struct {
    const char *list;
    const char *note;
} longLists[] = {{"timeline", "unread timeline"}, {"memory", "unread memory"}};

/* A name and a colon after a quote can only be a key, since quotes inside a text are escaped. */
static const char *findListAfter(const char *quote, const char *list)
{
    size_t length = strlen(list);
    if (strncmp(quote + 1, list, length) != 0 || strncmp(quote + 1 + length, "\":", 2) != 0)
        return NULL;
    const char *value = quote + 3 + length;
    value += strspn(value, SPACES);
    return *value == '[' ? value : NULL;
}

/* Pieces hold only numbers and fingerprints, so the next bracket ends their list. Null if that is not so. */
static const char *findEndOfList(const char *begin)
{
    const char *close = strchr(begin, ']');
    return close && !memchr(begin + 1, '[', (size_t)(close - begin)) ? close + 1 : NULL;
}

static SavedText abridge(SavedText text)
{
    SavedText abridged;
    FILE *stream = open_memstream(&abridged.bytes, &abridged.size);
    if (!stream)
        errx(EXIT_FAILURE, "out of memory");
    const char *rest = text.bytes;
    for (const char *quote = strchr(rest, '"'); quote; quote = strchr(quote + 1, '"')) {
        for (size_t kind = 0; kind < COUNT_OF(longLists); kind++) {
            const char *begin = findListAfter(quote, longLists[kind].list);
            const char *end = begin ? findEndOfList(begin) : NULL;
            if (!end)
                continue;
            fwrite(rest, 1, (size_t)(begin - rest), stream);
            fprintf(stream, "[],\"%s\":{\"offset\":%td,\"size\":%td}", longLists[kind].note, begin - text.bytes,
                    end - begin);
            rest = end;
            quote = end - 1;
            break;
        }
    }
    fwrite(rest, 1, (size_t)(text.bytes + text.size - rest), stream);
    if (fclose(stream) != 0)
        errx(EXIT_FAILURE, "out of memory");
    return abridged;
}

/* Not a pipe, nor a file whose bytes had to be converted. */
static bool canBeReadAgain(const char *path, SavedText text)
{
    struct stat facts;
    return strcmp(path, "-") != 0 && stat(path, &facts) == 0 && S_ISREG(facts.st_mode) &&
           (size_t)facts.st_size == text.size;
}

/* The path is always set here, so that a note in a saved file cannot make Ferry read another. */
static void completeNotes(json_t *report, const char *path)
{
    size_t at;
    json_t *process;
    json_array_foreach (json_object_get(report, "processes"), at, process)
        for (size_t kind = 0; kind < COUNT_OF(longLists); kind++)
            json_object_set_new(json_object_get(process, longLists[kind].note), "path", json_string_nocheck(path));
}

json_t *loadAbridged(const char *path, size_t fileCount)
{
    SavedText text = readSaved(path);
    json_t *report = NULL;
    if (text.size > PARSED_WHOLE / fileCount && canBeReadAgain(path, text)) {
        SavedText abridged = abridge(text);
        report = tryToParseSaved(abridged);
        free(abridged.bytes);
    }
    if (!report) /* a complaint must name the true line */
        report = parseSaved(text, path);
    completeNotes(report, path);
    free(text.bytes);
    return report;
}

static SavedText readNoted(const json_t *note)
{
    const char *path = textIn(note, "path");
    size_t size = (size_t)numberIn(note, "size");
    int file = open(path, O_RDONLY | O_CLOEXEC);
    FILE *stream = file < 0 ? NULL : fdopen(file, "r");
    if (!stream)
        err(EXIT_FAILURE, "cannot read %s again", path);
    SavedText text = {size < INT32_MAX ? calloc(size + 1, 1) : NULL, size};
    if (!text.bytes || fseeko(stream, numberIn(note, "offset"), SEEK_SET) != 0 ||
        fread(text.bytes, 1, size, stream) != size || *text.bytes != '[' || text.bytes[size - 1] != ']')
        errx(EXIT_FAILURE, "%s has changed while it was being read", path);
    fclose(stream);
    return text;
}

json_t *loadPieces(const json_t *process, const char *list)
{
    const json_t *note = json_object_get(process, longLists[strcmp(list, longLists[0].list) != 0].note);
    if (!note)
        return json_incref(json_object_get(process, list));
    SavedText text = readNoted(note);
    json_t *pieces = tryToParseSaved(text);
    free(text.bytes);
    checkPieces(pieces, list, textIn(note, "path"));
    return pieces;
}

/* An unread list is copied as it is, and is checked by whoever draws it. */
void writeProcess(const json_t *process, FILE *stream)
{
    json_t *rest = json_copy((json_t *)process);
    for (size_t kind = 0; kind < COUNT_OF(longLists); kind++) {
        json_object_del(rest, longLists[kind].list);
        json_object_del(rest, longLists[kind].note);
    }
    fputc('{', stream);
    json_dumpf(rest, stream, JSON_COMPACT | JSON_EMBED);
    json_decref(rest);
    for (size_t kind = 0; kind < COUNT_OF(longLists); kind++) {
        const json_t *note = json_object_get(process, longLists[kind].note);
        fprintf(stream, ",\"%s\":", longLists[kind].list);
        if (note) {
            SavedText text = readNoted(note);
            fwrite(text.bytes, 1, text.size, stream);
            free(text.bytes);
        } else {
            json_dumpf(json_object_get(process, longLists[kind].list), stream, JSON_COMPACT);
        }
    }
    fputc('}', stream);
}
