#include "check/shared.h"

#include <sys/mman.h>

static bool mapView(uintptr_t address, size_t size, int protection, int file)
{
    return mmap((void *)address, size, protection, MAP_SHARED | MAP_NORESERVE | MAP_FIXED_NOREPLACE, file, 0) ==
               (void *)address &&
           madvise((void *)address, size, MADV_DONTDUMP) == 0;
}

bool mapViews(int file)
{
    return mapView(GUARDED_BEGIN, VIEW_BYTES, PROT_NONE, file) &&
           mapView(GUARDED_BEGIN + VIEW_BYTES, VIEW_COUNT * VIEW_BYTES, PROT_READ | PROT_WRITE, file);
}
