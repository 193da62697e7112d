/* The results of `ferry check`: the saved format of docs/check.md, as a JSON object. */
#ifndef FERRY_CHECK_RESULTS_H
#define FERRY_CHECK_RESULTS_H

#include "check/journal.h"

#include <jansson.h>
#include <stdio.h>

#define RESULTS_FORMAT "ferry-check"

/* results.c */
json_t *createResults(bool isPrecise, int rank);
/* Takes the finding. A repeat only adds its ranks to the first. `list` is "findings" or "excused". */
void addFinding(json_t *results, const char *list, json_t *finding);
/* `list` is "failures" or "notes". A repeat is left out. */
void addRemark(json_t *results, const char *list, const char *sentence);
/* Counts the findings, and sets `passed`. */
void giveVerdict(json_t *results, bool isStrict);
/* Exits with a message unless it is in the saved format. `path` is for that message. */
void requireResults(const json_t *saved, const char *path);
void mergeResults(json_t *results, const json_t *saved);

/* Null gives JSON's null. */
json_t *packText(const char *text);

/* Null or zero if the field is missing, or of another type. */
static inline const char *textField(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline json_int_t numberField(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* run.c */
typedef struct {
    const char *directory; /* of the journal */
    FILE *journal;
    Counters counters;
    int waitStatus;
    int rank;                   /* of this `ferry`, under a launcher */
    const char *ferryLibraries; /* a directory, ending in a slash */
} CheckedRun;

json_t *collectResults(const CheckedRun *run);

/* suppressions.c and baseline.c. The readers exit with a message if a file is bad. The others move findings to the
 * list "excused". */
void readSuppressions(const char *path);
void applySuppressions(json_t *results);
void readBaseline(const char *path);
void applyBaseline(json_t *results);
/* Moves the findings whose `excusedBy` has been set. */
void moveExcused(json_t *results);

/* wordings.c */
typedef struct {
    const char *name;
    const char *summary;
} Kind;

/* Ends with a null name. */
extern const Kind findingKinds[];

/* The places of a finding besides its stack, in the order in which they are shown. */
typedef struct {
    const char *lead; /* such as "released" */
    const json_t *place;
} RelatedPlace;

enum { RELATED_PLACE_COUNT = 5 };

/* print.c and sarif.c */
void listRelatedPlaces(const json_t *finding, RelatedPlace places[RELATED_PLACE_COUNT]);
/* "ranks 0-3, 8", or null if it has none. */
const char *wordRanks(const json_t *finding);
void printResults(const json_t *results, FILE *stream);
void writeSarif(const json_t *results, FILE *stream);

#endif
