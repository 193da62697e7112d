#include "tools/wording.h"

#include "dialect/names.h"
#include "support/memory.h"
#include "tools/text.h"

#include <ctype.h>
#include <string.h>

enum { READABLE_LENGTH = 32 };

static const char *keepAndFree(char *text)
{
    const char *kept = keepText("%s", text);
    free(text);
    return kept;
}

const char *inLowerCase(const char *text)
{
    char *lower = copyText(text);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return keepAndFree(lower);
}

/* In flang's symbols, capitals part the names: M before a module's, F a host's, P a procedure's and E a variable's. */
static const char *lastPartOfSymbol(const char *symbol, char mark)
{
    const char *part = strncmp(symbol, "_Q", 2) == 0 ? strrchr(symbol, mark) : NULL;
    return part && islower((unsigned char)part[1]) ? part + 1 : symbol;
}

static const char *withoutTemplateArguments(const char *name)
{
    char *shorter = allocZeroed(strlen(name) + 1, sizeof "<...>");
    char *end = shorter;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        if (depth == 0 && strncmp(at, "operator", strlen("operator")) == 0) {
            stpcpy(end, at);
            break;
        }
        if (depth == 0 && *at == '<')
            end = stpcpy(end, "<...>");
        else if (depth == 0)
            *end++ = *at;
        depth += (*at == '<') - (*at == '>' && depth > 0);
    }
    return keepAndFree(shorter);
}

const char *wordFunction(const char *name)
{
    if (strcmp(name, "_QQmain") == 0)
        return "main program";
    return strlen(name) > READABLE_LENGTH && strchr(name, '<') ? withoutTemplateArguments(name)
                                                               : keepText("%s", lastPartOfSymbol(name, 'P'));
}

const char *wordItem(const char *item, bool isFortran)
{
    char *plain = copyText(lastPartOfSymbol(item, 'E'));
    char *end = plain;
    for (const char *at = plain; *at;) {
        size_t length = 0;
        while (isNameCharacter(at[length]))
            length++;
        size_t digits = strspn(at, "0123456789");
        bool hasKind = isFortran && digits && length == digits + 2 && at[digits] == '_' && strchr("48", at[digits + 1]);
        size_t kept = hasKind ? digits : maxSize(length, 1);
        end = (char *)memmove(end, at, kept) + kept;
        at += maxSize(length, 1);
    }
    *end = '\0';
    return keepAndFree(plain);
}

const char *withoutSection(const char *item)
{
    return keepText("%.*s", SPAN_ARGUMENTS(variableOfItem((Span){item, (int)strlen(item)})));
}

const char *lastIdentifier(const char *variable)
{
    const char *begin = variable + strlen(variable);
    while (begin > variable && isNameCharacter(begin[-1]))
        begin--;
    return begin;
}
