/* `single copyprivate`. No thread can read another's stack, so the values pass through memory that all can reach.
 *
 * The compiler gives a function that copies the variables, but not their sizes. So their places in that memory
 * mirror their places on the stack, up to its end. */
#include "state.h"

/* A list of the variables' addresses, followed by the mirror. */
typedef struct {
    void **list;
    size_t size;
} Staging;

/* Keeps every alignment that a variable on the stack is likely to have. */
#define MIRROR_ALIGNMENT 64

static OUT_OF_LINE Staging makeStaging(void *const *variables, size_t count)
{
    const char *lowest = NULL;
    for (size_t at = 0; at < count; at++)
        if (isPrivate(variables[at]) && (!lowest || (const char *)variables[at] < lowest))
            lowest = variables[at];
    size_t mirrored = lowest ? privateBytesFrom(lowest) : 0,
           size = count * sizeof(void *) + MIRROR_ALIGNMENT + mirrored;
    void **list = __kmpc_alloc_shared(size);
    char *mirror = (char *)(list + count);
    mirror += ((uintptr_t)lowest - (uintptr_t)mirror) % MIRROR_ALIGNMENT;
    __builtin_memset(mirror, 0, mirrored);
    for (size_t at = 0; at < count; at++)
        list[at] = isPrivate(variables[at]) ? mirror + ((const char *)variables[at] - lowest) : variables[at];
    return (Staging){list, size};
}

/* clang passes a list of addresses. flang calls once for each variable, with its address and no size. */
ENTRY void __kmpc_copyprivate(CALLER, uint64_t listBytes, void *variables, CopyVariables *copy, int32_t isSource)
{
    TRACE();
    if (thisThread().count == 1)
        return;
    Staging staging = {0};
    if (isSource) {
        staging = listBytes ? makeStaging(variables, listBytes / sizeof(void *)) : makeStaging(&variables, 1);
        void *shared = listBytes ? (void *)staging.list : staging.list[0];
        copy(shared, variables);
        copiedVariables = shared;
    }
    syncTeam();
    if (!isSource)
        copy(variables, copiedVariables);
    syncTeam();
    if (isSource)
        __kmpc_free_shared((void *)staging.list, staging.size);
}
