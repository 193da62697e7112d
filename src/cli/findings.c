#include "cli/findings.h"

#include "check/view/results.h"
#include "cli/commands.h"
#include "tools/rank.h"
#include "tools/saved.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void writeResults(const json_t *results, FILE *stream)
{
    json_dumpf(results, stream, JSON_INDENT(2));
    fputc('\n', stream);
}

bool saveFindings(const Outputs *outputs, const json_t *results)
{
    bool isJsonSaved = saveOutput(outputs, OUTPUT_FINDINGS, outputs->rank, writeResults, results);
    bool isSarifSaved = saveOutput(outputs, OUTPUT_SARIF, outputs->rank, writeSarif, results);
    return isJsonSaved && isSarifSaved;
}

bool holdsFindings(const json_t *saved)
{
    return textField(saved, "format") && strcmp(textField(saved, "format"), RESULTS_FORMAT) == 0;
}

/* In `ferry show --json f.*.json` the option takes the first match, and rank 0's findings would be lost. A merge can be
 * made again from its parts. */
static void requireNoRunLost(const Outputs *outputs)
{
    Destination destination;
    if (!findOutput(outputs, OUTPUT_FINDINGS, &destination) || destination.isStream ||
        !holdsSaved(&destination, OUTPUT_FINDINGS))
        return;
    json_t *old = loadSaved(destination.name);
    bool isMerge = json_is_true(json_object_get(old, "merged"));
    json_decref(old);
    if (!isMerge)
        errx(EXIT_FAILURE, "will not replace %s, which holds the findings of a run; name another file, or remove it",
             destination.name);
}

int showFindings(json_t *first, const Outputs *asked)
{
    if (asked->names[OUTPUT_PAGE])
        exit(usageError("%s holds findings, which have no page; --sarif writes them for a viewer", asked->inputs[0]));
    Outputs outputs = {.inputs = asked->inputs, .rank = NO_RANK};
    outputs.names[OUTPUT_FINDINGS] = asked->names[OUTPUT_REPORT];
    outputs.names[OUTPUT_SARIF] = asked->names[OUTPUT_SARIF];
    requireSafeOutputs(&outputs);
    requireNoRunLost(&outputs);
    json_t *results = createResults(true, NO_RANK);
    json_object_set_new(results, "merged", json_true());
    for (char *const *path = outputs.inputs; *path; path++) {
        json_t *saved = path == outputs.inputs ? first : loadSaved(*path);
        requireResults(saved, *path);
        mergeResults(results, saved);
        json_decref(saved);
    }
    if (!numberField(results, "launches") && !json_array_size(json_object_get(results, "failures")))
        addRemark(results, "failures", "no kernel was checked");
    giveVerdict(results, false);
    bool isSaved = saveFindings(&outputs, results);
    printResults(results, chooseSummaryStream(&outputs));
    json_decref(results);
    return isSaved ? EXIT_SUCCESS : EXIT_FAILURE;
}
