/* libomp knows a thread only by a number in its thread-local storage. To pass for an initial thread, which libomp calls
 * a root, a thread takes the number of a sleeper: a thread that registered with libomp and then went to sleep. That
 * costs nanoseconds, where handing the work to another thread costs microseconds. */
#include "root.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

struct Root {
    _Alignas(64) atomic_bool isInUse; /* guards all but `next` */
    int *userSlot;                    /* where the impersonating thread keeps its number, and what that was */
    int userNumber;
    Root *_Atomic next;
    bool hasSleeper;
    int number; /* the sleeper's, or negative if it has none that another thread could use */
    pthread_t sleeper;
    sem_t registered;
    sem_t dismissed;
};

typedef struct {
    size_t module;
    size_t offset;
} TlsIndex;

/* From the x86-64 ABI. */
void *__tls_get_addr(TlsIndex *index);

/* Only grows. The oldest come first, so that few teams are kept awake. */
static Root *_Atomic roots;

static int *threadNumberSlot(void)
{
    return __tls_get_addr(&(TlsIndex){libomp->tlsModule, 0});
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        ;
}

static void *registerAndSleep(void *argument)
{
    Root *root = argument;
    pthread_setname_np(pthread_self(), "ferry-root");
    int number = libomp->globalThread(noLocation);
    /* A root's first query binds it to a place. That must happen to this thread, not to one that impersonates it. */
    libomp->maxThreads();
    if (*threadNumberSlot() == number)
        root->number = number;
    sem_post(&root->registered);
    await(&root->dismissed);
    return NULL;
}

static void startSleeper(Root *root)
{
    sigset_t all, previous;
    sigfillset(&all);
    root->number = -1;
    sem_init(&root->registered, 0, 0);
    sem_init(&root->dismissed, 0, 0);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    root->hasSleeper = pthread_create(&root->sleeper, NULL, registerAndSleep, root) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (root->hasSleeper)
        await(&root->registered);
    if (root->number < 0)
        core->debug("a CPU kernel's region is nested in its caller's: %s",
                    root->hasSleeper ? "this libomp is of an unknown kind" : "no thread can be started");
}

/* libomp starts afresh in a forked child. */
static void forgetRoots(void)
{
    roots = NULL;
}

__attribute__((constructor)) static void watchForks(void)
{
    pthread_atfork(NULL, NULL, forgetRoots);
}

static Root *addRoot(void)
{
    Root *root = aligned_alloc(_Alignof(Root), sizeof *root);
    if (!root)
        return NULL;
    *root = (Root){.isInUse = true};
    Root *_Atomic *link = &roots;
    for (Root *found = NULL; !atomic_compare_exchange_strong(link, &found, root); found = NULL)
        link = &found->next;
    return root;
}

static bool claim(Root *root)
{
    return !atomic_load_explicit(&root->isInUse, memory_order_relaxed) &&
           !atomic_exchange_explicit(&root->isInUse, true, memory_order_acquire);
}

static Root *claimAnyRoot(void)
{
    for (Root *root = roots; root; root = root->next)
        if (claim(root))
            return root;
    return addRoot();
}

Root *impersonateRoot(void)
{
    Root *root = claimAnyRoot();
    if (root && !root->hasSleeper)
        startSleeper(root);
    if (!root || root->number < 0)
        return root;
    unsigned schedule;
    int chunkSize, isDynamic = libomp->isDynamic(), levels = libomp->maxActiveLevels();
    libomp->schedule(&schedule, &chunkSize);

    root->userSlot = threadNumberSlot();
    root->userNumber = *root->userSlot;
    *root->userSlot = root->number;

    libomp->setSchedule(schedule, chunkSize);
    libomp->setDynamic(isDynamic);
    libomp->setMaxActiveLevels(levels);
    return root;
}

void stopImpersonating(Root *root)
{
    if (root->number >= 0)
        *root->userSlot = root->userNumber;
    atomic_store_explicit(&root->isInUse, false, memory_order_release);
}

void releaseThreads(void)
{
    for (Root *root = roots; root; root = root->next) {
        if (!claim(root))
            continue;
        if (root->hasSleeper) {
            sem_post(&root->dismissed);
            pthread_join(root->sleeper, NULL);
            root->hasSleeper = false;
        }
        root->isInUse = false;
    }
}
