/* libomp knows a thread only by a number in its thread-local storage. So a kernel need not move to
 * another thread to leave the host's team: its thread takes the number of one that registered with
 * libomp and then went to sleep. That costs nanoseconds, where waking a thread costs microseconds. */
#include "libomp.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

struct Root {
    _Alignas(64) atomic_bool isBorrowed; /* guards all but `next` */
    int *borrowerSlot;
    int borrowerNumber;
    Root *_Atomic next;
    bool hasSleeper;
    int number;           /* the sleeper's, or negative if there is none to borrow */
    const Libomp *libomp; /* only until `registered` */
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
static THREAD_LOCAL Root *lastBorrowed;

bool findLibomp(void *image, Libomp *libomp)
{
    /* Profilers wrap the usual entry points, but not this one. */
    const char *landmark = "__kmpc_global_num_threads";
    void *address = dlsym(RTLD_DEFAULT, landmark);
    Dl_info owner;
    if (!dladdr(address ? address : dlsym(image, landmark), &owner))
        return false;
    void *library = dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!library || dlinfo(library, RTLD_DI_TLS_MODID, &libomp->tlsModule) != 0 || !libomp->tlsModule)
        return false;
#define FIND_CALL(field, symbol, ...) libomp->field = dlsym(library, #symbol);
    LIBOMP_CALLS(FIND_CALL)
    return true;
}

static int *threadNumberSlot(const Libomp *libomp)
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
    int number = root->libomp->threadNumber(NULL);
    /* A root's first query binds it to a place. That must happen to this thread, not to a borrower. */
    root->libomp->maxThreads();
    if (*threadNumberSlot(root->libomp) == number)
        root->number = number;
    sem_post(&root->registered);
    await(&root->dismissed);
    return NULL;
}

static void startSleeper(Root *root, const Libomp *libomp)
{
    sigset_t all, previous;
    sigfillset(&all);
    root->libomp = libomp;
    root->number = -1;
    sem_init(&root->registered, 0, 0);
    sem_init(&root->dismissed, 0, 0);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    root->hasSleeper = pthread_create(&root->sleeper, NULL, registerAndSleep, root) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (root->hasSleeper)
        await(&root->registered);
    if (root->number < 0)
        core->debug("a CPU kernel stays in its caller's team: %s",
                    root->hasSleeper ? "this libomp is of an unknown kind" : "no thread can be started");
}

/* libomp starts afresh in a forked child. */
static void forgetRoots(void)
{
    roots = NULL;
    lastBorrowed = NULL;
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
    *root = (Root){.isBorrowed = true};
    Root *_Atomic *link = &roots;
    for (Root *found = NULL; !atomic_compare_exchange_strong(link, &found, root); found = NULL)
        link = &found->next;
    return root;
}

static bool claim(Root *root)
{
    return !atomic_load_explicit(&root->isBorrowed, memory_order_relaxed) &&
           !atomic_exchange_explicit(&root->isBorrowed, true, memory_order_acquire);
}

static Root *claimAnyRoot(void)
{
    for (Root *root = roots; root; root = root->next)
        if (claim(root))
            return root;
    return addRoot();
}

Root *borrowRoot(const Libomp *libomp)
{
    Root *root = lastBorrowed && claim(lastBorrowed) ? lastBorrowed : claimAnyRoot();
    lastBorrowed = root;
    if (root && !root->hasSleeper)
        startSleeper(root, libomp);
    if (root && root->number >= 0) {
        root->borrowerSlot = threadNumberSlot(libomp);
        root->borrowerNumber = *root->borrowerSlot;
        *root->borrowerSlot = root->number;
    }
    return root;
}

void returnRoot(Root *root)
{
    if (root->number >= 0)
        *root->borrowerSlot = root->borrowerNumber;
    atomic_store_explicit(&root->isBorrowed, false, memory_order_release);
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
        root->isBorrowed = false;
    }
}
