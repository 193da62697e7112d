#include "runtime/module.h"

#include "device/exposure.h"
#include "dialect/externs.h"
#include "runtime/duplicates.h"
#include "runtime/gccmodule.h"
#include "runtime/hostcalls.h"
#include "runtime/hostcode.h"
#include "runtime/printing.h"
#include "support/elf.h"
#include "support/log.h"

enum { PATIENCE_SECONDS = 1 };

/* A library's slot for a device holds one of these until it has its module. Several threads may load its image, but
 * only one starts it. */
static Module beingLoaded, beingStarted;

static bool isPlaceholder(const Module *module)
{
    return module == &beingLoaded || module == &beingStarted;
}

/* At exit the driver may have gone, and in a forked child it is out of reach. */
static void mentionFailure(Status status, const Module *module, const char *step)
{
    if (status != FERRY_OK && status != FERRY_SHUT_DOWN && status != FERRY_UNSUPPORTED)
        say("warning: %s %s on device %d: %s", step, libraryName(module->library), module->target->device.number,
            failureText());
}

static void destroyModule(Module *module)
{
    Device *device = &module->target->device;
    if (module->handle && !module->library->isHostCode) {
        mentionFailure(stopModule(module), module, "running the destructors of");
        EMIT(.kind = EVENT_IMAGE_UNLOAD, .device = device, .library = module->library);
        mentionFailure(device->plugin->unloadImage(module->handle), module, "unloading");
        mentionFailure(closeHostCalls(module), module, "unloading");
        mentionFailure(closeOutput(module), module, "unloading");
        mentionFailure(returnToPool(&device->pool, module->storage.at, module->storage.count), module, "unloading");
    }
    free((void *)module->kernels.at);
    free(module->storage.at);
    free(module->indirectCalls.at);
    free(module->variables.at);
    free(module->records.at);
    free(module->compiledBytes);
    free(module->whyUnusable);
    free(module);
}

static Module **slotOf(const Module *module)
{
    return &module->library->modules[module->target->device.number];
}

static bool claimStart(Module *module)
{
    lock(&module->target->lock);
    module->isSpare = *slotOf(module) != &beingLoaded;
    if (!module->isSpare)
        *slotOf(module) = &beingStarted;
    unlock(&module->target->lock);
    module->isStopped = module->isSpare;
    return !module->isSpare;
}

static Status loadAndStart(Module *module, const Image *image)
{
    const Device *device = &module->target->device;
    if (image->isHostCode)
        return claimStart(module) ? loadHostCode(module) : FERRY_OK;
    if (image->nvptx)
        return claimStart(module) ? loadGccModule(module, image->nvptx) : FERRY_OK;
    module->image = image->elf;
    if (image->isPtx) {
        unsigned machine;
        TRY(device->plugin->compileImage(device->handle, &image->elf, &module->image));
        module->compiledBytes = (void *)module->image.bytes;
        TRY(checkElf(module->image, &machine));
    }
    TRY(device->plugin->loadImage(device->handle, &module->image, &module->handle));
    if (!claimStart(module))
        return FERRY_OK;
    if (image->plugin == PLUGIN_CUDA && isRunAheadConsidered())
        module->printfImport = findPrintfImport(module->image);
    if (image->plugin != PLUGIN_HOST)
        readKernelRecords(module->image, &module->records);
    return startModule(module);
}

/* No lock is held, because loading may need the dynamic loader's. */
static Status loadModule(Module *module)
{
    Device *device = &module->target->device;
    const Image *image;
    if (chooseImage(module->library, device, &image) != FERRY_OK) {
        module->whyUnusable = copyText(failureText());
        claimStart(module);
        return FERRY_OK;
    }
    Status status = IN_SPAN(loadAndStart(module, image), .kind = EVENT_IMAGE_LOAD, .device = device,
                            .library = module->library, .host = (uintptr_t)image->elf.bytes, .size = image->elf.size);
    return status == FERRY_OK
               ? FERRY_OK
               : addContext(FERRY_FAILED, "loading the device image of %s", libraryName(module->library));
}

/* The target's lock is held. */
static Status installModule(Module *module)
{
    Target *target = module->target;
    if (module->handle && (module->library->contents.requirements & REQUIRES_UNIFIED_SHARED_MEMORY))
        STORE(target->table.isUnified, true);
    if (target->table.isUnified && !target->device.info.hostAddressable)
        exposeForGood();
    updateAllowsLoans(target);
    size_t kept = 0;
    FOR_EACH (variable, module->variables) {
        const Symbol *symbol = variable->symbol;
        Status status = associatePtr(&target->table, (Range){symbol->host, symbol->host + variable->size},
                                     variable->device, ORIGIN_GLOBAL, symbol->name);
        if (status != FERRY_OK)
            status = addDuplicate(target, variable);
        if (status == FERRY_OK)
            module->variables.at[kept++] = *variable;
        else if (status != FERRY_NOT_FOUND)
            return status;
    }
    module->variables.count = kept;
    *slotOf(module) = module;
    return FERRY_OK;
}

/* Waits while another thread loads the image. Returns whether the caller must load it.
 * A thread that offloads from a library's constructor holds the dynamic loader's lock, and the loading thread may be
 * waiting for that lock. So the wait has a limit, after which the caller loads a copy of its own. GPU images can take
 * long to load and seldom need that lock, so there the limit applies only to a thread that has opened a library. */
static bool awaitOtherLoader(Target *target, Module *const *slot)
{
    struct timespec deadline = secondsFromNow(PATIENCE_SECONDS);
    while (isPlaceholder(*slot)) {
        if (*slot == &beingStarted || (target->device.kind != PLUGIN_HOST && !hasOpenedLibrary))
            awaitChange(&target->lock);
        else if (!awaitChangeUntil(&target->lock, deadline) && *slot == &beingLoaded)
            return true;
    }
    return !*slot;
}

/* The target's lock is not held. */
static Status loadAndInstall(Target *target, Library *library)
{
    Module *module = allocZeroed(1, sizeof *module);
    *module = (Module){.target = target, .library = library};
    TRY(loadModule(module));
    if (module->isSpare) {
        destroyModule(module);
        return FERRY_OK;
    }
    lock(&target->lock);
    Status status = installModule(module);
    unlock(&target->lock);
    announceChange(&target->lock);
    return status;
}

Status getModule(Target *target, Library *library, Module **module)
{
    Module **slot = &library->modules[target->device.number];
    lock(&target->lock);
    while (awaitOtherLoader(target, slot)) {
        *slot = &beingLoaded;
        unlock(&target->lock);
        preparationDepth++;
        Status status = loadAndInstall(target, library);
        preparationDepth--;
        TRY(status);
        lock(&target->lock);
    }
    *module = *slot;
    unlock(&target->lock);
    return (*module)->handle ? FERRY_OK : fail(FERRY_NOT_FOUND, "%s", (*module)->whyUnusable);
}

void forgetVanishedLoaders(Lock *guard)
{
    int number = CONTAINER_OF(guard, Target, lock)->device.number;
    for (Library *library = firstLibraryInChild(); library; library = TAILQ_NEXT(library, inOrder))
        if (isPlaceholder(library->modules[number]))
            library->modules[number] = NULL;
}

static const char *nameOfKey(const Library *library, uintptr_t key)
{
    const Symbol *symbol = library->contents.symbols.at;
    while (symbol->kind != SYMBOL_KERNEL || symbol->host != key)
        symbol++;
    return symbol->name;
}

static Status addKernel(Target *target, Library *library, uintptr_t key, const Kernel **kernel)
{
    Module *module;
    TRY(getModule(target, library, &module));
    Kernel found;
    TRY(module->nvptx         ? findGccKernel(module, key, &found)
        : library->isHostCode ? findHostFunction(module, key, &found)
                              : findKernel(module, nameOfKey(library, key), &found));
    lock(&target->lock);
    *kernel = findExactly(&target->kernelsByKey, key);
    if (!*kernel) {
        KeyedKernel *kept = *PUSH(module->kernels) = takeRecord(&target->kernelRecords, sizeof *kept);
        kept->kernel = found;
        kept->module = module;
        STORE(kept->key, key);
        insertKey(&target->kernelsByKey, key, kept);
        *kernel = &kept->kernel;
    }
    unlock(&target->lock);
    return FERRY_OK;
}

const Kernel *searchLoadedKernels(Target *target, const void *key)
{
    const KeyedKernel *found = findExactly(&target->kernelsByKey, (uintptr_t)key);
    if (!found)
        return NULL;
    STORE(target->recentKernels[hashAddress((uintptr_t)key, RECENT_KERNEL_BITS)], found);
    return &found->kernel;
}

Status loadKernel(Target *target, const void *key, const Kernel **kernel)
{
    HeldLibrary held;
    if (!holdLibraryOfKernel(key, &held))
        return fail(FERRY_NOT_FOUND, "the region's kernel is in no registered device image");
    Status status = addKernel(target, held.library, (uintptr_t)key, kernel);
    letGo(&held);
    return status;
}

static void uninstallModule(Module *module)
{
    Target *target = module->target;
    lock(&target->lock);
    FOR_EACH (kernel, module->kernels) {
        removeKey(&target->kernelsByKey, (*kernel)->key);
        STORE((*kernel)->key, UINTPTR_MAX);
        recycleRecord(&target->kernelRecords, *kernel);
    }
    *slotOf(module) = NULL;
    FOR_EACH (variable, module->variables) {
        Status status = removeDuplicate(target, variable);
        if (status == FERRY_NOT_FOUND)
            disassociatePtr(&target->table, variable->symbol->host, ORIGIN_GLOBAL);
        else
            mentionFailure(status, module, "unloading");
    }
    unlock(&target->lock);
}

void retireModules(Library *library, bool isClosing)
{
    for (int number = 0; number < MAX_DEVICES && LOAD(targets[number]); number++) {
        Target *target = targets[number];
        if (!LOAD(target->isStarted))
            continue;
        lock(&target->lock);
        Module *module = library->modules[number];
        unlock(&target->lock);
        if (!module || isPlaceholder(module))
            continue;
        if (isClosing) {
            uninstallModule(module);
            destroyModule(module);
        } else if (module->handle) {
            mentionFailure(stopModule(module), module, "running the destructors of");
        }
    }
}
