#include "report/view/table.h"

#include "support/base.h"

#include <stdarg.h>
#include <string.h>

enum { MAX_COLUMNS = 16 };

static Quantity inUnits(double value, double step, const char *const *units)
{
    size_t unit = 0;
    for (; value >= 999.5 && units[unit + 1]; unit++)
        value /= step;
    Quantity quantity = {"-"};
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    if (value > 0)
        snprintf(quantity.text, sizeof quantity.text, "%.*f %s", decimals, value, units[unit]);
    return quantity;
}

Quantity asTime(double ns)
{
    return inUnits(ns, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

Quantity asBytes(double bytes)
{
    return inUnits(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", "PiB", NULL});
}

Quantity asCount(double count)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%.0f", count);
    int length = (int)strlen(digits);
    Quantity quantity = {""};
    char *out = quantity.text;
    for (int at = 0; at < length; at++) {
        if (at > 0 && (length - at) % 3 == 0)
            *out++ = ',';
        *out++ = digits[at];
    }
    return quantity;
}

Quantity asGrowth(double before, double after)
{
    Quantity quantity = {"new"};
    if (after == before)
        quantity = (Quantity){"same"};
    else if (before > 0)
        snprintf(quantity.text, sizeof quantity.text, "%+.1f%%", 100 * (after - before) / before);
    return quantity;
}

void addLine(json_t *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(table, json_vsprintf(format, arguments));
    va_end(arguments);
}

static size_t countCharacters(const char *text, size_t length)
{
    size_t count = 0;
    for (size_t at = 0; at < length; at++)
        count += (text[at] & 0xc0) != 0x80;
    return count;
}

static void measureLine(const char *line, size_t *widths)
{
    for (size_t column = 0; column < MAX_COLUMNS && *line; column++) {
        size_t length = strcspn(line, "\t");
        widths[column] = maxSize(widths[column], countCharacters(line, length));
        line += length + (line[length] != '\0');
    }
}

static void printLine(const char *line, const char *alignment, const size_t *widths, FILE *stream)
{
    for (size_t column = 0; alignment[column] && *line; column++) {
        int length = (int)strcspn(line, "\t");
        int padding = (int)(widths[column] - countCharacters(line, (size_t)length));
        bool isRight = alignment[column] == 'r';
        bool isLast = !line[length];
        fprintf(stream, "%*s%.*s%*s", (isRight ? padding : 0) + (column ? 2 : 0), "", length, line,
                isRight || isLast ? 0 : padding, "");
        line += length + !isLast;
    }
}

void printTable(json_t *table, const char *alignment, FILE *stream)
{
    size_t widths[MAX_COLUMNS] = {0};
    size_t at;
    json_t *line;
    json_array_foreach (table, at, line)
        if (strchr(json_string_value(line), '\t'))
            measureLine(json_string_value(line), widths);
    json_array_foreach (table, at, line) {
        const char *text = json_string_value(line);
        if (strchr(text, '\t'))
            printLine(text, alignment, widths, stream);
        else
            fputs(text, stream);
        fputc('\n', stream);
    }
    json_decref(table);
}
