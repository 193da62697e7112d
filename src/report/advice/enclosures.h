/* The stretches of source that a data region could enclose, so that a range stays mapped from one construct to the
 * next. */
#ifndef FERRY_REPORT_ENCLOSURES_H
#define FERRY_REPORT_ENCLOSURES_H

#include "report/advice/recording.h"
#include "tools/source.h"

/* A loop, or a run of statements of one block. */
typedef struct {
    const Source *source;
    const Token *begin;
    const Token *end;
    const char *function;
    bool isLoop;
    size_t depth;         /* of its function in the stack */
    bool isInOuterLoop;   /* so that it may itself run many times */
    const char *obstacle; /* why no directive can go around it, or null */
} Enclosure;

typedef VECTOR(Enclosure) Enclosures;

/* Adds those that hold both constructs of the link, unless they are there. */
void addEnclosures(Enclosures *enclosures, const Recording *run, const Link *link);

/* The first call in the row's stack that lies in the enclosure, or null. */
const Place *callInside(const Enclosure *enclosure, const Recording *run, Row *row);
/* Whether both lie inside, and came there by the same calls. */
bool holdsLink(const Enclosure *enclosure, const Recording *run, const Link *link);

bool isInFile(const Place *place, const Source *source);

#endif
