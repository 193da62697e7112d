/* Runs GCC's kernels. An OpenMP region gets an initial task from libgomp, which goes on to run its teams and threads.
 */
#include "hostcode.h"
#include "support/libgomp.h"

bool GOMP_teams4(unsigned leastTeams, unsigned mostTeams, unsigned threadLimit, bool isFirst);
int omp_get_max_threads(void);
void omp_set_num_threads(int count);
int omp_get_num_threads(void);
int omp_get_dynamic(void);
void omp_set_dynamic(int isDynamic);
int omp_get_max_active_levels(void);
void omp_set_max_active_levels(int levels);
void omp_get_schedule(int *kind, int *chunk);
void omp_set_schedule(int kind, int chunk);

/* libgomp runs teams one after another, so only a few can afford as many threads as on a GPU. */
enum { FEW_TEAMS = 64, LARGEST_TEAM = 1024 };

/* The settings that a program can change for a task. A region starts with those of the environment. */
typedef struct {
    int threads;
    int isDynamic;
    int activeLevels;
    int schedule;
    int chunk;
} TaskSettings;

typedef struct {
    const FerryKernel *kernel;
    const FerryLaunch *launch;
    int hostThreads; /* in the team that launches it */
} GccRegion;

static TaskSettings initial;
static bool hasInitialSettings;
static THREAD_LOCAL const FerryDevice *openAccDevice;

/* On a thread that has been given fresh state by libgomp, which ends that state's threads afterwards. */
static void runInFreshState(GccFunction *function, void *argument)
{
    LIBGOMP(GOMP_target_ext)(GOMP_HOST_DEVICE, function, 0, argument, NULL, NULL, 0, NULL, NO_LAUNCH_WORDS);
}

static void readInitialSettings(void *unused)
{
    (void)unused;
    int schedule, chunk;
    LIBGOMP(omp_get_schedule)(&schedule, &chunk);
    STORE(initial.schedule, schedule);
    STORE(initial.chunk, chunk);
    STORE(initial.threads, LIBGOMP(omp_get_max_threads)());
    STORE(initial.isDynamic, LIBGOMP(omp_get_dynamic)());
    STORE(initial.activeLevels, LIBGOMP(omp_get_max_active_levels)());
    STORE(hasInitialSettings, true);
}

static ALWAYS_INLINE void runBody(const GccRegion *region)
{
    LIBGOMP(omp_set_default_device)(RUNNING_DEVICE_MARK + region->kernel->module->device->number);
    /* Host threads that launch side by side share the cores. */
    int threads = LOAD(initial.threads) / region->hostThreads;
    if (UNLIKELY(region->launch->grantsLikeGpu) && region->launch->threadLimit &&
        region->launch->teamCount <= FEW_TEAMS)
        threads = (int)minSize(region->launch->threadLimit, LARGEST_TEAM);
    LIBGOMP(omp_set_num_threads)(threads > 1 ? threads : 1);
    if (region->launch->threadLimit)
        LIBGOMP(GOMP_teams4)(1, 1, region->launch->threadLimit, true);
    ((GccFunction *)region->kernel->function)((void *)region->launch->arguments);
}

static void runAsInitialThread(void *region)
{
    runBody(region);
}

/* A task has settings of its own, and uses the threads that the host has already. */
static void runAsTask(void *argument)
{
    const GccRegion *region = argument;
    LIBGOMP(omp_set_dynamic)(LOAD(initial.isDynamic));
    LIBGOMP(omp_set_max_active_levels)(LOAD(initial.activeLevels));
    LIBGOMP(omp_set_schedule)(LOAD(initial.schedule), LOAD(initial.chunk));
    runBody(region);
    if (region->launch->hasTeams)
        LIBGOMP(GOMP_teams4)(1, 1, 0, true); /* the thread would go on being the last team */
}

static NOINLINE FerryStatus runOpenMpRegion(const FerryKernel *kernel, const FerryLaunch *launch)
{
    if (UNLIKELY(!LOAD(hasInitialSettings))) {
        if (!LIBGOMP(GOMP_teams4))
            return core->fail(FERRY_UNSUPPORTED, "an OpenMP region from GCC needs the libgomp.so.1 of GCC 12 or later");
        runInFreshState(readInitialSettings, NULL);
    }
    GccRegion region = {kernel, launch, 1};
    if (LIKELY(LIBGOMP(omp_get_level)() == 0 && !launch->needsOwnState)) {
        LIBGOMP(GOMP_task)(runAsTask, &region, NULL, sizeof region, _Alignof(GccRegion), false, 0, NULL, 0, NULL);
    } else {
        region.hostThreads = LIBGOMP(omp_get_num_threads)();
        runInFreshState(runAsInitialThread, &region);
    }
    return FERRY_OK;
}

FerryStatus runGccKernel(const FerryKernel *kernel, const FerryLaunch *launch)
{
    if (launch->convention == FERRY_CALL_GCC_OPENMP)
        return runOpenMpRegion(kernel, launch);
    openAccDevice = kernel->module->device;
    ((GccFunction *)kernel->function)((void *)launch->arguments);
    openAccDevice = NULL;
    return FERRY_OK;
}

int findRunningDevice(void)
{
    if (openAccDevice)
        return openAccDevice->number;
    int mark = LOAD(hasInitialSettings) ? LIBGOMP(omp_get_default_device)() : 0;
    return mark >= RUNNING_DEVICE_MARK ? mark - RUNNING_DEVICE_MARK : -1;
}
