/* One device's own copy of an image. */
#ifndef FERRY_HOST_MODULE_H
#define FERRY_HOST_MODULE_H

#include "file.h"
#include "libomp.h"
#include "object.h"

struct FerryKernel {
    Function function;
    FerryModule *module;
};

typedef struct {
    const char *name;
    const Elf64_Sym *symbol;
    bool isEntry; /* the symbol is an offload entry that points at the thing named */
    FerryKernel kernel;
} Export;

typedef struct ExitHandler ExitHandler;

struct FerryModule {
    FerryDevice *device;
    SharedObject object;
    FerryModuleSettings settings;
    ImageFile file;
    void *library;
    char *base;
    Export *exports; /* sorted by name */
    size_t exportCount;
    void *thunks;
    size_t thunkBytes;
    ExitHandler *_Atomic exitHandlers; /* the newest first */
    bool usesSharedMemory;
    bool setsControlVariables;
    bool expectsThreadLimit; /* flang's kernels, as on a GPU, leave thread_limit to their launch */
    bool hasLibomp;
    Libomp libomp;
};

typedef enum { FIRST_ARGUMENT, SECOND_ARGUMENT, FOURTH_ARGUMENT, GATE_TARGET } ThunkRegister;

/* A call of an import goes to `destination`, with `value` in one register. */
typedef struct {
    Function destination;
    ThunkRegister where;
    uintptr_t value;
} Redirection;

/* module.c */
FerryStatus loadImage(FerryDevice *device, const FerryImage *image, FerryModule **out);
FerryStatus unloadImage(FerryModule *module);

/* exports.c */
FerryStatus indexExports(FerryModule *module);
FerryStatus findGlobal(FerryModule *module, const char *name, void **address, size_t *size);
FerryStatus findKernel(FerryModule *module, const char *name, FerryKernel **kernel, uint32_t *maxThreads);

/* imports.c */
bool isReplacedImport(const char *name);
void classifyImports(FerryModule *module);
/* `bound` is the function that the dynamic loader chose. False if the import should keep it. */
bool redirectImport(const FerryModule *module, const char *name, Function bound, Redirection *redirection);

/* thunks.c. The image's memory file is free from the page at `freeOffset` on. */
FerryStatus rebindImports(FerryModule *module, int file, off_t freeOffset);

/* lifetime.c */
FerryStatus startModule(FerryModule *module, const FerryModuleSettings *settings);
FerryStatus stopModule(FerryModule *module);
int addExitHandler(Function function, void *argument, void *library, FerryModule *module);
void dropExitHandlers(FerryModule *module);

/* launch.c */
FerryStatus launchKernel(FerryQueue *queue, FerryKernel *kernel, const FerryLaunch *launch);
/* The gate: a kernel's calls to libomp pass through it, by way of a thunk. C code cannot call it. */
void runtimeGate(void);

#endif
