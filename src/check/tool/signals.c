/* The checker needs SIGSEGV and SIGTRAP, and Linux kills a thread that faults or steps while it blocks them. So these
 * stand-ins keep the program from blocking or handling the two, and let it believe that it has. */
#include "check/tool/host.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

static const int keptNumbers[] = {SIGSEGV, SIGTRAP};
enum { KEPT_COUNT = COUNT_OF(keptNumbers) };

static bool isKept[KEPT_COUNT];
static struct sigaction programsActions[KEPT_COUNT];
static THREAD_LOCAL bool seemsBlocked[KEPT_COUNT];

/* Returns `copy`, or null for a null mask. */
static const sigset_t *withoutKept(const sigset_t *mask, sigset_t *copy)
{
    if (!mask)
        return NULL;
    *copy = *mask;
    for (size_t at = 0; at < KEPT_COUNT; at++)
        sigdelset(copy, keptNumbers[at]);
    return copy;
}

#define WITHOUT_KEPT(mask) withoutKept(mask, &(sigset_t){0})

/* Null if the signal is the program's. */
static struct sigaction *programsActionFor(int number)
{
    for (size_t at = 0; at < KEPT_COUNT; at++)
        if (number == keptNumbers[at] && LOAD(isKept[at]))
            return &programsActions[at];
    return NULL;
}

void keepSignal(int number, void (*handler)(int, siginfo_t *, void *))
{
    size_t at = number == keptNumbers[0] ? 0 : 1;
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    NEXT(sigaction)(number, &action, &programsActions[at]);
    STORE(isKept[at], true);
}

void passOnSignal(int number, siginfo_t *info, void *context)
{
    struct sigaction action = *programsActionFor(number);
    bool isFromInstruction = info->si_code > 0;
    if (action.sa_handler == SIG_DFL || (action.sa_handler == SIG_IGN && isFromInstruction)) {
        NEXT(signal)(number, SIG_DFL);
        if (number != SIGSEGV || !isFromInstruction)
            raise(number);
    } else if (action.sa_handler != SIG_IGN) {
        if (action.sa_flags & SA_RESETHAND)
            signal(number, SIG_DFL);
        NEXT(pthread_sigmask)(SIG_BLOCK, WITHOUT_KEPT(&action.sa_mask), NULL);
        action.sa_sigaction(number, info, context);
    }
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    struct sigaction *recorded = programsActionFor(number), wanted = action ? *action : (struct sigaction){0};
    if (!recorded) {
        withoutKept(&wanted.sa_mask, &wanted.sa_mask);
        return NEXT(sigaction)(number, action ? &wanted : NULL, previous);
    }
    if (previous)
        *previous = *recorded;
    if (action)
        *recorded = wanted;
    return 0;
}

static sighandler_t recordHandler(int number, sighandler_t handler, unsigned flags)
{
    struct sigaction previous = {0};
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = (int)flags}, &previous);
    return previous.sa_handler;
}

EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    return programsActionFor(number) ? recordHandler(number, handler, SA_RESTART) : NEXT(signal)(number, handler);
}

/* What `signal` means under -std=c11. */
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return programsActionFor(number) ? recordHandler(number, handler, SA_RESETHAND | SA_NODEFER)
                                     : NEXT(__sysv_signal)(number, handler);
}

EXPORT int pthread_sigmask(int how, const sigset_t *mask, sigset_t *previous)
{
    sigset_t named = mask ? *mask : (sigset_t){0}, before = {0};
    int error = NEXT(pthread_sigmask)(how, WITHOUT_KEPT(mask), &before);
    if (error)
        return error;
    for (size_t at = 0; at < KEPT_COUNT; at++) {
        if (seemsBlocked[at])
            sigaddset(&before, keptNumbers[at]);
        if (sigismember(&named, keptNumbers[at]))
            seemsBlocked[at] = how != SIG_UNBLOCK;
        else if (mask && how == SIG_SETMASK)
            seemsBlocked[at] = false;
    }
    if (previous)
        *previous = before;
    return 0;
}

EXPORT int sigprocmask(int how, const sigset_t *mask, sigset_t *previous)
{
    int error = pthread_sigmask(how, mask, previous);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

/* A mask outlasts exec. */
__attribute__((constructor)) static void unblockInherited(void)
{
    sigset_t inherited;
    NEXT(pthread_sigmask)(SIG_BLOCK, NULL, &inherited);
    pthread_sigmask(SIG_SETMASK, &inherited, NULL);
}

EXPORT int pthread_attr_setsigmask_np(pthread_attr_t *attributes, const sigset_t *mask)
{
    return NEXT(pthread_attr_setsigmask_np)(attributes, WITHOUT_KEPT(mask));
}

/* The rest set a mask for as long as they wait, under which the program's handlers run. */

EXPORT int sigsuspend(const sigset_t *mask)
{
    return NEXT(sigsuspend)(WITHOUT_KEPT(mask));
}

EXPORT int ppoll(struct pollfd *files, nfds_t count, const struct timespec *timeout, const sigset_t *mask)
{
    OPEN_FOR_SYSTEM_CALL((long)files);
    return NEXT(ppoll)(files, count, timeout, WITHOUT_KEPT(mask));
}

EXPORT int pselect(int count, fd_set *reading, fd_set *writing, fd_set *failing, const struct timespec *timeout,
                   const sigset_t *mask)
{
    OPEN_FOR_SYSTEM_CALL((long)reading, (long)writing, (long)failing);
    return NEXT(pselect)(count, reading, writing, failing, timeout, WITHOUT_KEPT(mask));
}

EXPORT int epoll_pwait(int file, struct epoll_event *events, int count, int timeout, const sigset_t *mask)
{
    OPEN_FOR_SYSTEM_CALL((long)events);
    return NEXT(epoll_pwait)(file, events, count, timeout, WITHOUT_KEPT(mask));
}
