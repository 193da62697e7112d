/* The calls that compilers emit for target directives, in each release's dialect. A nowait directive
 * arrives inside a task that libomp has ordered already, so its dependences are never read. */
#include "abi/descriptors.h"
#include "abi/exports.h"
#include "abi/present.h"
#include "runtime/execute.h"

#include <string.h>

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

enum { VERSION_ENVIRONMENT_FIRST = 3, VERSION_ENVIRONMENT_LAST = 5 };
enum { FLAG_NOWAIT = 0x1, FLAG_KERNEL_LANGUAGE = 0x2, FLAG_EXACT_GRID = 0x40 };
enum { RAN_ON_DEVICE = 0, RUN_ON_HOST = -1, NO_TEAMS = -1 };
#define NO_ENVIRONMENT UINT64_MAX

#define SITE(kind, isNowait, ident, key) \
    (&(Site){kind, isNowait, (ident) ? ((const Ident *)(ident))->place : NULL, __builtin_return_address(0), key})

/* Clang 14 passes it in a call of its own, just before the launch. */
static THREAD_LOCAL uint64_t pushedTripCount;

static ALWAYS_INLINE void decodeOrAbandon(Construct *construct, const MapList *list)
{
    Status status = list->count > 0 ? decodeMaps(construct, list) : FERRY_OK;
    if (UNLIKELY(status != FERRY_OK))
        abandonConstruct(construct, status);
}

static NOINLINE void runDataFully(const Site *site, Target *target, const MapList *list)
{
    Construct *construct = openConstruct(site, target);
    decodeOrAbandon(construct, list);
    bool returnsAddresses = construct->translations.count > 0;
    executeData(construct, list->bases);
    if (UNLIKELY(returnsAddresses))
        returnDescriptors(target, list);
    else if (UNLIKELY(standIns))
        dropDescriptors(list);
}

static ALWAYS_INLINE void runData(const Site *site, int64_t device, const MapList *list)
{
    Target *target = findTarget(site, device);
    if (target && !(site->kind == CONSTRUCT_UPDATE && mayBorrow(target, list) && updateOnLoan(&target->table, list)))
        runDataFully(site, target, list);
}

static ALWAYS_INLINE LaunchRequest requestOf(int32_t teams, int32_t threads, uint64_t tripCount)
{
    return (LaunchRequest){.teams = {teams > 0 ? (uint32_t)teams : 0},
                           .threads = {threads > 0 ? (uint32_t)threads : 0},
                           .tripCount = tripCount,
                           .hasTeams = teams != NO_TEAMS};
}

static bool isKnownVersion(uint32_t version)
{
    return (version >= 1 && version <= VERSION_ENVIRONMENT_FIRST) || version == VERSION_ENVIRONMENT_LAST;
}

static ALWAYS_INLINE MapList listOf(const KernelArguments *given)
{
    return (MapList){(int32_t)given->count, given->bases, given->begins, given->sizes,
                     given->types,          given->names, given->mappers};
}

static NOINLINE int runRegionFully(const Site *site, Target *target, int32_t teams, int32_t threads,
                                   const KernelArguments *given)
{
    Construct *construct = openConstruct(site, target);
    uint32_t version = given->version;
    if (UNLIKELY(!isKnownVersion(version)))
        abandonConstruct(construct, fail(FERRY_UNSUPPORTED,
                                         "version %u of the compiler's kernel arguments is not supported", version));
    Region region = {requestOf(teams, threads, given->tripCount), NO_ENVIRONMENT_SLOT,
                     version >= VERSION_ENVIRONMENT_LAST};
    if (version > 1) {
        if (UNLIKELY(given->flags & FLAG_KERNEL_LANGUAGE))
            abandonConstruct(construct, fail(FERRY_UNSUPPORTED, "kernel-language launches are not supported"));
        memcpy(&region.request.teams[1], &given->teams[1], 2 * sizeof given->teams[0]);
        memcpy(&region.request.threads[1], &given->threads[1], 2 * sizeof given->threads[0]);
        region.request.sharedBytes = given->sharedBytes;
        region.request.isExact = (given->flags & FLAG_EXACT_GRID) != 0;
        construct->isNowait |= (given->flags & FLAG_NOWAIT) != 0;
    }
    if (version == VERSION_ENVIRONMENT_FIRST) {
        region.environmentSlot = 0;
        *PUSH(construct->arguments) = NO_ENVIRONMENT;
    }
    MapList list = listOf(given);
    decodeOrAbandon(construct, &list);
    if (version == VERSION_ENVIRONMENT_LAST && construct->arguments.count > 0) {
        region.environmentSlot = (int)construct->arguments.count - 1;
        construct->arguments.at[region.environmentSlot] = NO_ENVIRONMENT;
    }
    return executeRegion(construct, &region) ? RAN_ON_DEVICE : RUN_ON_HOST;
}

/* The loan has become counts, so the region ends like any other. */
static COLD void endRecalledRegion(const Site *site, Target *target, const KernelArguments *given)
{
    Site end = *site;
    end.kind = CONSTRUCT_EXIT_DATA;
    MapList list = listOf(given);
    Construct *construct = openConstruct(&end, target);
    decodeOrAbandon(construct, &list);
    finishRecalledRegion(construct);
}

/* False, with nothing done, if the region must go the usual way. */
static ALWAYS_INLINE bool runRegionOnLoan(const Site *site, Target *target, const KernelArguments *given)
{
    MapList list = listOf(given);
    uint32_t version = given->version;
    if (UNLIKELY(!mayBorrow(target, &list) || !isKnownVersion(version) ||
                 (version > 1 && (given->flags & FLAG_KERNEL_LANGUAGE))))
        return false;
    uint64_t arguments[LOAN_LIMIT + 2];
    arguments[0] = NO_ENVIRONMENT;
    Privates privates;
    Loan loan = prepareLoan(&target->table);
    const uint64_t *end = borrowArguments(&loan, &list, &privates, arguments + (version == VERSION_ENVIRONMENT_FIRST));
    const Kernel *kernel = LIKELY(end) ? findExactly(&target->kernelsByKey, (uintptr_t)site->kernelKey) : NULL;
    if (UNLIKELY(!kernel)) {
        closeLoan(&loan);
        return false;
    }
    FerryLaunch launch = describeLaunch(arguments, (size_t)(end - arguments), version > 1 ? given->sharedBytes : 0);
    launch.takesPointerArray = version == VERSION_ENVIRONMENT_LAST;
    runLoan(&loan);
    Status status = target->device.plugin->launch(NULL, kernel->handle, &launch);
    if (UNLIKELY(status != FERRY_OK))
        abandonConstruct(openConstruct(site, target), status);
    if (UNLIKELY(!repayLoan(&loan)))
        endRecalledRegion(site, target, given);
    return true;
}

static ALWAYS_INLINE int runRegion(const Site *site, int64_t device, int32_t teams, int32_t threads,
                                   const KernelArguments *given)
{
    Target *target = findTarget(site, device);
    if (UNLIKELY(!target))
        return RUN_ON_HOST;
    return runRegionOnLoan(site, target, given) ? RAN_ON_DEVICE : runRegionFully(site, target, teams, threads, given);
}

ENTRY_POINT(int __tgt_target_kernel(const Ident *ident, int64_t device, int32_t teams, int32_t threads, const void *key,
                                    const KernelArguments *arguments))
{
    return runRegion(SITE(CONSTRUCT_TARGET, false, ident, key), device, teams, threads, arguments);
}

ENTRY_POINT(int __tgt_target_kernel_nowait(const Ident *ident, int64_t device, int32_t teams, int32_t threads,
                                           const void *key, const KernelArguments *arguments))
{
    return runRegion(SITE(CONSTRUCT_TARGET, true, ident, key), device, teams, threads, arguments);
}

/* The older calls come in families: with and without _nowait, and with _mapper, which adds a place,
 * names and mappers. */
#define MAP_PARAMETERS int32_t count, void **bases, void **begins, const int64_t *sizes, const int64_t *types
#define MAPPER_PARAMETERS MAP_PARAMETERS, const char *const *names, Mapper *const *mappers

#define DEFINE_DATA_CALLS(name, kind, isNowait)                                                                        \
    ENTRY_POINT(void name##_mapper(const Ident *ident, int64_t device, MAPPER_PARAMETERS))                             \
    {                                                                                                                  \
        runData(SITE(kind, isNowait, ident, NULL), device,                                                             \
                &(MapList){count, bases, begins, sizes, types, names, mappers});                                       \
    }                                                                                                                  \
    ENTRY_POINT(void name(int64_t device, MAP_PARAMETERS))                                                             \
    {                                                                                                                  \
        runData(SITE(kind, isNowait, NULL, NULL), device, &(MapList){count, bases, begins, sizes, types, NULL, NULL}); \
    }

DEFINE_DATA_CALLS(__tgt_target_data_begin, CONSTRUCT_ENTER_DATA, false)
DEFINE_DATA_CALLS(__tgt_target_data_begin_nowait, CONSTRUCT_ENTER_DATA, true)
DEFINE_DATA_CALLS(__tgt_target_data_end, CONSTRUCT_EXIT_DATA, false)
DEFINE_DATA_CALLS(__tgt_target_data_end_nowait, CONSTRUCT_EXIT_DATA, true)
DEFINE_DATA_CALLS(__tgt_target_data_update, CONSTRUCT_UPDATE, false)
DEFINE_DATA_CALLS(__tgt_target_data_update_nowait, CONSTRUCT_UPDATE, true)

static int runListedRegion(const Site *site, int64_t device, int32_t teams, int32_t threads, const MapList *list)
{
    KernelArguments arguments = {.version = 1,
                                 .count = (uint32_t)list->count,
                                 .bases = list->bases,
                                 .begins = list->begins,
                                 .sizes = list->sizes,
                                 .types = list->types,
                                 .names = list->names,
                                 .mappers = list->mappers,
                                 .tripCount = pushedTripCount};
    pushedTripCount = 0;
    return runRegion(site, device, teams, threads, &arguments);
}

#define DEFINE_REGION_CALLS(name, isNowait, teamsValue, threadsValue, ...)                                     \
    ENTRY_POINT(int name##_mapper(const Ident *ident, int64_t device, const void *key,                         \
                                  MAPPER_PARAMETERS __VA_OPT__(, ) __VA_ARGS__))                               \
    {                                                                                                          \
        return runListedRegion(SITE(CONSTRUCT_TARGET, isNowait, ident, key), device, teamsValue, threadsValue, \
                               &(MapList){count, bases, begins, sizes, types, names, mappers});                \
    }                                                                                                          \
    ENTRY_POINT(int name(int64_t device, const void *key, MAP_PARAMETERS __VA_OPT__(, ) __VA_ARGS__))          \
    {                                                                                                          \
        return runListedRegion(SITE(CONSTRUCT_TARGET, isNowait, NULL, key), device, teamsValue, threadsValue,  \
                               &(MapList){count, bases, begins, sizes, types, NULL, NULL});                    \
    }

DEFINE_REGION_CALLS(__tgt_target, false, NO_TEAMS, 0)
DEFINE_REGION_CALLS(__tgt_target_nowait, true, NO_TEAMS, 0)
DEFINE_REGION_CALLS(__tgt_target_teams, false, teams, threads, int32_t teams, int32_t threads)
DEFINE_REGION_CALLS(__tgt_target_teams_nowait, true, teams, threads, int32_t teams, int32_t threads)

ENTRY_POINT(void __kmpc_push_target_tripcount(int64_t device, uint64_t count))
{
    (void)device;
    pushedTripCount = count;
}

ENTRY_POINT(void __kmpc_push_target_tripcount_mapper(const Ident *ident, int64_t device, uint64_t count))
{
    (void)ident;
    __kmpc_push_target_tripcount(device, count);
}

/* libomp calls this for a task that left a handle, until the handle is null. */
ENTRY_POINT(void __tgt_target_nowait_query(void **handle))
{
    if (handle && LOAD(*handle) && tryToFinishRegion(*handle))
        *handle = NULL;
}
