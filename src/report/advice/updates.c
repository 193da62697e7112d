#include "report/advice/updates.h"

#include "report/advice/obstacles.h"

/* An update has these from its construct. */
static const char *sharedClausesOf(const Pragma *pragma)
{
    return pragma->isOpenAcc ? " async wait " : " device ";
}

static bool mayHaveEffects(const Token *bracket)
{
    for (const Token *token = bracket; token < bracket->partner; token++)
        if (isOneOf(token, " ++ -- ") || (isIdentifier(token) && isToken(token + 1, "(") && !isToken(token, "mod")))
            return true;
    return false;
}

const char *findUpdateObstacle(const Pragma *pragma)
{
    for (const Token *word = pragma->begin; word < pragma->end; word = skipToken(word)) {
        bool isShared = isOneOf(word, sharedClausesOf(pragma)) && isToken(word + 1, "(");
        if (isOneOf(word, " if self nowait depend ") || (isShared && mayHaveEffects(word + 1)))
            return keepText("would need an update, which cannot follow its `%s` clause", word->text);
    }
    bool hasRegion = pragma->kind == PRAGMA_TARGET || pragma->kind == PRAGMA_DATA;
    if ((hasRegion && pragma->lastOfRegion == pragma->end) ||
        !hasRoomAround(pragma->source, pragma->begin, pragma->lastOfRegion + 1))
        return "would need an update, and has no room for one next to it";
    return NULL;
}

static const char *clausesFrom(const Pragma *pragma, bool isBefore)
{
    const char *text = "";
    for (const Token *word = pragma->begin; word < pragma->end; word = skipToken(word))
        if (isOneOf(word, sharedClausesOf(pragma)) && (isBefore || !isToken(word, "wait")))
            text = keepText("%s %s", text, spellTokens(word, isToken(word + 1, "(") ? skipToken(word + 1) : word + 1));
    return text;
}

static void addUpdate(Fix *fix, const Pragma *pragma, bool isUpload)
{
    static const char *const heads[][2] = {{"target update from", "target update to"},
                                           {"update self", "update device"}};
    Texts items = {0};
    bool mayBeAbsent = false;
    FOR_EACH (change, fix->changes) {
        if (change->pragma != pragma || !change->isByUpdates ||
            (isUpload ? change->motion.to : change->motion.from) != COPY_ALWAYS)
            continue;
        addText(&items, spellTokens(change->item->begin, change->item->end));
        mayBeAbsent |= change->mayBeAbsent;
    }
    sortTexts(&items);
    bool isBefore = isUpload || pragma->kind == PRAGMA_EXIT;
    const char *text = keepText("%s %s(%s)%s%s", sentinelOf(pragma->source, pragma->isOpenAcc),
                                heads[pragma->isOpenAcc][isUpload], joinTexts(&items, ", "),
                                mayBeAbsent && pragma->isOpenAcc ? " if_present" : "", clausesFrom(pragma, isBefore));
    if (items.count)
        addEdit(fix, pragma->source,
                (Edit){.action = isBefore ? "insert-before" : "insert-after",
                       .line = (isBefore ? pragma->begin : pragma->lastOfRegion)->line,
                       .text = text});
    free((void *)items.at);
}

void addUpdates(Fix *fix, const Pragma *pragma)
{
    addUpdate(fix, pragma, true);
    addUpdate(fix, pragma, false);
}
