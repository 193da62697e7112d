/* How the CPU plugin finds the memory that is left, on made-up /proc and /sys trees. */
#include "fixture.h"

#include "plugins/host/room.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

static char root[PATH_MAX];

static void writeFile(const char *name, const char *text)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path + strlen(root) + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int makeTree(void **state)
{
    (void)state;
    assert_non_null(mkdtemp(strcpy(root, P_tmpdir "/ferry-room-XXXXXX")));
    writeFile("proc/meminfo", "MemTotal:  4000 kB\nMemFree:  10 kB\nMemAvailable:   1000 kB\nBuffers: 1 kB\n");
    return 0;
}

static int removeEntry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int removeTree(void **state)
{
    (void)state;
    return nftw(root, removeEntry, 8, FTW_DEPTH | FTW_PHYS);
}

static void theMachineAloneOrNothing(void **state)
{
    (void)state;
    assert_int_equal(measureRoom(root), 1000 * KIB);
    writeFile("proc/self/cgroup", "nonsense\n0:\n\n0::/gone\n");
    assert_int_equal(measureRoom(root), 1000 * KIB);
    writeFile("proc/meminfo", "");
    assert_true(measureRoom(root) > 1000 * KIB);
}

static void theTightestAncestorInVersion2(void **state)
{
    (void)state;
    writeFile("proc/self/cgroup", "0::/job/step\n");
    writeFile("sys/fs/cgroup/job/step/memory.max", "max\n");
    writeFile("sys/fs/cgroup/job/memory.max", "9000\n");
    writeFile("sys/fs/cgroup/job/memory.current", "8000\n");
    assert_int_equal(measureRoom(root), 1000);
    writeFile("sys/fs/cgroup/job/memory.stat", "anon 7000\nfile 900\ninactive_file 300\nactive_file 400\n");
    assert_int_equal(measureRoom(root), 1700);
    writeFile("sys/fs/cgroup/job/step/memory.high", "500\n");
    writeFile("sys/fs/cgroup/job/step/memory.current", "600\n");
    assert_int_equal(measureRoom(root), 0);
}

static void aContainerInVersion1(void **state)
{
    (void)state;
    writeFile("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/\n");
    writeFile("sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1\n");
    writeFile("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    writeFile("sys/fs/cgroup/memory/memory.usage_in_bytes", "5000\n");
    assert_int_equal(measureRoom(root), 1000 * KIB);
    writeFile("sys/fs/cgroup/memory/memory.limit_in_bytes", "6000\n");
    writeFile("sys/fs/cgroup/memory/memory.stat", "cache 1\ninactive_file 1\ntotal_inactive_file 200\n");
    assert_int_equal(measureRoom(root), 1200);
}

/* The limits are far above anything real, so that a sanitizer's reservations fit. */
static void resourceLimits(void **state)
{
    (void)state;
    writeFile("proc/thread-self/status", "Name:\tx\nVmSize:\t1099511627773 kB\nVmData:\t1099511627771 kB\n");
    const size_t expected[] = {[RLIMIT_AS] = 3 * KIB, [RLIMIT_DATA] = 5 * KIB};
    for (int at = 0; at < 2; at++) {
        int resource = at ? RLIMIT_AS : RLIMIT_DATA;
        struct rlimit former;
        assert_int_equal(getrlimit(resource, &former), 0);
        assert_int_equal(setrlimit(resource, &(struct rlimit){(rlim_t)1 << 50, former.rlim_max}), 0);
        assert_int_equal(measureRoom(root), expected[resource]);
        assert_int_equal(setrlimit(resource, &former), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(theMachineAloneOrNothing, makeTree, removeTree),
        cmocka_unit_test_setup_teardown(theTightestAncestorInVersion2, makeTree, removeTree),
        cmocka_unit_test_setup_teardown(aContainerInVersion1, makeTree, removeTree),
        cmocka_unit_test_setup_teardown(resourceLimits, makeTree, removeTree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
