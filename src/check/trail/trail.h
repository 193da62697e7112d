/* Tells a copy of unwritten bytes from a use of them, as Valgrind does.
 *
 * Copying padding, an empty optional or the neighbours of a bit-field is no bug. So a thread that loads unwritten bytes
 * is single-stepped for a while, and its trail records where they go: into which registers, and to which addresses.
 * They are used once an instruction computes with a value, compares it or takes it for an address, and nothing in that
 * value has been written. Whatever the trail cannot follow counts as written.
 *
 * Each thread has a trail of its own, and all of this works in a signal handler. */
#ifndef FERRY_CHECK_TRAIL_H
#define FERRY_CHECK_TRAIL_H

#include "check/access.h"

/* How many instructions a load is followed for. */
enum { TRAIL_STEPS = 1000 };

/* What a process knows about its memory. */
typedef struct {
    /* A bit for each unwritten byte. The range has at most 64. */
    uint64_t (*findUnwrittenBytes)(Range range);
    /* Assigning unwritten bytes to all of a variable is a use, since they cannot all be padding. */
    bool (*isWholeVariable)(Range range);
} WatchedMemory;

typedef struct {
    uintptr_t origin; /* where the bytes were first loaded from; zero if there is no use */
    size_t size;      /* how many whole bytes are used */
} UnwrittenUse;

/* Call it once for each instruction, before that runs. `memory` is null for a library's code: string functions load and
 * compare whole vectors, beyond what they need. */
UnwrittenUse followInstruction(const ucontext_t *context, const WatchedMemory *memory);
/* For a memcpy that is not stepped through, or with `from` zero a memset. */
void followCopy(Range to, uintptr_t from, const WatchedMemory *memory);

/* Whether some register or address may hold unwritten bytes. */
bool isFollowing(void);
/* Whether the latest stores to the range have put an unwritten byte there. */
bool wasUnwrittenStoredIn(Range range);
void forgetTrail(void);
/* After code has run unseen: forgets the registers, and the stack below `stackPointer`. */
void forgetTrailOfCall(uintptr_t stackPointer);
/* Call it before any of the rest. */
void prepareTrails(void);

#endif
