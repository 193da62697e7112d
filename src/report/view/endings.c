/* The part of a sheet that says which processes did not end well, and what they were running. */
#include "report/view/figures.h"
#include "report/view/sheet.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { SCREEN_ENDINGS = 3, PAGE_ENDINGS = 10, NAMED_CONSTRUCTS = 3, SHELL_SIGNAL_BASE = 128 };

static void appendSignal(char **text, json_int_t number)
{
    const char *name = number < NSIG ? sigabbrev_np((int)number) : NULL;
    if (name)
        appendText(text, "SIG%s", name);
    else
        appendText(text, "signal %lld", number);
}

static bool endsBy(const json_t *process, const char *ending)
{
    return strcmp(textIn(process, "ending"), ending) == 0;
}

/* Null if there is nothing to say. Only its parent learns a process's status, so of the others less is known. */
static char *describeManner(const json_t *process)
{
    char *text = NULL;
    if (endsBy(process, "signal")) {
        text = formatText("was killed by ");
        appendSignal(&text, numberIn(process, "signal"));
    } else if (numberIn(process, "exitStatus")) {
        text = formatText("exited with status %lld", numberIn(process, "exitStatus"));
    } else if (endsBy(process, "abrupt")) {
        text = formatText("ended abruptly, by a signal, _exit or exec,");
    } else if (endsBy(process, "unknown")) {
        text = formatText("was not seen to exit; it was last heard of");
    } else if (json_array_size(listIn(process, "unfinished"))) {
        text = formatText("exited");
    }
    return text;
}

static void appendRunning(char **text, const Run *run, const json_t *process)
{
    const json_t *unfinished = listIn(process, "unfinished");
    size_t count = json_array_size(unfinished);
    if (!count)
        appendText(text, ", outside any construct");
    for (size_t at = 0; at < minSize(count, NAMED_CONSTRUCTS); at++) {
        const json_t *each = json_array_get(unfinished, at);
        char *construct = describeConstruct(run, textIn(each, "construct"));
        double ns = figureIn(process, "wallNs") - figureIn(each, "beginNs");
        appendText(text, "%s %s", at ? " and" : ", during", construct);
        if (ns > 0)
            appendText(text, " (running for %s)", asTime(ns).text);
        free(construct);
    }
    if (count > NAMED_CONSTRUCTS)
        appendText(text, " and %zu more", count - NAMED_CONSTRUCTS);
}

/* One row for the processes that ended alike: the first of them to end, which is the likeliest cause of the rest. */
static json_t *groupEndings(const Run *run)
{
    json_t *groups = json_object();
    size_t at;
    json_t *process;
    json_array_foreach (run->processes, at, process) {
        char *manner = describeManner(process);
        if (!manner)
            continue;
        char *key = formatText("%s %s", manner, textIn(json_array_get(listIn(process, "unfinished"), 0), "construct"));
        if (!json_object_get(groups, key))
            json_object_set_new(groups, key, json_object());
        json_t *group = json_object_get(groups, key);
        double earliness = -(figureIn(process, "startUnixUs") + figureIn(process, "wallNs") / 1000);
        if (!numberIn(group, "count") || earliness > figureIn(group, "earliness")) {
            setFigure(group, "earliness", earliness);
            json_object_set(group, "process", process);
        }
        json_object_set_new(group, "count", json_integer(numberIn(group, "count") + 1));
        setText(group, "manner", manner);
        free(key);
    }
    json_t *rows = takeValues(groups);
    sortByFigure(rows, "earliness");
    return rows;
}

static void addEnding(Sheet *sheet, const Run *run, const json_t *group, const char *prefix)
{
    const json_t *process = json_object_get(group, "process");
    bool isAlone = json_array_size(run->processes) == 1 && !hasNumber(process, "rank");
    char *text = formatText("%s %s after %s", isAlone ? "The program" : textIn(process, "name"),
                            textIn(group, "manner"), asTime(figureIn(process, "wallNs")).text);
    appendRunning(&text, run, process);
    if (numberIn(group, "count") > 1)
        appendText(&text, ". It was the first of %s that ended so", asCount(figureIn(group, "count")).text);
    addSentence(sheet, hasFailed(process) ? "alerts" : "notes", "%s%s.", prefix, text);
    free(text);
}

static void addCommandStatus(Sheet *sheet, const Run *run, const char *prefix)
{
    json_int_t status = 0;
    for (size_t at = 0; at < json_array_size(run->processes) && !status; at++)
        status = numberIn(json_array_get(run->processes, at), "commandStatus");
    if (!status)
        return;
    char *text = formatText("%sThe command ended with status %lld", prefix, status);
    if (status > SHELL_SIGNAL_BASE && status < SHELL_SIGNAL_BASE + NSIG) {
        appendText(&text, ", which is how a shell reports ");
        appendSignal(&text, status - SHELL_SIGNAL_BASE);
    }
    addSentence(sheet, "alerts", "%s.", text);
    free(text);
}

void addEndings(Sheet *sheet, const Run *run, const char *prefix)
{
    json_t *groups = groupEndings(run);
    size_t count = json_array_size(groups);
    size_t limit = sheet->isForPage ? PAGE_ENDINGS : sheet->showsAll ? count : SCREEN_ENDINGS;
    for (size_t at = 0; at < minSize(count, limit); at++)
        addEnding(sheet, run, json_array_get(groups, at), prefix);
    if (count > limit)
        addSentence(sheet, "alerts", "%sOther processes ended in %zu more ways, which `ferry show --all` lists.",
                    prefix, count - limit);
    addCommandStatus(sheet, run, prefix);
    json_decref(groups);
}
