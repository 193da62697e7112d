/* The saved format. One table of fields says how a report is checked, merged and ordered. */
#include "report/view/timelines.h"
#include "report/view/view.h"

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
    COST = 0x20,      /* rows are ordered by the sum of these, the largest first */
    ORDER = 0x40,     /* and then by each of these, at most two, the smallest first */
    ADDED = 0x80,     /* since the version began, so older files lack it */
    WITH_MAX = 0x100, /* comes from the row whose MAX field, the one before it, is largest */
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
static const Field unfinishedFields[] = {{"construct", TEXT, NULL}, {"count", 0, NULL}, {"beginNs", 0, NULL}, {0}};
static const Field processFields[] = {
    {"rank", OR_NULL | ORDER, NULL}, {"startUnixUs", KEY | ORDER, NULL}, {"host", TEXT | KEY, NULL}, {"pid", KEY, NULL},
    {"program", TEXT, NULL}, {"wallNs", 0, NULL}, {"kernelNs", 0, NULL}, {"copyNs", 0, NULL}, {"overheadNs", 0, NULL},
    {"bytesToDevice", 0, NULL}, {"bytesFromDevice", 0, NULL}, {"unfinishedConstructs", 0, NULL},
    {"devices", 0, deviceFields}, {"resolutionNs", 0, NULL}, {"timeline", 0, sliceFields}, {"memory", 0, memoryFields},
    {"bytesBetweenDevices", ADDED, NULL}, {"unfinished", ADDED, unfinishedFields}, {"ending", TEXT | ADDED, NULL},
    {"signal", ADDED, NULL}, {"exitStatus", ADDED, NULL}, {"commandStatus", ADDED, NULL},
    {"avoidableWaits", ADDED, NULL}, {"aheadSavingNs", ADDED, NULL}, {"leftToLibgomp", TEXT | ADDED, NULL}, {0}};
static const Field constructFields[] = {
    {"fingerprint", TEXT | KEY, NULL}, {"kind", TEXT, NULL}, {"file", TEXT | OR_NULL, NULL},
    {"line", OR_NULL | ORDER, NULL}, {"function", TEXT | OR_NULL, NULL}, {"site", TEXT, NULL}, {"count", SUM, NULL},
    {"estimatedCount", SUM, NULL}, {"kernelNs", SUM | COST, NULL}, {"copyNs", SUM | COST, NULL},
    {"overheadNs", SUM | COST, NULL}, {"maxProcessNs", MAX, NULL},
    {"slowestProcess", TEXT | OR_NULL | ADDED | WITH_MAX, NULL}, {"bytesToDevice", SUM, NULL},
    {"bytesFromDevice", SUM, NULL}, {"bytesBetweenDevices", SUM, NULL}, {"items", TEXT | OR_NULL | ADDED, NULL},
    {"library", TEXT | OR_NULL | ADDED, NULL}, {"processes", SUM | ADDED, NULL}, {0}};
static const Field variableFields[] = {
    {"name", TEXT | KEY, NULL}, {"file", TEXT | OR_NULL | KEY, NULL}, {"line", OR_NULL | KEY | ORDER, NULL},
    {"bytesToDevice", SUM | COST, NULL}, {"bytesFromDevice", SUM | COST, NULL}, {"transfersToDevice", SUM, NULL},
    {"transfersFromDevice", SUM, NULL}, {"copyNs", SUM, NULL}, {"allocations", SUM, NULL},
    {"bytesAllocated", SUM, NULL}, {0}};
static const Field wasteFields[] = {
    {"kind", TEXT | KEY, NULL}, {"variable", TEXT | KEY, NULL}, {"construct", TEXT | KEY, NULL},
    {"direction", TEXT | OR_NULL | KEY, NULL}, {"reason", TEXT | KEY, NULL}, {"file", TEXT | OR_NULL, NULL},
    {"line", OR_NULL | ORDER, NULL}, {"bytes", SUM, NULL}, {"count", SUM, NULL}, {"timeNs", SUM | COST, NULL},
    {"fix", TEXT, NULL}, {"outOf", SUM | ADDED, NULL}, {"fixId", TEXT | KEY | ADDED, NULL}, {0}};
static const Field editFields[] = {
    {"action", TEXT, NULL}, {"file", TEXT, NULL}, {"line", 0, NULL}, {"lastLine", 0, NULL}, {"text", TEXT, NULL}, {0}};
static const Field fixFields[] = {
    {"id", TEXT | KEY, NULL}, {"file", TEXT | OR_NULL, NULL}, {"line", OR_NULL | ORDER, NULL},
    {"function", TEXT | OR_NULL, NULL}, {"advice", TEXT, NULL}, {"savedNs", SUM | COST, NULL},
    {"savedBytes", SUM, NULL}, {"wasteNs", SUM | COST, NULL}, {"isUpperBound", MAX, NULL}, {"processes", SUM, NULL},
    {"edits", 0, editFields}, {0}};
static const Field hostRegionFields[] = {
    {"fingerprint", TEXT | KEY, NULL}, {"reason", TEXT | KEY, NULL}, {"file", TEXT | OR_NULL, NULL},
    {"line", OR_NULL | ORDER, NULL}, {"function", TEXT | OR_NULL, NULL}, {"site", TEXT, NULL},
    {"count", SUM | COST, NULL}, {0}};
static const Field lists[] = {
    {"constructs", 0, constructFields}, {"variables", 0, variableFields}, {"waste", 0, wasteFields},
    {"fixes", ADDED, fixFields}, {"hostRegions", 0, hostRegionFields}, {"processes", 0, processFields}, {0}};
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
    if (!value)
        return field->rules & ADDED;
    if (field->members)
        return json_is_array(value);
    if (json_is_null(value))
        return field->rules & OR_NULL;
    return field->rules & TEXT ? json_is_string(value) : json_is_integer(value) && json_integer_value(value) >= 0;
}

static void checkObject(const json_t *object, const Field *fields, const char *path, const char *owner)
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

void checkReport(const json_t *report, const char *path)
{
    if (strcmp(textIn(report, "format"), FORMAT_NAME) != 0)
        errx(EXIT_FAILURE, "%s is not a Ferry report: it lacks \"format\": \"%s\"", path, FORMAT_NAME);
    if (!hasNumber(report, "version"))
        errx(EXIT_FAILURE, "%s is a damaged report: its \"version\" is not a number", path);
    if (numberIn(report, "version") != FORMAT_VERSION)
        errx(EXIT_FAILURE, "%s has format version %lld, and this Ferry reads version %d", path,
             numberIn(report, "version"), FORMAT_VERSION);
    checkObject(report, lists, path, "the report");
}

void checkPieces(const json_t *pieces, const char *list, const char *path)
{
    if (!json_is_array(pieces))
        errx(EXIT_FAILURE, "%s is a damaged report: \"%s\" in processes is not valid JSON", path, list);
    for (size_t at = 0; at < json_array_size(pieces); at++)
        checkObject(json_array_get(pieces, at), strcmp(list, "memory") == 0 ? memoryFields : sliceFields, path, list);
}

json_t *loadReport(const char *path)
{
    json_t *report = loadAbridged(path, 1);
    checkReport(report, path);
    return report;
}

static const Field *fieldsOf(const char *name)
{
    const Field *list = lists;
    while (strcmp(list->name, name) != 0)
        list++;
    return list->members;
}

/* The caller frees it. No text in a report has a control character, so those keep the parts apart. */
static char *identityOf(const json_t *row, const Field *fields)
{
    char *identity = NULL;
    size_t size;
    FILE *stream = open_memstream(&identity, &size);
    for (const Field *field = fields; stream && field->name; field++) {
        const json_t *part = field->rules & KEY ? json_object_get(row, field->name) : NULL;
        if (json_is_string(part))
            fprintf(stream, "%s\n", json_string_value(part));
        else if (json_is_integer(part))
            fprintf(stream, "%lld\n", json_integer_value(part));
        else if (field->rules & KEY)
            fputc('\t', stream);
    }
    if (!stream || fclose(stream) != 0)
        errx(EXIT_FAILURE, "out of memory");
    return identity;
}

static void combineRows(json_t *into, const json_t *row, const Field *fields)
{
    for (const Field *field = fields; field->name; field++) {
        if (!(field->rules & (SUM | MAX)) || !hasNumber(row, field->name))
            continue;
        json_int_t present = numberIn(into, field->name);
        json_int_t result = numberIn(row, field->name);
        bool overflows = (field->rules & SUM) && __builtin_add_overflow(present, result, &result);
        if (overflows)
            errx(EXIT_FAILURE, "the reports are damaged: the sum of \"%s\" overflows", field->name);
        if (result <= present)
            continue;
        json_object_set_new_nocheck(into, field->name, json_integer(result));
        if (field[1].rules & WITH_MAX)
            json_object_set_new(into, field[1].name, json_pack("O?", json_object_get(row, field[1].name)));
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

void setRows(json_t *report, const char *list, json_t *rows)
{
    json_object_set_new(report, list, takeValues(rows));
}

json_t *beginMerge(void)
{
    json_t *merge = json_object();
    for (const Field *list = lists; list->name; list++)
        json_object_set_new(merge, list->name, json_object());
    return merge;
}

bool sharesProcess(const json_t *merge, const json_t *report)
{
    bool isShared = false;
    size_t at;
    json_t *process;
    json_array_foreach (listIn(report, "processes"), at, process) {
        char *identity = identityOf(process, processFields);
        isShared |= json_object_get(json_object_get(merge, "processes"), identity) != NULL;
        free(identity);
    }
    return isShared;
}

/* Which process was slowest can be told only before its rows are added to others'. */
static void nameOnlyProcess(const json_t *report)
{
    const json_t *processes = listIn(report, "processes");
    if (json_array_size(processes) != 1)
        return;
    char *text = nameOfProcess(json_array_get(processes, 0));
    json_t *name = json_string(text);
    size_t at;
    json_t *construct;
    json_array_foreach (listIn(report, "constructs"), at, construct) {
        json_object_set(construct, "slowestProcess", name);
        json_object_set_new(construct, "processes", json_integer(1));
    }
    json_decref(name);
    free(text);
}

void addToMerge(json_t *merge, const json_t *report)
{
    nameOnlyProcess(report);
    for (const Field *list = lists; list->name; list++) {
        size_t at;
        json_t *row;
        json_array_foreach (listIn(report, list->name), at, row)
            mergeRow(json_object_get(merge, list->name), list->name, row);
    }
}

static SortKey placeInOrder(const json_t *row, const void *fields)
{
    SortKey key = {0};
    size_t count = 1;
    for (const Field *field = fields; field->name; field++) {
        if (field->rules & COST)
            key.parts[0] -= figureIn(row, field->name);
        if ((field->rules & ORDER) && count < COUNT_OF(key.parts))
            key.parts[count++] = hasNumber(row, field->name) ? figureIn(row, field->name) : -1;
    }
    return key;
}

/* A process that ran the same construct, and did not find that fix, may need the copies that it takes away. */
static void withholdDisputedEdits(const json_t *report)
{
    json_t *ranIn = json_object(), *fixes = json_object(), *row;
    size_t at;
    json_array_foreach (listIn(report, "constructs"), at, row)
        json_object_set(ranIn, textIn(row, "fingerprint"), row);
    json_array_foreach (listIn(report, "fixes"), at, row)
        json_object_set(fixes, textIn(row, "id"), row);
    json_array_foreach (listIn(report, "waste"), at, row) {
        json_t *fix = json_object_get(fixes, textIn(row, "fixId"));
        if (!fix ||
            numberIn(json_object_get(ranIn, textIn(row, "construct")), "processes") <= numberIn(fix, "processes"))
            continue;
        if (json_array_size(listIn(fix, "edits"))) {
            char *advice =
                formatText("%s. There is no directive, as the processes that ran this disagree", textIn(fix, "advice"));
            json_object_update_new(
                fix, json_pack("{ss s[] si si}", "advice", advice, "edits", "savedNs", 0, "savedBytes", 0));
            free(advice);
        }
        json_object_set(row, "fix", json_object_get(fix, "advice"));
    }
    json_decref(ranIn);
    json_decref(fixes);
}

json_t *finishMerge(json_t *merge)
{
    json_t *report = createReport();
    for (const Field *list = lists; list->name; list++)
        setRows(report, list->name, json_incref(json_object_get(merge, list->name)));
    withholdDisputedEdits(report);
    for (const Field *list = lists; list->name; list++)
        sortRows(listIn(report, list->name), placeInOrder, list->members);
    json_decref(merge);
    return report;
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
            if (list->members == processFields)
                writeProcess(row, stream);
            else
                json_dumpf(row, stream, JSON_COMPACT);
        }
        fputc(']', stream);
    }
    fputs("}\n", stream);
}
