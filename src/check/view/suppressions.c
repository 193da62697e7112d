/* --suppress: a hand-written list of findings that do not count. A line is `KIND [VARIABLE [PLACE]]`. */
#include "check/view/results.h"

#include "support/memory.h"
#include "tools/places.h"
#include "tools/saved.h"
#include "tools/text.h"
#include "tools/wording.h"

#include <ctype.h>
#include <err.h>
#include <limits.h>
#include <string.h>

#define BLANKS " \t\f\v"
#define SEPARATORS BLANKS ",;"

/* The texts are patterns, in which `*` stands for anything. */
typedef struct {
    const char *kind, *variable, *place;
    long firstLine, lastLine; /* zero if it names none */
    const char *origin;       /* its own file and line */
    bool isUsed;
} Suppression;

static VECTOR(Suppression) suppressions;

static bool matches(const char *pattern, const char *text, bool ignoresCase)
{
    const char *star = NULL, *resumed = text;
    while (*text) {
        if (*pattern == '*') {
            star = ++pattern;
            resumed = text;
        } else if (ignoresCase ? strncasecmp(pattern, text, 1) == 0 : *pattern == *text) {
            pattern++, text++;
        } else if (star) {
            pattern = star;
            text = ++resumed;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

/* A field may be in quotation marks, and separators count only outside them and brackets. A missing one is "*". */
static const char *takeField(const char **at, const char *separators)
{
    const char *begin = *at + strspn(*at, SEPARATORS), *end = begin;
    bool isQuoted = *begin && strchr("\"'`", *begin) && strchr(begin + 1, *begin);
    if (isQuoted)
        end = strchr(begin + 1, *begin);
    for (int depth = 0; !isQuoted && *end && (depth > 0 || !strchr(separators, *end)); end++)
        depth += (*end == '(' || *end == '[') - (*end == ')' || *end == ']');
    *at = end + isQuoted;
    begin += isQuoted;
    while (end > begin && strchr(SEPARATORS ":", end[-1]))
        end--;
    return end > begin ? keepText("%.*s", (int)(end - begin), begin) : "*";
}

/* `file:12`, `file:12-20`, or `file:12:5` with a column, as compilers print it. */
static void readLines(Suppression *suppression)
{
    char *place = copyText(suppression->place), *rest;
    for (char *at = place; (at = strchr(at, '\\'));)
        *at = '/';
    char *colon = strchr(basename(place), ':');
    colon = colon && colon[1] != ':' ? colon : NULL; /* not in Grid::step */
    if (colon) {
        suppression->firstLine = suppression->lastLine = strtol(colon + 1, &rest, 10);
        if (*rest == '-')
            suppression->lastLine = strtol(rest + 1, &rest, 10);
        if ((*rest && *rest != ':') || suppression->firstLine < 1 || suppression->lastLine < suppression->firstLine)
            errx(EXIT_FAILURE, "%s: '%s' is no place; write FILE, FILE:LINE, FILE:FIRST-LAST or a function's name",
                 suppression->origin, suppression->place);
        *colon = '\0';
    }
    suppression->place = keepText("%s", place + (strncmp(place, "./", 2) == 0 ? 2 : 0));
    free(place);
}

static void requireKind(const Suppression *suppression)
{
    const char *names = "";
    for (const Kind *kind = findingKinds; kind->name; kind++) {
        if (matches(suppression->kind, kind->name, true))
            return;
        names = keepText("%s%s%s", names, *names ? ", " : "", kind->name);
    }
    errx(EXIT_FAILURE, "%s: '%s' is no kind of finding; a line is KIND [VARIABLE [PLACE]], and the kinds are %s",
         suppression->origin, suppression->kind, names);
}

static void readLine(char *line, const char *origin)
{
    static const char noBreakSpace[] = "\xc2\xa0";
    for (char *at = line; (at = strstr(at, noBreakSpace));)
        memset(at, ' ', strlen(noBreakSpace));
    for (char *at = line; *at; at++)
        *at = isspace((unsigned char)*at) ? ' ' : *at;
    cleanText(line);
    line[strcspn(line, "#")] = '\0';
    const char *at = line;
    if (!at[strspn(at, SEPARATORS)])
        return;
    Suppression *added = PUSH(suppressions);
    *added = (Suppression){.kind = takeField(&at, SEPARATORS), .origin = origin};
    added->variable = withoutSection(takeField(&at, SEPARATORS));
    added->place = takeField(&at, "");
    requireKind(added);
    readLines(added);
}

void readSuppressions(const char *path)
{
    SavedText text = readSaved(path);
    if (strlen(text.bytes) != text.size)
        errx(EXIT_FAILURE, "%s is not text in UTF-8, nor in UTF-16 with a byte-order mark", path);
    char *line = text.bytes;
    for (unsigned number = 1; *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
        readLine(line, keepText("%s:%u", path, number));
        line = next;
    }
    free(text.bytes);
}

static bool matchesPlace(const Suppression *suppression, const json_t *place)
{
    const char *file = textField(place, "file"), *function = textField(place, "function");
    json_int_t line = numberField(place, "line");
    if (suppression->firstLine && (line < suppression->firstLine || line > suppression->lastLine))
        return false;
    if (function && matches(suppression->place, function, file && isFortranFile(file)))
        return true;
    return file &&
           (matches(suppression->place, file, false) || matches(keepText("*/%s", suppression->place), file, false));
}

static bool covers(const Suppression *suppression, const json_t *finding)
{
    const char *variable = textField(finding, "variable"), *file = textField(finding, "file");
    if (!matches(suppression->kind, textField(finding, "kind"), true) ||
        !matches(suppression->variable, variable ? variable : "", file && isFortranFile(file)))
        return false;
    bool isAnywhere = strcmp(suppression->place, "*") == 0 && !suppression->firstLine;
    bool isThere = isAnywhere || matchesPlace(suppression, finding) ||
                   matchesPlace(suppression, json_object_get(finding, "region"));
    size_t at;
    const json_t *place;
    json_array_foreach (json_object_get(finding, "stack"), at, place)
        isThere |= matchesPlace(suppression, place);
    return isThere;
}

void applySuppressions(json_t *results)
{
    size_t at;
    json_t *finding;
    json_array_foreach (json_object_get(results, "findings"), at, finding) {
        FOR_EACH (suppression, suppressions) {
            if (covers(suppression, finding)) {
                suppression->isUsed = true;
                json_object_set_new(finding, "excusedBy", packText(suppression->origin));
            }
        }
    }
    moveExcused(results);
    FOR_EACH (suppression, suppressions)
        if (!suppression->isUsed)
            addRemark(results, "notes", keepText("%s suppresses nothing in this run", suppression->origin));
}
