/* The results in SARIF 2.1.0, which code hosts and editors show beside the source. */
#include "check/view/results.h"

#include "tools/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ROOT_ID "SRCROOT"

/* `root` is the working directory, with a slash at its end. */

static const char *encodePath(const char *path)
{
    char *encoded = formatText("%*s", 3 * (int)strlen(path), ""), *end = encoded;
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        end += sprintf(end, *at < 0x80 && (isalnum(*at) || strchr("/-._~", *at)) ? "%c" : "%%%02X", *at);
    const char *kept = keepText("%.*s", (int)(end - encoded), encoded);
    free(encoded);
    return kept;
}

/* A lone brace would begin a placeholder. */
static json_t *packMessage(const char *text)
{
    const char *escaped = "";
    for (size_t length; text[length = strcspn(text, "{}")]; text += length + 1)
        escaped = keepText("%s%.*s%c", escaped, (int)length + 1, text, text[length]);
    return json_pack("{s:s+}", "text", escaped, text);
}

/* A code host can show only a path that is relative to the checkout. */
static json_t *packArtifact(const char *file, const char *root)
{
    if (strncmp(file, root, strlen(root)) == 0)
        file += strlen(root);
    if (*file == '/')
        return json_pack("{s:s+}", "uri", "file://", encodePath(file));
    return json_pack("{s:s,s:s}", "uri", encodePath(file), "uriBaseId", ROOT_ID);
}

/* Null if nothing is known. A finding has the fields of a place too. */
static json_t *packLocation(const json_t *place, const char *root)
{
    const char *file = textField(place, "file"), *function = textField(place, "function");
    json_int_t line = numberField(place, "line");
    json_t *region = file && line > 0 ? json_pack("{s:I}", "startLine", line) : NULL;
    json_t *physical =
        file ? json_pack("{s:o,s:o*}", "artifactLocation", packArtifact(file, root), "region", region) : NULL;
    json_t *logical = function ? json_pack("[{s:s,s:s}]", "name", function, "kind", "function") : NULL;
    return physical || logical ? json_pack("{s:o*,s:o*}", "physicalLocation", physical, "logicalLocations", logical)
                               : NULL;
}

static json_t *packRelatedLocations(const json_t *finding, const char *root)
{
    RelatedPlace related[RELATED_PLACE_COUNT];
    listRelatedPlaces(finding, related);
    json_t *locations = json_array();
    for (size_t at = 0; at < RELATED_PLACE_COUNT; at++) {
        json_t *location = packLocation(related[at].place, root);
        if (!location)
            continue;
        json_object_set_new(location, "id", json_integer((json_int_t)at + 1));
        json_object_set_new(location, "message", packMessage(keepText("%s here", related[at].lead)));
        json_array_append_new(locations, location);
    }
    return locations;
}

static json_t *packStacks(const json_t *finding, const char *root)
{
    json_t *frames = json_array();
    size_t at;
    const json_t *place;
    json_array_foreach (json_object_get(finding, "stack"), at, place)
        json_array_append_new(frames, json_pack("{s:o*}", "location", packLocation(place, root)));
    if (json_array_size(frames))
        return json_pack("[{s:o}]", "frames", frames);
    json_decref(frames);
    return NULL;
}

static json_t *packResult(const json_t *finding, const char *root)
{
    const char *ranks = wordRanks(finding), *excuse = textField(finding, "excusedBy");
    const char *text = keepText("%s%s%s. Fix: %s.", textField(finding, "message"), ranks ? ", on " : "",
                                ranks ? ranks : "", textField(finding, "fix"));
    bool isError = strcmp(textField(finding, "severity"), "error") == 0;
    json_t *suppressions =
        excuse ? json_pack("[{s:s,s:s}]", "kind", "external", "justification", excuse) : json_array();
    return json_pack("{s:s,s:s,s:o,s:[o*],s:o,s:o*,s:o,s:{s:s*,s:O*}}", "ruleId", textField(finding, "kind"), "level",
                     isError ? "error" : "warning", "message", packMessage(text), "locations",
                     packLocation(finding, root), "relatedLocations", packRelatedLocations(finding, root), "stacks",
                     packStacks(finding, root), "suppressions", suppressions, "properties", "variable",
                     textField(finding, "variable"), "ranks", json_object_get(finding, "ranks"));
}

static json_t *packTool(void)
{
    json_t *rules = json_array();
    for (const Kind *kind = findingKinds; kind->name; kind++)
        json_array_append_new(rules, json_pack("{s:s,s:o}", "id", kind->name, "shortDescription",
                                               packMessage(keepText("%s.", kind->summary))));
    return json_pack("{s:{s:s,s:s,s:o}}", "driver", "name", "ferry check", "version", FERRY_VERSION, "rules", rules);
}

static json_t *packInvocation(const json_t *results)
{
    static const char *const lists[] = {"failures", "notes"}, *const levels[] = {"error", "note"};
    json_t *notifications = json_array();
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        size_t at;
        const json_t *sentence;
        json_array_foreach (json_object_get(results, lists[list]), at, sentence)
            json_array_append_new(notifications, json_pack("{s:s,s:o}", "level", levels[list], "message",
                                                           packMessage(json_string_value(sentence))));
    }
    return json_pack("{s:b,s:o}", "executionSuccessful", !json_array_size(json_object_get(results, "failures")),
                     "toolExecutionNotifications", notifications);
}

void writeSarif(const json_t *results, FILE *stream)
{
    static const char *const lists[] = {"findings", "excused"};
    char *directory = get_current_dir_name();
    const char *root = keepText("%s/", directory && strcmp(directory, "/") != 0 ? directory : "");
    free(directory);
    json_t *packed = json_array();
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        size_t at;
        const json_t *finding;
        json_array_foreach (json_object_get(results, lists[list]), at, finding)
            json_array_append_new(packed, packResult(finding, root));
    }
    json_t *log =
        json_pack("{s:s,s:s,s:[{s:o,s:[o],s:{s:{s:s+}},s:o}]}", "$schema",
                  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
                  "version", "2.1.0", "runs", "tool", packTool(), "invocations", packInvocation(results),
                  "originalUriBaseIds", ROOT_ID, "uri", "file://", encodePath(root), "results", packed);
    json_dumpf(log, stream, JSON_INDENT(2));
    fputc('\n', stream);
    json_decref(log);
}
