/* The life of the driver, its handles and its error texts. */
#include "entry.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

const char *currentCall;
_Thread_local CUcontext currentContext;
_Thread_local bool isInCallback;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static enum { NOT_STARTED, RUNNING, SHUT_DOWN } state;
static Handle *newestHandle;

static CUresult checkNeeds(Needs needs)
{
    if (state == SHUT_DOWN)
        return CUDA_ERROR_DEINITIALIZED;
    if (needs != NEEDS_NOTHING && state == NOT_STARTED)
        misuse("%s: cuInit has not succeeded", currentCall);
    if (needs != NEEDS_CONTEXT)
        return CUDA_SUCCESS;
    if (!currentContext)
        misuse("%s: the thread has no current context", currentCall);
    deviceOfContext(currentContext);
    return currentContext->fault;
}

Entry beginCall(const char *name, Needs needs, bool failsByInjection)
{
    if (isForkedChild())
        return (Entry){CUDA_ERROR_NOT_INITIALIZED, false};
    if (isInCallback)
        return (Entry){CUDA_ERROR_NOT_PERMITTED, false};
    pthread_mutex_lock(&lock);
    currentCall = name;
    CUresult result = checkNeeds(needs);
    if (result == CUDA_SUCCESS && failsByInjection)
        result = strstr(name, "Alloc") ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_UNKNOWN;
    return (Entry){result, true};
}

void endCall(const Entry *entry)
{
    if (entry->holdsLock)
        pthread_mutex_unlock(&lock);
}

/* As in NVIDIA's driver: exit handlers older than cuInit, and ELF destructors, find it gone. */
static void shutDown(void)
{
    if (isForkedChild())
        return;
    pthread_mutex_lock(&lock);
    state = SHUT_DOWN;
    pthread_mutex_unlock(&lock);
}

CUresult cuInit(unsigned flags)
{
    ENTER(NEEDS_NOTHING, "");
    if (flags)
        misuse("cuInit: the flags must be zero");
    if (deviceCount() == 0)
        return CUDA_ERROR_NO_DEVICE;
    if (state == NOT_STARTED)
        atexit(shutDown);
    state = RUNNING;
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
    ENTER(NEEDS_NOTHING, "");
    *version = 13000;
    return CUDA_SUCCESS;
}

void *createHandle(HandleKind kind, size_t size)
{
    Handle *handle = allocateOrAbort(size);
    *handle = (Handle){kind, currentContext, newestHandle};
    newestHandle = handle;
    return handle;
}

void requireHandle(const void *handle, HandleKind kind)
{
    static const char *const names[] = {[HANDLE_STREAM] = "stream",
                                        [HANDLE_EVENT] = "event",
                                        [HANDLE_MODULE] = "module",
                                        [HANDLE_FUNCTION] = "function"};
    if (!handle || ((const Handle *)handle)->kind != kind)
        misuse("%s: %p is not a live %s", currentCall, handle, names[kind]);
}

void requireOwnHandle(const void *handle, HandleKind kind)
{
    requireHandle(handle, kind);
    if (((const Handle *)handle)->context != currentContext)
        misuse("%s: %p belongs to a context that is not current", currentCall, handle);
}

static CUresult describeError(const char *call, CUresult error, const char **name, const char **text)
{
#define ERROR_ROW(code, text) {code, #code, text}
    static const struct {
        CUresult code;
        const char *name, *text;
    } errors[] = {
        ERROR_ROW(CUDA_SUCCESS, "no error"),
        ERROR_ROW(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
        ERROR_ROW(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
        ERROR_ROW(CUDA_ERROR_NOT_INITIALIZED, "not initialized"),
        ERROR_ROW(CUDA_ERROR_DEINITIALIZED, "driver shut down"),
        ERROR_ROW(CUDA_ERROR_NO_DEVICE, "no device"),
        ERROR_ROW(CUDA_ERROR_INVALID_IMAGE, "invalid image"),
        ERROR_ROW(CUDA_ERROR_NO_BINARY_FOR_GPU, "no code for this device"),
        ERROR_ROW(CUDA_ERROR_NOT_FOUND, "symbol not found"),
        ERROR_ROW(CUDA_ERROR_NOT_READY, "not ready"),
        ERROR_ROW(CUDA_ERROR_ILLEGAL_ADDRESS, "illegal memory access"),
        ERROR_ROW(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "memory already registered"),
        ERROR_ROW(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, "memory not registered"),
        ERROR_ROW(CUDA_ERROR_UNKNOWN, "unknown error"),
    };
    *name = *text = NULL;
    if (enterCall(call, "%d", error))
        return CUDA_ERROR_UNKNOWN;
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++) {
        if (errors[i].code == error) {
            *name = errors[i].name;
            *text = errors[i].text;
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult error, const char **name)
{
    const char *text;
    return describeError(__func__, error, name, &text);
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    const char *name;
    return describeError(__func__, error, &name, text);
}
