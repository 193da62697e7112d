/* The variables that the constructs inside an enclosure map again and again, and whether a directive before it could
 * name them. */
#ifndef FERRY_REPORT_RESIDENTS_H
#define FERRY_REPORT_RESIDENTS_H

#include "report/advice/aliases.h"

/* A flow inside the enclosure, and the list item that caused it. */
typedef struct {
    Flow *flow;
    const Visit *visit;
    const ListedItem *item;
} Member;

typedef struct {
    Storage storage;
    VECTOR(Member) members;
    /* One of each for every key that is mapped. */
    Texts items;
    Texts names;
    Texts declarations;
    const char *device; /* the clause, or "" */
    const char *bundle; /* those with the same are kept together or not at all: the members of one struct */
    bool mayBeLarger;   /* than what the constructs map */
    const HostUse *hostUse;
    const char *obstacle; /* null if it can be named, and is the same storage throughout */
} Resident;

typedef VECTOR(Resident) Residents;

/* They stay valid. */
Residents *findResidents(Recording *run, const Enclosure *enclosure);

bool hasMember(const Resident *resident, const Flow *flow);

/* The key of a directive's item, or null. */
const char *keyOfItem(const Visit *visit, const ListedItem *item);

#endif
