/* --baseline: the findings of a saved run are known, and only others count. Code moves between runs, so a finding that
 * is not on its old line may be one that was elsewhere in its function. Each old finding excuses at most one. */
#include "check/view/results.h"

#include "tools/saved.h"

#include <string.h>

/* Those that have excused nothing yet. */
static json_t *known;

void readBaseline(const char *path)
{
    json_t *saved = loadSaved(path), *all = createResults(false, 0);
    requireResults(saved, path);
    known = known ? known : json_array();
    /* The files of several ranks repeat each other. */
    json_object_set(all, "findings", known);
    mergeResults(all, saved);
    size_t at;
    json_t *finding;
    json_array_foreach (json_object_get(saved, "excused"), at, finding)
        addFinding(all, "findings", json_incref(finding));
    json_decref(all);
    json_decref(saved);
}

static bool isSameText(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Each checkout has a directory of its own. */
static const char *fileNameOf(const json_t *finding)
{
    return textField(finding, "file") ? basename(textField(finding, "file")) : NULL;
}

static bool isSameFinding(const json_t *old, const json_t *finding, bool needsSameLine)
{
    if (!isSameText(textField(old, "kind"), textField(finding, "kind")) ||
        !isSameText(fileNameOf(old), fileNameOf(finding)))
        return false;
    /* The first files of this format have no functions, and lack the names of some Fortran variables. */
    bool isComplete = json_object_get(old, "function");
    if ((isComplete || textField(old, "variable")) &&
        !isSameText(textField(old, "variable"), textField(finding, "variable")))
        return false;
    if (isComplete && !isSameText(textField(old, "function"), textField(finding, "function")))
        return false;
    return !needsSameLine || numberField(old, "line") == numberField(finding, "line");
}

static void excuseKnown(json_t *results, bool needsSameLine)
{
    size_t each;
    json_t *finding;
    json_array_foreach (json_object_get(results, "findings"), each, finding) {
        size_t at = 0;
        while (at < json_array_size(known) && !isSameFinding(json_array_get(known, at), finding, needsSameLine))
            at++;
        if (at == json_array_size(known))
            continue;
        json_array_remove(known, at);
        json_object_set_new(finding, "excusedBy", json_string("baseline"));
    }
    moveExcused(results);
}

void applyBaseline(json_t *results)
{
    excuseKnown(results, true);
    excuseKnown(results, false);
}
