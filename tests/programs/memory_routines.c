// expects: the device memory routines and device queries do what OpenMP says, and report misuse by their result.
// compilers: 18 19 20 21 22 23
#include "check.h"

enum { INITIAL_DEVICE = -1 }; /* omp_initial_device, which older omp.h files lack */

static int host, lastDevice;

static int *newOnDevice(size_t count, int first, int device)
{
    int *values = newRising(count, first), *storage = omp_target_alloc(count * sizeof(int), device);
    CHECK(storage && !omp_target_memcpy(storage, values, count * sizeof(int), 0, 0, device, host));
    free(values);
    return storage;
}

static bool isRisingOnDevice(const int *storage, size_t count, int first, int device)
{
    int *values = calloc(count, sizeof(int));
    CHECK(!omp_target_memcpy(values, storage, count * sizeof(int), 0, 0, host, device));
    bool rising = isRising(values, count, first);
    free(values);
    return rising;
}

static void hostIsNumberedAfterTheDevices(void)
{
    CHECK(host == omp_get_num_devices() && omp_get_device_num() == host && omp_is_initial_device());
}

static void kernelsUseAllocatedMemory(void)
{
    int *storage = newOnDevice(100, 0, 0);
#pragma omp target is_device_ptr(storage)
    for (int i = 0; i < 100; i++)
        storage[i] += 7;
    CHECK(isRisingOnDevice(storage, 100, 7, 0));
    omp_target_free(storage, 0);
}

static void liveBlocksNeverOverlap(void)
{
    enum { BLOCKS = 32 };
    int *blocks[BLOCKS] = {0}, counts[BLOCKS];
    unsigned seed = 1;
    for (int round = 0; round < 300; round++) {
        int slot = rand_r(&seed) % BLOCKS;
        CHECK(!blocks[slot] || isRisingOnDevice(blocks[slot], counts[slot], slot << 20, 0));
        omp_target_free(blocks[slot], 0);
        counts[slot] = 1 + rand_r(&seed) % (1 << rand_r(&seed) % 17);
        blocks[slot] = newOnDevice(counts[slot], slot << 20, 0);
        CHECK_EQUAL((uintptr_t)blocks[slot] % 16, 0);
    }
    for (int slot = 0; slot < BLOCKS; slot++)
        omp_target_free(blocks[slot], 0);
}

static void emptyAndImpossibleAllocationsGiveNull(void)
{
    CHECK(!omp_target_alloc(0, 0) && !omp_target_alloc((size_t)1 << 60, 0) && !omp_target_alloc(SIZE_MAX, 0));
    CHECK(runsOnDevice(0));
}

static void copiesWorkBetweenAnyTwoPlaces(void)
{
    const int places[] = {0, lastDevice, host, INITIAL_DEVICE};
    for (size_t count = 10; count <= 1000000; count *= 100000)
        for (int pair = 0; pair < 16; pair++) {
            int from = places[pair / 4], to = places[pair % 4];
            int *source = newOnDevice(count, 0, from), *target = newOnDevice(count, 50, to);
            CHECK(
                !omp_target_memcpy(target, source, (count - 4) * sizeof(int), sizeof(int), 3 * sizeof(int), to, from));
            CHECK(isRisingOnDevice(target, 1, 50, to) && isRisingOnDevice(target + 1, count - 4, 3, to));
            CHECK(isRisingOnDevice(target + count - 3, 3, 47 + count, to));
            omp_target_free(source, from);
            omp_target_free(target, to);
        }
}

static void rectanglesMoveBetweenAnyTwoPlaces(void)
{
    const size_t volume[] = {2, 3, 2}, fromOffsets[] = {1, 0, 3}, fromExtents[] = {3, 4, 5};
    const size_t toOffsets[] = {0, 2, 1}, toExtents[] = {2, 6, 4};
    const int places[] = {0, lastDevice, host};
    for (int pair = 0; pair < 9; pair++) {
        int from = places[pair / 3], to = places[pair % 3], result[48];
        int *source = newOnDevice(60, 100, from), *target = newOnDevice(48, 0, to);
        CHECK(!omp_target_memcpy_rect(target, source, sizeof(int), 3, volume, toOffsets, fromOffsets, toExtents,
                                      fromExtents, to, from));
        CHECK(!omp_target_memcpy(result, target, sizeof result, 0, 0, host, to));
        for (int i = 0; i < 48; i++) {
            int plane = i / 24, row = i / 4 % 6 - 2, column = i % 4 - 1;
            bool inside = row >= 0 && row < 3 && column >= 0 && column < 2;
            CHECK_EQUAL(result[i], inside ? 100 + (plane + 1) * 20 + row * 5 + column + 3 : i);
        }
        omp_target_free(source, from);
        omp_target_free(target, to);
    }
    CHECK(omp_target_memcpy_rect(NULL, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, 0, host) >= 3);
}

static void rectangleOffsetsMayLeadIntoLaterRows(void)
{
    const size_t volume[] = {2, 2}, origin[] = {0, 0}, offsets[] = {0, 7}, extents[] = {4, 4}, tooWide[] = {1, 5};
    int corner[4] = {0}, *source = newOnDevice(16, 0, 0);
    CHECK(!omp_target_memcpy_rect(corner, source, sizeof(int), 2, volume, origin, offsets, volume, extents, host, 0));
    CHECK(isRising(corner, 2, 7) && isRising(corner + 2, 2, 11));
    CHECK(omp_target_memcpy_rect(corner, source, sizeof(int), 2, tooWide, origin, origin, volume, extents, host, 0));
    omp_target_free(source, 0);
}

static void memsetFillsJustItsBytes(void)
{
    const int places[] = {0, host};
    for (int i = 0; i < 2; i++) {
        int *storage = newOnDevice(4, 1, places[i]), result[4];
        CHECK(omp_target_memset(storage + 1, 0x17f, 2 * sizeof(int), places[i]) == storage + 1);
        CHECK(!omp_target_memcpy(result, storage, sizeof result, 0, 0, host, places[i]));
        CHECK(result[0] == 1 && result[1] == 0x7f7f7f7f && result[2] == 0x7f7f7f7f && result[3] == 4);
        omp_target_free(storage, places[i]);
    }
}

static void asynchronousCopiesFollowTheirDependences(void)
{
    enum { COUNT = 1000 };
    int *storage = omp_target_alloc(COUNT * sizeof(int), 0), values[COUNT] = {0}, corner[2][2] = {0}, order = 0;
    const size_t volume[] = {2, 2}, origin[] = {0, 0}, offsets[] = {1, 3}, extents[] = {10, 100};
    omp_depend_t after;
#pragma omp depobj(after) depend(inout : order)
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(inout : order) shared(values)
        fillRising(values, COUNT, 0);
        CHECK(!omp_target_memcpy_async(storage, values, sizeof values, 0, 0, 0, host, 1, &after));
#pragma omp target is_device_ptr(storage) nowait depend(inout : order)
        storage[103] = -storage[103];
        CHECK(omp_target_memset_async(storage + 204, 0, sizeof(int), 0, 1, &after) == storage + 204);
        CHECK(!omp_target_memcpy_rect_async(corner, storage, sizeof(int), 2, volume, origin, offsets, volume, extents,
                                            host, 0, 1, &after));
#pragma omp taskwait
        CHECK(corner[0][0] == -103 && corner[0][1] == 104 && corner[1][0] == 203 && corner[1][1] == 0);
    }
#pragma omp depobj(after) destroy
    omp_target_free(storage, 0);
}

static void asynchronousCopyEndsByTaskwait(void)
{
    int *storage = newOnDevice(100, 3, 0), values[100] = {0};
    CHECK(!omp_target_memcpy_async(values, storage, sizeof values, 0, 0, host, 0, 0, NULL));
#pragma omp taskwait
    CHECK(isRising(values, 100, 3));
    omp_target_free(storage, 0);
}

static void nullPointersFailACopy(void)
{
    int value = 0;
    CHECK(omp_target_memcpy(NULL, &value, sizeof value, 0, 0, 0, host) != 0);
    CHECK(omp_target_memcpy(&value, NULL, sizeof value, 0, 0, host, 0) != 0);
}

static void mappedPointerFollowsTheMapping(void)
{
    int values[4] = {0};
    CHECK(!omp_get_mapped_ptr(values, 0) && !omp_get_mapped_ptr(NULL, 0) && !omp_target_is_present(NULL, 0));
#pragma omp target data map(to : values[0 : 3])
    {
        CHECK_EQUAL((uintptr_t)omp_get_mapped_ptr(values + 2, 0), deviceAddressOf(values + 2));
        CHECK(!omp_get_mapped_ptr(values + 3, 0));
        CHECK(lastDevice == 0 || !omp_get_mapped_ptr(values, lastDevice));
    }
}

static void bothHostNumbersHoldEverything(void)
{
    int value = 0;
    const int numbers[] = {host, INITIAL_DEVICE};
    for (int i = 0; i < 2; i++) {
        CHECK(omp_target_is_present(&value, numbers[i]) && omp_get_mapped_ptr(&value, numbers[i]) == &value);
#if __clang_major__ >= 22
        CHECK(omp_target_is_accessible(&value, sizeof value, numbers[i]));
#endif
    }
}

static void associatedStorageIsNeverCountedAway(void)
{
    int values[4] = {0}, *storage = newOnDevice(6, 10, 0);
    CHECK(!omp_target_associate_ptr(values, storage, sizeof values, 2 * sizeof(int), 0));
    CHECK(omp_get_mapped_ptr(values, 0) == storage + 2);
#pragma omp target map(tofrom : values)
    values[0] += 100;
#pragma omp target exit data map(delete : values)
    CHECK(values[0] == 0 && isPresent(values));
#pragma omp target update from(values)
    CHECK(values[0] == 112 && values[3] == 15);
    CHECK(!omp_target_disassociate_ptr(values, 0) && !isPresent(values));
    CHECK(isRisingOnDevice(storage + 3, 3, 13, 0));
    omp_target_free(storage, 0);
}

static void conflictingAssociationsFail(void)
{
    int values[4] = {0}, mapped = 0, *storage = newOnDevice(8, 0, 0);
    CHECK(omp_target_disassociate_ptr(values, 0) != 0);
    CHECK(!omp_target_associate_ptr(values, storage, sizeof values, 0, 0));
    CHECK(!omp_target_associate_ptr(values, storage, sizeof values, 0, 0));
    CHECK(omp_target_associate_ptr(values, storage + 4, sizeof values, 0, 0) != 0);
#pragma omp target data map(ompx_hold, alloc : values)
    CHECK(omp_target_disassociate_ptr(values, 0) != 0);
#pragma omp target data map(to : mapped)
    CHECK(omp_target_disassociate_ptr(&mapped, 0) != 0 && isPresent(&mapped));
    CHECK(!omp_target_disassociate_ptr(values, 0));
    omp_target_free(storage, 0);
}

void *llvm_omp_target_alloc_device(size_t size, int device);
void *llvm_omp_target_alloc_host(size_t size, int device);
void *llvm_omp_target_alloc_shared(size_t size, int device);
void llvm_omp_target_free_device(void *address, int device);
void llvm_omp_target_free_host(void *address, int device);
void llvm_omp_target_free_shared(void *address, int device);
void *llvm_omp_target_lock_mem(void *address, size_t size, int device);
void llvm_omp_target_unlock_mem(void *address, int device);

static void pinnedManagedAndDeviceMemoryWorkTogether(void)
{
    enum { COUNT = 3000, BYTES = COUNT * sizeof(int) };
    int *pinned = llvm_omp_target_alloc_host(BYTES, 0), *managed = llvm_omp_target_alloc_shared(BYTES, 0);
    int *storage = llvm_omp_target_alloc_device(BYTES, 0);
    CHECK(pinned && managed && storage);
    fillRising(pinned, COUNT, 1);
    memset(managed, 0, BYTES);
#pragma omp target map(tofrom : pinned[0 : COUNT]) is_device_ptr(managed, storage)
    for (int i = 0; i < COUNT; i++)
        storage[i] = managed[i] += pinned[i]++;
    CHECK(isRising(pinned, COUNT, 2) && isRising(managed, COUNT, 1) && isRisingOnDevice(storage, COUNT, 1, 0));
    llvm_omp_target_free_host(pinned, 0);
    llvm_omp_target_free_shared(managed, 0);
    llvm_omp_target_free_device(storage, 0);
}

static void libompAllocatorGivesManagedMemory(void)
{
    int *managed = omp_alloc(sizeof(int), llvm_omp_target_shared_mem_alloc);
    CHECK(managed);
    *managed = 1;
#pragma omp target is_device_ptr(managed)
    *managed += 1;
    CHECK_EQUAL(*managed, 2);
    omp_free(managed, llvm_omp_target_shared_mem_alloc);
}

static void lockedMemoryMapsAsUsual(void)
{
    enum { COUNT = 100000 };
    int *values = newRising(COUNT, 0);
    for (int round = 1; round <= 2; round++) {
        CHECK(llvm_omp_target_lock_mem(values, COUNT * sizeof(int), 0));
#pragma omp target teams distribute parallel for map(tofrom : values[0 : COUNT])
        for (int i = 0; i < COUNT; i++)
            values[i]++;
        llvm_omp_target_unlock_mem(values, 0);
        CHECK(isRising(values, COUNT, round));
    }
    free(values);
}

#if __clang_major__ >= 22
static void uidsNameOneDeviceEach(void)
{
    for (int device = 0; device <= host; device++)
        CHECK_EQUAL(omp_get_device_from_uid(omp_get_uid_from_device(device)), device);
    CHECK_EQUAL(omp_get_device_from_uid("no such device"), omp_invalid_device);
}
#endif

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    host = omp_get_initial_device();
    lastDevice = host - 1;
    RUN(hostIsNumberedAfterTheDevices);
    RUN(kernelsUseAllocatedMemory);
    RUN(liveBlocksNeverOverlap);
    RUN(emptyAndImpossibleAllocationsGiveNull);
    RUN(copiesWorkBetweenAnyTwoPlaces);
    RUN(rectanglesMoveBetweenAnyTwoPlaces);
    RUN(rectangleOffsetsMayLeadIntoLaterRows);
    RUN(memsetFillsJustItsBytes);
    RUN(asynchronousCopiesFollowTheirDependences);
    RUN(asynchronousCopyEndsByTaskwait);
    RUN(nullPointersFailACopy);
    RUN(mappedPointerFollowsTheMapping);
    RUN(bothHostNumbersHoldEverything);
    RUN(associatedStorageIsNeverCountedAway);
    RUN(conflictingAssociationsFail);
    RUN(pinnedManagedAndDeviceMemoryWorkTogether);
    RUN(libompAllocatorGivesManagedMemory);
    RUN(lockedMemoryMapsAsUsual);
#if __clang_major__ >= 22
    RUN(uidsNameOneDeviceEach);
#endif
    return endChecks();
}
