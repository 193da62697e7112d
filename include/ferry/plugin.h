/* The interface between Ferry's core and a device plugin.
 *
 * A plugin is a shared object, libferry-NAME.so, that exports only ferryPlugin(). It allocates,
 * copies and launches, and knows no OpenMP rule. Pooling, staging, batching and the choice of
 * grid are the core's.
 *
 * Any function may be called from any thread, and from several at once. A queue is used by one
 * thread at a time, though not always the same one; only a plugin with linkTexts must let any thread record an
 * event on it meanwhile. Events are shared between threads.
 */
#ifndef FERRY_PLUGIN_H
#define FERRY_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FERRY_PLUGIN_ABI 6

/* Every status after FERRY_NOT_READY is returned through FerryCore.fail, which records its cause. */
typedef enum {
    FERRY_OK,
    FERRY_NOT_READY,
    FERRY_NOT_FOUND,
    FERRY_OUT_OF_MEMORY,
    FERRY_UNSUPPORTED,
    FERRY_SHUT_DOWN, /* the process is exiting and the driver has already gone */
    FERRY_FAILED,
} FerryStatus;

/* Each plugin defines these for itself. */
typedef struct FerryDevice FerryDevice;
typedef struct FerryModule FerryModule;
typedef struct FerryKernel FerryKernel;
typedef struct FerryQueue FerryQueue;
typedef struct FerryEvent FerryEvent;

typedef struct {
    FerryStatus (*fail)(FerryStatus status, const char *format, ...) __attribute__((format(printf, 2, 3)));
    /* Prints one line under LIBOMPTARGET_DEBUG. Not for hot paths. */
    void (*debug)(const char *format, ...) __attribute__((format(printf, 1, 2)));
    /* Shows the thread's last failure to the user, where there is no caller to return it to. */
    void (*warn)(const char *attempt);
} FerryCore;

/* An ELF file whose headers, sections and segments lie within its size. Aligned to 8 bytes. */
typedef struct {
    const void *bytes;
    size_t size;
} FerryImage;

/* A loaded program or library whose own functions serve as kernels on the CPU device, as GCC's do. */
typedef struct {
    const char *path;
    uintptr_t begin; /* of its segments in memory */
    uintptr_t end;
    bool needsTwin; /* kernels are to run in a second copy of it, which has variables of its own */
} FerryHostCode;

/* How a kernel is called. GCC's take one argument, the address of the launch's words. */
typedef enum { FERRY_CALL_LLVM, FERRY_CALL_GCC_OPENMP, FERRY_CALL_GCC_OPENACC } FerryConvention;

typedef enum { FERRY_VENDOR_CPU, FERRY_VENDOR_NVIDIA, FERRY_VENDOR_AMD } FerryVendor;

typedef struct {
    char name[128];
    char architecture[64]; /* x86_64, sm_90, gfx90a:xnack- */
    char uid[64];          /* the same in every run, and different for each device */
    char pciAddress[16];   /* as in 0000:3b:00.0; empty if it has none */
    FerryVendor vendor;
    uint64_t memoryBytes;
    /* Device memory is the process's own. The core then copies it itself, launch() gets no queue and
     * returns when the kernel has, and the plugin leaves everything from createQueue on null. */
    bool hostAddressable;
    bool readsHostMemory; /* kernels can use any host pointer, as unified_shared_memory requires */
    /* The rest describes a GPU, and is zero otherwise. */
    uint32_t warpSize;
    uint32_t computeUnits;
    uint32_t maxThreadsPerUnit;
    uint32_t maxThreadsPerBlock;
    uint32_t maxBlocks;
    uint32_t maxSharedBytes; /* per block, static and dynamic together */
    uint64_t clockHertz;     /* of the counter that device code reads for omp_get_wtime */
    uint32_t cycleKilohertz; /* of an NVIDIA GPU's cores */
} FerryDeviceInfo;

/* A size of zero keeps the driver's default. */
typedef struct {
    int number; /* the OpenMP device number */
    uint64_t stackBytes;
    uint64_t heapBytes;
    bool followsDefaultQueue; /* its queues keep their order with the vendor's default one, as GCC's programs expect */
} FerryDeviceSettings;

typedef struct {
    uintptr_t host;
    uintptr_t device;
} FerryIndirectCall;

/* What device code may ask about its surroundings. */
typedef struct {
    int deviceCount;
    const FerryIndirectCall *indirectCalls; /* sorted by host address; valid until unloadImage */
    size_t indirectCallCount;
} FerryModuleSettings;

typedef enum {
    FERRY_MEMORY_DEVICE,
    FERRY_MEMORY_PINNED,  /* host memory that the device copies from and to without staging */
    FERRY_MEMORY_MANAGED, /* usable by the host and by kernels */
} FerryMemoryKind;

/* `rows` rows of `width` bytes. A contiguous copy has one row, and its pitches mean nothing. */
typedef struct {
    void *to;
    const void *from;
    size_t width;
    size_t rows;
    size_t toPitch;
    size_t fromPitch;
} FerryCopy;

typedef struct {
    const uint64_t *arguments; /* one per kernel parameter; valid only during the call */
    uint32_t argumentCount;
    uint8_t convention; /* a FerryConvention */
    /* CPU kernels from clang 23 take a single array of pointers, one to each argument. */
    bool takesPointerArray;
    uint32_t blocks[3];
    uint32_t threads[3];
    uint32_t sharedBytes; /* dynamic shared memory per block */
    /* A CPU kernel has no grid. The rest is what its construct says, and zero or false where that says nothing. */
    uint32_t threadLimit; /* the most threads that it asks for */
    uint32_t teamCount;
    bool hasTeams;
    bool isNowait;
    bool grantsLikeGpu; /* a region gets as many threads as its limit allows, even at a cost in speed */
    bool needsOwnState; /* GCC's region cannot share the launching thread's state in libgomp */
    uint64_t tripCount; /* of its distributed loop */
} FerryLaunch;

/* How much of a kernel a GPU can run at once. */
typedef struct {
    uint32_t registersPerThread;
    uint32_t registersPerUnit;
    uint32_t blocks; /* the smallest grid that fills the device, and the size of its blocks */
    uint32_t threads;
} FerryOccupancy;

enum { FERRY_DEFAULT_LEVEL = -1 };

/* The vendor's own objects, for OpenMP interop. Null where it has none. */
typedef struct {
    void *device;
    void *context;
    void *queue;
} FerryNativeHandles;

typedef struct {
    uint32_t abi; /* FERRY_PLUGIN_ABI; stays the first field in every version */

    /* Opens the driver. With no driver or no device it fails, and the cause is shown to the user. */
    FerryStatus (*start)(const FerryCore *core, int *deviceCount);
    /* These two must not start the device. checkImage says why an image does not suit it; for NVIDIA
     * that may be the text of PTX instead of an ELF file. */
    FerryStatus (*describeDevice)(int ordinal, FerryDeviceInfo *info);
    FerryStatus (*checkImage)(int ordinal, const FerryImage *image);
    /* Called once per device. Devices are never closed. */
    FerryStatus (*openDevice)(int ordinal, const FerryDeviceSettings *settings, FerryDevice **device);
    /* The calling thread has turned to this device, so the vendor's other libraries should too. May be null. */
    FerryStatus (*becomeCurrent)(FerryDevice *device);

    /* Makes an ELF file of such text, for the caller to free. Null in a plugin that takes no text. */
    FerryStatus (*compileImage)(FerryDevice *device, const FerryImage *text, FerryImage *compiled);
    /* The image's bytes stay valid until unloadImage. */
    FerryStatus (*loadImage)(FerryDevice *device, const FerryImage *image, FerryModule **module);
    /* Both give FERRY_NOT_FOUND for a name that the image lacks. */
    FerryStatus (*findGlobal)(FerryModule *module, const char *name, void **address, size_t *size);
    FerryStatus (*findKernel)(FerryModule *module, const char *name, FerryKernel **kernel, uint32_t *maxThreads);
    /* Run the image's own constructors or destructors, and return when they have finished. On a GPU
     * the core has written the device environment before startModule. */
    FerryStatus (*startModule)(FerryModule *module, const FerryModuleSettings *settings);
    FerryStatus (*stopModule)(FerryModule *module);
    /* Also frees the module's kernels. */
    FerryStatus (*unloadImage)(FerryModule *module);

    /* Only the CPU plugin has the next three. Such a module is never started, stopped or unloaded. `shift` gets the
     * address of each of its variables on the device, less that on the host. Gives FERRY_UNSUPPORTED if the code
     * needs a twin and cannot have one. */
    FerryStatus (*loadHostCode)(FerryDevice *device, const FerryHostCode *code, FerryModule **module, uintptr_t *shift);
    FerryStatus (*findFunction)(FerryModule *module, uintptr_t host, FerryKernel **kernel);
    /* The OpenMP number of the device whose host code the calling thread is running, or -1. */
    int (*findRunningDevice)(void);

    /* Aligned to at least 256 bytes. Exhaustion is FERRY_OUT_OF_MEMORY. */
    FerryStatus (*allocate)(FerryDevice *device, FerryMemoryKind kind, size_t size, void **address);
    FerryStatus (*release)(FerryDevice *device, FerryMemoryKind kind, void *address, size_t size);
    /* The device memory that the process could still allocate, or SIZE_MAX if that is unknown. May be null. */
    size_t (*measureFreeMemory)(FerryDevice *device);
    /* A hint that this part of an allocation will be written all over. May be null. */
    void (*expectDenseUse)(FerryDevice *device, void *address, size_t size);
    /* Called on a thread of the core's own, which wants to measure and release memory at a moment that the program
     * does not know of. Says whether it may. Null means never. */
    bool (*allowBackgroundCalls)(void);

    FerryStatus (*launch)(FerryQueue *queue, FerryKernel *kernel, const FerryLaunch *launch);
    /* The teams of the last `teams` construct that this thread launched. Null where they are the launch's blocks. */
    uint32_t (*countLatestTeams)(void);
    /* Ends any idle threads that are known to libomp, which is about to shut down. May be null. */
    void (*releaseThreads)(void);

    /* A queue runs its work in order, and independently of other queues. Queues are never destroyed. */
    FerryStatus (*createQueue)(FerryDevice *device, FerryQueue **queue);
    /* Both report the faults of earlier work. pollQueue gives FERRY_NOT_READY instead of blocking. */
    FerryStatus (*waitQueue)(FerryQueue *queue);
    FerryStatus (*pollQueue)(FerryQueue *queue);

    /* The host side is always pinned or locked memory, left alone until the copy has finished. */
    FerryStatus (*copyToDevice)(FerryQueue *queue, const FerryCopy *copy);
    FerryStatus (*copyFromDevice)(FerryQueue *queue, const FerryCopy *copy);
    /* From the queue's device to `target`, which is the same device or another of this plugin. Gives
     * FERRY_UNSUPPORTED, with nothing queued, if the two have no direct path. */
    FerryStatus (*copyBetween)(FerryQueue *queue, FerryDevice *target, const FerryCopy *copy);
    FerryStatus (*fill)(FerryQueue *queue, void *address, uint8_t value, size_t size);

    /* An event stands for the work that its queue held when it was last recorded. A wait refers to
     * the record that was the latest when the wait was asked for. Events are never destroyed. */
    FerryStatus (*createEvent)(FerryDevice *device, bool timed, FerryEvent **event);
    FerryStatus (*recordEvent)(FerryQueue *queue, FerryEvent *event);
    FerryStatus (*queueAfterEvent)(FerryQueue *queue, FerryEvent *event);
    FerryStatus (*waitEvent)(FerryEvent *event);
    /* Device time between two timed events that have both completed. */
    FerryStatus (*measureEvents)(FerryEvent *earlier, FerryEvent *later, uint64_t *nanoseconds);

    /* For all of the plugin's devices. */
    FerryStatus (*lockHost)(FerryDevice *device, void *address, size_t size);
    FerryStatus (*unlockHost)(FerryDevice *device, void *address);
    /* Asks the driver whether all of a host range is pinned or locked now, by anyone. */
    bool (*isPinned)(FerryDevice *device, const void *address, size_t size);
    /* Whether the address is in device, pinned or managed memory, whoever allocated it. True if in doubt. */
    bool (*isDriverMemory)(FerryDevice *device, const void *address);

    /* The queue may be null. */
    void (*getNativeHandles)(FerryDevice *device, FerryQueue *queue, FerryNativeHandles *handles);
    /* The shared memory that each block of the kernel has before any dynamic part. */
    uint32_t (*measureSharedBytes)(const FerryKernel *kernel);

    /* Only the CUDA plugin has the rest, which is for GCC's code. Each text's size counts its terminating zero, `level`
     * is that of optimization, and the caller frees the image. */
    FerryStatus (*linkTexts)(FerryDevice *device, const FerryImage *texts, size_t count, int level, FerryImage *linked);
    /* For blocks of at most `threadLimit` threads, or of any size if that is zero. */
    FerryStatus (*measureOccupancy)(FerryDevice *device, const FerryKernel *kernel, uint32_t threadLimit,
                                    FerryOccupancy *occupancy);
    /* The queue is idle. Its work goes to this one of the program's from now on. */
    void (*setNativeQueue)(FerryQueue *queue, void *native);
} FerryPlugin;

__attribute__((visibility("default"))) const FerryPlugin *ferryPlugin(void);

#endif
