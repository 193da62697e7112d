#include "gcc/hostframe.h"

#include "gcc/commons.h"
#include "mapping/presence.h"

#include <signal.h>
#include <unistd.h>

static struct sigaction programsAction;

/* OpenMP passes a small variable by its value. What no clause names comes first there, unless a frame does. */
static bool showsFrame(const Construct *construct, const GccList *list)
{
    return hasListedMember(list, 0) ||
           (!isOpenAcc(construct) && list->count > 1 &&
            (meaningAt(list, 1).role == ROLE_VALUE || (meaningAt(list, 1).flags & MAP_IMPLICIT)));
}

/* A frame ends in a null word. */
bool isUnmappableFrame(const Construct *construct, const GccList *list)
{
    Range frame = rangeAt(list, 0);
    bool isOnStack = frame.begin > (uintptr_t)__builtin_frame_address(0);
    return isOnStack && frame.end > frame.begin && frame.end % sizeof(uintptr_t) == 0 && showsFrame(construct, list) &&
           findPresence(construct, frame, &(Range){0}) == MATCH_PARTIAL && ((const uintptr_t *)frame.end)[-1] == 0;
}

/* The instruction faults again on return. */
static void explainFault(int number, siginfo_t *fault, void *context)
{
    static const char message[] = "ferry: error: " MISSING_FRAME_CAUSE "\nferry:   fix: " MISSING_FRAME_FIX "\n";
    (void)context;
    bool wasSent = fault->si_code <= 0;
    if (!wasSent && isInMissingFrame((uintptr_t)fault->si_addr))
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
    sigaction(number, &programsAction, NULL);
    if (wasSent)
        raise(number);
}

void watchForMissingFrame(void)
{
    static bool isWatching;
    if (!LOAD(isWatching) && !__atomic_exchange_n(&isWatching, true, __ATOMIC_SEQ_CST))
        sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = explainFault, .sa_flags = SA_SIGINFO | SA_ONSTACK},
                  &programsAction);
}
