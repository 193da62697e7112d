/* Dynamic shared memory: one block for each team of a kernel. */
#ifndef FERRY_HOST_SHARED_H
#define FERRY_HOST_SHARED_H

#include "host.h"

typedef struct {
    char *bytes;
    size_t size;
} SharedMemory;

/* Gives the calling thread a new block, and returns the one that endSharedMemory goes back to. */
SharedMemory beginSharedMemory(size_t size);
void endSharedMemory(SharedMemory outer);

void *getSharedMemory(void);
void *getSharedMemoryAt(size_t offset);
size_t getSharedMemorySize(void);
uintptr_t getSharedMemorySpace(void);

/* Stand in for __kmpc_fork_call and __kmpc_fork_teams, to tell the new threads of their block. */
void forkThreadsSharing(void *location, int argumentCount, Function body, ...);
void forkTeamsSharing(void *location, int argumentCount, Function body, ...);
/* The functions that they stand in for. */
extern _Atomic Function forkThreads, forkTeams;

#endif
