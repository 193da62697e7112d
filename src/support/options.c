#include "support/options.h"

#include "support/log.h"
#include "support/memory.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

Options options;
const char *const pluginNames[PLUGIN_COUNT + 1] = {"cuda", "amdgpu", "host", NULL};

/* A parser gets a trimmed copy of the value, and returns null or what it expected instead. */

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t length = strlen(text); length > 0 && isspace((unsigned char)text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

static bool findWord(const char *text, const char *const *words, uint64_t *position)
{
    for (size_t at = 0; words[at]; at++) {
        if (strcasecmp(text, words[at]) == 0) {
            *position = at;
            return true;
        }
    }
    return false;
}

/* Decimal, even with leading zeros, or hexadecimal. Returns what follows it, or null. */
static char *readNumber(char *text, uint64_t *number)
{
    text += *text == '+';
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *rest;
    errno = 0;
    *number = strtoull(text, &rest, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return errno ? NULL : trim(rest);
}

static bool readWholeNumber(char *text, uint64_t limit, uint64_t *value)
{
    uint64_t number;
    char *rest = readNumber(text, &number);
    if (!rest || *rest || number > limit)
        return false;
    *value = number;
    return true;
}

static const char *parseCount(char *text, uint64_t *value)
{
    return readWholeNumber(text, INT32_MAX, value) ? NULL : "a whole number";
}

static const char *parseSize(char *text, uint64_t *value)
{
    static const char *const expected = "a size such as 4096, 64K, 16M or 2G";
    static const char *const endings[] = {"", "b", "ib", NULL};
    static const char units[] = "kmgt";
    uint64_t number;
    uint64_t ending;
    char *rest = readNumber(text, &number);
    if (!rest)
        return expected;
    const char *unit = *rest ? strchr(units, tolower((unsigned char)*rest)) : NULL;
    unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
    if (!findWord(rest + (unit != NULL), endings, &ending) || number > (uint64_t)INT64_MAX >> shift)
        return expected;
    *value = number << shift;
    return NULL;
}

static const char *parseMask(char *text, uint64_t *value)
{
    if (strcasecmp(text, "all") == 0 || strcmp(text, "-1") == 0) {
        *value = UINT32_MAX;
        return NULL;
    }
    return readWholeNumber(text, UINT32_MAX, value) ? NULL : "a decimal or hexadecimal bit mask, -1 or all";
}

static const char *parseSwitch(char *text, uint64_t *value)
{
    static const char *const words[] = {"off", "on", "false", "true", "no", "yes", "disabled", "enabled", NULL};
    uint64_t number;
    if (findWord(text, words, &number))
        *value = number % 2;
    else if (!parseMask(text, &number))
        *value = number != 0;
    else
        return "on or off";
    return NULL;
}

static const char *parseOffloadPolicy(char *text, uint64_t *value)
{
    static const char *const words[] = {"default", "mandatory", "disabled", NULL};
    return findWord(text, words, value) ? NULL : "default, mandatory or disabled";
}

static const char *parseLockPolicy(char *text, uint64_t *value)
{
    if (strcasecmp(text, "mandatory") == 0) {
        *value = LOCK_MANDATORY;
        return NULL;
    }
    return parseSwitch(text, value) ? "off, on or mandatory" : NULL;
}

static const char *parsePluginSet(char *text, uint64_t *value)
{
    uint64_t set = 0;
    for (char *word; (word = strsep(&text, ", \t"));) {
        uint64_t kind;
        if (findWord(word, pluginNames, &kind))
            set |= 1U << kind;
        else if (*word)
            return "a comma list of host, cuda and amdgpu";
    }
    *value = set;
    return NULL;
}

static const char *parseText(char *text, const char **value)
{
    free((char *)*value);
    *value = copyText(text);
    return NULL;
}

/* An option whose default is "auto" takes that word whatever its type. */
static bool isAuto(const char *text, const char *fallback)
{
    return strcmp(fallback, "auto") == 0 && strcasecmp(text, "auto") == 0;
}

#define DEFINE_SETTER(field, type, variable, fallback, help) \
    static const char *set##field(char *text)                \
    {                                                        \
        return parse##type(text, &options.field);            \
    }
OPTIONS(DEFINE_SETTER)

typedef struct {
    const char *variable;
    const char *fallback;
    const char *(*set)(char *text);
    void *field;
} OptionRow;

#define OPTION_ROW(field, type, variable, fallback, help) {variable, fallback, set##field, (void *)&options.field},
static const OptionRow rows[] = {OPTIONS(OPTION_ROW)};

static void applyValue(const OptionRow *row, const char *value)
{
    char *copy = copyText(value);
    char *text = trim(copy);
    const char *expected = NULL;
    if (isAuto(text, row->fallback))
        *(uint64_t *)row->field = OPTION_AUTO;
    else if (*text || value == row->fallback)
        expected = row->set(text);
    if (expected)
        say("ignoring %s=%.*s: expected %s", row->variable, (int)strcspn(value, "\n"), value, expected);
    free(copy);
}

static size_t editDistance(const char *typed, size_t typedLength, const char *known)
{
    size_t costs[64];
    size_t knownLength = minSize(strlen(known), COUNT_OF(costs) - 1);
    for (size_t column = 0; column <= knownLength; column++)
        costs[column] = column;
    for (size_t row = 0; row < typedLength; row++) {
        size_t diagonal = costs[0]++;
        for (size_t column = 1; column <= knownLength; column++) {
            size_t replace = diagonal + (toupper((unsigned char)typed[row]) != known[column - 1]);
            diagonal = costs[column];
            costs[column] = minSize(replace, minSize(costs[column], costs[column - 1]) + 1);
        }
    }
    return costs[knownLength];
}

static void checkSpelling(const char *assignment)
{
    size_t length = strcspn(assignment, "=");
    const char *nearest = NULL;
    size_t nearestDistance = SIZE_MAX;
    for (const OptionRow *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (strlen(row->variable) == length && strncmp(assignment, row->variable, length) == 0)
            return;
        size_t distance = editDistance(assignment, length, row->variable);
        if (distance < nearestDistance) {
            nearest = row->variable;
            nearestDistance = distance;
        }
    }
    if (nearestDistance <= 3)
        say("ignoring %.*s: there is no such variable; did you mean %s?", (int)length, assignment, nearest);
    else
        say("ignoring %.*s: there is no such variable; `ferry env` lists them", (int)length, assignment);
}

uint32_t readDeviceSetting(const char *variable, int number)
{
    char own[32], name[128];
    snprintf(own, sizeof own, "DEV_%d", number);
    const char *const endings[] = {own, "DEV", "ALL"};
    for (size_t at = 0; at < COUNT_OF(endings); at++) {
        snprintf(name, sizeof name, "%s_%s", variable, endings[at]);
        char *copy = copyText(secure_getenv(name) ?: "");
        uint64_t value;
        bool isNumber = !parseCount(trim(copy), &value);
        free(copy);
        if (isNumber)
            return (uint32_t)value;
    }
    return 0;
}

void readOptions(void)
{
    for (const OptionRow *row = rows; row < rows + COUNT_OF(rows); row++) {
        applyValue(row, row->fallback);
        const char *value = secure_getenv(row->variable);
        if (value)
            applyValue(row, value);
    }
    for (char **assignment = environ; assignment && *assignment; assignment++)
        if (strncasecmp(*assignment, "FERRY_", strlen("FERRY_")) == 0)
            checkSpelling(*assignment);
}
