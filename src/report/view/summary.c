/* Prints a sheet in the terminal. */
#include "report/view/sheet.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

static void addRow(json_t *table, const json_t *row)
{
    char *line = formatText("  ");
    for (size_t at = 0; at < json_array_size(row); at++)
        appendText(&line, "%s%s", at ? "\t" : "", json_string_value(json_array_get(json_array_get(row, at), 0)));
    addLine(table, "%s", line);
    free(line);
}

/* The section's title stands in for its first column's. */
static void printSection(const json_t *section, FILE *stream)
{
    const json_t *columns = listIn(section, "columns");
    char *heading = formatText("%s", textIn(section, "title"));
    char *alignment = formatText("l");
    size_t at;
    json_t *each;
    json_array_foreach (columns, at, each) {
        if (at == 0)
            continue;
        appendText(&heading, "\t%s", textIn(each, "title"));
        appendText(&alignment, "%c", strcmp(textIn(each, "kind"), "number") == 0 ? 'r' : 'l');
    }
    json_t *table = json_array();
    addLine(table, "%s", heading);
    json_array_foreach (listIn(section, "rows"), at, each)
        addRow(table, each);
    if (numberIn(section, "omitted"))
        addLine(table, "  and %lld more (--all)", numberIn(section, "omitted"));
    if (*textIn(section, "footer"))
        addLine(table, "  %s", textIn(section, "footer"));
    fputc('\n', stream);
    printTable(table, alignment, stream);
    free(heading);
    free(alignment);
}

static void printSentences(const json_t *sentences, const char *indent, FILE *stream)
{
    for (size_t at = 0; at < json_array_size(sentences); at++)
        fprintf(stream, "%s%s\n", indent, json_string_value(json_array_get(sentences, at)));
}

/* A directive is never cut or wrapped, so that it can be copied. */
static void printFinding(const json_t *finding, FILE *stream)
{
    const char *indent = "      ";
    fprintf(stream, "  %7s  %s\n", textIn(finding, "cost"), textIn(finding, "heading"));
    if (*textIn(finding, "fix"))
        fprintf(stream, "%sfix: %s\n", indent, textIn(finding, "fix"));
    size_t at;
    json_t *edit;
    json_array_foreach (listIn(finding, "edits"), at, edit)
        fprintf(stream, "%s%s%s%s\n", indent, textIn(edit, "where"), *textIn(edit, "text") ? "  " : "",
                textIn(edit, "text"));
    if (*textIn(finding, "warning"))
        fprintf(stream, "%s%s\n", indent, textIn(finding, "warning"));
    printSentences(listIn(finding, "details"), indent, stream);
}

static void printFindings(const json_t *sheet, FILE *stream)
{
    if (json_array_size(listIn(sheet, "findings")))
        fputs("\nWaste, by the time it cost\n", stream);
    size_t at;
    json_t *finding;
    json_array_foreach (listIn(sheet, "findings"), at, finding)
        if (!json_object_get(finding, "isFolded"))
            printFinding(finding, stream);
    if (*textIn(sheet, "folded"))
        fprintf(stream, "  %s (--all)\n", textIn(sheet, "folded"));
}

static void printSheet(const json_t *sheet, FILE *stream)
{
    fprintf(stream, "%s\n", textIn(sheet, "headline"));
    printSentences(listIn(sheet, "alerts"), "", stream);
    size_t at;
    json_t *section;
    json_array_foreach (listIn(sheet, "sections"), at, section)
        printSection(section, stream);
    printFindings(sheet, stream);
    if (json_array_size(listIn(sheet, "notes")))
        fputc('\n', stream);
    printSentences(listIn(sheet, "notes"), "", stream);
}

/* In one write, so that the screens of several ranks do not mix. */
void printSummary(const json_t *before, const json_t *report, bool showsAll, FILE *stream)
{
    Sheet sheet = createSheet(false, showsAll);
    layOut(&sheet, before, report);
    char *text;
    size_t size;
    FILE *buffer = open_memstream(&text, &size);
    if (!buffer)
        err(EXIT_FAILURE, "cannot make the summary");
    printSheet(sheet.json, buffer);
    fclose(buffer);
    fwrite(text, 1, size, stream);
    free(text);
    json_decref(sheet.json);
}
