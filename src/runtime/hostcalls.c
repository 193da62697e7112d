#include "runtime/hostcalls.h"

#include "device/transfer.h"
#include "runtime/module.h"
#include "runtime/ports.h"
#include "runtime/printing.h"
#include "support/thread.h"

#include <string.h>

/* A call takes several turns in quick succession, so the server looks this often before it begins to doze. */
enum { EAGER_LOOKS = 200, DOZE_NANOSECONDS = 100000 };

typedef struct HostCalls {
    const Module *module;
    ClientKind client;
    void *memory; /* pinned */
    size_t size;
    PortArrays arrays;
    uint32_t portCount;
    Port *ports;
    KernelHeap heap;
    unsigned users;
} HostCalls;

static VECTOR(HostCalls *) served; /* those with users */
static bool hasServer;

static void forgetVanishedServer(Lock *guard)
{
    (void)guard;
    served.count = 0;
    hasServer = false;
}

/* Guards served, hasServer, and the ports, heap and users of every HostCalls. */
DEFINE_LOCK(serverLock, RANK_LEAF, forgetVanishedServer);

/* Gives each waiting port one turn, so a kernel that faults in the middle of a call holds nothing up. */
static bool visitPorts(HostCalls *calls)
{
    bool wasNeeded = false;
    for (uint32_t at = 0; at < calls->portCount; at++) {
        uint32_t flag = __atomic_load_n(&calls->arrays.kernelFlags[at], __ATOMIC_ACQUIRE);
        if (flag == calls->arrays.hostFlags[at])
            continue;
        const Module *module = calls->module;
        Status status = calls->client == CLIENT_SERVED ? takeTurn(&calls->ports[at])
                                                       : failUnservedRelease(module->library->dialect.releases);
        if (status != FERRY_OK) {
            addContext(status, "a kernel of %s, on device %d", libraryName(module->library),
                       module->target->device.number);
            exitWithFailure();
        }
        __atomic_store_n(&calls->arrays.hostFlags[at], flag, __ATOMIC_RELEASE);
        wasNeeded = true;
    }
    return wasNeeded;
}

static void *serve(void *unused)
{
    for (unsigned idleLooks = 0;;) {
        lock(&serverLock);
        while (!served.count)
            awaitChange(&serverLock);
        bool wasNeeded = false;
        FOR_EACH (calls, served)
            wasNeeded |= visitPorts(*calls);
        unlock(&serverLock);
        idleLooks = wasNeeded ? 0 : (unsigned)minSize(idleLooks + 1, EAGER_LOOKS);
        if (idleLooks == EAGER_LOOKS)
            nanosleep(&(struct timespec){.tv_nsec = DOZE_NANOSECONDS}, NULL);
        else
            sched_yield();
    }
    return unused;
}

/* It has a thread of its own because the launching thread may be waiting inside the driver. */
static Status startServer(void)
{
    lock(&serverLock);
    if (!hasServer)
        hasServer = startServiceThread(serve);
    bool isRunning = hasServer;
    unlock(&serverLock);
    return isRunning ? FERRY_OK : fail(FERRY_FAILED, "cannot start the thread that serves kernels' calls to the host");
}

/* The memory begins with a cache line of zeros, which is a doorbell that is switched off. */
static Status makePorts(HostCalls *calls, const Device *device)
{
    size_t lanes = device->info.warpSize;
    size_t count = minSize((size_t)device->info.computeUnits * device->info.maxThreadsPerUnit / lanes, MOST_PORTS);
    calls->size = CACHE_LINE + count * (lanes * sizeof(Packet) + sizeof(PortHeader) + 2 * sizeof(uint32_t));
    TRY(device->plugin->allocate(device->handle, FERRY_MEMORY_PINNED, calls->size, &calls->memory));
    PortArrays *arrays = &calls->arrays;
    arrays->packets = (Packet *)((char *)memset(calls->memory, 0, calls->size) + CACHE_LINE);
    arrays->headers = (PortHeader *)(arrays->packets + count * lanes);
    arrays->hostFlags = (uint32_t *)(arrays->headers + count);
    arrays->kernelFlags = arrays->hostFlags + count;
    calls->portCount = (uint32_t)count;
    calls->ports = allocZeroed(count, sizeof(Port));
    for (size_t at = 0; at < count; at++)
        calls->ports[at] =
            (Port){.header = &arrays->headers[at], .packets = &arrays->packets[at * lanes], .heap = &calls->heap};
    return FERRY_OK;
}

Status openHostCalls(Module *module, Queue *queue)
{
    const Device *device = queue->device;
    ClientKind client;
    TRY(findRpcClient(module->image, module->library->dialect.releases, &client));
    if (client == CLIENT_NONE)
        return FERRY_OK;
    void *variable;
    size_t size;
    TRY(device->plugin->findGlobal(module->handle, RPC_CLIENT_NAME, &variable, &size));
    TRY(startServer());
    HostCalls *calls = module->hostCalls = allocZeroed(1, sizeof *calls);
    *calls = (HostCalls){.module = module, .client = client, .heap.device = device};
    TRY(makePorts(calls, device));
    ClientStart start = describePorts(client, calls->portCount, &calls->arrays, calls->memory);
    submitData(queue, (uintptr_t)variable, (uintptr_t)&start, sizeof start, (uintptr_t)variable + size);
    return finishQueue(queue);
}

Status closeHostCalls(Module *module)
{
    HostCalls *calls = module->hostCalls;
    if (!calls)
        return FERRY_OK;
    for (uint32_t at = 0; at < calls->portCount; at++)
        forgetCall(&calls->ports[at]);
    const Device *device = &module->target->device;
    Status status = destroyKernelHeap(&calls->heap);
    if (status == FERRY_OK && calls->memory)
        status = device->plugin->release(device->handle, FERRY_MEMORY_PINNED, calls->memory, calls->size);
    free(calls->ports);
    free(calls);
    return status;
}

void beginServing(const Module *module)
{
    HostCalls *calls = module->hostCalls;
    if (!calls)
        return;
    lock(&serverLock);
    calls->users++;
    if (calls->users == 1)
        *PUSH(served) = calls;
    announceChange(&serverLock);
    unlock(&serverLock);
}

void endServing(const Module *module)
{
    HostCalls *calls = module->hostCalls;
    if (!calls)
        return;
    lock(&serverLock);
    /* A kernel does not wait for the last turn of free, exit or abort. */
    visitPorts(calls);
    calls->users--;
    for (size_t at = 0; !calls->users && at < served.count; at++)
        if (served.at[at] == calls)
            served.at[at] = served.at[--served.count];
    unlock(&serverLock);
}

Status runCallingKernel(Queue *queue, const Kernel *kernel, const FerryLaunch *launch,
                        const struct Construct *construct)
{
    beginServing(moduleOf(kernel));
    Status status = kernel->printBuffer ? runPrintingKernel(queue, kernel, launch, construct)
                                        : launchKernel(queue, kernel, launch, construct);
    if (status == FERRY_OK)
        status = finishQueue(queue);
    endServing(moduleOf(kernel));
    return status;
}
