/* Small tools for JSON objects and lists of them. A missing object or field reads as 0, "" or an empty list. */
#ifndef FERRY_REPORT_VIEW_ROWS_H
#define FERRY_REPORT_VIEW_ROWS_H

#include "tools/text.h"

#include <jansson.h>

static inline json_int_t numberIn(const json_t *object, const char *field)
{
    return json_integer_value(json_object_get(object, field));
}

static inline bool hasNumber(const json_t *object, const char *field)
{
    return json_is_integer(json_object_get(object, field));
}

/* Also reads the fractions that views work out. */
static inline double figureIn(const json_t *object, const char *field)
{
    return json_number_value(json_object_get(object, field));
}

static inline const char *textIn(const json_t *object, const char *field)
{
    const char *text = json_string_value(json_object_get(object, field));
    return text ? text : "";
}

static inline json_t *listIn(const json_t *object, const char *field)
{
    return json_object_get(object, field);
}

static inline void setFigure(json_t *object, const char *field, double value)
{
    json_object_set_new(object, field, json_real(value));
}

/* Frees the text. */
void setText(json_t *object, const char *field, char *text);

/* Fields can be set in the copies without changing the rows. */
json_t *copyRows(const json_t *rows);
/* A list in place of the object. */
json_t *takeValues(json_t *object);

/* The smallest comes first, by the first part that differs. Equal rows keep their order. */
typedef struct {
    double parts[3];
} SortKey;

void sortRows(json_t *rows, SortKey (*keyOf)(const json_t *row, const void *context), const void *context);
/* The largest first. */
void sortByFigure(json_t *rows, const char *field);

#endif
