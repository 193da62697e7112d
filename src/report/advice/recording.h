/* One process's ledger, with the names and places of its rows and flows. */
#ifndef FERRY_REPORT_RECORDING_H
#define FERRY_REPORT_RECORDING_H

#include "report/advice/keep.h"
#include "report/ledger.h"
#include "tools/variables.h"

typedef VECTOR(Place) Stack; /* the outermost call first, and the directive last */

typedef struct {
    const RowRecord *record;
    const char *kind;
    bool isRoutine;
    const char *fingerprint;
    Directive directive;
    Place place;           /* of the directive */
    Place shownPlace;      /* for a directive in a library, the user's call */
    const char *library;   /* its function and line there; otherwise null */
    Stack stack;           /* see stackOf */
    bool hasPartialStack;  /* its outer calls are missing */
    bool hasSoughtCallers; /* for enclosures.c, which adds the callers that only the source shows */
    bool hasGuessedCallers;
    bool hasReadPragma;
    const struct Pragma *pragma; /* see pragmaOfRow */
} Row;

typedef struct Flow {
    const FlowRecord *record;
    Row *row;
    ItemName name;
    const char *variable; /* its name, or words for it */
    Amount waste[CAUSE_COUNT];
    struct Fix *fixes[CAUSE_COUNT];
    bool hasSearchedItem;
    const struct ListedItem *item; /* see itemOfFlow */
    bool isKept;                   /* a fix keeps its variable mapped */
} Flow;

typedef struct {
    const LinkRecord *record;
    Flow *earlier;
    Flow *later;
} Link;

typedef struct {
    const Ledger *ledger;
    size_t size;
    VECTOR(const DeviceRecord *) devices;
    VECTOR(Row) rows;
    VECTOR(Flow) flows;
    VECTOR(Link) links;
    VECTOR(struct Fix *) fixes;
} Recording;

/* The program may have scribbled on the ledger, or may still be running, so every reference is checked. */
Recording *readRecording(const Ledger *ledger, size_t fileSize);

/* Null if there is no such record. */
const char *textAt(const Recording *run, Ref ref);
Row *rowAt(const Recording *run, Ref ref);

/* The calls that have a line. It is only the directive's own place if they are not known. */
const Stack *stackOf(const Recording *run, Row *row);

#endif
