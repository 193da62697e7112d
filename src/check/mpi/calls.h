/* Lets MPI take device buffers, as a GPU-aware one does, and checks what it sends and receives.
 *
 * The tool is preloaded, so it can stand in for MPI's routines. It does so under both their names, as Fortran's
 * bindings may call PMPI_Send directly. A stand-in works out which bytes the call moves, checks or marks them, and
 * passes on each device address as the same bytes in the open view (see shared.h), which MPI can reach. */
#ifndef FERRY_CHECK_MPI_CALLS_H
#define FERRY_CHECK_MPI_CALLS_H

#include "check/mpi/library.h"
#include "support/memory.h"

/* Who sends and receives which blocks. */
typedef enum {
    POINT_TO_POINT,
    BCAST,
    GATHER,
    SCATTER,
    ALLGATHER,
    ALLTOALL,
    NEIGHBOR_ALLGATHER,
    NEIGHBOR_ALLTOALL,
    REDUCE,
    ALLREDUCE,
    EXSCAN,
    REDUCE_SCATTER,
    PACK,
    UNPACK,
} Pattern;

enum { IS_PERSISTENT = 1, HAS_LARGE_COUNTS = 2, HAS_LARGE_DISPLACEMENTS = 4 };
enum { MOST_ARGUMENTS = 13 };

typedef struct {
    const char *name;
    const char *signature; /* a letter for each argument; see routines.c */
    Pattern pattern;
    unsigned traits;
    void *hidden; /* the library's own definition, once it is needed */
} Routine;

typedef struct {
    Routine *routine;
    uintptr_t caller;
    uintptr_t arguments[MOST_ARGUMENTS]; /* all are integers or pointers, and those beyond the signature mean nothing */
} Call;

/* Neighbouring bytes of a message. */
typedef struct {
    Range bytes;
    size_t valueBytes; /* fewer unwritten bytes in a row may be padding */
} Run;

/* In the order of the message. */
typedef VECTOR(Run) Runs;

/* What one call, or each start of a persistent request, moves. */
typedef struct {
    const Routine *routine;
    Runs sent, received;
    bool isActive;  /* a receive into device memory is under way */
    bool isAwaited; /* and its bytes have the state BYTE_AWAITED */
} Exchange;

/* calls.c */
/* Where the signature has the letter, or null. */
uintptr_t *findArgument(Call *call, char letter);
int callLibrary(const Call *call);
/* Whether there is anything to check. */
bool isChecking(void);
int communicate(Call *call);
int useUncovered(Call *call);

/* requests.c */
/* Takes over the exchange. */
void addRequest(Handle request, const Exchange *exchange, const Call *call);
int startRequests(Call *call);
int completeRequests(Call *call);
int freeRequest(Call *call);

/* patterns.c */
Exchange describeExchange(Call *call);

/* datatypes.c */
int64_t extentOf(Handle type);
void addElements(Runs *runs, uintptr_t address, int64_t count, Handle type);
size_t countBytes(const Runs *runs);

/* messages.c. `call` is the one that a finding is blamed on. */
void beginExchange(Exchange *exchange, Call *call);
/* `status` tells how much a point-to-point receive has got. Without it, all counts as received. */
void endExchange(Exchange *exchange, const void *status, const Call *call);
void disposeOfExchange(Exchange *exchange);
void noteUncoveredUse(uintptr_t address, const Call *call);

#endif
