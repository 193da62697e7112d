/* What clang and flang pass for the launch of a region, and how its kernel takes its arguments. */
#ifndef FERRY_DIALECT_ARGUMENTS_H
#define FERRY_DIALECT_ARGUMENTS_H

#include "dialect/kernels.h"
#include "dialect/maplist.h"

typedef struct {
    uint32_t version;
    uint32_t count;
    void **bases;
    void **begins;
    const int64_t *sizes;
    const int64_t *types;
    const char *const *names;
    Mapper *const *mappers;
    uint64_t tripCount;
    /* Version 1 ends here. */
    uint64_t flags;
    uint32_t teams[3];
    uint32_t threads[3];
    uint32_t sharedBytes;
} KernelArguments;

/* Clang 15 writes version 1, 16 to 18 version 2, 19 to 22 version 3, and 23 version 5. */
enum { VERSION_WITHOUT_GRID = 1, VERSION_WITH_GRID = 2, VERSION_ENVIRONMENT_FIRST = 3, VERSION_ENVIRONMENT_LAST = 5 };
enum { LAUNCH_NOWAIT = 0x1, LAUNCH_KERNEL_LANGUAGE = 0x2, LAUNCH_EXACT_GRID = 0x40 };

/* A kernel's launch environment is one more argument, which leads to the buffer of a reduction across teams. */
typedef enum {
    ENVIRONMENT_NONE,
    ENVIRONMENT_FIRST,
    ENVIRONMENT_LAST,          /* the list's last item stands for it */
    ENVIRONMENT_FIRST_OR_NONE, /* as the kernel's traits say */
} EnvironmentPlace;

#define NO_ENVIRONMENT UINT64_MAX

static inline uint64_t launchFlagsOf(const KernelArguments *given)
{
    return given->version >= VERSION_WITH_GRID ? given->flags : 0;
}

static inline uint8_t groupFallbackOf(const KernelArguments *given)
{
    return launchFlagsOf(given) >> 2 & 3;
}

static inline bool isKnownVersion(uint32_t version)
{
    return (version >= VERSION_WITHOUT_GRID && version <= VERSION_ENVIRONMENT_FIRST) ||
           version == VERSION_ENVIRONMENT_LAST;
}

static inline bool isKnownLaunch(const KernelArguments *given)
{
    return isKnownVersion(given->version) && !(launchFlagsOf(given) & LAUNCH_KERNEL_LANGUAGE);
}

static inline Status failUnknownLaunch(const KernelArguments *given)
{
    return isKnownVersion(given->version)
               ? fail(FERRY_UNSUPPORTED, "kernel-language launches are not supported")
               : fail(FERRY_UNSUPPORTED, "version %u of the compiler's kernel arguments is not supported",
                      given->version);
}

/* Clang 18 added the environment without changing the version. */
static inline EnvironmentPlace environmentPlaceOf(const KernelArguments *given)
{
    if (LIKELY(given->version == VERSION_ENVIRONMENT_FIRST))
        return ENVIRONMENT_FIRST;
    if (given->version == VERSION_WITH_GRID)
        return ENVIRONMENT_FIRST_OR_NONE;
    return given->version == VERSION_ENVIRONMENT_LAST ? ENVIRONMENT_LAST : ENVIRONMENT_NONE;
}

/* Such a CPU kernel has one parameter: an array with a pointer to each argument. */
static inline bool takesPointerArray(const KernelArguments *given)
{
    return given->version == VERSION_ENVIRONMENT_LAST;
}

static inline bool isEnvironmentItem(const MapList *list, int32_t at)
{
    return at + 1 == list->count && (list->types[at] & TYPE_LITERAL) && list->sizes[at] == 0 && !list->bases[at];
}

static ALWAYS_INLINE MapList listOf(const KernelArguments *given)
{
    return (MapList){(int32_t)given->count, given->bases, given->begins, given->sizes,
                     given->types,          given->names, given->mappers};
}

#endif
