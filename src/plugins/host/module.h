/* One device's own copy of an image. */
#ifndef FERRY_HOST_MODULE_H
#define FERRY_HOST_MODULE_H

#include "file.h"
#include "object.h"

/* What the code of a kernel's teams seems to do. */
enum { TEAMS_EXAMINED = 1, TEAMS_START_THREADS = 2, TEAMS_REDUCE = 4 };
typedef unsigned TeamsCode;

struct FerryKernel {
    Function function;
    FerryModule *module;
    _Atomic(TeamsCode) teamsCode;
    /* Nanoseconds per iteration of its teams; see shape.c. Zero until measured. */
    _Atomic float latestCost, expectedCost;
};

typedef struct {
    const char *name;
    const Elf64_Sym *symbol;
    bool isEntry; /* the symbol is an offload entry that points at the thing named */
    FerryKernel kernel;
} Export;

typedef struct ExitHandler ExitHandler;
typedef struct FunctionTable FunctionTable;

struct FerryModule {
    FerryDevice *device;
    FerryImage image;
    SharedObject object;
    FerryModuleSettings settings;
    ImageFile file;
    void *library;
    char *base;
    Export *exports; /* sorted by name */
    size_t exportCount;
    FunctionTable *_Atomic functionTable; /* null until code.c needs it */
    void *thunks;
    size_t thunkBytes;
    ExitHandler *_Atomic exitHandlers; /* the newest first */
    bool usesSharedMemory;
    bool createsTasks;
    bool detachesTasks;
    bool hasLibomp;
    /* These are for host code; see hostcode.h. */
    Range original;
    uintptr_t shift;
    FerryModule *nextTwin;
};

typedef enum { FIRST_ARGUMENT, SECOND_ARGUMENT, FOURTH_ARGUMENT, GATE_TARGET, NO_REGISTER } ThunkRegister;

/* A call of an import goes to `destination`, with `value` in one register. */
typedef struct {
    Function destination;
    ThunkRegister where;
    uintptr_t value;
} Redirection;

/* module.c */
FerryStatus loadImage(FerryDevice *device, const FerryImage *image, FerryModule **out);
FerryStatus unloadImage(FerryModule *module);
/* Has the dynamic loader load the module's file, and sets `library` and `base`. */
FerryStatus openImageFile(FerryModule *module);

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

/* Where a call through this import slot leads in the end, if the slot has been rebound. Otherwise null. */
Function findRedirection(const FerryModule *module, uintptr_t slotValue);

/* code.c. Whether the image's function calls `callee`, which stands in for an import. It may be wrong, so it only
 * guides choices that are all correct. */
bool seemsToCall(FerryModule *module, Function caller, Function callee);

/* lifetime.c */
FerryStatus startModule(FerryModule *module, const FerryModuleSettings *settings);
FerryStatus stopModule(FerryModule *module);
int addExitHandler(Function function, void *argument, void *library, FerryModule *module);
void dropExitHandlers(FerryModule *module);

/* launch.c */
FerryStatus launchKernel(FerryQueue *queue, FerryKernel *kernel, const FerryLaunch *launch);
/* The gate: a kernel's calls that go to libomp pass through it, by way of a thunk. It first tells libomp of the calling
 * thread's region, if that is due. C code cannot call it. */
void runtimeGate(void);

#endif
