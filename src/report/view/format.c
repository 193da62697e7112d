/* The saved format. One table of fields says how a report is checked, merged and ordered. */
#include "report/view/view.h"
#include "support/base.h"
#include "tools/saved.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT_NAME "ferry-report"
/* Fields may be added within a version. Nothing else changes without a new one. */
enum { FORMAT_VERSION = 1 };

enum {
    TEXT = 0x1, /* otherwise a whole number that is not negative, or a list if it has members */
    OR_NULL = 0x2,
    KEY = 0x4, /* rows that agree in all of these are merged */
    SUM = 0x8,
    MAX = 0x10,
    COST = 0x20,  /* rows are ordered by the sum of these, the largest first */
    ORDER = 0x40, /* and then by each of these, the smallest first */
};

typedef struct Field {
    const char *name;
    unsigned rules;
    const struct Field *members;
} Field;

/* clang-format off */
static const Field sliceFields[] = {
    {"device", 0, NULL}, {"queue", 0, NULL}, {"construct", TEXT, NULL}, {"beginNs", 0, NULL}, {"endNs", 0, NULL},
    {"kernelNs", 0, NULL}, {"copyNs", 0, NULL}, {"count", 0, NULL}, {0}};
static const Field memoryFields[] = {
    {"device", 0, NULL}, {"beginNs", 0, NULL}, {"endNs", 0, NULL}, {"peakBytes", 0, NULL}, {"bytes", 0, NULL}, {0}};
static const Field deviceFields[] = {
    {"number", 0, NULL}, {"name", TEXT, NULL}, {"peakBytes", 0, NULL}, {"startupNs", 0, NULL}, {0}};
static const Field processFields[] = {
    {"rank", OR_NULL | ORDER, NULL}, {"startUnixUs", KEY | ORDER, NULL}, {"host", TEXT | KEY, NULL}, {"pid", KEY, NULL},
    {"program", TEXT, NULL}, {"wallNs", 0, NULL}, {"kernelNs", 0, NULL}, {"copyNs", 0, NULL}, {"overheadNs", 0, NULL},
    {"bytesToDevice", 0, NULL}, {"bytesFromDevice", 0, NULL}, {"unfinishedConstructs", 0, NULL},
    {"devices", 0, deviceFields}, {"resolutionNs", 0, NULL}, {"timeline", 0, sliceFields}, {"memory", 0, memoryFields},
    {0}};
static const Field constructFields[] = {
    {"fingerprint", TEXT | KEY, NULL}, {"kind", TEXT, NULL}, {"file", TEXT | OR_NULL, NULL},
    {"line", OR_NULL | ORDER, NULL}, {"function", TEXT | OR_NULL, NULL}, {"site", TEXT, NULL}, {"count", SUM, NULL},
    {"estimatedCount", SUM, NULL}, {"kernelNs", SUM | COST, NULL}, {"copyNs", SUM | COST, NULL},
    {"overheadNs", SUM | COST, NULL}, {"maxProcessNs", MAX, NULL}, {"bytesToDevice", SUM, NULL},
    {"bytesFromDevice", SUM, NULL}, {"bytesBetweenDevices", SUM, NULL}, {0}};
static const Field variableFields[] = {
    {"name", TEXT | KEY, NULL}, {"file", TEXT | OR_NULL | KEY, NULL}, {"line", OR_NULL | KEY | ORDER, NULL},
    {"bytesToDevice", SUM | COST, NULL}, {"bytesFromDevice", SUM | COST, NULL}, {"transfersToDevice", SUM, NULL},
    {"transfersFromDevice", SUM, NULL}, {"copyNs", SUM, NULL}, {"allocations", SUM, NULL},
    {"bytesAllocated", SUM, NULL}, {0}};
static const Field wasteFields[] = {
    {"kind", TEXT | KEY, NULL}, {"variable", TEXT | KEY, NULL}, {"construct", TEXT | KEY, NULL},
    {"direction", TEXT | OR_NULL | KEY, NULL}, {"reason", TEXT | KEY, NULL}, {"file", TEXT | OR_NULL, NULL},
    {"line", OR_NULL | ORDER, NULL}, {"bytes", SUM, NULL}, {"count", SUM, NULL}, {"timeNs", SUM | COST, NULL},
    {"fix", TEXT, NULL}, {0}};
static const Field hostRegionFields[] = {
    {"fingerprint", TEXT | KEY, NULL}, {"reason", TEXT | KEY, NULL}, {"file", TEXT | OR_NULL, NULL},
    {"line", OR_NULL | ORDER, NULL}, {"function", TEXT | OR_NULL, NULL}, {"site", TEXT, NULL},
    {"count", SUM | COST, NULL}, {0}};
static const Field lists[] = {
    {"constructs", 0, constructFields}, {"variables", 0, variableFields}, {"waste", 0, wasteFields},
    {"hostRegions", 0, hostRegionFields}, {"processes", 0, processFields}, {0}};
/* clang-format on */

json_t *createReport(void)
{
    json_t *report = json_pack("{ss si}", "format", FORMAT_NAME, "version", FORMAT_VERSION);
    for (const Field *list = lists; list->name; list++)
        json_object_set_new(report, list->name, json_array());
    return report;
}

static bool isWellTyped(const json_t *value, const Field *field)
{
    if (field->members)
        return json_is_array(value);
    if (json_is_null(value))
        return field->rules & OR_NULL;
    return field->rules & TEXT ? json_is_string(value) : json_is_integer(value) && json_integer_value(value) >= 0;
}

static void checkObject(json_t *object, const Field *fields, const char *path, const char *owner)
{
    for (const Field *field = fields; field->name; field++) {
        json_t *value = json_object_get(object, field->name);
        if (!isWellTyped(value, field))
            errx(EXIT_FAILURE, "%s is a damaged report: \"%s\" in %s %s", path, field->name, owner,
                 !value                ? "is missing"
                 : field->members      ? "is not a list"
                 : field->rules & TEXT ? "is not text"
                                       : "is not a count");
        for (size_t at = 0; field->members && at < json_array_size(value); at++)
            checkObject(json_array_get(value, at), field->members, path, field->name);
    }
}

json_t *loadReport(const char *path)
{
    json_t *report = loadSaved(path);
    if (strcmp(textIn(report, "format"), FORMAT_NAME) != 0)
        errx(EXIT_FAILURE, "%s is not a Ferry report: it lacks \"format\": \"%s\"", path, FORMAT_NAME);
    if (numberIn(report, "version") != FORMAT_VERSION)
        errx(EXIT_FAILURE, "%s has format version %lld, and this Ferry reads version %d", path,
             numberIn(report, "version"), FORMAT_VERSION);
    checkObject(report, lists, path, "the report");
    return report;
}

static const Field *fieldsOf(const char *name)
{
    const Field *list = lists;
    while (strcmp(list->name, name) != 0)
        list++;
    return list->members;
}

/* The caller frees it. */
static char *identityOf(const json_t *row, const Field *fields)
{
    json_t *parts = json_array();
    for (const Field *field = fields; field->name; field++)
        if (field->rules & KEY)
            json_array_append(parts, json_object_get(row, field->name));
    char *identity = json_dumps(parts, JSON_COMPACT);
    if (!identity)
        errx(EXIT_FAILURE, "out of memory");
    json_decref(parts);
    return identity;
}

static void combineRows(json_t *into, const json_t *row, const Field *fields)
{
    for (const Field *field = fields; field->name; field++) {
        json_int_t present = numberIn(into, field->name);
        json_int_t result = numberIn(row, field->name);
        if ((field->rules & SUM) && __builtin_add_overflow(present, result, &result))
            errx(EXIT_FAILURE, "the reports are damaged: the sum of \"%s\" overflows", field->name);
        if ((field->rules & SUM) || ((field->rules & MAX) && result > present))
            json_object_set_new(into, field->name, json_integer(result));
    }
}

void mergeRow(json_t *rows, const char *list, const json_t *row)
{
    const Field *fields = fieldsOf(list);
    char *identity = identityOf(row, fields);
    json_t *present = json_object_get(rows, identity);
    if (present)
        combineRows(present, row, fields);
    else
        json_object_set_new(rows, identity, json_copy((json_t *)row));
    free(identity);
}

/* An object of the rows that the two reports have in a list. */
static json_t *mergeList(const json_t *report, const json_t *other, const char *list)
{
    json_t *rows = json_object();
    size_t at;
    json_t *row;
    json_array_foreach (json_object_get(report, list), at, row)
        mergeRow(rows, list, row);
    json_array_foreach (json_object_get(other, list), at, row)
        mergeRow(rows, list, row);
    return rows;
}

bool sharesProcess(const json_t *report, const json_t *other)
{
    json_t *rows = mergeList(report, other, "processes");
    size_t distinct = json_object_size(rows);
    json_decref(rows);
    return distinct <
           json_array_size(json_object_get(report, "processes")) + json_array_size(json_object_get(other, "processes"));
}

void setRows(json_t *report, const char *list, json_t *rows)
{
    json_t *array = json_array();
    const char *identity;
    json_t *row;
    json_object_foreach (rows, identity, row)
        json_array_append(array, row);
    json_object_set_new(report, list, array);
    json_decref(rows);
}

void mergeReport(json_t *report, const json_t *other)
{
    for (const Field *list = lists; list->name; list++)
        setRows(report, list->name, mergeList(report, other, list->name));
}

static double placeInOrder(const json_t *row, const Field *field)
{
    return json_is_null(json_object_get(row, field->name)) ? -1 : (double)numberIn(row, field->name);
}

static int compareRows(const void *left, const void *right, void *context)
{
    const json_t *first = *(json_t *const *)left;
    const json_t *second = *(json_t *const *)right;
    double excess = 0;
    for (const Field *field = context; field->name; field++)
        if (field->rules & COST)
            excess += (double)numberIn(second, field->name) - (double)numberIn(first, field->name);
    for (const Field *field = context; field->name && excess == 0; field++)
        if (field->rules & ORDER)
            excess = placeInOrder(first, field) - placeInOrder(second, field);
    return (excess > 0) - (excess < 0);
}

void sortReport(json_t *report)
{
    for (const Field *list = lists; list->name; list++) {
        json_t *array = json_object_get(report, list->name);
        size_t count = json_array_size(array);
        json_t **rows = (json_t **)calloc(count + 1, sizeof *rows);
        if (!rows)
            errx(EXIT_FAILURE, "out of memory");
        for (size_t at = 0; at < count; at++)
            rows[at] = json_incref(json_array_get(array, at));
        qsort_r((void *)rows, count, sizeof *rows, compareRows, (void *)list->members);
        for (size_t at = 0; at < count; at++)
            json_array_set_new(array, at, rows[at]);
        free((void *)rows);
    }
}

/* One row a line, which suits grep and diff, and keeps a long timeline small. */
void writeJson(const json_t *report, FILE *stream)
{
    fprintf(stream, "{\"format\": \"%s\", \"version\": %d", FORMAT_NAME, FORMAT_VERSION);
    for (const Field *list = lists; list->name; list++) {
        fprintf(stream, ",\n\"%s\": [", list->name);
        size_t at;
        json_t *row;
        json_array_foreach (json_object_get(report, list->name), at, row) {
            fputs(at ? ",\n  " : "\n  ", stream);
            json_dumpf(row, stream, JSON_COMPACT);
        }
        fputc(']', stream);
    }
    fputs("}\n", stream);
}
