/* A strict stand-in for libcuda. Beside the settings of ../common/calls.h it reads:
 *
 *   TEST_DRIVER_SM=N           the devices' architecture; 90 by default
 *   TEST_DRIVER_PEERS=0        no peer access between devices
 *   TEST_DRIVER_HOST_ACCESS=1  kernels may use pageable host memory
 *
 * One lock is held for the length of each call, and guards all state.
 */
#ifndef DRIVERS_CUDA_ENTRY_H
#define DRIVERS_CUDA_ENTRY_H

#include "../common/calls.h"

#pragma GCC visibility push(default)
#include <cuda.h>
/* Callers also ask for these under their first names. */
#undef cuEventDestroy
#undef cuEventElapsedTime
CUresult cuEventDestroy(CUevent event);
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);
#pragma GCC visibility pop

/* Calls without details log an empty format. */
#pragma GCC diagnostic ignored "-Wformat-zero-length"

enum { MAX_BLOCK_THREADS = 1024, DEFAULT_SHARED_BYTES = 48 << 10, MAX_SHARED_BYTES = 227 << 10, MAX_PITCH = INT32_MAX };

enum { REGISTERS_PER_BLOCK = 65536, UNIT_COUNT = 132 };

struct CUctx_st {
    int retains;
    unsigned flags;
    CUresult fault; /* of a kernel; every later call in the context returns it */
    bool reaches[MAX_DEVICES];
    size_t limits[CU_LIMIT_MALLOC_HEAP_SIZE + 1];
};

typedef enum { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT } Needs;

typedef struct {
    CUresult result;
    bool holdsLock;
} Entry;

Entry beginCall(const char *name, Needs needs, bool failsByInjection);
void endCall(const Entry *entry);

/* Begins every exported function: logs it, takes the lock until it returns, and returns early if it must fail. */
#define ENTER(needs, ...)                                             \
    __attribute__((cleanup(endCall))) const Entry entry =             \
        beginCall(__func__, needs, enterCall(__func__, __VA_ARGS__)); \
    if (entry.result != CUDA_SUCCESS)                                 \
    return entry.result

/* The name of the call that holds the lock. */
extern const char *currentCall;
extern _Thread_local CUcontext currentContext;
/* A stream's callback may make no call. */
extern _Thread_local bool isInCallback;

CUcontext contextOfDevice(CUdevice device);
/* Aborts unless the context is live. */
int deviceOfContext(CUcontext context);
/* Whether machine code for one architecture runs on the devices. */
int presentArchitecture(void);

typedef enum { HANDLE_DESTROYED, HANDLE_STREAM, HANDLE_EVENT, HANDLE_MODULE, HANDLE_FUNCTION } HandleKind;

/* The first member of every object that the driver hands out. Such objects are never freed, so stale use is seen. */
typedef struct Handle {
    HandleKind kind;
    CUcontext context;
    struct Handle *older;
} Handle;

/* Zeroed, and owned by the current context. */
void *createHandle(HandleKind kind, size_t size);
void requireHandle(const void *handle, HandleKind kind);
/* As requireHandle, for calls that need the handle's own context to be current. */
void requireOwnHandle(const void *handle, HandleKind kind);

#endif
