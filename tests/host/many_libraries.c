/* usage: many_libraries DIRECTORY COUNT USED. Opens DIRECTORY/N.so under a limit of 1,024 descriptors, and uses the
 * last USED of them on every device. */
#include "footprint.h"

#include <sys/resource.h>

enum { DESCRIPTORS = 1024, MOST_LIBRARIES = 1000 };

int main(int argc, char **argv)
{
    CHECK(argc == 4 && setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, DESCRIPTORS}) == 0);
    beginChecks(1, argv);
    int total = (int)strtol(argv[2], NULL, 10), firstUsed = total - (int)strtol(argv[3], NULL, 10);
    long descriptors = measureFootprint().descriptors;
    static void *libraries[MOST_LIBRARIES];
    for (int at = 0; at < total; at++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%d.so", argv[1], at);
        libraries[at] = dlopen(path, RTLD_NOW);
        CHECK(libraries[at]);
    }
    for (int round = 1; round <= 2; round++) {
        for (int at = firstUsed; at < total; at++) {
            int (*count)(int, int) = (int (*)(int, int))dlsym(libraries[at], "count");
            for (int device = 0; device < omp_get_num_devices(); device++)
                CHECK_EQUAL(count(device, at + device), 100 + round * (at + device));
        }
    }
    CHECK(measureFootprint().descriptors <= descriptors + DESCRIPTORS / 8);
    for (int at = 0; at < total; at++)
        CHECK(dlclose(libraries[at]) == 0);
    CHECK_EQUAL(measureFootprint().descriptors, descriptors);
    return 0;
}
