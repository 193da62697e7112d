/* Remembers what a request will receive, and what a persistent one moves each time that it is started. */
#include "check/mpi/calls.h"

#include "support/index.h"

#include <pthread.h>

static pthread_mutex_t requestsLock = PTHREAD_MUTEX_INITIALIZER;
/* Exchanges by their requests. One is taken out during a call that may free its request, since MPI may then give the
 * same handle to another thread at once. */
static Index requests;

typedef struct {
    Handle request;
    Exchange *exchange; /* null if the request is not one of ours */
} Taken;

static Exchange *takeExchange(Handle request)
{
    pthread_mutex_lock(&requestsLock);
    Exchange *exchange = findExactly(&requests, request);
    if (exchange)
        removeKey(&requests, request);
    pthread_mutex_unlock(&requestsLock);
    return exchange;
}

static void finishWith(Exchange *exchange, const Call *call)
{
    if (!exchange)
        return;
    endExchange(exchange, NULL, call);
    disposeOfExchange(exchange);
    free(exchange);
}

/* Requests that are complete from the start may all have the same handle. */
static void putExchange(Handle request, Exchange *exchange, const Call *call)
{
    pthread_mutex_lock(&requestsLock);
    Exchange *earlier = findExactly(&requests, request);
    if (earlier)
        removeKey(&requests, request);
    insertKey(&requests, request, exchange);
    pthread_mutex_unlock(&requestsLock);
    finishWith(earlier, call);
}

void addRequest(Handle request, const Exchange *exchange, const Call *call)
{
    Exchange *kept = allocZeroed(1, sizeof *kept);
    *kept = *exchange;
    putExchange(request, kept, call);
}

static size_t countRequests(Call *call)
{
    const uintptr_t *count = findArgument(call, 'n');
    return !count ? 1 : (int)*count > 0 ? (size_t)(int)*count : 0;
}

static Handle requestAt(Call *call, size_t index)
{
    const uintptr_t *byValue = findArgument(call, 'h');
    return byValue ? handleAt((uintptr_t)byValue, 0) : handleAt(*findArgument(call, 'q'), index);
}

int startRequests(Call *call)
{
    for (size_t index = 0; index < countRequests(call) && isChecking(); index++) {
        Exchange *exchange = findExactly(&requests, requestAt(call, index));
        if (exchange)
            beginExchange(exchange, call);
    }
    return callLibrary(call);
}

int freeRequest(Call *call)
{
    if (isChecking())
        finishWith(takeExchange(requestAt(call, 0)), call);
    return callLibrary(call);
}

static int resultOr(Call *call, char letter, int otherwise)
{
    const uintptr_t *pointer = findArgument(call, letter);
    return pointer ? *(const int *)*pointer : otherwise;
}

/* A call completes all its requests, or lists those that it has. MPI_UNDEFINED, which is negative, stands for none. */
static void endCompleted(Call *call, const Taken *taken, size_t count, bool hasStatuses)
{
    const uintptr_t *indices = findArgument(call, 'i');
    int completed = resultOr(call, 'f', true) ? resultOr(call, 'o', indices ? 1 : (int)count) : 0;
    const char *status = (const char *)*findArgument(call, 's');
    for (int at = 0; at < completed; at++, status += mpi.statusBytes) {
        size_t index = indices ? (size_t)((const int *)*indices)[at] : (size_t)at;
        if (index < count && taken[index].exchange)
            endExchange(taken[index].exchange, hasStatuses ? status : NULL, call);
    }
}

static bool hasOwnRequest(Call *call)
{
    for (size_t index = 0; index < countRequests(call); index++)
        if (findExactly(&requests, requestAt(call, index)))
            return true;
    return false;
}

int completeRequests(Call *call)
{
    if (!isChecking() || !hasOwnRequest(call))
        return callLibrary(call);
    size_t count = countRequests(call);
    Taken *taken = allocZeroed(count, sizeof *taken);
    for (size_t index = 0; index < count; index++)
        taken[index] = (Taken){requestAt(call, index), takeExchange(requestAt(call, index))};
    uintptr_t *statuses = findArgument(call, 's');
    StatusRoom *ownStatuses = *statuses == mpi.statusIgnore ? allocZeroed(count, sizeof *ownStatuses) : NULL;
    if (ownStatuses)
        *statuses = (uintptr_t)ownStatuses;

    int error = callLibrary(call);
    endCompleted(call, taken, count, !error);
    for (const Taken *each = taken; each < taken + count; each++) {
        if (each->exchange && (each->exchange->isActive || (each->exchange->routine->traits & IS_PERSISTENT)))
            putExchange(each->request, each->exchange, call);
        else
            finishWith(each->exchange, call);
    }
    free(ownStatuses);
    free(taken);
    return error;
}
