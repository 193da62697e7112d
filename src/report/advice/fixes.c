#include "report/advice/fixes.h"

#include "report/advice/updates.h"
#include "tools/fortran.h"

enum { FIXED_FORM_WIDTH = 72, FREE_FORM_WIDTH = 120 };

Fix *findFix(Recording *run, Place place, const char *before, const char *after)
{
    Fix **fix = (Fix **)keptValue("fix %p %u %s %s %s %s", (void *)run, place.line, place.file ? place.file : "",
                                  place.file || !place.function ? "" : place.function, before, after);
    if (!*fix) {
        *PUSH(run->fixes) = *fix = KEEP_NEW(Fix);
        **fix = (Fix){.place = place, .before = before, .after = after};
    }
    return *fix;
}

const char *adviceOf(const Fix *fix)
{
    const char *advice = keepText("%s%s%s", fix->before, joinTexts(&fix->names, " and "), fix->after);
    if (!fix->stillCopied.count)
        return advice;
    return keepText("%s. Copies of %s stay, for what the host may do at %s", advice,
                    joinTexts(&fix->stillCopied, " and "), joinTexts(&fix->hostUses, " and "));
}

void addEdit(Fix *fix, const Source *source, Edit edit)
{
    size_t width = source->isFixedForm ? FIXED_FORM_WIDTH : FREE_FORM_WIDTH;
    edit.file = source->path;
    edit.lastLine = edit.lastLine ? edit.lastLine : edit.line;
    while (source->isFortran && strlen(edit.text) > width) {
        const char *text = edit.text;
        const char *space = memrchr(text, ' ', width - strlen(" &"));
        if (!space || space <= text + strlen("!$omp& "))
            break;
        edit.text = keepText("%.*s%s", (int)(space - text), text, source->isFixedForm ? "" : " &");
        *PUSH(fix->edits) = edit;
        edit.text = keepText("%.*s&%s", (int)strlen("!$omp"), text, space);
        if (isSameText(edit.action, "replace"))
            edit = (Edit){"insert-after", edit.file, edit.lastLine, edit.lastLine, edit.text};
    }
    *PUSH(fix->edits) = edit;
}

static void addRewriting(Fix *fix, const Pragma *pragma, const Changes *changes)
{
    const Source *source = pragma->source;
    const char *text = rewritePragma(pragma, changes);
    addEdit(fix, source, (Edit){*text ? "replace" : "remove", NULL, pragma->begin->line, pragma->end->line, text});
    if (!*text && source->isFortran && pragma->kind == PRAGMA_DATA)
        addEdit(fix, source,
                (Edit){"remove", NULL, statementOf(pragma->lastOfRegion)->line, pragma->lastOfRegion->line, ""});
}

/* A data region ends after whatever is put after its last statement. */
static void moveEndToLast(Fix *fix, size_t regionEditCount)
{
    size_t first = regionEditCount;
    while (first > 0 && isSameText(fix->edits.at[first - 1].action, "insert-after"))
        first--;
    for (size_t moved = first; moved < regionEditCount; moved++) {
        Edit edit = fix->edits.at[first];
        memmove(fix->edits.at + first, fix->edits.at + first + 1, (fix->edits.count - first - 1) * sizeof edit);
        fix->edits.at[fix->edits.count - 1] = edit;
    }
}

/* Each change is sound by itself, so a directive that two fixes change has the same new text in both. */
static void turnChangesIntoEdits(const Recording *run)
{
    Changes rewritten = {0};
    FOR_EACH (fix, run->fixes)
        FOR_EACH (change, (*fix)->changes)
            if (!change->isByUpdates)
                *PUSH(rewritten) = *change;
    FOR_EACH (each, run->fixes) {
        Fix *fix = *each;
        size_t regionEditCount = fix->edits.count;
        bool isRewritten = false;
        FOR_EACH (change, fix->changes) { /* which are in the order of their directives */
            isRewritten |= !change->isByUpdates;
            if (change + 1 < fix->changes.at + fix->changes.count && change[1].pragma == change->pragma)
                continue;
            if (isRewritten)
                addRewriting(fix, change->pragma, &rewritten);
            addUpdates(fix, change->pragma);
            isRewritten = false;
        }
        moveEndToLast(fix, regionEditCount);
    }
    free(rewritten.at);
}

static int compareChanges(const void *left, const void *right)
{
    const Pragma *one = ((const Change *)left)->pragma, *other = ((const Change *)right)->pragma;
    int order = strcmp(one->source->path, other->source->path);
    return order ? order : compareAddresses((uintptr_t)one->begin, (uintptr_t)other->begin);
}

/* Ranks that establish the same fix must word it alike, or their reports would not merge it. */
static void putInOrder(Fix *fix)
{
    sortTexts(&fix->names);
    sortTexts(&fix->stillCopied);
    sortTexts(&fix->hostUses);
    if (fix->changes.count)
        qsort(fix->changes.at, fix->changes.count, sizeof(Change), compareChanges);
}

void advise(Recording *run)
{
    adviseKeeping(run);
    adviseTrimming(run);
    FOR_EACH (fix, run->fixes)
        putInOrder(*fix);
    turnChangesIntoEdits(run);
}
