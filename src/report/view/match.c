/* Lines and fingerprints change with every edit above a row, and another row may then come to have them. So rows are
 * grouped by what an edit keeps, such as their function and their variables, in passes from the strictest key to the
 * loosest. Within a group they are aligned in the order of the source, as diff aligns lines. */
#include "report/view/match.h"

#include <ctype.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *needed; /* a row that lacks this field waits for another pass */
    const char *key[5];
} Pass;

typedef struct {
    const Pass *passes;
    size_t passCount;
    const char *figures[4]; /* that stay the same, unless the program now does something else with the row */
    const char *time;
} Rules;

static const Pass constructPasses[] = {
    {"items", {"fileName", "function", "kind", "items"}},
    {"kind", {"fileName", "function", "kind"}},
    {"function", {"function", "kind"}},       /* it is in another file */
    {"items", {"fileName", "kind", "items"}}, /* it is in another function */
};
static const Rules constructRules = {constructPasses,
                                     COUNT_OF(constructPasses),
                                     {"count", "bytesToDevice", "bytesFromDevice", "bytesBetweenDevices"},
                                     "totalNs"};

static const Pass variablePasses[] = {{"stableName", {"stableName", "fileName"}}, {"stableName", {"stableName"}}};
static const Rules variableRules = {variablePasses,
                                    COUNT_OF(variablePasses),
                                    {"bytesAllocated", "bytesToDevice", "bytesFromDevice", "allocations"},
                                    "copyNs"};

/* What is compared of a row. */
typedef struct {
    json_t *row;
    json_t *items; /* as the keys of an object */
    double figures[4];
    double ns;
    double line;
    double linesBefore; /* to its neighbours in the group, or zero */
    double linesAfter;
} Traits;

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

static json_t *splitItems(const char *text)
{
    json_t *items = json_object();
    while (*text) {
        size_t length = strcspn(text, ",");
        json_object_setn_new_nocheck(items, text, length, json_null());
        text += length + strspn(text + length, ", ");
    }
    return items;
}

static Traits *readTraits(const json_t *rows, const Rules *rules)
{
    Traits *traits = allocate(json_array_size(rows), sizeof *traits);
    size_t at;
    json_t *row;
    json_array_foreach (rows, at, row) {
        traits[at] = (Traits){.row = row,
                              .items = splitItems(textIn(row, "items")),
                              .ns = figureIn(row, rules->time),
                              .line = figureIn(row, "line")};
        for (size_t figure = 0; figure < COUNT_OF(rules->figures); figure++)
            traits[at].figures[figure] = figureIn(row, rules->figures[figure]);
        if (at > 0)
            traits[at].linesBefore = traits[at - 1].linesAfter = traits[at].line - traits[at - 1].line;
    }
    return traits;
}

static void freeTraits(Traits *traits, size_t count)
{
    for (size_t at = 0; at < count; at++)
        json_decref(traits[at].items);
    free(traits);
}

/* From 0 to 1. Negative if either list is unknown. */
static double shareOfCommonItems(json_t *a, json_t *b)
{
    if (!json_object_size(a) || !json_object_size(b))
        return -1;
    size_t common = 0;
    for (void *item = json_object_iter(a); item; item = json_object_iter_next(a, item))
        common += json_object_get(b, json_object_iter_key(item)) != NULL;
    return (double)common / (double)(json_object_size(a) + json_object_size(b) - common);
}

/* Zero if they cannot be the same. Variables weigh most, then exact figures; position and time only break ties. */
static double scoreLikeness(const Traits *a, const Traits *b)
{
    double common = shareOfCommonItems(a->items, b->items);
    if (common == 0)
        return 0;
    double score = 1 + (common > 0 ? 8 * common : 0);
    for (size_t at = 0; at < COUNT_OF(a->figures); at++)
        score += a->figures[at] > 0 && a->figures[at] == b->figures[at];
    score += 0.2 * (a->linesBefore != 0 && a->linesBefore == b->linesBefore);
    score += 0.2 * (a->linesAfter != 0 && a->linesAfter == b->linesAfter);
    score += 0.1 * (a->line == b->line);
    return score + 0.4 * (a->ns < b->ns ? (a->ns + 1) / (b->ns + 1) : (b->ns + 1) / (a->ns + 1));
}

static void addPair(json_t *pairs, json_t *before, json_t *after)
{
    json_array_append_new(pairs, json_pack("{sO* sO*}", "before", before, "after", after));
    json_object_set_new(before, "isMatched", json_true());
    json_object_set_new(after, "isMatched", json_true());
}

/* Pairs rows so that their order is kept and the sum of their likeness is greatest. */
static void align(json_t *pairs, const json_t *beforeRows, const json_t *afterRows, const Rules *rules)
{
    size_t beforeCount = json_array_size(beforeRows), afterCount = json_array_size(afterRows);
    Traits *before = readTraits(beforeRows, rules), *after = readTraits(afterRows, rules);
    /* Cell i * width + j holds the greatest sum for the rows from i and from j on. */
    size_t width = afterCount + 1;
    double *best = allocate((beforeCount + 1) * width, sizeof *best);
    for (size_t i = beforeCount; i > 0; i--) {
        for (size_t j = afterCount; j > 0; j--) {
            double *cell = &best[(i - 1) * width + j - 1];
            double paired = cell[width + 1] + scoreLikeness(&before[i - 1], &after[j - 1]);
            double skipped = cell[width] > cell[1] ? cell[width] : cell[1];
            *cell = paired > skipped ? paired : skipped;
        }
    }
    for (size_t i = 0, j = 0; i < beforeCount && j < afterCount;) {
        const double *cell = &best[i * width + j];
        if (*cell == cell[1])
            j++;
        else if (*cell == cell[width])
            i++;
        else
            addPair(pairs, before[i++].row, after[j++].row);
    }
    free(best);
    freeTraits(before, beforeCount);
    freeTraits(after, afterCount);
}

static bool isMatched(const json_t *row)
{
    return json_object_get(row, "isMatched") != NULL;
}

/* Lists of the rows that are still free, by their key. */
static json_t *groupRows(const json_t *rows, const Pass *pass)
{
    json_t *groups = json_object();
    size_t at;
    json_t *row;
    json_array_foreach (rows, at, row) {
        if (isMatched(row) || !*textIn(row, pass->needed))
            continue;
        char *key = formatText("%s", "");
        for (const char *const *field = pass->key; *field; field++)
            appendText(&key, "%s\n", textIn(row, *field));
        if (!json_object_get(groups, key))
            json_object_set_new(groups, key, json_array());
        json_array_append(json_object_get(groups, key), row);
        free(key);
    }
    return groups;
}

/* Where there is no line, the order of the code is the best guide to that of the source. Instances of a template
 * share their line, and are told apart by their functions. */
static json_t *inSourceOrder(const json_t *rows)
{
    json_t *ordered = copyRows(rows);
    size_t at;
    json_t *row;
    json_array_foreach (ordered, at, row) {
        const char *offset = strrchr(textIn(row, "site"), '+');
        double address = offset ? (double)strtoull(offset + 1, NULL, 16) : 0;
        setFigure(row, "earliness", -(figureIn(row, "line") * 0x1p32 + address));
        json_object_del(row, "isMatched");
    }
    sortByFigure(ordered, "earliness");
    return ordered;
}

static json_t *matchRows(const json_t *beforeRows, const json_t *afterRows, const Rules *rules)
{
    json_t *pairs = json_array();
    json_t *before = inSourceOrder(beforeRows), *after = inSourceOrder(afterRows);
    for (const Pass *pass = rules->passes; pass < rules->passes + rules->passCount; pass++) {
        json_t *beforeGroups = groupRows(before, pass), *afterGroups = groupRows(after, pass);
        const char *key;
        json_t *group;
        json_object_foreach (beforeGroups, key, group)
            if (json_object_get(afterGroups, key))
                align(pairs, group, json_object_get(afterGroups, key), rules);
        json_decref(beforeGroups);
        json_decref(afterGroups);
    }
    size_t at;
    json_t *row;
    json_array_foreach (before, at, row)
        if (!isMatched(row))
            addPair(pairs, row, NULL);
    json_array_foreach (after, at, row)
        if (!isMatched(row))
            addPair(pairs, NULL, row);
    json_decref(before);
    json_decref(after);
    return pairs;
}

json_t *matchConstructs(const Run *before, const Run *after)
{
    return matchRows(before->constructs, after->constructs, &constructRules);
}

/* A variable without a name is called after its place, as in "(data of main:14)". That loses its line or offset. */
static void setStableNames(json_t *variables)
{
    size_t at;
    json_t *row;
    json_array_foreach (variables, at, row) {
        char *name = formatText("%s", textIn(row, "name"));
        char *end = name + strlen(name);
        if (*name == '(')
            while (end > name + 1 && (isxdigit((unsigned char)end[-1]) || strchr("x:)", end[-1])))
                end--;
        *end = '\0';
        setText(row, "stableName", name);
    }
}

json_t *matchVariables(const Run *before, const Run *after)
{
    setStableNames(before->variables);
    setStableNames(after->variables);
    return matchRows(before->variables, after->variables, &variableRules);
}
