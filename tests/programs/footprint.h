/* What a process holds, to check that repeated work does not make it grow. */
#ifndef FOOTPRINT_H
#define FOOTPRINT_H

#include "check.h"

#include <dirent.h>
#include <malloc.h>
#include <unistd.h>

typedef struct {
    long heapBytes;
    long residentBytes;
    long descriptors;
} Footprint;

static inline Footprint measureFootprint(void)
{
    Footprint footprint = {0};
    DIR *directory = opendir("/proc/self/fd");
    CHECK(directory);
    while (readdir(directory))
        footprint.descriptors++;
    closedir(directory);
    char line[128];
    FILE *pages = fopen("/proc/self/statm", "r");
    CHECK(pages && fgets(line, sizeof line, pages));
    fclose(pages);
    footprint.residentBytes = strtol(strchr(line, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
    struct mallinfo2 heap = mallinfo2();
    footprint.heapBytes = (long)(heap.uordblks + heap.hblkhd);
    return footprint;
}

static inline void printGrowthSince(Footprint before)
{
    Footprint now = measureFootprint();
    printf("grew by heap=%ld resident=%ld descriptors=%ld\n", now.heapBytes - before.heapBytes,
           now.residentBytes - before.residentBytes, now.descriptors - before.descriptors);
}

#endif
