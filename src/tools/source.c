#include "tools/source.h"

#include "tools/places.h"
#include "tools/text.h"
#include "tools/wording.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>

enum { FIXED_CONTINUATION_COLUMN = 6, FIXED_LAST_COLUMN = 72 };

typedef struct {
    Source *source;
    VECTOR(Token) tokens;
    const char *line;
    unsigned lineNumber;
    bool isContinued;    /* the line before ended in & or \ */
    bool isInDirective;  /* of C's preprocessor */
    bool keepsDirective; /* it is OpenMP's */
    bool isInComment;
    char openQuote;
} Scanner;

static void addToken(Scanner *scanner, const char *at, const char *text)
{
    bool followsSpace = at == scanner->line || isspace((unsigned char)at[-1]);
    if (!scanner->isInDirective || scanner->keepsDirective)
        *PUSH(scanner->tokens) = (Token){text, scanner->lineNumber, at - scanner->line + 1, followsSpace, NULL};
}

/* The end counts as a part of the statement's last line. */
static void endStatement(Scanner *scanner)
{
    Token last = scanner->tokens.at[scanner->tokens.count - 1];
    if (*last.text && !isToken(&last, END_TOKEN))
        *PUSH(scanner->tokens) = (Token){END_TOKEN, last.line, last.column + strlen(last.text), false, NULL};
}

static const char *skipSpace(const char *at)
{
    return at + strspn(at, " \t\r\f\n");
}

static size_t measureToken(const char *at, bool isFortran)
{
    static const char *const pairs[] = {"::", "->", "=>", "==", "!=", "/=", "<=", ">=", "++", "--",
                                        "+=", "-=", "*=", "&&", "||", "|=", "&=", "^=", "%="};
    size_t length = 0;
    bool isNumber = isdigit((unsigned char)*at);
    while (isNameCharacter(at[length]) || (isNumber && !isFortran && (at[length] == '\'' || at[length] == '.')))
        length++;
    for (size_t pair = 0; !length && pair < COUNT_OF(pairs); pair++)
        length = strncmp(at, pairs[pair], 2) == 0 ? 2 : 0;
    return maxSize(length, 1);
}

/* Takes one token, or one character of a literal. */
static const char *scanToken(Scanner *scanner, const char *at)
{
    bool isFortran = scanner->source->isFortran;
    if (scanner->openQuote) {
        if (*at == scanner->openQuote)
            scanner->openQuote = '\0';
        return at + 1 + (!isFortran && *at == '\\' && at[1]);
    }
    if (isspace((unsigned char)*at))
        return at + 1;
    size_t length = measureToken(at, isFortran);
    const char *text = keepText("%.*s", (int)length, at);
    addToken(scanner, at, isFortran ? inLowerCase(text) : text);
    if (*at == '"' || *at == '\'')
        scanner->openQuote = *at;
    return at + length;
}

static const char *afterWord(const char *at, const char *word)
{
    size_t length = strlen(word);
    return at && strncmp(skipSpace(at), word, length) == 0 ? skipSpace(at) + length : NULL;
}

static void scanCLine(Scanner *scanner)
{
    const char *at = scanner->line;
    if (!scanner->isContinued && !scanner->isInComment && afterWord(at, "#")) {
        const char *clauses = afterWord(afterWord(afterWord(at, "#"), "pragma"), "omp");
        scanner->isInDirective = true;
        scanner->keepsDirective = clauses;
        addToken(scanner, skipSpace(at), OPENMP_TOKEN);
        at = clauses ? clauses : at;
    }
    scanner->isContinued = false;
    while (*at && !scanner->isContinued) {
        bool isCode = !scanner->isInComment && !scanner->openQuote;
        if (*at == '\\' && !*skipSpace(at + 1)) {
            scanner->isContinued = true;
        } else if (isCode && strncmp(at, "//", 2) == 0) {
            break;
        } else if (!scanner->openQuote && strncmp(at, isCode ? "/*" : "*/", 2) == 0) {
            scanner->isInComment = isCode;
            at += 2;
        } else {
            at = scanner->isInComment ? at + 1 : scanToken(scanner, at);
        }
    }
    if (scanner->isContinued)
        return;
    if (scanner->isInDirective && scanner->keepsDirective)
        endStatement(scanner);
    scanner->isInDirective = false;
    scanner->openQuote = '\0';
}

/* Gives where the line's code begins, or null if it has none. */
static const char *beginFortranLine(Scanner *scanner)
{
    const char *line = scanner->line;
    bool isFixed = scanner->source->isFixedForm;
    const char *at = skipSpace(line);
    bool isComment =
        isFixed ? strchr("cC*!", *line) || (*at == '!' && at != line + FIXED_CONTINUATION_COLUMN - 1) : *at == '!';
    bool isDirective = isComment && *at && strncasecmp(at + 1, "$omp", strlen("$omp")) == 0;
    bool isConditional = isComment && *at && at[1] == '$' && at[2] && strchr(" \t&", at[2]);
    if (!*at || *at == '#' || (isComment && !isDirective && !isConditional))
        return NULL;
    const char *code = isDirective ? at + strlen("!$omp") : isConditional ? at + strlen("!$") : at;
    bool continues = scanner->isContinued;
    if (isFixed && strcspn(line, "\t\r\n") >= FIXED_CONTINUATION_COLUMN) {
        continues = !strchr(" 0", line[FIXED_CONTINUATION_COLUMN - 1]);
        code = continues ? line + FIXED_CONTINUATION_COLUMN : code;
    }
    if (continues)
        return !isFixed && *skipSpace(code) == '&' ? skipSpace(code) + 1 : code;
    endStatement(scanner);
    scanner->openQuote = '\0';
    if (isDirective)
        addToken(scanner, at, OPENMP_TOKEN);
    return code;
}

static void scanFortranLine(Scanner *scanner)
{
    const char *at = beginFortranLine(scanner);
    if (!at)
        return;
    scanner->isContinued = false;
    bool isFixed = scanner->source->isFixedForm;
    while (*at && (scanner->openQuote || *at != '!') && !(isFixed && at - scanner->line >= FIXED_LAST_COLUMN)) {
        if (*at == '&' && (!*skipSpace(at + 1) || (!scanner->openQuote && *skipSpace(at + 1) == '!'))) {
            scanner->isContinued = !isFixed;
            break;
        }
        if (*at == ';' && !scanner->openQuote) {
            endStatement(scanner);
            at++;
        } else {
            at = scanToken(scanner, at);
        }
    }
}

/* A bracket that closes another kind than is open, as both branches of an #if can cause, gets no partner. */
static void pairBrackets(Token *begin, const Token *end)
{
    static const char opening[] = "([{", closing[] = ")]}";
    VECTOR(Token *) open = {0};
    for (Token *token = begin; token < end; token++) {
        const char *kind = strchr(closing, *token->text);
        if (strchr(opening, *token->text)) {
            *PUSH(open) = token;
        } else if (kind && open.count && *open.at[open.count - 1]->text == opening[kind - closing]) {
            Token *partner = open.at[--open.count];
            partner->partner = token;
            token->partner = partner;
        }
    }
    free((void *)open.at);
}

static void scanFile(Source *source, FILE *stream)
{
    static const char byteOrderMark[] = "\xef\xbb\xbf";
    Scanner scanner = {.source = source};
    *PUSH(scanner.tokens) = (Token){.text = ""};
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stream) >= 0;) {
        bool hasMark = strncmp(line, byteOrderMark, strlen(byteOrderMark)) == 0;
        scanner.line = line + (hasMark ? strlen(byteOrderMark) : 0);
        scanner.lineNumber++;
        (source->isFortran ? scanFortranLine : scanCLine)(&scanner);
    }
    free(line);
    endStatement(&scanner);
    *PUSH(scanner.tokens) = (Token){.text = "", .line = UINT32_MAX};
    source->begin = scanner.tokens.at + 1;
    source->end = scanner.tokens.at + scanner.tokens.count - 1;
    pairBrackets(scanner.tokens.at + 1, source->end);
}

const Source *readSource(const char *path)
{
    static VECTOR(Source *) sources;
    FOR_EACH (source, sources)
        if (path && strcmp((*source)->path, path) == 0)
            return *source;
    struct stat status;
    FILE *stream = path && stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!stream)
        return NULL;
    Source *source = allocZeroed(1, sizeof *source);
    *source = (Source){.path = copyText(path), .isFortran = isFortranFile(path), .isFixedForm = isFixedFormFile(path)};
    scanFile(source, stream);
    fclose(stream);
    *PUSH(sources) = source;
    return source;
}

const Token *tokenFrom(const Source *source, unsigned line, unsigned column)
{
    const Token *low = source->begin, *high = source->end;
    while (low < high) {
        const Token *middle = low + (high - low) / 2;
        if (middle->line < line || (middle->line == line && middle->column < column))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool isOneOf(const Token *token, const char *words)
{
    size_t length = strlen(token->text);
    for (const char *at = words; length && (at = strstr(at, token->text)); at++)
        if (at > words && at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

bool isIdentifier(const Token *token)
{
    return isNameCharacter(*token->text) && !isdigit((unsigned char)*token->text);
}

const Token *findToken(const Token *begin, const Token *end, const char *text)
{
    while (begin < end && !isToken(begin, text))
        begin = skipToken(begin);
    return begin < end ? begin : end;
}

const char *spellTokens(const Token *begin, const Token *end)
{
    size_t size = 1;
    for (const Token *token = begin; token < end; token++)
        size += strlen(token->text) + 1;
    char *text = allocZeroed(size, 1);
    char *next = text;
    for (const Token *token = begin; token < end; token++)
        next = stpcpy(stpcpy(next, token > begin && token->followsSpace ? " " : ""), token->text);
    const char *kept = keepText("%s", text);
    free(text);
    return kept;
}
