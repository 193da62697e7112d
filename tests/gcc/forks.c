/* A thread that never offloads forks, while the only one that does is halfway through the end of a data region. */
#include "gcc.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096 };

static char *pages;
static sem_t isHalfway;

static void delayCopyBack(int number)
{
    (void)number;
    mprotect(pages, 3 * (size_t)PAGE, PROT_READ | PROT_WRITE);
    sem_post(&isHalfway);
    usleep(100000);
}

static void *runRegion(void *unused)
{
    char *first = pages, *second = first + PAGE, *third = second + PAGE;
#pragma acc data copy(first[0 : PAGE], second[0 : PAGE], third[0 : PAGE])
    mprotect(second, PAGE, PROT_READ);
    return unused;
}

static void offloadInChild(void)
{
    alarm(20);
    for (char *page = pages; page < pages + 3 * (size_t)PAGE; page += PAGE) {
        CHECK(!acc_is_present(page, PAGE));
#pragma acc serial copy(page[0 : PAGE])
        page[0] = 1;
        CHECK_EQUAL(page[0], 1);
    }
    _exit(0);
}

int main(void)
{
    pages = mmap(NULL, 3 * (size_t)PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sem_init(&isHalfway, 0, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = delayCopyBack}, NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, runRegion, NULL);
    sem_wait(&isHalfway);
    pid_t child = fork();
    if (child == 0)
        offloadInChild();
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    pthread_join(thread, NULL);
    return 0;
}
