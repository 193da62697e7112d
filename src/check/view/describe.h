/* Turns an entry of the journal into a finding as the user gets it: the object of docs/check.md. */
#ifndef FERRY_CHECK_DESCRIBE_H
#define FERRY_CHECK_DESCRIBE_H

#include "check/journal.h"
#include "tools/shapes.h"

#include <jansson.h>

/* The variable that an entry is about. */
typedef struct {
    const CheckFinding *finding;
    ItemName name;
    VariableShape shape;
    bool isFortran;
    bool isOtherMember; /* the access is to a member of a struct of which only others are mapped */
} Subject;

/* subject.c */
Subject subjectOf(const CheckFinding *finding);
/* The element with the byte at `offset`, from 0 in storage order. The shape must have elements. */
int64_t elementAt(const Subject *subject, int64_t offset);
/* Fills in a pattern of wordings.c. `isCode` says that the names stand in a directive. */
const char *fillIn(const char *pattern, const Subject *subject, bool isCode);

/* bounds.c */
/* Of an explicit-shape Fortran array, as they were in this run. All zeros unless they are established. */
ArrayBounds findDeclaredBounds(const Subject *subject);

/* wordings.c */
typedef struct {
    const char *kind;
    bool isWarning;
    const char *message;
    const char *fix;
} Wording;

Wording wordingFor(const Subject *subject);

/* places.c. A place is an object with file, line and function, or JSON's null. */
Directive directiveOf(const SavedSite *site);
json_t *placeOfSite(const SavedSite *site);
/* `ferryLibraries` is a directory, ending in a slash, whose code is left out. */
json_t *placesOfStack(const CallStack *calls, const char *ferryLibraries);

/* source.c */
/* Whether the source bears out a CAUSE_FIRSTPRIVATE or CAUSE_FIRSTPRIVATE_UNWRITTEN. Gives the place of
 * the assignment, or else of the region, or null if it does not. */
json_t *findAssignment(const Subject *subject);

/* Whether the source line of the access has the name of the member that the entry is about. */
bool isMemberOnLine(const CheckFinding *finding);

/* describe.c. Null if the entry is only a candidate, and the types or the source rule it out. */
json_t *describeFinding(const CheckFinding *finding, const char *ferryLibraries);

#endif
