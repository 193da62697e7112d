#include "report/view/run.h"

#include "report/view/figures.h"

#include <stdlib.h>
#include <string.h>

enum { NAMED_PROGRAMS = 3 };

/* "solver.c:12", or the best that is known without -g. */
static char *labelOf(const json_t *row, const char *fileName)
{
    json_int_t line = numberIn(row, "line");
    if (!line)
        return formatText("%s", textIn(row, "site"));
    return formatText("%s:%lld", *fileName ? fileName : textIn(row, "function"), line);
}

char *nameOfProcess(const json_t *process)
{
    if (hasNumber(process, "rank"))
        return formatText("rank %lld", numberIn(process, "rank"));
    return formatText("%s (%lld)", textIn(process, "program"), numberIn(process, "pid"));
}

/* The path without its first directory, or null. */
static const char *shorten(const char *path)
{
    const char *slash = strchr(path, '/');
    return slash ? slash + 1 : NULL;
}

static void collectFiles(json_t *paths, const json_t *rows)
{
    size_t at;
    json_t *row;
    json_array_foreach (rows, at, row) {
        if (*textIn(row, "file"))
            json_object_set_new(paths, textIn(row, "file"), json_null());
        collectFiles(paths, listIn(row, "edits"));
    }
}

static json_t *nameFiles(const json_t *report)
{
    json_t *names = json_object();
    const char *listName;
    json_t *list;
    json_object_foreach ((json_t *)report, listName, list)
        collectFiles(names, list);
    json_t *filesEndingIn = json_object();
    const char *path;
    json_t *unused;
    json_object_foreach (names, path, unused)
        for (const char *end = path; end; end = shorten(end))
            json_object_set_new(filesEndingIn, end, json_integer(numberIn(filesEndingIn, end) + 1));
    json_object_foreach (names, path, unused) {
        const char *name = path;
        while (shorten(name) && numberIn(filesEndingIn, shorten(name)) == 1)
            name = shorten(name);
        json_object_set_new(names, path, json_string(name));
    }
    json_decref(filesEndingIn);
    return names;
}

json_t *withPlaces(const Run *run, const json_t *rows)
{
    json_t *placed = copyRows(rows);
    size_t at;
    json_t *row;
    json_array_foreach (placed, at, row) {
        const char *fileName = textIn(run->fileNames, textIn(row, "file"));
        json_object_set_new(row, "fileName", json_string(fileName));
        setText(row, "place", labelOf(row, fileName));
    }
    return placed;
}

Run openRun(const json_t *report)
{
    Run run = {.report = report,
               .fileNames = nameFiles(report),
               .byFingerprint = json_object(),
               .processes = copyRows(listIn(report, "processes")),
               .totals = totalsOf(report)};
    run.constructs = withPlaces(&run, listIn(report, "constructs"));
    run.variables = withPlaces(&run, listIn(report, "variables"));
    run.hostRegions = withPlaces(&run, listIn(report, "hostRegions"));
    size_t at;
    json_t *row;
    json_array_foreach (run.constructs, at, row) {
        setFigure(row, "totalNs", totalNsOf(row));
        json_object_set(run.byFingerprint, textIn(row, "fingerprint"), row);
    }
    json_array_foreach (run.processes, at, row) {
        setText(row, "name", nameOfProcess(row));
        setFigure(row, "totalNs", totalNsOf(row));
        setFigure(row, "peakBytes", (double)peakBytesOf(row));
    }
    return run;
}

void closeRun(Run *run)
{
    json_t *parts[] = {run->fileNames,   run->constructs, run->byFingerprint, run->variables,
                       run->hostRegions, run->processes,  run->totals};
    for (size_t at = 0; at < COUNT_OF(parts); at++)
        json_decref(parts[at]);
}

char *describeConstruct(const Run *run, const char *fingerprint)
{
    const json_t *row = json_object_get(run->byFingerprint, fingerprint);
    const char *function = textIn(row, "function");
    if (!row)
        return formatText("an unknown construct");
    return formatText("%s at %s%s%s", textIn(row, "kind"), textIn(row, "place"), *function ? " in " : "", function);
}

char *describeRun(const Run *run)
{
    size_t count = json_array_size(run->processes);
    char *text = formatText("%s", count ? "" : "nothing was recorded");
    json_t *programs = json_object();
    for (size_t at = 0; at < count && json_object_size(programs) <= NAMED_PROGRAMS; at++) {
        const char *program = textIn(json_array_get(run->processes, at), "program");
        if (!json_object_get(programs, program))
            appendText(&text, "%s%s", at ? ", " : "", json_object_size(programs) < NAMED_PROGRAMS ? program : "others");
        json_object_set_new(programs, program, json_null());
    }
    json_decref(programs);
    const json_t *first = json_array_get(run->processes, 0);
    if (count > 1)
        appendText(&text, ", %zu processes", count);
    else if (hasNumber(first, "rank"))
        appendText(&text, ", %s", textIn(first, "name"));
    return text;
}
