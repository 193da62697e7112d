#include "report/view/sheet.h"

#include <stdarg.h>
#include <string.h>

enum { NAME_WIDTH = 30 };

Sheet createSheet(bool isForPage, bool showsAll)
{
    return (Sheet){json_pack("{s[] s[] s[] s[] s[]}", "totals", "alerts", "sections", "notes", "runs"), isForPage,
                   showsAll};
}

Quantity inStyle(Style style, double value)
{
    Quantity quantity;
    if (style == AS_TIME_CHANGE || style == AS_BYTES_CHANGE) {
        Quantity size = inStyle(style == AS_TIME_CHANGE ? AS_TIME : AS_BYTES, value < 0 ? -value : value);
        snprintf(quantity.text, sizeof quantity.text, "%s%.30s", value < 0 ? "-" : value > 0 ? "+" : "", size.text);
    } else if (style == AS_RATIO) {
        snprintf(quantity.text, sizeof quantity.text, "%.2fx", value);
    } else {
        quantity = style == AS_TIME ? asTime(value) : style == AS_BYTES ? asBytes(value) : asCount(value);
    }
    return quantity;
}

/* A long name is cut at its beginning, which is mostly namespaces. */
static json_t *shortenName(const char *name)
{
    size_t skipped = excessOver(strlen(name), NAME_WIDTH);
    while ((name[skipped] & 0xc0) == 0x80)
        skipped++;
    return json_sprintf("%s%s", skipped ? ".." : "", name + skipped);
}

static json_t *makeCell(const Sheet *sheet, const Column *column, const json_t *row)
{
    const char *text = textIn(row, column->field);
    json_t *value = json_object_get(row, column->field);
    if (column->style > AS_QUANTITY && json_is_number(value))
        return json_pack("[sO]", inStyle(column->style, json_number_value(value)).text, value);
    if (column->style == AS_PLACE)
        return json_pack("[sns]", text, textIn(row, "file"));
    return json_pack("[o]", column->style == AS_NAME && !sheet->showsAll ? shortenName(text) : json_string(text));
}

static bool isShown(const Sheet *sheet, const Column *column, const json_t *rows)
{
    if (column->rules & ((sheet->isForPage ? TERMINAL_ONLY : PAGE_ONLY) | (sheet->showsAll ? 0 : IF_ALL)))
        return false;
    bool hasValue = !(column->rules & IF_ANY);
    for (size_t at = 0; at < json_array_size(rows) && !hasValue; at++)
        hasValue =
            figureIn(json_array_get(rows, at), column->field) != 0 || *textIn(json_array_get(rows, at), column->field);
    return hasValue;
}

static const char *kindOf(Style style)
{
    return style >= AS_QUANTITY ? "number" : style == AS_WORD || style == AS_PLACE ? "word" : "text";
}

json_t *addSection(Sheet *sheet, const Section *section, const json_t *rows)
{
    size_t count = json_array_size(rows);
    if (!count)
        return NULL;
    size_t shown = sheet->showsAll || count <= section->screenRows + 1 ? count : section->screenRows;
    json_t *columns = json_array(), *lines = json_array();
    for (size_t at = 0; at < shown; at++)
        json_array_append_new(lines, json_array());
    for (const Column *column = section->columns; column->title; column++) {
        if (!isShown(sheet, column, rows))
            continue;
        json_array_append_new(columns, json_pack("{ss ss}", "title", column->title, "kind", kindOf(column->style)));
        for (size_t at = 0; at < shown; at++)
            json_array_append_new(json_array_get(lines, at), makeCell(sheet, column, json_array_get(rows, at)));
    }
    json_t *added = json_pack("{ss ss so so sI}", "id", section->id, "title", section->title, "columns", columns,
                              "rows", lines, "omitted", (json_int_t)(count - shown));
    json_array_append_new(listIn(sheet->json, "sections"), added);
    return added;
}

void addSentence(Sheet *sheet, const char *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(listIn(sheet->json, list), json_vsprintf(format, arguments));
    va_end(arguments);
}

void layOut(Sheet *sheet, const json_t *before, const json_t *report)
{
    Run run = openRun(report);
    if (before) {
        Run earlier = openRun(before);
        layOutComparison(sheet, &earlier, &run);
        closeRun(&earlier);
    } else {
        layOutRun(sheet, &run);
    }
    closeRun(&run);
}
