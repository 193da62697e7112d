/* The calls that compilers emit for target directives. A nowait directive arrives inside a task that libomp has ordered
 * already, so its dependences are never read. */
#include "abi/exports.h"
#include "abi/shortcut.h"
#include "abi/standins.h"

enum { RAN_ON_DEVICE = 0, RUN_ON_HOST = -1, NO_TEAMS = -1 };

#define SITE(kind, isNowait, ident, key) \
    (&(Site){kind, isNowait, (ident) ? ((const Ident *)(ident))->place : NULL, __builtin_return_address(0), key})

/* Clang 14 passes it in a call of its own, just before the launch. */
static THREAD_LOCAL uint64_t pushedTripCount;

static ALWAYS_INLINE Construct *decodeConstruct(const Site *site, Target *target, const MapList *list)
{
    Construct *construct = openConstruct(site, target);
    if (site->kind == CONSTRUCT_TARGET) {
        RESERVE(construct->arguments, FIRST_ARGUMENT);
        construct->arguments.count = FIRST_ARGUMENT;
    }
    Status status = list->count > 0 ? decodeMaps(construct, list) : FERRY_OK;
    if (UNLIKELY(status != FERRY_OK))
        abandonConstruct(construct, status);
    return construct;
}

static NOINLINE void runDataFully(const Site *site, Target *target, const MapList *list)
{
    Construct *construct = decodeConstruct(site, target, list);
    bool returnsAddresses = construct->translations.count > 0;
    executeData(construct, list->bases);
    if (UNLIKELY(returnsAddresses))
        returnStandIns(target, list);
    else if (UNLIKELY(standIns))
        dropStandIns(list);
}

static COLD void narrateUpdateOnLoan(const Site *site, Target *target, const MapList *list)
{
    narrateFinishedUpdate(decodeConstruct(site, target, list));
}

static ALWAYS_INLINE void runData(const Site *site, int64_t device, const MapList *list)
{
    Target *target = findTarget(site, device);
    if (UNLIKELY(!target))
        return;
    if (site->kind != CONSTRUCT_UPDATE || !updateListOnLoan(target, list))
        runDataFully(site, target, list);
    else if (OBSERVING)
        narrateUpdateOnLoan(site, target, list);
}

static ALWAYS_INLINE bool isNowaitLaunch(const Site *site, const KernelArguments *given)
{
    return site->isNowait || (launchFlagsOf(given) & LAUNCH_NOWAIT) != 0;
}

static ALWAYS_INLINE void decodeRegion(const Site *site, int32_t teams, int32_t threads, const KernelArguments *given,
                                       Region *region)
{
    *region = (Region){.request = {.teams = {teams > 0 ? (uint32_t)teams : 0},
                                   .threads = {threads > 0 ? (uint32_t)threads : 0},
                                   .tripCount = given->tripCount,
                                   .hasTeams = teams != NO_TEAMS,
                                   .isExact = (launchFlagsOf(given) & LAUNCH_EXACT_GRID) != 0},
                       .environment = environmentPlaceOf(given),
                       .takesPointerArray = takesPointerArray(given),
                       .isNowait = isNowaitLaunch(site, given)};
    if (given->version >= VERSION_WITH_GRID) {
        for (size_t axis = 1; axis < COUNT_OF(given->teams); axis++) {
            region->request.teams[axis] = given->teams[axis];
            region->request.threads[axis] = given->threads[axis];
        }
        region->request.sharedBytes = given->sharedBytes;
        region->groupFallback = groupFallbackOf(given);
    }
}

static NOINLINE Construct *decodeRegionsItems(const Site *site, Target *target, const KernelArguments *given)
{
    if (UNLIKELY(!isKnownLaunch(given)))
        abandonConstruct(openConstruct(site, target), failUnknownLaunch(given));
    MapList list = listOf(given);
    Construct *construct = decodeConstruct(site, target, &list);
    construct->isNowait = isNowaitLaunch(site, given);
    return construct;
}

static NOINLINE int runRegionFully(const Site *site, Target *target, int32_t teams, int32_t threads,
                                   const KernelArguments *given)
{
    Construct *construct = decodeRegionsItems(site, target, given);
    Region region;
    decodeRegion(site, teams, threads, given, &region);
    return executeRegion(construct, &region) ? RAN_ON_DEVICE : RUN_ON_HOST;
}

/* False, with nothing done, if the region must go the full way. */
static ALWAYS_INLINE bool runRegionOnLoan(const Site *site, Target *target, int32_t teams, int32_t threads,
                                          const KernelArguments *given)
{
    const Kernel *kernel = findLoadedKernel(target, site->kernelKey);
    if (UNLIKELY(!kernel || !isKnownLaunch(given) || !mayTryShortcut(target, given->count)))
        return false;
    bool isPaused = countDownPause(kernel);
    if (isPaused)
        return false;
    MapList list = listOf(given);
    uint64_t words[FIRST_ARGUMENT + LOAN_LIMIT];
    Privates privates;
    Loan loan = prepareLoan(&target->table);
    const uint64_t *end = borrowArguments(&loan, &list, kernel->traits.mayBeFortran, &privates, words + FIRST_ARGUMENT);
    if (UNLIKELY(!end)) {
        closeLoan(&loan);
        pauseShortcut(kernel);
        return false;
    }
    runLoan(&loan);
    Construct *narrated = OBSERVING ? decodeRegionsItems(site, target, given) : NULL;
    Region region;
    decodeRegion(site, teams, threads, given, &region);
    Status status = launchOnLoan(target, kernel, &region, words, (size_t)(end - words), narrated);
    if (UNLIKELY(status != FERRY_OK))
        abandonConstruct(openConstruct(site, target), status);
    bool isRepaid = UNLIKELY(loan.unlistedCount) ? repayWithUnlisted(loan) : repayLoan(&loan);
    if (UNLIKELY(!isRepaid))
        finishRecalledRegion(narrated ? narrated : decodeRegionsItems(site, target, given), narrated);
    else if (UNLIKELY(narrated))
        finishNarratedRegion(narrated);
    return true;
}

static ALWAYS_INLINE int runRegion(const Site *site, int64_t device, int32_t teams, int32_t threads,
                                   const KernelArguments *given)
{
    Target *target = findTarget(site, device);
    if (UNLIKELY(!target))
        return RUN_ON_HOST;
    return runRegionOnLoan(site, target, teams, threads, given) ? RAN_ON_DEVICE
                                                                : runRegionFully(site, target, teams, threads, given);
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
    KernelArguments arguments = {.version = VERSION_WITHOUT_GRID,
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
