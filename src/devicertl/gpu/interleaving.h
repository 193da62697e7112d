/* A reduction has few teams with many iterations each. They read memory fastest side by side, taking
 * blocks of one iteration for each thread in turn. But clang starts a parallel region, and combines its
 * threads, for every chunk of `distribute`. So each team gets one chunk there, and its region is then told
 * that the chunk goes on to the loop's end, which lets the inner loop step over the other teams' blocks.
 *
 * All teams have to agree on that, and to enter the region, whatever their own clauses evaluate to. */
#ifndef FERRY_DEVICERTL_INTERLEAVING_H
#define FERRY_DEVICERTL_INTERLEAVING_H

#include "state.h"

/* clang passes a combined construct's region the bounds of its chunk first. */
#define UPPER_BOUND_ARGUMENT 1

/* With a block of one thread, the construct may be `distribute simd`, which has no region. */
INLINE bool canInterleave(uint64_t last, uint64_t headroom)
{
    uint64_t grid = thisTeam().count * blockSize();
    return team.isReducing && blockSize() > 1 && grid <= last && last <= UINT32_MAX && grid <= headroom;
}

/* Every thread calls this. */
INLINE void offerInterleaving(uint32_t last)
{
    Team known = getTeam();
    known.interleavableLast = last;
    syncBlock();
    setTeam(known);
}

INLINE uint32_t blocksBefore(uint32_t iteration)
{
    return iteration / blockSize();
}

/* What the team runs if its loop is not interleaved after all. No team's is empty. */
INLINE Chunk contiguousBlocks(uint32_t last)
{
    Chunk blocks = evenChunk(blocksBefore(last), thisTeam());
    return (Chunk){(uint32_t)blocks.first * blockSize(),
                   smallerOf((uint32_t)blocks.last * blockSize() + (uint64_t)blockSize() - 1, last), false};
}

/* The last team was promised the last iteration, so the teams' turns are rotated to end with its. */
INLINE Worker interleavedThread(uint32_t last)
{
    uint32_t teams = __gpu_num_blocks_x();
    uint32_t turn = (blocksBefore(last) % teams + 1 + __gpu_block_id_x()) % teams;
    return (Worker){teams * blockSize(), turn * blockSize() + threadInBlock()};
}

INLINE bool isLoopInterleaved(void)
{
    return team.isInterleaved && inOutermostRegion();
}

#endif
