/* What the core asks of names.so, which reads a program's debugging information and source; see src/naming.
 * It is called by one thread at a time, on the stack of the program's call. */
#ifndef FERRY_GCC_NAMER_H
#define FERRY_GCC_NAMER_H

#include "gcc/list.h"

typedef struct {
    ConstructKind kind; /* of a data region, its beginning */
    bool isOpenAcc;
    bool isStructured;
    const char *routine;
    const void *callSite;
    const void *laterSite;    /* at the end of a data region, the call that is running; otherwise null */
    const char *callerSymbol; /* null if the file is stripped */
    const void *function;     /* of a region */
    const GccList *list;
} GccCallFacts;

#define ANY_ADDRESS UINTPTR_MAX

/* These last as long as the process, and are encoded as in dialect/names.h. */
typedef struct {
    const char *place;
    const char **names; /* one for each item; null where it is not known */
    /* For each item, ANY_ADDRESS, or the only address for which its name, or the lack of one, is known to be right. */
    uintptr_t *validAt;
} GccNames;

typedef struct {
    void *address;
    size_t size;
    uint16_t kind;
} DroppedItem;

/* The variables that an `acc update` names and its list lacks. They last as long as the process. */
typedef struct {
    size_t count;
    const DroppedItem *items;
    const char *obstacle; /* why there may be more, or null */
    bool isShared;        /* other directives may make the same call, with other lists */
    unsigned rivalLine;   /* of one that would have the same list, and other variables; or zero */
} DroppedItems;

typedef enum { CLAUSE_UNKNOWN, CLAUSE_ABSENT, CLAUSE_PRESENT } ClauseState;

typedef struct {
    /* The return address in the program, of a call that has come through libgomp's Fortran routines. */
    const void *(*stepOut)(Range libgomp);
    GccNames (*name)(const GccCallFacts *facts);
    DroppedItems (*findDropped)(const GccCallFacts *facts);
    ClauseState (*findRegionClause)(const GccCallFacts *facts, const char *clause);
} Namer;

/* The name holds the version, so that another release's is not found. */
#define NAMER_ENTRY_NAME "ferryNamer_" FERRY_VERSION

#endif
