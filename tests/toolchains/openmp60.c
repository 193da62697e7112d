/* What clang 23 and its libomp add: allocators for devices, and dyn_groupprivate. */
#include "check.h"

/* The linter is an older clang. */
#if __clang_major__ >= 23

static void addOne(int *value, int device)
{
#pragma omp target device(device) is_device_ptr(value)
    ++*value;
}

static void allocatesOnTheDevice(void)
{
    int device = omp_get_num_devices() - 1, host = omp_get_initial_device(), value = 41;
    omp_allocator_handle_t allocator = omp_get_device_allocator(device, omp_default_mem_space);
    CHECK(allocator != omp_null_allocator);
    int *block = omp_alloc(sizeof value, allocator);
    CHECK_EQUAL(omp_target_memcpy(block, &value, sizeof value, 0, 0, device, host), 0);
    addOne(block, device);
    CHECK_EQUAL(omp_target_memcpy(&value, block, sizeof value, 0, 0, host, device), 0);
    CHECK_EQUAL(value, 42);
    omp_free(block, allocator);
    CHECK(omp_get_device_memspace(99, omp_default_mem_space) == omp_null_mem_space);
}

static void sharesWithTheHost(void)
{
    omp_allocator_handle_t allocator = omp_get_devices_all_allocator(omp_default_mem_space);
    int *block = omp_alloc(sizeof *block, allocator);
    *block = 0;
    for (int device = 0; device < omp_get_num_devices(); device++)
        addOne(block, device);
    CHECK_EQUAL(*block, omp_get_num_devices());
    omp_free(block, allocator);
}

static void obeysTraits(void)
{
    omp_alloctrait_t traits[] = {
        {omp_atk_alignment, 8192}, {omp_atk_pool_size, 1000}, {omp_atk_fallback, omp_atv_null_fb}};
    omp_allocator_handle_t allocator =
        omp_init_allocator(omp_get_device_memspace(0, omp_default_mem_space), LENGTH(traits), traits);
    for (int round = 0; round < 2; round++) {
        void *volatile block = omp_alloc(600, allocator), *volatile excess = omp_alloc(600, allocator);
        CHECK(block && (uintptr_t)block % 8192 == 0 && !excess);
        omp_free(block, allocator);
    }
}

typedef struct {
    size_t size;
    bool hasMemory, isOnChip;
} Seen;

#pragma omp begin declare target
static Seen look(void)
{
    char *memory = omp_get_dyn_gprivate_ptr(0, omp_access_cgroup);
    size_t size = omp_get_dyn_gprivate_size(omp_access_cgroup);
    if (memory)
        memory[size - 1] = 1;
    return (Seen){size, memory != NULL, omp_get_dyn_gprivate_nofb_ptr(0, omp_access_cgroup) != NULL};
}
#pragma omp end declare target

static void findsGroupMemory(void)
{
    size_t tooMuch = omp_get_gprivate_limit(0, omp_access_cgroup) + 1;
    Seen seen, teams[3];
    int sum = 0;
#pragma omp target map(from : seen)
    seen = look();
    CHECK(seen.size == 0 && !seen.hasMemory);
#pragma omp target dyn_groupprivate(1000) map(from : seen)
    seen = look();
    CHECK(seen.size == 1000 && seen.hasMemory && seen.isOnChip);
#pragma omp target dyn_groupprivate(fallback(null) : tooMuch) map(from : seen)
    seen = look();
    CHECK(seen.size == 0 && !seen.hasMemory);
#pragma omp target teams distribute num_teams(3) dyn_groupprivate(tooMuch) map(from : teams) reduction(+ : sum)
    for (int at = 0; at < 3; at++) {
        teams[at] = look();
        sum += at;
    }
    CHECK(sum == 3 && teams[2].size == tooMuch && teams[2].hasMemory && !teams[2].isOnChip);
}

static void abortsForGroupMemory(void)
{
    Seen seen;
#pragma omp target dyn_groupprivate(fallback(abort) : 1 << 20) map(from : seen)
    seen = look();
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(allocatesOnTheDevice);
    RUN(sharesWithTheHost);
    RUN(obeysTraits);
    RUN(findsGroupMemory);
    RUN(abortsForGroupMemory);
    return endChecks();
}

#endif
