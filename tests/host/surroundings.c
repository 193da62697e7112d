/* What code inside a CPU kernel sees of OpenMP. */
#include "check.h"
#include "process.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    int thread, threads, level, inParallel, team, teams, innerThreads, innerLevel, innerMask;
} View;

#pragma omp declare target
__attribute__((noinline)) static void look(View *view)
{
    *view = (View){omp_get_thread_num(),
                   omp_get_num_threads(),
                   omp_get_level(),
                   omp_in_parallel(),
                   omp_get_team_num(),
                   omp_get_num_teams(),
                   0,
                   0,
                   0};
#pragma omp parallel num_threads(3)
    {
#pragma omp atomic
        view->innerMask |= 1 << omp_get_thread_num();
#pragma omp single
        {
            view->innerThreads = omp_get_num_threads();
            view->innerLevel = omp_get_level();
        }
    }
}
#pragma omp end declare target

static void checkView(const View *view)
{
    CHECK_EQUAL(view->thread, 0);
    CHECK_EQUAL(view->threads, 1);
    CHECK_EQUAL(view->level, 0);
    CHECK_EQUAL(view->inParallel, 0);
    CHECK_EQUAL(view->team, 0);
    CHECK_EQUAL(view->teams, 1);
    CHECK_EQUAL(view->innerThreads, 3);
    CHECK_EQUAL(view->innerLevel, 1);
    CHECK_EQUAL(view->innerMask, 7);
}

static void fromSerialCode(void)
{
    View view;
#pragma omp target map(from : view)
    look(&view);
    checkView(&view);
}

static void plainKernelStartsNoThread(void)
{
    int before = 0, sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
    {
#pragma omp single
        before = countThreads();
#pragma omp target map(tofrom : sum)
        sum += 1 + omp_get_device_num();
    }
    CHECK_EQUAL(sum, 2);
    CHECK_EQUAL(countThreads(), before);
}

static void deviceNumbers(void)
{
    int count = omp_get_num_devices();
    CHECK_EQUAL(count, 4);
    for (int device = 0; device < count; device++) {
        int right = 0;
#pragma omp target parallel num_threads(3) device(device) map(tofrom : right) reduction(+ : right)
        {
            int (*volatile isInitial)(void) = omp_is_initial_device;
            right += omp_get_device_num() == device && omp_get_num_devices() == count &&
                     omp_get_initial_device() == count && !isInitial();
        }
        CHECK_EQUAL(right, 3);
    }
    CHECK_EQUAL(omp_get_device_num(), count);
}

/* Inlined, it would keep using a thread number from before a pause. */
__attribute__((noinline)) static void fromHostParallel(void)
{
#pragma omp parallel num_threads(3)
    {
        int thread = omp_get_thread_num();
        for (int i = 0; i < 20; i++)
            fromSerialCode();
        CHECK_EQUAL(omp_get_thread_num(), thread);
        CHECK_EQUAL(omp_get_level(), 1);
    }
}

static void fromHostTeams(void)
{
#pragma omp teams num_teams(2)
#pragma omp parallel num_threads(1)
    fromSerialCode();
}

static void fromNowaitTasks(void)
{
    static View views[12];
    for (int i = 0; i < LENGTH(views); i++) {
#pragma omp target nowait map(from : views[i : 1])
        look(&views[i]);
    }
#pragma omp taskwait
    for (int i = 0; i < LENGTH(views); i++)
        checkView(&views[i]);
}

static void teamsFromHostParallel(void)
{
#pragma omp parallel num_threads(2)
    {
        double sum = 0;
#pragma omp target teams distribute parallel for num_teams(2) reduction(+ : sum) map(tofrom : sum)
        for (int i = 1; i <= 1000; i++)
            sum += i;
        CHECK_EQUAL(sum, 500500);
    }
}

static void *launchAndEnd(void *unused)
{
#pragma omp parallel num_threads(1)
    fromSerialCode();
    return unused;
}

static void shortLivedThreadsLeaveNoneBehind(void)
{
    int settled = 0;
    for (int i = 0; i < 30; i++) {
        pthread_t thread;
        CHECK_EQUAL(pthread_create(&thread, NULL, launchAndEnd, NULL), 0);
        pthread_join(thread, NULL);
        settled = settled ? settled : countThreads();
    }
    /* A joined thread may be counted for a moment longer. */
    CHECK(countThreads() <= settled + 2);
}

static void changeSettingsInKernel(void)
{
    int threads = omp_get_max_threads(), levels = omp_get_max_active_levels(), before = 0, after = 0;
    for (int round = 0; round < 2; round++) {
#pragma omp target map(from : before, after)
        {
            before = omp_get_max_threads();
            omp_set_num_threads(1009);
            omp_set_max_active_levels(9);
            omp_set_dynamic(1);
            after = omp_get_max_threads();
        }
        CHECK(before != 1009);
        CHECK_EQUAL(after, 1009);
    }
    CHECK_EQUAL(omp_get_max_threads(), threads);
    CHECK_EQUAL(omp_get_max_active_levels(), levels);
    CHECK_EQUAL(omp_get_dynamic(), 0);
}

static void settingsEndWithTheKernel(void)
{
    changeSettingsInKernel();
#pragma omp parallel num_threads(2)
    changeSettingsInKernel();
}

static void threadLimitFollowsTheKernel(void)
{
#if __clang_major__ >= 19
#pragma omp parallel num_threads(2)
    {
        int threads = 0;
#pragma omp target thread_limit(2) map(from : threads)
#pragma omp parallel num_threads(3)
#pragma omp single
        threads = omp_get_num_threads();
        CHECK_EQUAL(threads, 2);
    }
#endif
    fromHostParallel();
}

static void afterFork(void)
{
    fromHostParallel();
    pid_t child = fork();
    if (child == 0) {
        fromHostParallel();
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK_EQUAL(status, 0);
}

static void afterPause(void)
{
    fromHostParallel();
    omp_pause_resource_all(omp_pause_soft);
    fromHostParallel();
    omp_pause_resource_all(omp_pause_hard);
    fromHostParallel();
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(plainKernelStartsNoThread);
    RUN(deviceNumbers);
    RUN(fromSerialCode);
    RUN(fromHostParallel);
    RUN(fromHostTeams);
    RUN(teamsFromHostParallel);
    RUN(shortLivedThreadsLeaveNoneBehind);
    RUN(settingsEndWithTheKernel);
    RUN(threadLimitFollowsTheKernel);
    RUN(afterFork);
    RUN(fromNowaitTasks);
    RUN(afterPause);
    return endChecks();
}
