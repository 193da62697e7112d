#include "report/view/rows.h"

#include <err.h>
#include <stdlib.h>

void setText(json_t *object, const char *field, char *text)
{
    json_object_set_new(object, field, json_string(text));
    free(text);
}

json_t *copyRows(const json_t *rows)
{
    json_t *copies = json_array();
    for (size_t at = 0; at < json_array_size(rows); at++)
        json_array_append_new(copies, json_copy(json_array_get(rows, at)));
    return copies;
}

json_t *takeValues(json_t *object)
{
    json_t *values = json_array();
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        json_array_append(values, value);
    json_decref(object);
    return values;
}

typedef struct {
    json_t *row;
    size_t position;
    SortKey key;
} SortedRow;

static int compareRows(const void *left, const void *right)
{
    const SortedRow *first = left, *second = right;
    for (size_t at = 0; at < COUNT_OF(first->key.parts); at++)
        if (first->key.parts[at] != second->key.parts[at])
            return first->key.parts[at] < second->key.parts[at] ? -1 : 1;
    return compareAddresses(first->position, second->position);
}

void sortRows(json_t *rows, SortKey (*keyOf)(const json_t *row, const void *context), const void *context)
{
    size_t count = json_array_size(rows);
    SortedRow *sorted = calloc(count + 1, sizeof *sorted);
    if (!sorted)
        errx(EXIT_FAILURE, "out of memory");
    for (size_t at = 0; at < count; at++)
        sorted[at] = (SortedRow){json_incref(json_array_get(rows, at)), at, keyOf(json_array_get(rows, at), context)};
    qsort(sorted, count, sizeof *sorted, compareRows);
    for (size_t at = 0; at < count; at++)
        json_array_set_new(rows, at, sorted[at].row);
    free(sorted);
}

static SortKey keyOfFigure(const json_t *row, const void *field)
{
    return (SortKey){{-figureIn(row, field)}};
}

void sortByFigure(json_t *rows, const char *field)
{
    sortRows(rows, keyOfFigure, field);
}
