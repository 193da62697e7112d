#include "runtime/module.h"

#include "support/log.h"

#include <time.h>

enum { PATIENCE_SECONDS = 1 };

/* Stands in a library's slot while some thread loads it. */
static Module beingLoaded;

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
    if (module->handle) {
        mentionFailure(stopModule(module), module, "running the destructors of");
        EMIT(.kind = EVENT_IMAGE_UNLOAD, .device = device, .library = module->library);
        mentionFailure(device->plugin->unloadImage(module->handle), module, "unloading");
        mentionFailure(returnToPool(&device->pool, module->storage.at, module->storage.count), module, "unloading");
    }
    FOR_EACH (kernel, module->kernels)
        free(*kernel);
    free((void *)module->kernels.at);
    free(module->storage.at);
    free(module->indirectCalls.at);
    free(module->variables.at);
    free(module->traits.byName.at);
    free(module->whyUnusable);
    free(module);
}

static Status loadAndStart(Module *module, const Image *image)
{
    const Device *device = &module->target->device;
    TRY(device->plugin->loadImage(device->handle, &image->elf, &module->handle));
    if (image->plugin != PLUGIN_HOST)
        readImageTraits(image->elf, &module->traits);
    return startModule(module);
}

/* Nothing shared is touched, and no lock is held, because loading may need the dynamic loader's. */
static Status loadModule(Module *module)
{
    Device *device = &module->target->device;
    const Image *image;
    if (chooseImage(module->library, device, &image) != FERRY_OK) {
        module->whyUnusable = copyText(failureText());
        return FERRY_OK;
    }
    Status status = IN_SPAN(loadAndStart(module, image), .kind = EVENT_IMAGE_LOAD, .device = device,
                            .library = module->library, .host = (uintptr_t)image->elf.bytes, .size = image->elf.size);
    return status == FERRY_OK
               ? FERRY_OK
               : addContext(FERRY_FAILED, "loading the device image of %s", libraryName(module->library));
}

/* The target's lock is held. */
static void installModule(Module *module)
{
    Target *target = module->target;
    if (module->handle && (module->library->contents.requirements & REQUIRES_UNIFIED_SHARED_MEMORY))
        STORE(target->table.isUnified, true);
    size_t kept = 0;
    FOR_EACH (variable, module->variables) {
        const Symbol *symbol = variable->symbol;
        /* A weak variable that another library has brought already stays that one's. */
        if (associatePtr(&target->table, (Range){symbol->host, symbol->host + symbol->size}, variable->device,
                         ORIGIN_GLOBAL, symbol->name) == FERRY_OK)
            module->variables.at[kept++] = *variable;
    }
    module->variables.count = kept;
    module->library->modules[target->device.number] = module;
}

/* A thread that offloads from a library's constructor holds the dynamic loader's lock, which a thread
 * that is loading a CPU image needs. So a waiter runs out of patience, and loads a copy of its own. */
static void awaitLoader(Target *target, Module *const *slot)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += PATIENCE_SECONDS;
    while (*slot == &beingLoaded) {
        if (target->device.kind != PLUGIN_HOST)
            awaitChange(&target->lock);
        else if (pthread_cond_clockwait(&target->lock.changed, &target->lock.mutex, CLOCK_MONOTONIC, &deadline) != 0)
            return;
    }
}

Status getModule(Target *target, Library *library, Module **module)
{
    Module **slot = &library->modules[target->device.number];
    Module *loaded = NULL;
    lock(&target->lock);
    awaitLoader(target, slot);
    if (!*slot || *slot == &beingLoaded) {
        *slot = &beingLoaded;
        unlock(&target->lock);
        loaded = allocZeroed(1, sizeof *loaded);
        *loaded = (Module){.target = target, .library = library};
        TRY(loadModule(loaded));
        lock(&target->lock);
        if (*slot == &beingLoaded)
            installModule(loaded);
        announceChange(&target->lock);
    }
    *module = *slot;
    unlock(&target->lock);
    if (loaded && loaded != *module)
        destroyModule(loaded);
    return (*module)->handle ? FERRY_OK : fail(FERRY_NOT_FOUND, "%s", (*module)->whyUnusable);
}

static Status addKernel(Target *target, Library *library, uintptr_t key, const Kernel **kernel)
{
    Module *module;
    TRY(getModule(target, library, &module));
    const Symbol *symbol = library->contents.symbols.at;
    while (symbol->kind != SYMBOL_KERNEL || symbol->host != key)
        symbol++;
    KeyedKernel found = {.key = key};
    TRY(findKernel(module, symbol->name, &found.kernel));
    lock(&target->lock);
    *kernel = findExactly(&target->kernelsByKey, key);
    if (!*kernel) {
        KeyedKernel *kept = *PUSH(module->kernels) = allocCacheLines(sizeof *kept);
        *kept = found;
        insertKey(&target->kernelsByKey, key, kept);
        *kernel = &kept->kernel;
    }
    unlock(&target->lock);
    return FERRY_OK;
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
    FOR_EACH (kernel, module->kernels)
        removeKey(&target->kernelsByKey, (*kernel)->key);
    module->library->modules[target->device.number] = NULL;
    unlock(&target->lock);
    FOR_EACH (variable, module->variables)
        disassociatePtr(&target->table, variable->symbol->host, ORIGIN_GLOBAL);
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
        if (!module || module == &beingLoaded)
            continue;
        if (isClosing) {
            uninstallModule(module);
            destroyModule(module);
        } else if (module->handle) {
            mentionFailure(stopModule(module), module, "running the destructors of");
        }
    }
}
