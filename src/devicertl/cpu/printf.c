/* The host's half of printf on AMD GPUs; see printing.h. */
#include "devicertl/cpu/replay.h"

#include "devicertl/conversions.h"

#include <string.h>

/* findConversion lets through only what takes the one argument that is passed. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

typedef struct {
    const char *at;
    const char *end;
} Reader;

static uint64_t readWord(Reader *reader)
{
    uint64_t word = 0;
    bool isWhole = (size_t)(reader->end - reader->at) >= sizeof word;
    if (isWhole)
        memcpy(&word, reader->at, sizeof word);
    reader->at = isWhole ? reader->at + sizeof word : reader->end;
    return word;
}

static const char *readString(Reader *reader)
{
    const char *text = reader->at, *nul = memchr(text, '\0', (size_t)(reader->end - text));
    reader->at = nul ? nul + 1 : reader->end;
    return nul ? text : "";
}

/* Spells the conversion with each `*` replaced by its value. False if it does not fit. */
static bool spellConversion(const Conversion *found, Reader *reader, char *text, size_t capacity)
{
    size_t length = 0;
    for (const char *letter = found->begin; letter < found->end; letter++) {
        int star = *letter == '*' ? (int)readWord(reader) : 0;
        if (length + sizeof "-2147483648" > capacity)
            length = capacity;
        else if (*letter != '*')
            text[length++] = *letter;
        else if (star < 0 && letter[-1] == '.')
            length--;
        else
            length += (size_t)sprintf(text + length, "%d", star);
    }
    if (length < capacity)
        text[length] = '\0';
    return length < capacity;
}

static void printConversion(FILE *stream, const Conversion *found, Reader *reader)
{
    char text[64];
    bool fits = spellConversion(found, reader, text, sizeof text);
    const char *string = found->kind == TAKES_STRING ? readString(reader) : NULL;
    uint64_t word = string || found->kind == TAKES_NOTHING ? 0 : readWord(reader);
    double real;
    memcpy(&real, &word, sizeof real);
    if (found->kind == TAKES_NOTHING && found->end - found->begin == 2 && found->end[-1] == '%')
        fputc('%', stream);
    else if (found->kind == TAKES_NOTHING || !fits)
        fwrite(found->begin, 1, (size_t)(found->end - found->begin), stream);
    else if (string)
        fprintf(stream, text, string);
    else if (found->kind == TAKES_DOUBLE)
        fprintf(stream, text, real);
    else
        fprintf(stream, text, word);
}

void replayPrintf(FILE *stream, const Record *record)
{
    const char *contents = (const char *)(record + 1);
    Reader reader = {contents, contents + record->size};
    const char *text = readString(&reader);
    for (Conversion found; findConversion(text, &found); text = found.end) {
        fwrite(text, 1, (size_t)(found.begin - text), stream);
        printConversion(stream, &found, &reader);
    }
    fputs(text, stream);
}
