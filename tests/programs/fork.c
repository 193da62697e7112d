// expects: a child keeps its parent's mappings and can offload, whatever other threads were doing at the fork.
// compilers: 14 22
// plugins: host
#include "check.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 3, FORKS = 40 };

static int kept = 1, contested[256];
static bool stop;

static void *churn(void *unused)
{
    while (!__atomic_load_n(&stop, __ATOMIC_RELAXED)) {
        int own[64] = {0};
#pragma omp target map(tofrom : own) map(to : contested) device(0)
        own[0] = contested[0];
        omp_target_free(omp_target_alloc(1000, 0), 0);
    }
    return unused;
}

static void checkChild(void)
{
    alarm(20);
    int seen = 0;
    contested[255] = -1; /* the regions that had it mapped have vanished with their threads */
#pragma omp target map(to : contested) map(from : seen)
    seen = contested[255];
    CHECK(seen == -1 && !isPresent(contested) && readOnDevice(&kept) == 2 && runsOnDevice(omp_get_num_devices() - 1));
    writeOnDevice(&kept, 3);
    omp_target_free(omp_target_alloc(1000, 0), 0);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    fillRising(contested, LENGTH(contested), 0);
#pragma omp target enter data map(to : kept)
    writeOnDevice(&kept, 2);

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(!pthread_create(&threads[i], NULL, churn, NULL));
    for (int i = 0; i < FORKS; i++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            checkChild();
            return 0;
        }
        CHECK(child > 0 && waitpid(child, &status, 0) == child);
        CHECK_EQUAL(status, 0);
    }
    __atomic_store_n(&stop, true, __ATOMIC_RELAXED);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CHECK_EQUAL(readOnDevice(&kept), 2);
}
