/* The way of a call that has buffers. */
#include "check/mpi/calls.h"

#include "check/tool/storage.h"

#include <string.h>

typedef uintptr_t Word;
typedef int AnyRoutine(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

uintptr_t *findArgument(Call *call, char letter)
{
    const char *signature = call->routine->signature, *found = strchr(signature, letter);
    return found ? &call->arguments[found - signature] : NULL;
}

int callLibrary(const Call *call)
{
    Routine *routine = call->routine;
    if (!LOAD(routine->hidden))
        STORE(routine->hidden, findMpiRoutine(routine->name));
    const Word *a = call->arguments;
    return ((AnyRoutine *)routine->hidden)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11],
                                           a[12]);
}

bool isChecking(void)
{
    return hasDeviceStarted() && !isForkedChild && isMpiKnown();
}

/* What to add to a device address so that MPI can reach it; zero for any other. */
static uintptr_t distanceToOpenView(uintptr_t address)
{
    uintptr_t home = homeOf(address);
    return home ? (uintptr_t)viewOf(VIEW_OPEN, home) - address : 0;
}

/* With MPI_BOTTOM, the addresses are in the datatype, and one distance must serve them all. */
static uintptr_t commonDistance(const Runs *runs)
{
    uintptr_t distance = runs->count ? distanceToOpenView(runs->at[0].bytes.begin) : 0;
    FOR_EACH (run, *runs)
        if (distanceToOpenView(run->bytes.begin) != distance)
            return 0;
    return distance;
}

static void redirectBuffer(uintptr_t *buffer, const Runs *runs)
{
    if (!buffer || *buffer == mpi.inPlace)
        return;
    uintptr_t distance = commonDistance(runs);
    *buffer += distance ? distance : distanceToOpenView(*buffer);
}

int communicate(Call *call)
{
    if (!isChecking())
        return callLibrary(call);
    Exchange exchange = describeExchange(call);
    bool isPersistent = call->routine->traits & IS_PERSISTENT;
    redirectBuffer(findArgument(call, 'b'), &exchange.sent);
    redirectBuffer(findArgument(call, 'B'), &exchange.received);
    redirectBuffer(findArgument(call, 'X'), exchange.sent.count ? &exchange.sent : &exchange.received);
    StatusRoom ownStatus = {0};
    uintptr_t *status = findArgument(call, 's');
    if (status && *status == mpi.statusIgnore)
        *status = (uintptr_t)&ownStatus;
    if (!isPersistent)
        beginExchange(&exchange, call);

    int error = callLibrary(call);
    const uintptr_t *request = findArgument(call, 'q');
    if (!error && request && (isPersistent || exchange.isActive)) {
        addRequest(handleAt(*request, 0), &exchange, call);
        return error;
    }
    endExchange(&exchange, status && !error ? (const void *)*status : NULL, call);
    disposeOfExchange(&exchange);
    return error;
}

int useUncovered(Call *call)
{
    for (size_t at = 0; call->routine->signature[at] && isChecking(); at++) {
        if (call->routine->signature[at] != 'X')
            continue;
        noteUncoveredUse(call->arguments[at], call);
        call->arguments[at] += distanceToOpenView(call->arguments[at]);
    }
    return callLibrary(call);
}
