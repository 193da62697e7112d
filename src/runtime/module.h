/* One library's image, loaded on one device. */
#ifndef FERRY_RUNTIME_MODULE_H
#define FERRY_RUNTIME_MODULE_H

#include "device/kernel.h"
#include "devicertl/printing.h"
#include "runtime/target.h"

typedef struct KeyedKernel {
    _Alignas(CACHE_LINE) Kernel kernel;
    /* The host address by which a region names it. */
    uintptr_t key;
    const struct Module *module;
} KeyedKernel;

typedef struct {
    const Symbol *symbol;
    uintptr_t device;
    size_t size;
} Variable;

typedef struct Module {
    Target *target;
    Library *library;
    FerryModule *handle; /* null if no image suits the device */
    char *whyUnusable;
    bool isStopped;
    bool isSpare; /* another thread loaded the image first, so this copy never starts */
    bool hasOwnRuntime;
    FerryImage image;
    void *compiledBytes;   /* the image's, if the driver made it from PTX */
    uint32_t printfImport; /* see dialect/externs.h */
    uintptr_t printBuffer;
    KernelOutput *output;        /* pinned; null if no kernel can write there */
    struct HostCalls *hostCalls; /* null unless its kernels call the host through LLVM's C library */
    KernelRecords records;
    VECTOR(Variable) variables;
    VECTOR(FerryIndirectCall) indirectCalls;
    VECTOR(Storage) storage;       /* for the device runtime's own use */
    VECTOR(KeyedKernel *) kernels; /* those launched so far */
    const struct NvptxCode *nvptx; /* null unless the image is GCC's; see gccmodule.h */
    bool mayPrint;                 /* some of that code */
    /* The rest is for host code; see hostcode.h. */
    bool hasTwin;
    uintptr_t shift; /* from the library to its twin */
    Range statics;   /* on the host, if the library does not list its variables */
    const struct Module *nextUnlisted;
} Module;

/* Loads it on first use. The library is held. FERRY_NOT_FOUND if it has no image for the device. */
Status getModule(Target *target, Library *library, Module **module);

/* Repairs a target's lock in a child of fork(). */
void forgetVanishedLoaders(Lock *guard);

/* FERRY_NOT_FOUND if the kernel's library has no image for the device. */
COLD Status loadKernel(Target *target, const void *key, const Kernel **kernel);

NOINLINE const Kernel *searchLoadedKernels(Target *target, const void *key);

/* Null until it has been loaded. */
static inline const Kernel *findLoadedKernel(Target *target, const void *key)
{
    const KeyedKernel *recent = LOAD(target->recentKernels[hashAddress((uintptr_t)key, RECENT_KERNEL_BITS)]);
    return LIKELY(recent && LOAD(recent->key) == (uintptr_t)key) ? &recent->kernel : searchLoadedKernels(target, key);
}

static inline Status getKernel(Target *target, const void *key, const Kernel **kernel)
{
    *kernel = findLoadedKernel(target, key);
    return LIKELY(*kernel) ? FERRY_OK : loadKernel(target, key, kernel);
}

static inline const Module *moduleOf(const Kernel *kernel)
{
    return ((const KeyedKernel *)kernel)->module;
}

/* Runs the library's device destructors. If it is closing, also drops its kernels and variables. */
void retireModules(Library *library, bool isClosing);

/* From startup.c: the steps between the plugin's load and the first kernel, and their undoing. */
Status startModule(Module *module);
Status stopModule(Module *module);
Status findKernel(const Module *module, const char *name, Kernel *kernel);
/* The address is zero if the image has no such variable, and then writeNow writes nothing. */
Status findVariable(const Module *module, const char *name, Range *variable);
Status writeNow(Queue *queue, Range variable, const void *value, size_t size);
/* It lasts as long as the module. */
Status allocForModule(Module *module, size_t size, Range *memory);

#endif
