#include "tools/source.h"

#include "tools/places.h"
#include "tools/text.h"
#include "tools/wording.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>

enum { FIXED_CONTINUATION_COLUMN = 6, FIXED_LAST_COLUMN = 72, CARD_WIDTH = 80 };

typedef VECTOR(Token) Tokens;

typedef struct {
    Source *source;
    Tokens code;
    Tokens preprocessor;
    Tokens *tokens; /* one of the two */
    const char *line;
    unsigned lineNumber;
    bool isContinued; /* the line before ended in & or \ */
    bool isInDirective;
    bool isInComment;
    char openQuote;
    const char *rawEnd; /* what closes the open raw string of C++, or null */
    bool hasSplitName;  /* a Fortran name runs up to the end of a line that is continued */
} Scanner;

static void addToken(Scanner *scanner, const char *at, const char *text)
{
    bool followsSpace = at == scanner->line || isspace((unsigned char)at[-1]);
    const char *plain = scanner->source->isFortran ? inLowerCase(text) : text;
    *PUSH(*scanner->tokens) = (Token){plain, text, scanner->lineNumber, at - scanner->line + 1, followsSpace, NULL};
}

static void addDirectiveToken(Scanner *scanner, const char *at, bool isOpenAcc)
{
    addToken(scanner, at, DIRECTIVE_TOKEN);
    scanner->tokens->at[scanner->tokens->count - 1].spelling = isOpenAcc ? "acc" : "omp";
}

/* The end counts as a part of the statement's last line. */
static void endStatement(Scanner *scanner)
{
    Token last = scanner->tokens->at[scanner->tokens->count - 1];
    if (*last.text && !isToken(&last, END_TOKEN))
        *PUSH(*scanner->tokens) =
            (Token){END_TOKEN, END_TOKEN, last.line, last.column + strlen(last.text), false, NULL};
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
    if (scanner->rawEnd) {
        size_t length = strncmp(at, scanner->rawEnd, strlen(scanner->rawEnd)) == 0 ? strlen(scanner->rawEnd) : 0;
        scanner->rawEnd = length ? NULL : scanner->rawEnd;
        return at + maxSize(length, 1);
    }
    if (scanner->openQuote) {
        if (*at == scanner->openQuote)
            scanner->openQuote = '\0';
        return at + 1 + (!isFortran && *at == '\\' && at[1]);
    }
    if (isspace((unsigned char)*at))
        return at + 1;
    size_t length = measureToken(at, isFortran);
    addToken(scanner, at, keepText("%.*s", (int)length, at));
    if (!isFortran && *at == '"' && at > scanner->line && at[-1] == 'R' && at[1 + measureName(at + 1)] == '(')
        scanner->rawEnd = keepText(")%.*s\"", (int)measureName(at + 1), at + 1);
    else if (*at == '"' || *at == '\'')
        scanner->openQuote = *at;
    return at + length;
}

static const char *afterWord(const char *at, const char *word)
{
    size_t length = strlen(word);
    return at && strncmp(skipSpace(at), word, length) == 0 ? skipSpace(at) + length : NULL;
}

/* Gives where the rest of the directive begins. */
static const char *beginCDirective(Scanner *scanner)
{
    const char *rest = afterWord(scanner->line, "#");
    const char *accClauses = afterWord(afterWord(rest, "pragma"), "acc");
    const char *clauses = accClauses ? accClauses : afterWord(afterWord(rest, "pragma"), "omp");
    const char *quoted = afterWord(afterWord(rest, "include"), "\"");
    const char *file = quoted ? quoted : afterWord(afterWord(rest, "include"), "<");
    scanner->isInDirective = true;
    if (clauses && !isNameCharacter(*clauses)) {
        scanner->tokens = &scanner->code;
        addDirectiveToken(scanner, rest - 1, accClauses);
        return clauses;
    }
    scanner->tokens = &scanner->preprocessor;
    addToken(scanner, rest - 1, PREPROCESSOR_TOKEN);
    if (!file)
        return rest;
    addToken(scanner, rest, "include");
    addToken(scanner, file, keepText("%.*s", (int)strcspn(file, "\">\n"), file));
    return "";
}

static void scanCLine(Scanner *scanner)
{
    const char *at = scanner->line;
    if (!scanner->isContinued && !scanner->isInComment && !scanner->rawEnd && afterWord(at, "#"))
        at = beginCDirective(scanner);
    scanner->isContinued = false;
    while (*at && !scanner->isContinued) {
        bool isInLiteral = scanner->openQuote || scanner->rawEnd, isCode = !scanner->isInComment && !isInLiteral;
        if (*at == '\\' && !*skipSpace(at + 1)) {
            scanner->isContinued = true;
        } else if (isCode && strncmp(at, "//", 2) == 0) {
            break;
        } else if (!isInLiteral && strncmp(at, isCode ? "/*" : "*/", 2) == 0) {
            scanner->isInComment = isCode;
            at += 2;
        } else {
            at = scanner->isInComment ? at + 1 : scanToken(scanner, at);
        }
    }
    if (scanner->isContinued)
        return;
    if (scanner->isInDirective)
        endStatement(scanner);
    scanner->isInDirective = false;
    scanner->tokens = &scanner->code;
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
    bool isOpenAcc = isComment && *at && strncasecmp(at + 1, "$acc", strlen("$acc")) == 0;
    bool isDirective = isOpenAcc || (isComment && *at && strncasecmp(at + 1, "$omp", strlen("$omp")) == 0);
    bool isConditional = isComment && *at && at[1] == '$' && at[2] && strchr(" \t&", at[2]);
    if (!*at || (isComment && !isDirective && !isConditional))
        return NULL;
    const char *code = isDirective ? at + strlen("!$omp") : isConditional ? at + strlen("!$") : at;
    bool continues = scanner->isContinued;
    if (isFixed && strcspn(line, "\t\r\n") >= FIXED_CONTINUATION_COLUMN) {
        continues = !strchr(" 0", line[FIXED_CONTINUATION_COLUMN - 1]);
        code = continues ? line + FIXED_CONTINUATION_COLUMN : code;
    }
    if (isFixed && line[0] == '\t' && isdigit((unsigned char)line[1]))
        return line + 2; /* a continuation in the format with tabs */
    if (continues)
        return !isFixed && *skipSpace(code) == '&' ? skipSpace(code) + 1 : code;
    endStatement(scanner);
    scanner->openQuote = '\0';
    if (isDirective)
        addDirectiveToken(scanner, at, isOpenAcc);
    return code;
}

/* It may stand between the lines of one statement. */
static void scanPreprocessorLine(Scanner *scanner)
{
    Scanner outside = *scanner;
    scanner->isContinued = scanner->isInDirective;
    scanner->openQuote = '\0';
    scanCLine(scanner);
    scanner->isContinued = outside.isContinued;
    scanner->openQuote = outside.openQuote;
    scanner->isInComment = false;
}

/* Anything else beyond the last column is taken for code, as many programs are compiled with longer lines. */
static bool hasSequenceField(const char *line)
{
    if (strcspn(line, "\r\n") != CARD_WIDTH || !isdigit((unsigned char)line[CARD_WIDTH - 1]))
        return false;
    return !strpbrk(line + FIXED_LAST_COLUMN, "(),=+*");
}

/* A name may be cut by `&` with no space on either side, or by the last column of fixed form. */
static const char *finishSplitName(Scanner *scanner, const char *at)
{
    Token *last = &scanner->tokens->at[scanner->tokens->count - 1];
    bool isCut = scanner->source->isFixedForm ? last->column + strlen(last->text) == FIXED_LAST_COLUMN + 1
                                              : scanner->hasSplitName && at > scanner->line && at[-1] == '&';
    scanner->hasSplitName = false;
    if (!isCut || !isIdentifier(last) || strchr(scanner->line, '$'))
        return at;
    last->spelling = keepText("%s%.*s", last->spelling, (int)measureName(at), at);
    last->text = inLowerCase(last->spelling);
    return at + measureName(at);
}

static void scanFortranLine(Scanner *scanner)
{
    const char *first = skipSpace(scanner->line);
    bool isContinuationMark = scanner->source->isFixedForm && first == scanner->line + FIXED_CONTINUATION_COLUMN - 1;
    if (scanner->isInDirective || (*first == '#' && !isContinuationMark)) {
        scanPreprocessorLine(scanner);
        return;
    }
    const char *at = beginFortranLine(scanner);
    if (!at)
        return;
    scanner->isContinued = false;
    at = finishSplitName(scanner, at);
    bool isFixed = scanner->source->isFixedForm;
    bool isNumbered = isFixed && hasSequenceField(scanner->line);
    while (*at && (scanner->openQuote || *at != '!') && !(isNumbered && at - scanner->line >= FIXED_LAST_COLUMN)) {
        if (*at == '&' && (!*skipSpace(at + 1) || (!scanner->openQuote && *skipSpace(at + 1) == '!'))) {
            scanner->isContinued = !isFixed;
            scanner->hasSplitName = at > scanner->line && isNameCharacter(at[-1]);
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

static void addMargin(Tokens *tokens, unsigned line)
{
    for (size_t count = 0; count < TOKEN_MARGIN; count++)
        *PUSH(*tokens) = (Token){.text = "", .spelling = "", .line = line};
}

static void finishTokens(Tokens *tokens, const Token **begin, const Token **end)
{
    addMargin(tokens, UINT32_MAX);
    *begin = tokens->at + TOKEN_MARGIN;
    *end = tokens->at + tokens->count - TOKEN_MARGIN;
    pairBrackets(tokens->at + TOKEN_MARGIN, *end);
}

static void scanFile(Source *source, FILE *stream)
{
    static const char byteOrderMark[] = "\xef\xbb\xbf";
    Scanner scanner = {.source = source};
    scanner.tokens = &scanner.code;
    addMargin(&scanner.code, 0);
    addMargin(&scanner.preprocessor, 0);
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stream) >= 0;) {
        bool hasMark = strncmp(line, byteOrderMark, strlen(byteOrderMark)) == 0;
        scanner.line = line + (hasMark ? strlen(byteOrderMark) : 0);
        scanner.lineNumber++;
        (source->isFortran ? scanFortranLine : scanCLine)(&scanner);
    }
    free(line);
    endStatement(&scanner);
    finishTokens(&scanner.code, &source->begin, &source->end);
    finishTokens(&scanner.preprocessor, &source->preprocessorBegin, &source->preprocessorEnd);
}

static const Source *scanPath(const char *path)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return NULL;
    Source *source = allocZeroed(1, sizeof *source);
    *source = (Source){.path = path, .isFortran = isFortranFile(path), .isFixedForm = isFixedFormFile(path)};
    scanFile(source, stream);
    fclose(stream);
    return source;
}

typedef struct {
    const char *path;
    dev_t device;
    ino_t inode;
    const Source *source;
} KnownFile;

const Source *readSource(const char *path)
{
    static VECTOR(KnownFile) files;
    FOR_EACH (file, files)
        if (path && strcmp(file->path, path) == 0)
            return file->source;
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    KnownFile added = {copyText(path), status.st_dev, status.st_ino, NULL};
    FOR_EACH (file, files)
        if (file->device == added.device && file->inode == added.inode)
            added.source = file->source;
    added.source = added.source ? added.source : scanPath(added.path);
    *PUSH(files) = added;
    return added.source;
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

const Token *findPreprocessorLine(const Source *source, unsigned after, unsigned before, const char *words)
{
    for (const Token *token = source->preprocessorBegin; token < source->preprocessorEnd && token->line < before;
         token++)
        if (token->line > after && isToken(token, PREPROCESSOR_TOKEN) && isOneOf(token + 1, words))
            return token;
    return NULL;
}

bool isOneOf(const Token *token, const char *words)
{
    size_t length = strlen(token->text);
    for (const char *at = words; length && (at = strstr(at, token->text)); at++)
        if (at > words && at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

bool isNameOrNumber(const Token *token)
{
    return isNameCharacter(*token->text);
}

bool isIdentifier(const Token *token)
{
    return isNameOrNumber(token) && !isdigit((unsigned char)*token->text);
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
        next = stpcpy(stpcpy(next, token > begin && token->followsSpace ? " " : ""), token->spelling);
    const char *kept = keepText("%s", text);
    free(text);
    return kept;
}
