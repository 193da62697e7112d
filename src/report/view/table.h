/* Text in aligned columns, and the way that the summary writes quantities. */
#ifndef FERRY_REPORT_TABLE_H
#define FERRY_REPORT_TABLE_H

#include <jansson.h>
#include <stdio.h>

typedef struct {
    char text[32];
} Quantity;

Quantity asTime(double ns);
Quantity asBytes(double bytes);
/* With a comma between thousands. */
Quantity asCount(double count);
/* "+12.5%", or "new" if there was nothing before. */
Quantity asGrowth(double before, double after);

/* A table is a JSON array of lines, whose cells are separated by tabs. A line without one is printed as it is. */
void addLine(json_t *table, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* `alignment` has 'l' or 'r' for each column. Frees the table. */
void printTable(json_t *table, const char *alignment, FILE *stream);

#endif
