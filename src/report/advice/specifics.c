#include "report/advice/specifics.h"

#include "report/advice/symbols.h"
#include "tools/fortran.h"

static bool beginsGeneric(const Token *statement, const char *name)
{
    bool isOperator = isToken(statement + 1, "operator") && isToken(statement + 3, ".");
    const Token *own = isOperator ? statement + 4 : isToken(statement + 2, "(") ? statement[2].partner : statement + 1;
    return isToken(statement, "interface") && own && isToken(own, name);
}

/* A pointer to a procedure, or a dummy procedure. */
static bool declaresUnknownProcedure(const Token *statement, const Token *end, const char *name)
{
    return isToken(statement, "procedure") && isToken(statement + 1, "(") && findToken(statement, end, name) < end &&
           findToken(statement, end, "deferred") == end;
}

static void addSpecifics(Texts *specifics, const Source *source, const char *name)
{
    bool isInGeneric = false;
    FOR_EACH_STATEMENT (statement, source->begin, source->end) {
        const Token *end = endOfStatement(statement);
        bool listsSpecifics = (isInGeneric && findToken(statement, end, "procedure") < end) ||
                              (isToken(statement, "final") && isSameText(name, UNNAMED));
        if (declaresUnknownProcedure(statement, end, name))
            addText(specifics, "?"); /* which is found nowhere */
        const Token *arrow = isToken(statement, "generic") ? findToken(statement, end, "=>") : end;
        for (const Token *token = arrow + 1; token < end && isToken(arrow - 1, name); token += 2) {
            size_t count = specifics->count;
            if (!isToken(token, name))
                addSpecifics(specifics, source, token->text);
            if (specifics->count == count)
                addText(specifics, token->text);
        }
        for (const Token *token = statement; (listsSpecifics || isToken(statement, "procedure")) && token < end;
             token++)
            if (listsSpecifics ? isOneOf(token + 1, " , " END_TOKEN " ")
                               : isToken(token - 1, "=>") && isToken(token - 2, name))
                addText(specifics, token->text);
        for (const Token *token = statement; isToken(statement, "use") && token < end; token++)
            if (isToken(token, name) && isToken(token + 1, "=>") && filesWithFunction(token[2].text)->count)
                addText(specifics, token[2].text);
        isInGeneric = (isInGeneric && listsSpecifics) || beginsGeneric(statement, name);
    }
}

/* Every array and intrinsic function is asked about, so most names must be spared a search through the whole program.
 */
static bool mayHaveSpecifics(const Source *source, const char *name)
{
    void **isRead = keptValue("bindings %p", (const void *)source);
    for (const Token *statement = *isRead ? source->end : source->begin; statement < source->end;
         statement = endOfStatement(statement) + 1)
        if (isOneOf(statement, " procedure generic interface final use "))
            for (const Token *token = statement; token < endOfStatement(statement); token++)
                if (!isToken(statement, "use") || isToken(token + 1, "=>"))
                    *keptValue("binding %s", token->text) = (void *)token;
    *isRead = (void *)source;
    return *keptValue("binding %s", name);
}

const Texts *specificsOf(const char *name)
{
    Texts **specifics = (Texts **)keptValue("specifics %s", name);
    if (!*specifics) {
        *specifics = KEEP_NEW(Texts);
        const Texts *files = fortranFiles();
        FOR_EACH (file, *files)
            if (readSource(*file) && mayHaveSpecifics(readSource(*file), name))
                addSpecifics(*specifics, readSource(*file), name);
    }
    return *specifics;
}
