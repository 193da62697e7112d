#include "report/advice/rewriting.h"

const char *sentinelOf(const Source *source, bool isOpenAcc)
{
    return keepText("%s%s", source->isFortran ? "!$" : "#pragma ", isOpenAcc ? "acc" : "omp");
}

const Change *changeOf(const ListedItem *item, const Changes *changes)
{
    const Change *found = NULL;
    FOR_EACH (change, *changes)
        found = change->item == item ? change : found;
    return found;
}

static const char *headInOpenAcc(PragmaKind kind, Motion motion)
{
    if (motion.to)
        return motion.from ? "copy(" : "copyin(";
    return motion.from ? "copyout(" : kind == PRAGMA_EXIT ? "delete(" : "create(";
}

void addClauseHeads(Texts *heads, PragmaKind kind, bool isOpenAcc, Motion motion)
{
    if (motion.isRemoved)
        return;
    if (isOpenAcc) {
        addText(heads, headInOpenAcc(kind, motion));
        return;
    }
    if (motion.to == motion.from) {
        const char *bare = kind == PRAGMA_EXIT ? "map(release: " : "map(alloc: ";
        addText(heads, motion.to == COPY_ALWAYS ? "map(always, tofrom: " : motion.to ? "map(tofrom: " : bare);
        return;
    }
    if (motion.to)
        addText(heads, motion.to == COPY_ALWAYS ? "map(always, to: " : "map(to: ");
    if (motion.from)
        addText(heads, motion.from == COPY_ALWAYS ? "map(always, from: " : "map(from: ");
}

/* Adds to `list` the changed items that now belong in a clause with that head. */
static void addChangedItems(Texts *list, const Pragma *pragma, const Changes *changes, const char *head)
{
    FOR_EACH (item, pragma->items) {
        const Change *change = changeOf(item, changes);
        Texts heads = {0};
        if (change)
            addClauseHeads(&heads, pragma->kind, pragma->isOpenAcc, change->motion);
        if (hasText(&heads, head))
            addText(list, spellTokens(item->begin, item->end));
        free((void *)heads.at);
    }
}

/* The clause without its changed items. Empty if it has no others. */
static const char *rewriteClause(const Pragma *pragma, const Token *clause, const Changes *changes)
{
    Texts kept = {0};
    const Token *list = NULL;
    FOR_EACH (item, pragma->items) {
        list = item->clause == clause && !list ? item->begin : list;
        if (item->clause == clause && !changeOf(item, changes))
            addText(&kept, spellTokens(item->begin, item->end));
    }
    const char *text = "";
    if (!list)
        text = spellTokens(clause, clause[1].partner > clause ? clause[1].partner + 1 : clause + 1);
    else if (kept.count)
        text = keepText("%s%s%s)", spellTokens(clause, list), list->followsSpace ? " " : "", joinTexts(&kept, ", "));
    free((void *)kept.at);
    return text;
}

const char *rewritePragma(const Pragma *pragma, const Changes *changes)
{
    const char *text = sentinelOf(pragma->source, pragma->isOpenAcc);
    bool isNeeded = pragma->kind == PRAGMA_TARGET;
    for (const Token *word = pragma->begin + 1; word < pragma->end; word = skipToken(word)) {
        const char *clause = isIdentifier(word) ? rewriteClause(pragma, word, changes) : "";
        isNeeded |= *clause && (listsItems(pragma, word) || isOneOf(word, " use_device_ptr use_device_addr default "));
        text = *clause ? keepText("%s %s", text, clause) : text;
    }
    Texts heads = {0};
    FOR_EACH (item, pragma->items)
        if (changeOf(item, changes))
            addClauseHeads(&heads, pragma->kind, pragma->isOpenAcc, changeOf(item, changes)->motion);
    FOR_EACH (head, heads) {
        Texts list = {0};
        addChangedItems(&list, pragma, changes, *head);
        text = keepText("%s %s%s)", text, *head, joinTexts(&list, ", "));
        free((void *)list.at);
    }
    free((void *)heads.at);
    return isNeeded || heads.count ? text : "";
}
