/* The results as text. */
#include "check/view/results.h"

#include "tools/text.h"

#include <stdlib.h>
#include <string.h>

void listRelatedPlaces(const json_t *finding, RelatedPlace places[RELATED_PLACE_COUNT])
{
    const char *side = textField(finding, "movedTo");
    bool isToHost = side && strcmp(side, "host") == 0;
    bool isRegion = strcmp(textField(finding, "kind"), "missing-wait") != 0 &&
                    strcmp(textField(finding, "kind"), "outlived-map") != 0;
    places[0] = (RelatedPlace){isRegion ? "in the region" : "in the construct", json_object_get(finding, "region")};
    places[1] = (RelatedPlace){"the deferred construct is", json_object_get(finding, "deferred")};
    places[2] = (RelatedPlace){"put on the device", json_object_get(finding, "mapped")};
    places[3] = (RelatedPlace){isToHost ? "last copied to the host" : "last copied to the device",
                               json_object_get(finding, "moved")};
    places[4] = (RelatedPlace){"released", json_object_get(finding, "released")};
}

const char *wordRanks(const json_t *finding)
{
    const json_t *ranks = json_object_get(finding, "ranks");
    size_t count = json_array_size(ranks);
    const char *text = count == 1 ? "rank" : "ranks";
    for (size_t first = 0, last; first < count; first = last + 1) {
        uint64_t lowest = (uint64_t)json_integer_value(json_array_get(ranks, first));
        for (last = first; last + 1 < count; last++)
            if ((uint64_t)json_integer_value(json_array_get(ranks, last + 1)) != lowest + (last + 1 - first))
                break;
        text = keepText("%s%s %zu", text, first ? "," : "", lowest);
        if (last > first)
            text = keepText("%s-%zu", text, lowest + (last - first));
    }
    return count ? text : NULL;
}

/* `lead` ends in a space, unless it is empty. `preposition` comes before a line. */
static void printPlace(const char *lead, const char *preposition, const json_t *place, FILE *stream)
{
    const char *file = textField(place, "file"), *function = textField(place, "function");
    json_int_t line = numberField(place, "line");
    if (!file && !function)
        return;
    fprintf(stream, "    %s", lead);
    if (file)
        fprintf(stream, "%s%s:%lld%s", preposition, file, line, function ? " " : "");
    else if (line)
        fprintf(stream, "%sline %lld ", preposition, line);
    fprintf(stream, "%s%s\n", function && (file || line || *preposition) ? "in " : "", function ? function : "");
}

static void printFinding(const json_t *finding, FILE *stream)
{
    fprintf(stream, "ferry check: %s: %s: %s\n", textField(finding, "severity"), textField(finding, "kind"),
            textField(finding, "message"));
    if (wordRanks(finding))
        fprintf(stream, "    on %s\n", wordRanks(finding));
    size_t at;
    const json_t *place;
    json_array_foreach (json_object_get(finding, "stack"), at, place)
        printPlace(at ? "called from " : "", at ? "" : "at ", place, stream);
    RelatedPlace related[RELATED_PLACE_COUNT];
    listRelatedPlaces(finding, related);
    for (at = 0; at < RELATED_PLACE_COUNT; at++)
        printPlace(keepText("%s ", related[at].lead), "at ", related[at].place, stream);
    fprintf(stream, "    fix: %s\n\n", textField(finding, "fix"));
}

static const char *counted(json_int_t count, const char *noun, const char *ending)
{
    return keepText("%lld %s%s", count, noun, count == 1 ? "" : ending);
}

static void printCounts(const json_t *results, FILE *stream)
{
    json_int_t errors = numberField(results, "errors");
    const char *warnings = counted(numberField(results, "warnings"), "warning", "s");
    size_t excused = json_array_size(json_object_get(results, "excused"));
    fputs("ferry check: ", stream);
    if (json_is_integer(json_object_get(results, "rank")))
        fprintf(stream, "rank %lld: ", numberField(results, "rank"));
    /* A run that has failed must not look clean. */
    if (errors || json_is_true(json_object_get(results, "passed")))
        fprintf(stream, "%s and %s", counted(errors, "error", "s"), warnings);
    else
        fprintf(stream, "not passed, with %s", warnings);
    if (excused)
        fprintf(stream, ", besides %zu suppressed or in the baseline", excused);
    fprintf(stream, "; %lld of %s watched byte by byte\n", numberField(results, "watchedLaunches"),
            counted(numberField(results, "launches"), "launch", "es"));
}

/* In one piece, so that the lines of several ranks do not mix. */
void printResults(const json_t *results, FILE *stream)
{
    char *text = NULL;
    size_t size = 0, at;
    FILE *whole = open_memstream(&text, &size);
    const json_t *each;
    if (!whole)
        return;
    json_array_foreach (json_object_get(results, "findings"), at, each)
        printFinding(each, whole);
    json_array_foreach (json_object_get(results, "failures"), at, each)
        fprintf(whole, "ferry check: failed: %s\n", json_string_value(each));
    printCounts(results, whole);
    json_array_foreach (json_object_get(results, "notes"), at, each)
        fprintf(whole, "ferry check: note: %s\n", json_string_value(each));
    if (fclose(whole) == 0)
        fwrite(text, 1, size, stream);
    free(text);
}
