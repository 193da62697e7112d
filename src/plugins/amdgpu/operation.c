#include "operation.h"

#include <stdlib.h>

/* Guards both lists, every slot, and all of an operation but its signal. No other lock is taken under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Operation *freeOperations;
static Operation *madeOperations;

static void dropHold(Operation *operation)
{
    if (operation && --operation->holders == 0) {
        operation->nextFree = freeOperations;
        freeOperations = operation;
    }
}

static void retire(Operation *operation)
{
    dropHold(operation->work.awaited);
    operation->work = (Work){0};
    operation->retired = true;
    dropHold(operation);
}

static void activate(Operation *operation, const Work *work)
{
    operation->work = *work;
    operation->holders = 1;
    operation->retired = false;
}

static Operation *reuseOperation(const Work *work)
{
    pthread_mutex_lock(&lock);
    Operation *operation = freeOperations;
    if (operation) {
        freeOperations = operation->nextFree;
        activate(operation, work);
    }
    pthread_mutex_unlock(&lock);
    /* Nobody waits for a rise, so nobody has to be woken. */
    if (operation)
        driver.hsa_signal_silent_store_relaxed(operation->done, 1);
    return operation;
}

static FerryStatus makeOperation(const Work *work, Operation **out)
{
    Operation *operation = calloc(1, sizeof *operation);
    if (!operation)
        return failForHostMemory();
    hsa_status_t status = driver.hsa_signal_create(1, 0, NULL, &operation->done);
    if (status != HSA_STATUS_SUCCESS) {
        free(operation);
        return failCall(status, "hsa_signal_create");
    }
    activate(operation, work);
    pthread_mutex_lock(&lock);
    operation->nextMade = madeOperations;
    madeOperations = operation;
    pthread_mutex_unlock(&lock);
    *out = operation;
    return FERRY_OK;
}

FerryStatus startOperation(const Work *work, Operation **operation)
{
    *operation = reuseOperation(work);
    FerryStatus status = *operation ? FERRY_OK : makeOperation(work, operation);
    if (status != FERRY_OK)
        releaseOperation(work->awaited);
    return status;
}

void cancelOperation(Operation *operation)
{
    pthread_mutex_lock(&lock);
    retire(operation);
    pthread_mutex_unlock(&lock);
}

void retireOperations(Operation *last)
{
    pthread_mutex_lock(&lock);
    while (last) {
        Operation *previous = last->work.previous;
        retire(last);
        last = previous;
    }
    pthread_mutex_unlock(&lock);
}

void storeOperation(Operation **slot, Operation *operation)
{
    pthread_mutex_lock(&lock);
    if (operation)
        operation->holders++;
    dropHold(*slot);
    *slot = operation;
    pthread_mutex_unlock(&lock);
}

Operation *holdUnfinished(Operation *const *slot)
{
    pthread_mutex_lock(&lock);
    Operation *operation = *slot && !(*slot)->retired ? *slot : NULL;
    if (operation)
        operation->holders++;
    pthread_mutex_unlock(&lock);
    return operation;
}

void releaseOperation(Operation *operation)
{
    pthread_mutex_lock(&lock);
    dropHold(operation);
    pthread_mutex_unlock(&lock);
}

void visitOperations(void (*visit)(const Operation *operation, void *data), void *data)
{
    pthread_mutex_lock(&lock);
    for (const Operation *operation = madeOperations; operation; operation = operation->nextMade)
        if (!operation->retired)
            visit(operation, data);
    pthread_mutex_unlock(&lock);
}
