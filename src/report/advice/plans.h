/* What it takes, and what it saves, to keep one variable mapped for the whole of an enclosure. */
#ifndef FERRY_REPORT_PLANS_H
#define FERRY_REPORT_PLANS_H

#include "report/advice/residents.h"
#include "report/advice/rewriting.h"

typedef struct {
    const Enclosure *enclosure;
    const Resident *resident;
    const char *obstacle; /* null if the plan is sound */
    bool isOpenAcc;
    bool isPair;       /* it takes `enter data` and `exit data`, and no region */
    bool waits;        /* those two must wait for OpenACC's queues */
    bool keepsUploads; /* the constructs inside must still send it, with `always` or an update */
    bool keepsDownloads;
    Motion motion;   /* of the new directive */
    Changes changes; /* to the directives inside */
    uint64_t savedBytes;
    uint64_t savedNs;
    double worth; /* by which plans are chosen. It is no time, so that every run and rank chooses alike. */
} Plan;

Plan makePlan(const Recording *run, const Enclosure *enclosure, const Resident *resident);
/* Of an item of a directive inside, once the plan is applied. */
Motion motionInside(const Plan *plan, const ListedItem *item);

#endif
