/* Memory for variables that other threads may see, and OpenMP's allocators. */
#include "libc.h"
#include "routines.h"
#include "state.h"

/* arenaState is the number of live allocations, and above it the first free unit. Freeing the top
 * allocation gives its units back, and freeing the only one gives back all. */
#define ONE_UNIT 0x10000u

INLINE uint64_t unitsFor(uint64_t size)
{
    return size ? (size - 1) / ALIGNMENT + 1 : 1;
}

INLINE void *allocateOrFail(void *address)
{
    if (!address)
        fail(HEAP_IS_FULL);
    return address;
}

OUT_OF_LINE void *__kmpc_alloc_shared(uint64_t size)
{
    TRACE();
    uint64_t units = unitsFor(size);
    for (uint32_t state = ATOMIC_LOAD(arenaState, fenceBlock); state / ONE_UNIT + units <= ARENA_BYTES / ALIGNMENT;)
        if (ATOMIC_REPLACE(arenaState, state, state + (uint32_t)units * ONE_UNIT + 1, fenceBlock))
            return (void *)&arena[state / ONE_UNIT];
    return allocateOrFail(malloc(size));
}

OUT_OF_LINE void __kmpc_free_shared(void *address, uint64_t size)
{
    TRACE();
    uintptr_t offset = (uintptr_t)address - (uintptr_t)(void *)arena;
    if (offset >= ARENA_BYTES) {
        free(address);
        return;
    }
    uint32_t units = (uint32_t)unitsFor(size), state = ATOMIC_LOAD(arenaState, fenceBlock), next;
    do {
        bool isOnTop = offset / ALIGNMENT + units == state / ONE_UNIT;
        next = state % ONE_UNIT == 1 ? 0 : state - 1 - (isOnTop ? units * ONE_UNIT : 0);
    } while (!ATOMIC_REPLACE(arenaState, state, next, fenceBlock));
}

REPLACEABLE void *calloc(size_t count, size_t size)
{
    void *block = malloc(saturatingProduct(count, size));
    return block ? __builtin_memset(block, 0, count * size) : NULL;
}

/* Every allocator gives heap memory. What malloc returned is kept just before the aligned block. */
typedef struct {
    void *allocation;
    uint64_t size;
} BlockHeader;

void *omp_aligned_alloc(uint64_t alignment, uint64_t size, uintptr_t allocator UNUSED)
{
    uint64_t padding = largerOf(alignment, sizeof(BlockHeader));
    char *allocation = size > 0 && size <= UINT64_MAX - padding ? malloc(size + padding) : NULL;
    if (!allocation)
        return NULL;
    BlockHeader *block = (BlockHeader *)(allocation + padding - (uintptr_t)allocation % padding);
    block[-1] = (BlockHeader){allocation, size};
    return block;
}

void omp_free(void *address, uintptr_t allocator UNUSED)
{
    if (address)
        free(((BlockHeader *)address)[-1].allocation);
}

void *omp_alloc(uint64_t size, uintptr_t allocator)
{
    return omp_aligned_alloc(ALIGNMENT, size, allocator);
}

void *omp_aligned_calloc(uint64_t alignment, uint64_t count, uint64_t size, uintptr_t allocator)
{
    void *block = omp_aligned_alloc(alignment, saturatingProduct(count, size), allocator);
    return block ? __builtin_memset(block, 0, count * size) : NULL;
}

void *omp_calloc(uint64_t count, uint64_t size, uintptr_t allocator)
{
    return omp_aligned_calloc(ALIGNMENT, count, size, allocator);
}

void *omp_realloc(void *address, uint64_t size, uintptr_t allocator, uintptr_t oldAllocator)
{
    void *block = omp_alloc(size, allocator);
    if (block && address)
        __builtin_memcpy(block, address, smallerOf(size, ((BlockHeader *)address)[-1].size));
    if (block || size == 0)
        omp_free(address, oldAllocator);
    return block;
}

void *__kmpc_aligned_alloc(int32_t caller UNUSED, uint64_t alignment, uint64_t size, uintptr_t allocator)
{
    return allocateOrFail(omp_aligned_alloc(alignment, largerOf(size, 1), allocator));
}

void *__kmpc_alloc(int32_t caller, uint64_t size, uintptr_t allocator)
{
    return __kmpc_aligned_alloc(caller, ALIGNMENT, size, allocator);
}

void __kmpc_free(int32_t caller UNUSED, void *address, uintptr_t allocator)
{
    omp_free(address, allocator);
}
