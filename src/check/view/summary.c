#include "check/view/finding.h"

#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 1 };

static const char *textOf(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static json_int_t numberOf(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* Without debug information only the message tells findings apart. */
static char *foldingKey(const json_t *finding)
{
    bool hasLine = !json_is_null(json_object_get(finding, "line"));
    json_t *parts = json_pack("[O,O,O,O,O]", json_object_get(finding, "kind"), json_object_get(finding, "severity"),
                              json_object_get(finding, "variable"), json_object_get(finding, "line"),
                              json_object_get(finding, hasLine ? "file" : "message"));
    char *key = json_dumps(parts, JSON_COMPACT);
    json_decref(parts);
    return key;
}

static json_t *readFindings(FILE *journal, const char *ferryLibraries)
{
    static CheckFinding finding;
    json_t *findings = json_array(), *seen = json_object();
    while (fread(&finding, sizeof finding, 1, journal) == 1 && finding.cause < CAUSE_COUNT) {
        json_t *described = describeFinding(&finding, ferryLibraries);
        char *key = foldingKey(described);
        if (!json_object_get(seen, key))
            json_array_append(findings, described);
        json_object_set_new(seen, key, described);
        free(key);
    }
    json_decref(seen);
    return findings;
}

static json_t *notesOn(const json_t *findings, const Counters *counters)
{
    json_t *notes = json_array();
    size_t at, unplaced = 0;
    const json_t *finding;
    json_array_foreach (findings, at, finding)
        unplaced += json_is_null(json_object_get(finding, "line"));
    const struct {
        bool applies;
        const char *text;
    } possible[] = {
        {unplaced > 0, "compile with -g to see lines and variables"},
        {counters->launches == 0 && !json_array_size(findings),
         "no kernel ran on a device; the program needs -fopenmp-targets=x86_64-pc-linux-gnu"},
        {counters->hostFallbacks > 0, "some regions found no device code, and ran on the host unchecked"},
        {counters->unifiedProcesses > 0, "with unified_shared_memory, only oversized-map and leak are looked for"},
        {counters->stoppedProcesses > 0, "the program was stopped at an access that a real device could not carry out"},
        {counters->lostFindings > 0, "some findings could not be written to the temporary directory, and are lost"},
        {!counters->isPrecise && counters->launches > 0 && !counters->unifiedProcesses,
         "only --precise watches every access of every launch, and follows the host for long after one; without it, "
         "a lone out-of-bounds, uninitialized or stale read can go unseen in a long loop or a long run"},
    };
    for (at = 0; at < COUNT_OF(possible); at++)
        if (possible[at].applies)
            json_array_append_new(notes, json_string(possible[at].text));
    return notes;
}

json_t *buildCheckReport(FILE *journal, const Counters *counters, const char *ferryLibraries)
{
    json_t *findings = readFindings(journal, ferryLibraries);
    size_t at, errors = 0;
    const json_t *finding;
    json_array_foreach (findings, at, finding)
        errors += strcmp(textOf(finding, "severity"), "error") == 0;
    return json_pack("{s:s,s:i,s:s,s:I,s:I,s:I,s:I,s:o,s:o}", "format", "ferry-check", "version", FORMAT_VERSION,
                     "level", counters->isPrecise ? "precise" : "default", "errors", (json_int_t)errors, "warnings",
                     (json_int_t)(json_array_size(findings) - errors), "launches", (json_int_t)counters->launches,
                     "watchedLaunches", (json_int_t)counters->watchedLaunches, "notes", notesOn(findings, counters),
                     "findings", findings);
}

static void printPlace(const char *lead, const json_t *place, FILE *stream)
{
    if (!json_is_object(place))
        return;
    const char *function = textOf(place, "function");
    fprintf(stream, "    %s %s:%lld%s%s\n", lead, textOf(place, "file"), numberOf(place, "line"),
            function ? " in " : "", function ? function : "");
}

static void printFinding(const json_t *finding, FILE *stream)
{
    fprintf(stream, "ferry check: %s: %s: %s\n", textOf(finding, "severity"), textOf(finding, "kind"),
            textOf(finding, "message"));
    size_t at;
    const json_t *place;
    json_array_foreach (json_object_get(finding, "stack"), at, place)
        printPlace(at ? "called from" : "at", place, stream);
    const char *side = textOf(finding, "movedTo");
    printPlace("in the region at", json_object_get(finding, "region"), stream);
    printPlace("put on the device at", json_object_get(finding, "mapped"), stream);
    printPlace(side && strcmp(side, "host") == 0 ? "last copied to the host at" : "last copied to the device at",
               json_object_get(finding, "moved"), stream);
    printPlace("released at", json_object_get(finding, "released"), stream);
    fprintf(stream, "    fix: %s\n\n", textOf(finding, "fix"));
}

static const char *plural(json_int_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}

void printCheckReport(const json_t *report, FILE *stream)
{
    size_t at;
    const json_t *each;
    json_array_foreach (json_object_get(report, "findings"), at, each)
        printFinding(each, stream);
    json_int_t errors = numberOf(report, "errors"), warnings = numberOf(report, "warnings");
    json_int_t launches = numberOf(report, "launches");
    fprintf(stream, "ferry check: %lld error%s and %lld warning%s; %lld of %lld launch%s watched byte by byte\n",
            errors, plural(errors, "s"), warnings, plural(warnings, "s"), numberOf(report, "watchedLaunches"), launches,
            plural(launches, "es"));
    json_array_foreach (json_object_get(report, "notes"), at, each)
        fprintf(stream, "ferry check: note: %s\n", json_string_value(each));
}
