/* A sheet is all that a view says, in words and tables. summary.c prints one and page.js draws one, so the terminal
 * and the page cannot disagree. It is a JSON object:
 *
 *   title      what was run
 *   headline   the terminal's first line; the page has `totals` instead, a list of name, value and field
 *   alerts     sentences that come before everything else
 *   sections   tables: id, title, columns, rows, the number of rows left out (`omitted`), and perhaps a `footer`.
 *              A cell is a list of its text, the number to sort it by or null, and a longer text or null.
 *   findings   see findings.c; `folded` says how many of them are folded away
 *   notes      sentences that come last
 *   runs       for the page, the timelines of one run or two
 */
#ifndef FERRY_REPORT_SHEET_H
#define FERRY_REPORT_SHEET_H

#include "report/view/run.h"
#include "report/view/table.h"

typedef struct {
    json_t *json;
    bool isForPage;
    bool showsAll;
} Sheet;

typedef enum {
    AS_TEXT,
    AS_WORD,     /* never wrapped */
    AS_NAME,     /* of a function, whose beginning the terminal may leave out */
    AS_PLACE,    /* with the row's "file" as its longer text */
    AS_QUANTITY, /* this and the rest are set to the right; this one is text already */
    AS_TIME,
    AS_BYTES,
    AS_COUNT,
    AS_RATIO,
    AS_TIME_CHANGE,
    AS_BYTES_CHANGE,
} Style;

enum {
    PAGE_ONLY = 0x1,
    TERMINAL_ONLY = 0x2,
    IF_ANY = 0x4, /* left out if no row has a value */
    IF_ALL = 0x8, /* on the page, or with --all */
};

typedef struct {
    const char *title;
    const char *field;
    Style style;
    unsigned rules;
} Column;

typedef struct {
    const char *id;
    const char *title;
    size_t screenRows;     /* the terminal's limit, without --all */
    const Column *columns; /* end with an empty one */
} Section;

Sheet createSheet(bool isForPage, bool showsAll);
Quantity inStyle(Style style, double value);

/* Null if there are no rows, and then nothing is added. */
json_t *addSection(Sheet *sheet, const Section *section, const json_t *rows);
/* `list` is "alerts" or "notes". */
void addSentence(Sheet *sheet, const char *list, const char *format, ...) PRINTF_LIKE(3);

/* The figures of Run's `totals`. */
extern const Column totalColumns[];

#define MERGED_FIGURES \
    "The wall time is the slowest rank's, and the peak one device's. The other figures are sums over the processes."

/* Fills the sheet as one of the two kinds below: a comparison if there is a report `before`. */
void layOut(Sheet *sheet, const json_t *before, const json_t *report);
void layOutRun(Sheet *sheet, const Run *run);
void layOutComparison(Sheet *sheet, const Run *before, const Run *after);

/* Their parts. `prefix` begins each sentence. */
void addEndings(Sheet *sheet, const Run *run, const char *prefix);
void addReasonForNoOffloading(Sheet *sheet, const Run *run, const char *prefix);
void addFindings(Sheet *sheet, const Run *run);
void addProcesses(Sheet *sheet, const Run *run);
void addImbalance(Sheet *sheet, const Run *run);
void addTimelines(Sheet *sheet, const Run *run, const char *name);
/* The few processes whose timelines the page draws, in the order of the report. */
json_t *chooseDrawnProcesses(const Run *run);

#endif
