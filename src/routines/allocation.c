/* The routines that allocate, lock and associate device memory. */
#include "abi/exports.h"
#include "runtime/ahead.h"
#include "runtime/execute.h"
#include "support/log.h"

#include <errno.h>

static ALWAYS_INLINE void *allocate(size_t size, int number, FerryMemoryKind kind, const char *routine)
{
    Device *device = requireDevice(number, routine);
    if (size == 0 || size > PTRDIFF_MAX)
        return NULL;
    if (!device)
        return malloc(size);
    NOTE_ROUTINE_CALL(__builtin_return_address(0));
    void *address;
    Status status = kind == FERRY_MEMORY_DEVICE ? turnToDevice(device) : FERRY_OK;
    if (LIKELY(status == FERRY_OK))
        status = allocUserBlock(device, kind, size, &address);
    if (LIKELY(status == FERRY_OK))
        return address;
    if (status != FERRY_OUT_OF_MEMORY)
        abandonRoutine(routine);
    debug("%s returns null for %zu bytes: %s", routine, size, failureText());
    return NULL;
}

static ALWAYS_INLINE void release(void *address, int number, const char *routine)
{
    if (!address)
        return;
    Device *device = requireDevice(number, routine);
    if (!device) {
        free(address);
        return;
    }
    NOTE_ROUTINE_CALL(__builtin_return_address(0));
    Status status = freeUserBlock(device, address);
    if (LIKELY(status == FERRY_OK))
        return;
    if (status == FERRY_NOT_FOUND)
        addAdvice(status, "free each block once, by the address and the device number that it was allocated with");
    addContext(status, "device %d", number);
    abandonRoutine(routine);
}

#define DEFINE_ALLOCATOR(allocName, freeName, kind)       \
    ENTRY_POINT(void *allocName(size_t size, int number)) \
    {                                                     \
        return allocate(size, number, kind, #allocName);  \
    }                                                     \
    ENTRY_POINT(void freeName(void *address, int number)) \
    {                                                     \
        release(address, number, #freeName);              \
    }

DEFINE_ALLOCATOR(omp_target_alloc, omp_target_free, FERRY_MEMORY_DEVICE)
DEFINE_ALLOCATOR(llvm_omp_target_alloc_device, llvm_omp_target_free_device, FERRY_MEMORY_DEVICE)
DEFINE_ALLOCATOR(llvm_omp_target_alloc_host, llvm_omp_target_free_host, FERRY_MEMORY_PINNED)
DEFINE_ALLOCATOR(llvm_omp_target_alloc_shared, llvm_omp_target_free_shared, FERRY_MEMORY_MANAGED)

/* These routines report failure by their result, which programs seldom test. */
static COLD void mentionFailure(const char *routine)
{
    say("warning: %s failed: %s", routine, failureText());
}

static Status checkHostRange(const void *begin, size_t size, Range *range)
{
    *range = (Range){(uintptr_t)begin, (uintptr_t)begin + maxSize(size, 1)};
    if (!begin || size > PTRDIFF_MAX || range->end < range->begin || range->end == UINTPTR_MAX)
        return fail(FERRY_FAILED, "%zu bytes at %p are not a range of host memory", size, begin);
    return FERRY_OK;
}

ENTRY_POINT(void *llvm_omp_target_lock_mem(void *begin, size_t size, int number))
{
    Device *device = requireDevice(number, __func__);
    Range range;
    if (checkHostRange(begin, size, &range) == FERRY_OK && (!device || lockHostRange(device, range) == FERRY_OK))
        return begin;
    mentionFailure(__func__);
    return NULL;
}

ENTRY_POINT(void llvm_omp_target_unlock_mem(void *address, int number))
{
    Device *device = requireDevice(number, __func__);
    Status status = device ? unlockHostRange(device, (uintptr_t)address) : FERRY_OK;
    if (status != FERRY_OK && status != FERRY_SHUT_DOWN)
        mentionFailure(__func__);
}

static Status failOnHost(void)
{
    return fail(FERRY_FAILED, "the host has no mapping table");
}

static Status associate(Target *target, const void *host, const void *device, size_t size, size_t offset)
{
    Range range;
    TRY(checkHostRange(host, size, &range));
    if (!device)
        return fail(FERRY_FAILED, "the device pointer is null");
    if (!target)
        return failOnHost();
    exposeAssociatedStorage(&target->device, (uintptr_t)device + offset);
    return associatePtr(&target->table, range, (uintptr_t)device + offset, ORIGIN_ASSOCIATED, NULL);
}

ENTRY_POINT(int omp_target_associate_ptr(const void *host, const void *device, size_t size, size_t offset, int number))
{
    NOTE_ROUTINE_CALL(__builtin_return_address(0));
    if (associate(requireTarget(number, __func__), host, device, size, offset) == FERRY_OK)
        return 0;
    mentionFailure(__func__);
    return EINVAL;
}

ENTRY_POINT(int omp_target_disassociate_ptr(const void *host, int number))
{
    Target *target = requireTarget(number, __func__);
    NOTE_ROUTINE_CALL(__builtin_return_address(0));
    if ((target ? disassociatePtr(&target->table, (uintptr_t)host, ORIGIN_ASSOCIATED) : failOnHost()) == FERRY_OK)
        return 0;
    mentionFailure(__func__);
    return EINVAL;
}

ENTRY_POINT(int omp_target_is_present(const void *host, int number))
{
    const Target *target = requireTarget(number, __func__);
    return host && (!target || isMapped(&target->table, (uintptr_t)host));
}

ENTRY_POINT(void *omp_get_mapped_ptr(const void *host, int number))
{
    if (!host || ((number < 0 || number >= countTargets()) && !isHostNumber(number)))
        return NULL;
    Target *target = requireTarget(number, __func__);
    return target ? (void *)exposeDeviceAddress(target, (uintptr_t)host) : (void *)host;
}

ENTRY_POINT(int omp_target_is_accessible(const void *host, size_t size, int number))
{
    if (!host || ((number < 0 || number >= countTargets()) && !isHostNumber(number)))
        return false;
    const Device *device = requireDevice(number, __func__);
    return !device || device->info.readsHostMemory || device->plugin->isPinned(device->handle, host, maxSize(size, 1));
}
