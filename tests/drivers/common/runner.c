#include "runner.h"

#include "calls.h"
#include "memory.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <ucontext.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* held for the length of a job */
static const DeviceJob *_Atomic current;
static atomic_bool faulted;
static bool hasRunner;
static sem_t submitted, finished;
static _Thread_local bool isRunner __attribute__((tls_model("initial-exec")));
static struct sigaction formerActions[NSIG];

static bool isKernelFault(const ucontext_t *context)
{
    const DeviceJob *job = current;
    uintptr_t instruction = context->uc_mcontext.gregs[REG_RIP];
    return isRunner || (job && instruction - (uintptr_t)job->code < job->codeSize);
}

static void onFault(int signal, siginfo_t *info, void *context)
{
    if (isKernelFault(context)) {
        if (!atomic_exchange(&faulted, true))
            sem_post(&finished);
        /* The thread may be deep inside the OpenMP runtime, so it cannot be unwound. */
        for (;;)
            pause();
    }
    if (signal == SIGSEGV && isProtectedAddress(info->si_addr))
        misuse("host code touched device memory at %p", info->si_addr);
    /* The instruction runs again, and faults into the program's own handler. */
    sigaction(signal, &formerActions[signal], NULL);
    if (info->si_code <= 0)
        raise(signal);
}

static void installHandlers(void)
{
    const struct sigaction action = {.sa_sigaction = onFault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, &formerActions[SIGSEGV]);
    sigaction(SIGILL, &action, &formerActions[SIGILL]);
}

void watchFaults(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, installHandlers);
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *serveJobs(void *unused)
{
    isRunner = true;
    for (;;) {
        await(&submitted);
        current->function(current->argument);
        sem_post(&finished);
    }
    return unused;
}

static void startRunner(void)
{
    pthread_t thread;
    sem_init(&submitted, 0, 0);
    sem_init(&finished, 0, 0);
    watchFaults();
    if (pthread_create(&thread, NULL, serveJobs, NULL) != 0)
        misuse("cannot start the thread that runs kernels");
    pthread_detach(thread);
}

bool runOnDevice(const DeviceJob *job)
{
    if (isForkedChild())
        misuse("a forked child ran a kernel");
    pthread_mutex_lock(&lock);
    if (!hasRunner)
        startRunner();
    openDeviceMemory(job->device);
    faulted = false;
    current = job;
    sem_post(&submitted);
    await(&finished);
    bool succeeded = !faulted;
    hasRunner = succeeded;
    /* The other threads of a faulted kernel may still be running. */
    if (succeeded) {
        current = NULL;
        closeDeviceMemory(job->device);
    } else {
        static DeviceJob abandoned;
        abandoned = *job;
        current = &abandoned;
    }
    pthread_mutex_unlock(&lock);
    return succeeded;
}

const DeviceJob *runningJob(void)
{
    return current;
}
