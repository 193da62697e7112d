#include "module.h"

#include "calls.h"
#include "elfview.h"
#include "memory.h"
#include "twin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MODE_GENERIC = 1, LARGEST_WARP = 64, CLANG_23_ENVIRONMENT_SIZE = 40 };

typedef struct {
    uint8_t usesStateMachine, mayNest, mode;
    int32_t minThreads, maxThreads, minTeams, maxTeams, reductionBytes, reductionSlots;
} KernelEnvironment;

typedef struct {
    uint32_t counters[2];
    void *reductionBuffer;
} LaunchEnvironment;

typedef struct {
    const char *name;
    void *address;
    size_t size;
    bool ownsRegion; /* false for a second name of one variable */
} Global;

struct Module {
    int device;
    void *image;
    Twin *twin;
    Global *globals;
    size_t globalCount;
    bool awaitsConstructors;
};

static const char *const initKernels[] = {"nvptx$device$init", "amdgcn.device.init"};
static const char *const finiKernels[] = {"nvptx$device$fini", "amdgcn.device.fini"};

static bool isOneOf(const char *name, const char *const names[2])
{
    return strcmp(name, names[0]) == 0 || strcmp(name, names[1]) == 0;
}

static bool isVariable(const void *image, const Elf64_Sym *symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_size > 0 && symbol->st_shndx != SHN_UNDEF &&
           elfSectionAt(image, symbol->st_shndx);
}

static Global placeGlobal(const Module *module, const char *name, const Elf64_Sym *symbol)
{
    Global global = {.name = name, .size = symbol->st_size, .ownsRegion = true};
    size_t twinSize = 0;
    global.address = module->twin ? findTwinSymbol(module->twin, name, &twinSize) : NULL;
    if (global.address && twinSize == global.size) {
        global.ownsRegion = addRegion(module->device, REGION_GLOBAL, global.address, global.size);
        return global;
    }
    global.address = allocateRegion(module->device, REGION_GLOBAL, global.size);
    if (!global.address)
        misuse("no room for the variable %s", name);
    const void *bytes = elfSymbolBytes(module->image, symbol);
    if (bytes)
        copyMemory(global.address, bytes, global.size);
    else
        fillMemory(global.address, 0, global.size);
    return global;
}

static void *findDeviceEnvironment(const Module *module)
{
    size_t size;
    void *address = findModuleGlobal(module, "__omp_rtl_device_environment", &size);
    return address ? address : findModuleGlobal(module, "omptarget_device_environment", &size);
}

Module *loadModule(int device, const void *image, size_t size)
{
    Module *module = allocateOrAbort(sizeof *module);
    module->device = device;
    module->image = memcpy(allocateOrAbort(size), image, size);
    module->twin = loadTwin(device, image, size);

    SymbolTable symbols = elfSymbols(module->image);
    module->globals = allocateOrAbort((symbols.end - symbols.begin) * sizeof(Global));
    for (const Elf64_Sym *symbol = symbols.begin; symbol != symbols.end; symbol++) {
        const char *name = symbols.names + symbol->st_name;
        if (isVariable(module->image, symbol))
            module->globals[module->globalCount++] = placeGlobal(module, name, symbol);
        module->awaitsConstructors |= isOneOf(name, initKernels);
    }
    if (!module->twin)
        return module;
    setTwinEnvironment(module->twin, findDeviceEnvironment(module));
    /* The GPU compiler may have turned constructors into initial values where the CPU compiler did not. */
    if (!module->awaitsConstructors && !runTwinConstructors(module->twin))
        misuse("a constructor of the x86-64 image faulted");
    return module;
}

void unloadModule(Module *module)
{
    for (size_t i = 0; i < module->globalCount; i++)
        if (module->globals[i].ownsRegion)
            releaseRegion("unloading a module", REGION_GLOBAL, module->globals[i].address);
    if (module->twin)
        unloadTwin(module->twin);
    free(module->globals);
    free(module->image);
    free(module);
}

const void *moduleImage(const Module *module)
{
    return module->image;
}

void *findModuleGlobal(const Module *module, const char *name, size_t *size)
{
    for (size_t i = 0; i < module->globalCount; i++) {
        if (strcmp(module->globals[i].name, name) == 0) {
            *size = module->globals[i].size;
            return module->globals[i].address;
        }
    }
    return NULL;
}

/* Gives the environment's size in the image. That is zero for a kernel without one, whose limits are all unset. */
static size_t readKernelEnvironment(const Module *module, const char *kernel, KernelEnvironment *environment)
{
    char *name;
    if (asprintf(&name, "%s_kernel_environment", kernel) < 0)
        misuse("the host has no memory left");
    size_t size = 0;
    const void *address = findModuleGlobal(module, name, &size);
    free(name);
    *environment = (KernelEnvironment){0};
    if (address)
        copyMemory(environment, address, sizeof *environment);
    if (size == CLANG_23_ENVIRONMENT_SIZE)
        environment->reductionSlots = 0;
    return size;
}

static size_t reductionBufferSize(const KernelEnvironment *environment)
{
    return (size_t)environment->reductionBytes * environment->reductionSlots;
}

const void *reductionEnvironment(const Module *module, const char *name, const KernelLaunch *launch)
{
    KernelEnvironment environment;
    readKernelEnvironment(module, name, &environment);
    return reductionBufferSize(&environment) ? (const void *)launch->arguments[0] : NULL;
}

static void checkGrid(const char *name, const KernelEnvironment *environment, const KernelLaunch *launch)
{
    if (launch->blocks[1] * launch->blocks[2] * launch->threads[1] * launch->threads[2] != 1 && environment->mode)
        misuse("%s: an OpenMP kernel needs a one-dimensional grid", name);
    /* In generic mode the team's main thread has a warp of its own, beyond the limit. */
    int64_t allowed = (int64_t)environment->maxThreads + (environment->mode == MODE_GENERIC ? LARGEST_WARP : 0);
    if (environment->maxThreads > 0 && launch->threads[0] > allowed)
        misuse("%s: %u threads, but the kernel allows %d", name, launch->threads[0], environment->maxThreads);
    if (environment->maxTeams > 0 && launch->blocks[0] > (uint32_t)environment->maxTeams)
        misuse("%s: %u teams, but the kernel allows %d", name, launch->blocks[0], environment->maxTeams);
}

static void requireOwnMemory(const Module *module, const char *what, const void *address, size_t size)
{
    if (requireRegion(what, REGION_ON_DEVICE, address, size).device != module->device)
        misuse("%s: %p belongs to another device", what, address);
}

/* A real kernel leaves the counters at zero again, and its partial results in the buffer. */
static void useLaunchEnvironment(const Module *module, const char *name, const void *address, size_t bufferSize)
{
    LaunchEnvironment environment;
    requireOwnMemory(module, "the launch environment", address, sizeof environment);
    copyMemory(&environment, address, sizeof environment);
    if (environment.counters[0] || environment.counters[1])
        misuse("%s: the counters in the launch environment are not zero", name);
    requireOwnMemory(module, "the reduction buffer", environment.reductionBuffer, bufferSize);
    fillMemory(environment.reductionBuffer, 0xEE, bufferSize);
}

static bool callWithPointerArray(Twin *twin, void *function, const KernelLaunch *launch)
{
    const uint64_t **pointers = (const uint64_t **)allocateOrAbort(launch->argumentCount * sizeof *pointers);
    for (unsigned i = 0; i < launch->argumentCount; i++)
        pointers[i] = &launch->arguments[i];
    setTwinLaunchEnvironment(twin, (const void *)launch->arguments[launch->argumentCount - 1]);
    bool succeeded = callTwin(twin, function, &(uint64_t){(uintptr_t)pointers}, 1, (int)launch->threads[0]);
    free((void *)pointers);
    return succeeded;
}

bool runKernel(Module *module, const char *name, const KernelLaunch *launch)
{
    if (!module->twin)
        misuse("%s cannot run: the program has no x86-64 image beside its GPU image", name);
    if (isOneOf(name, initKernels)) {
        if (!module->awaitsConstructors)
            misuse("%s ran twice", name);
        module->awaitsConstructors = false;
        return runTwinConstructors(module->twin);
    }
    if (module->awaitsConstructors)
        misuse("%s ran before the image's constructors", name);
    if (isOneOf(name, finiKernels))
        return runTwinDestructors(module->twin);

    size_t size;
    void *function = findTwinSymbol(module->twin, name, &size);
    if (!function)
        misuse("%s has no twin in the x86-64 image", name);
    KernelEnvironment environment;
    size_t environmentSize = readKernelEnvironment(module, name, &environment);
    checkGrid(name, &environment, launch);
    if (reductionBufferSize(&environment))
        useLaunchEnvironment(module, name, (const void *)launch->arguments[0], reductionBufferSize(&environment));
    if (environmentSize == CLANG_23_ENVIRONMENT_SIZE)
        return callWithPointerArray(module->twin, function, launch);
    return callTwin(module->twin, function, launch->arguments, launch->argumentCount, (int)launch->threads[0]);
}
