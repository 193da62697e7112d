/* printf for AMD GPUs; see printing.h. */
#include "print.h"

#include "devicertl/conversions.h"

/* With no place to write to, it only counts. */
typedef struct {
    char *place;
    size_t size;
} Writer;

static void writeWord(Writer *writer, uint64_t word)
{
    if (writer->place)
        __builtin_memcpy(writer->place + writer->size, &word, sizeof word);
    writer->size += sizeof word;
}

static void writeString(Writer *writer, const char *text, size_t most)
{
    for (size_t at = 0;; at++) {
        char letter = at < most ? text[at] : '\0';
        if (writer->place)
            writer->place[writer->size] = letter;
        writer->size++;
        if (!letter)
            return;
    }
}

static size_t writeRecord(Writer writer, const char *format, va_list arguments)
{
    writeString(&writer, format, SIZE_MAX);
    for (Conversion found = {.end = format}; findConversion(found.end, &found);) {
        int star = 0;
        for (unsigned at = 0; at < found.stars; at++)
            writeWord(&writer, (uint64_t)(star = va_arg(arguments, int)));
        if (found.kind == TAKES_STRING) {
            const char *text = va_arg(arguments, const char *);
            size_t precision = found.isPrecisionStar ? (size_t)star : found.precision;
            writeString(&writer, text ? text : "(null)", found.hasPrecision ? precision : SIZE_MAX);
        } else if (found.kind == TAKES_DOUBLE) {
            writeWord(&writer, __builtin_bit_cast(uint64_t, va_arg(arguments, double)));
        } else if (found.kind != TAKES_NOTHING) {
            writeWord(&writer, found.kind == TAKES_LONG ? va_arg(arguments, uint64_t) : va_arg(arguments, unsigned));
        }
    }
    return writer.size;
}

int recordPrint(const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = writeRecord((Writer){0}, format, again);
    va_end(again);
    Record *record = openRecord(RECORD_PRINTF, NULL, size);
    if (!record)
        return -1;
    writeRecord((Writer){contentsOfRecord(record), 0}, format, arguments);
    closeRecord(record);
    return 0;
}

#ifdef __AMDGPU__
int printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = recordPrint(format, arguments);
    va_end(arguments);
    return result;
}
#endif
