#include "check/shared.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

uintptr_t findStaleByte(Range homes, ByteState state)
{
    FOR_EACH_PART (part, homes) {
        if ((*flagsOf(part.begin) & (PAGE_STALE | PAGE_UNWATCHED)) != PAGE_STALE)
            continue;
        const uint8_t *states = viewOf(VIEW_STATES, part.begin), *found = memchr(states, state, sizeOf(part));
        uintptr_t home = found ? part.begin + (uintptr_t)(found - states) : 0;
        if (home && *viewOf(VIEW_OPEN, home) == *viewOf(VIEW_SNAPSHOT, home))
            return home;
    }
    return 0;
}

bool aliasPages(Range pages, uintptr_t home)
{
    /* UCX, which MPI libraries load, replaces mremap with a function that drops the last argument. */
    return syscall(SYS_mremap, viewOf(VIEW_OPEN, home), 0L, sizeOf(pages), (long)(MREMAP_MAYMOVE | MREMAP_FIXED),
                   pages.begin) != -1;
}

static bool mapFileAt(void *address, SharedFile file)
{
    if (file.descriptor < 0)
        return shmat(file.segment, address, SHM_REMAP) == address;
    return mmap(address, VIEW_COUNT * VIEW_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE | MAP_FIXED,
                file.descriptor, 0) == address;
}

bool mapViews(SharedFile file)
{
    void *guarded = (void *)GUARDED_BEGIN;
    size_t allViews = (1 + VIEW_COUNT) * VIEW_BYTES;
    /* The later steps replace what they find, so the first makes sure that nothing is there. */
    if (mmap(guarded, allViews, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != guarded)
        return false;
    if (!mapFileAt(viewOf(VIEW_OPEN, GUARDED_BEGIN), file))
        return false;
    if (!aliasPages((Range){GUARDED_BEGIN, GUARDED_BEGIN + VIEW_BYTES}, GUARDED_BEGIN))
        return false;
    return mprotect(guarded, VIEW_BYTES, PROT_NONE) == 0 && madvise(guarded, allViews, MADV_DONTDUMP) == 0;
}
