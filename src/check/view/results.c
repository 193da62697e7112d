#include "check/view/results.h"

#include "tools/rank.h"
#include "tools/text.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 1 };

json_t *packText(const char *text)
{
    if (!text)
        return json_null();
    char *clean = formatText("%s", text);
    cleanText(clean);
    json_t *packed = json_string(clean);
    free(clean);
    return packed;
}

json_t *createResults(bool isPrecise, int rank)
{
    return json_pack("{s:s,s:i,s:s,s:o,s:b,s:i,s:i,s:i,s:i,s:[],s:[],s:[],s:[]}", "format", RESULTS_FORMAT, "version",
                     FORMAT_VERSION, "level", isPrecise ? "precise" : "default", "rank",
                     rank == NO_RANK ? json_null() : json_integer(rank), "passed", false, "errors", 0, "warnings", 0,
                     "launches", 0, "watchedLaunches", 0, "failures", "notes", "findings", "excused");
}

static bool haveSame(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

/* Without debug information only the message tells findings apart. */
static bool isRepeatOf(const json_t *first, const json_t *finding)
{
    return haveSame(first, finding, "line") && haveSame(first, finding, "kind") &&
           haveSame(first, finding, "severity") && haveSame(first, finding, "variable") &&
           haveSame(first, finding, numberField(first, "line") ? "file" : "message");
}

static void addRanks(json_t *finding, const json_t *added)
{
    if (!json_is_array(json_object_get(finding, "ranks")))
        json_object_set_new(finding, "ranks", json_array());
    json_t *ranks = json_object_get(finding, "ranks"), *rank;
    size_t each;
    json_array_foreach (added, each, rank) {
        size_t at = json_array_size(ranks);
        while (at > 0 && json_integer_value(json_array_get(ranks, at - 1)) > json_integer_value(rank))
            at--;
        if (at == 0 || !json_equal(json_array_get(ranks, at - 1), rank))
            json_array_insert(ranks, at, rank);
    }
}

void addFinding(json_t *results, const char *list, json_t *finding)
{
    size_t at;
    json_t *first;
    json_array_foreach (json_object_get(results, list), at, first) {
        if (isRepeatOf(first, finding)) {
            addRanks(first, json_object_get(finding, "ranks"));
            json_decref(finding);
            return;
        }
    }
    json_array_append_new(json_object_get(results, list), finding);
}

void addRemark(json_t *results, const char *list, const char *sentence)
{
    json_t *sentences = json_object_get(results, list), *added = packText(sentence), *each;
    size_t at;
    bool isRepeat = false;
    json_array_foreach (sentences, at, each)
        isRepeat |= json_equal(each, added);
    if (!isRepeat)
        json_array_append(sentences, added);
    json_decref(added);
}

void moveExcused(json_t *results)
{
    json_t *findings = json_object_get(results, "findings");
    for (size_t at = 0; at < json_array_size(findings);) {
        if (!textField(json_array_get(findings, at), "excusedBy")) {
            at++;
            continue;
        }
        json_array_append(json_object_get(results, "excused"), json_array_get(findings, at));
        json_array_remove(findings, at);
    }
}

void giveVerdict(json_t *results, bool isStrict)
{
    const json_t *findings = json_object_get(results, "findings"), *finding;
    size_t at, errors = 0;
    json_array_foreach (findings, at, finding)
        errors += strcmp(textField(finding, "severity"), "error") == 0;
    size_t warnings = json_array_size(findings) - errors;
    if (isStrict && warnings && !errors)
        addRemark(results, "failures", "with --strict, warnings fail the check");
    json_object_set_new(results, "errors", json_integer((json_int_t)errors));
    json_object_set_new(results, "warnings", json_integer((json_int_t)warnings));
    json_object_set_new(results, "passed",
                        json_boolean(!errors && !json_array_size(json_object_get(results, "failures"))));
}

static void requireFindings(const json_t *saved, const char *list, const char *path)
{
    static const char *const required[] = {"kind", "severity", "message", "fix"};
    size_t at;
    const json_t *finding;
    json_array_foreach (json_object_get(saved, list), at, finding)
        for (size_t key = 0; key < COUNT_OF(required); key++)
            if (!textField(finding, required[key]))
                errx(EXIT_FAILURE, "%s is damaged: entry %zu of \"%s\" has no \"%s\"", path, at + 1, list,
                     required[key]);
}

void requireResults(const json_t *saved, const char *path)
{
    const char *format = textField(saved, "format");
    if (!format || strcmp(format, RESULTS_FORMAT) != 0)
        errx(EXIT_FAILURE, "%s does not hold findings, as `ferry check --json` saves them", path);
    if (numberField(saved, "version") != FORMAT_VERSION)
        errx(EXIT_FAILURE, "%s has version %lld of the findings' format, and this Ferry reads only version %d", path,
             numberField(saved, "version"), FORMAT_VERSION);
    if (!json_is_array(json_object_get(saved, "findings")))
        errx(EXIT_FAILURE, "%s is damaged: it has no list of \"findings\"", path);
    requireFindings(saved, "findings", path);
    requireFindings(saved, "excused", path);
}

void mergeResults(json_t *results, const json_t *saved)
{
    static const char *const sums[] = {"launches", "watchedLaunches"};
    static const char *const findingLists[] = {"findings", "excused"}, *const sentenceLists[] = {"failures", "notes"};
    for (size_t key = 0; key < 2; key++) {
        uint64_t sum = (uint64_t)numberField(results, sums[key]) + (uint64_t)numberField(saved, sums[key]);
        json_object_set_new(results, sums[key], json_integer((json_int_t)sum));
        size_t at;
        json_t *each;
        json_array_foreach (json_object_get(saved, findingLists[key]), at, each)
            addFinding(results, findingLists[key], json_incref(each));
        json_array_foreach (json_object_get(saved, sentenceLists[key]), at, each)
            if (json_is_string(each))
                addRemark(results, sentenceLists[key], json_string_value(each));
    }
    if (!haveSame(results, saved, "level"))
        json_object_set_new(results, "level", json_string("default"));
}
