/* Reads all the code that an enclosure can run, following calls. The runtime does not see what the host does with its
 * data between two constructs, and only the source can show that a copy back is not needed there. Where the source
 * leaves room for doubt, the walk notes a use. */
#ifndef FERRY_REPORT_WALK_H
#define FERRY_REPORT_WALK_H

#include "report/advice/clauses.h"
#include "report/advice/scope.h"

typedef enum {
    HOST_READS,
    HOST_WRITES,
    HOST_REBINDS,    /* makes the name stand for other storage, or for another number */
    HOST_TRANSLATES, /* asks for its device address, which is the host's own while it is not mapped */
} HostAction;

typedef struct {
    const char *key; /* see Meaning; null for storage that is not known */
    HostAction action;
    bool isIndirect; /* through a subscript or a pointer, so that it may be any other name's storage too */
    bool isOpaque;   /* a call of code that cannot be read, and may use any global variable */
    const Source *source;
    const Token *token;
    bool isBoundless; /* it may use any variable at all */
} HostUse;

typedef struct {
    const Pragma *pragma;
    const Scope *scope;
} Visit;

/* An assignment of one pointer to another, as in a swap. */
typedef struct {
    const char *target;
    const char *value;
    HostUse use;
} Exchange;

typedef struct {
    const Scope *scope; /* the enclosure's */
    VECTOR(Visit) visits;
    VECTOR(HostUse) uses;
    VECTOR(Exchange) exchanges;
    VECTOR(const Source *) sources;
    bool hasRunningTasks; /* a nowait construct with no taskwait after it */
    bool isOpenAcc;       /* its constructs are */
    bool usesQueues;      /* it has OpenACC's `async` or `wait` */
    bool hasOwnTeam;      /* it has begun a parallel region */
    const char *obstacle; /* to any data region there, or null */
    size_t steps;
} Walk;

/* Tells later walks which regions ran on a device, which on the host, and which language each file was compiled for. */
void noteRegions(Recording *run);

/* The enclosure must stay. */
const Walk *walkEnclosure(const Enclosure *enclosure);

/* Such as "solver.c:12". */
const char *labelOfToken(const Source *source, const Token *token);

/* The rest is for the two languages' parts. */
void walkC(Walk *walk, Scope *scope, const Token *begin, const Token *end);
/* No name shows where an overloaded operator or a member's initialiser runs, so the global variables of all those in
 * its files count. */
void walkOperators(Walk *walk, Scope *scope);
/* The same for the defined assignments, the operators such as `+`, and the final procedures of the whole program. */
void walkFortranOperators(Walk *walk, Scope *scope);
void walkFortran(Walk *walk, Scope *scope, const Token *begin, const Token *end);

void addHostUse(Walk *walk, const Scope *scope, const Token *token, Meaning meaning, HostAction action);
void addOpaqueCall(Walk *walk, const Scope *scope, const Token *call);
void addBoundlessUse(Walk *walk, const Scope *scope, const Token *token);
/* Notes what the few library routines do that reach beyond their arguments. */
void visitLibraryCall(Walk *walk, const Scope *scope, const Token *name);
/* If the name is a macro, it may write whatever its definition names. Its arguments are walked where they stand. */
void walkMacro(Walk *walk, Scope *scope, const Token *name);
/* Follows the functions of a name, with arguments that may be anything. `use` is where the caller names it. */
void followCFunctions(Walk *walk, Scope *caller, const Token *use, const char *name);
void followFortranProcedures(Walk *walk, Scope *caller, const Token *use, const char *name);
/* Gives the token with which the host's code goes on. */
const Token *visitDirective(Walk *walk, const Scope *scope, const Token *directive);
/* A scope for the caller to fill in. Null for a recursive call, and once the walk has become too long. */
Scope *beginCall(Walk *walk, const Scope *caller, const Token *call, const Source *source, const Token *function);
/* Walks the function's statements, unless it has been walked with the same arguments and has no directive. */
void walkCall(Walk *walk, Scope *scope, const Token *begin, const Token *end);

/* The files that may define the function: the caller's own, and those that the debugging information names. One that
 * cannot be read is null. */
typedef VECTOR(const Source *) Definers;
Definers definersOf(const Scope *scope, const char *function);

#endif
