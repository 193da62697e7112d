/* libomp knows a thread only by a number in its thread-local storage. So a kernel need not move to
 * another thread to leave the host's team: its thread takes the number of one that registered with
 * libomp and then went to sleep. That costs nanoseconds, where waking a thread costs microseconds. */
#include "libomp.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

struct Root {
    _Alignas(64) atomic_bool isBorrowed;
    int *borrowerSlot;
    int borrowerNumber;
    _Alignas(64) int number; /* negative if this libomp keeps thread numbers elsewhere */
    Root *_Atomic next;
    const Libomp *libomp; /* only until `registered` */
    sem_t registered;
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

static void *registerAndSleep(void *argument)
{
    Root *root = argument;
    pthread_setname_np(pthread_self(), "ferry-root");
    int number = root->libomp->threadNumber(NULL);
    /* A root's first query binds it to a place. That must happen to this thread, not to a borrower. */
    root->libomp->maxThreads();
    root->number = *threadNumberSlot(root->libomp) == number ? number : -1;
    sem_post(&root->registered);
    while (pause())
        ;
    return NULL;
}

static bool startSleeper(Root *root)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    sem_init(&root->registered, 0, 0);
    bool started = pthread_create(&thread, NULL, registerAndSleep, root) == 0;
    while (started && sem_wait(&root->registered) != 0)
        ;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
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

static Root *addRoot(const Libomp *libomp)
{
    Root *root = aligned_alloc(_Alignof(Root), sizeof *root);
    if (root)
        *root = (Root){.isBorrowed = true, .libomp = libomp};
    if (!root || !startSleeper(root)) {
        core->debug("cannot start a thread, so a CPU kernel stays in its caller's team");
        free(root);
        return NULL;
    }
    if (root->number < 0)
        core->debug("this libomp is of an unknown kind, so CPU kernels stay in their caller's team");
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

static Root *claimAnyRoot(const Libomp *libomp)
{
    for (Root *root = roots; root; root = root->next)
        if (claim(root))
            return root;
    return addRoot(libomp);
}

Root *borrowRoot(const Libomp *libomp)
{
    Root *root = lastBorrowed && claim(lastBorrowed) ? lastBorrowed : claimAnyRoot(libomp);
    lastBorrowed = root;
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
