#include "room.h"

#include "support/base.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* cgroup v1 writes "no limit" as a number near 2^63. */
#define UNLIMITED ((size_t)1 << 62)

typedef struct {
    char text[8192];
} Contents;

/* Where one version of cgroups keeps its figures. */
typedef struct {
    const char *controller; /* as /proc/self/cgroup lists it */
    const char *mount;
    const char *limits[2];
    const char *usage;
    const char *pageCache[2]; /* lines of memory.stat */
} Hierarchy;

static const Hierarchy hierarchies[] = {
    {"", "/sys/fs/cgroup", {"memory.max", "memory.high"}, "memory.current", {"\nactive_file ", "\ninactive_file "}},
    {"memory",
     "/sys/fs/cgroup/memory",
     {"memory.limit_in_bytes"},
     "memory.usage_in_bytes",
     {"\ntotal_active_file ", "\ntotal_inactive_file "}},
};

/* The text is empty if the file cannot be read. */
static char *readFile(const char *directory, const char *name, Contents *contents)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, contents->text, sizeof contents->text - 1);
    if (file >= 0)
        close(file);
    contents->text[length < 0 ? 0 : length] = '\0';
    return contents->text;
}

/* The number that follows a label, times its unit. */
static size_t findNumber(const char *text, const char *label, size_t unit, size_t fallback)
{
    const char *found = strstr(text, label);
    if (!found)
        return fallback;
    char *end;
    size_t number = strtoull(found + strlen(label), &end, 10);
    return end == found + strlen(label) ? fallback : number * unit;
}

static size_t roomInCgroup(const Hierarchy *hierarchy, const char *directory)
{
    Contents contents;
    size_t limit = SIZE_MAX;
    for (size_t i = 0; i < COUNT_OF(hierarchy->limits) && hierarchy->limits[i]; i++)
        limit = minSize(limit, findNumber(readFile(directory, hierarchy->limits[i], &contents), "", 1, SIZE_MAX));
    if (limit >= UNLIMITED)
        return SIZE_MAX;
    size_t usage = findNumber(readFile(directory, hierarchy->usage, &contents), "", 1, 0);
    const char *statistics = readFile(directory, "memory.stat", &contents);
    for (size_t i = 0; i < COUNT_OF(hierarchy->pageCache); i++)
        usage = excessOver(usage, findNumber(statistics, hierarchy->pageCache[i], 1, 0));
    return excessOver(limit, usage);
}

/* The limit of every ancestor applies too. In a container the top of the mount may be the process's own cgroup,
 * and the directories that its path names below that are then missing. */
static size_t roomInHierarchy(const char *root, const Hierarchy *hierarchy, char *cgroup)
{
    size_t room = SIZE_MAX;
    for (char *end = cgroup + strlen(cgroup); end; end = strrchr(cgroup, '/')) {
        *end = '\0';
        char directory[PATH_MAX];
        snprintf(directory, sizeof directory, "%s%s%s", root, hierarchy->mount, cgroup);
        room = minSize(room, roomInCgroup(hierarchy, directory));
    }
    return room;
}

/* Each line of /proc/self/cgroup is NUMBER:CONTROLLER:PATH. */
static size_t roomInCgroups(const char *root)
{
    Contents contents;
    size_t room = SIZE_MAX;
    for (char *rest = readFile(root, "proc/self/cgroup", &contents); rest;) {
        char *line = strsep(&rest, "\n");
        strsep(&line, ":");
        const char *controller = strsep(&line, ":");
        for (size_t i = 0; line && i < COUNT_OF(hierarchies); i++)
            if (strcmp(controller, hierarchies[i].controller) == 0)
                room = minSize(room, roomInHierarchy(root, &hierarchies[i], line));
    }
    return room;
}

/* `usage` is the line of the process's status that the kernel holds against the limit. */
static size_t roomInResource(const char *root, int resource, const char *usage)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    Contents contents;
    const char *status = readFile(root, "proc/thread-self/status", &contents);
    return excessOver(limit.rlim_cur, findNumber(status, usage, KIB, 0));
}

size_t measureRoom(const char *root)
{
    Contents contents;
    size_t room = findNumber(readFile(root, "proc/meminfo", &contents), "\nMemAvailable:", KIB, SIZE_MAX);
    room = minSize(room, roomInResource(root, RLIMIT_AS, "\nVmSize:"));
    room = minSize(room, roomInResource(root, RLIMIT_DATA, "\nVmData:"));
    return minSize(room, roomInCgroups(root));
}
