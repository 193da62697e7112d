#include "runtime/hostcode.h"

#include "mapping/linked.h"
#include "support/loaded.h"
#include "support/log.h"
#include "support/symbols.h"

#define NO_LIST "was built by a GCC without offloading, which lists no `declare target` or `acc declare` variables"

static const FerryPlugin *hostPlugin;

int findRunningDevice(void)
{
    const FerryPlugin *plugin = LOAD(hostPlugin);
    return plugin ? plugin->findRunningDevice() : -1;
}

static Status loadWithOrWithoutTwin(Module *module)
{
    const Device *device = &module->target->device;
    const Library *library = module->library;
    if (!device->plugin->loadHostCode)
        return fail(FERRY_UNSUPPORTED, "this device cannot run GCC's code");
    FerryHostCode code = {library->path, library->extent.begin, library->extent.end, library->needsTwin};
    Status status = device->plugin->loadHostCode(device->handle, &code, &module->handle, &module->shift);
    if (status == FERRY_UNSUPPORTED && library->contents.symbols.count) {
        addContext(status, "its `declare target` or `acc declare` variables cannot have a copy on the device");
        return addAdvice(status, "compile it with -fPIE, and link it with -pie");
    }
    if (status == FERRY_UNSUPPORTED) {
        code.needsTwin = false;
        status = device->plugin->loadHostCode(device->handle, &code, &module->handle, &module->shift);
    }
    module->hasTwin = code.needsTwin;
    return status;
}

Status loadHostCode(Module *module)
{
    Target *target = module->target;
    const Library *library = module->library;
    TRY(loadWithOrWithoutTwin(module));
    STORE(hostPlugin, target->device.plugin);
    FOR_EACH (symbol, library->contents.symbols) {
        if (symbol->kind == SYMBOL_LINKED)
            addLinkedRange(&target->table, (Range){symbol->host, symbol->host + symbol->size}, module->shift);
        else
            *PUSH(module->variables) = (Variable){symbol, symbol->host + module->shift, symbol->size};
    }
    if (module->hasTwin && library->commons.end)
        addLinkedRange(&target->table, library->commons, module->shift);
    if (library->listsVariables)
        return FERRY_OK;
    LoadedObject object;
    findLoadedObject(library->extent.begin, &object);
    for (const Elf64_Phdr *header = object.headers; header < object.headers + object.headerCount; header++)
        if (header->p_type == PT_LOAD && (header->p_flags & PF_W))
            module->statics = module->statics.end ? unionOf(module->statics, segmentRange(&object, header))
                                                  : segmentRange(&object, header);
    if (module->hasTwin)
        addLinkedRange(&target->table, module->statics, module->shift);
    lock(&target->lock);
    module->nextUnlisted = target->unlistedModules;
    STORE(target->unlistedModules, module);
    unlock(&target->lock);
    return FERRY_OK;
}

Status findHostFunction(const Module *module, uintptr_t host, Kernel *kernel)
{
    /* Reading a large program's symbols takes long, and only the readers of events show a kernel's name. */
    const char *name = OBSERVING ? findHostSymbol(host).name : NULL;
    *kernel = (Kernel){.name = name ? name : "unknown"};
    return module->target->device.plugin->findFunction(module->handle, host, &kernel->handle);
}

static bool isFirstTime(bool *hasHappened)
{
    return !LOAD(*hasHappened) && !__atomic_exchange_n(hasHappened, true, __ATOMIC_SEQ_CST);
}

static void adoptVariable(const Module *module, Range host, StaticUse use)
{
    static bool hasSaid;
    MappingTable *table = &module->target->table;
    Sighting seen;
    if (lookupMapping(table, host, &seen) != MATCH_ABSENT)
        return;
    HostSymbol symbol = findHostSymbol(host.begin);
    bool isWhole = symbol.range.begin == host.begin && symbol.range.end == host.end;
    /* A descriptor within a variable is a component's. */
    if (use == STATIC_DESCRIBES && !isWhole)
        return;
    if (containsRange(symbol.range, host) && containsRange(seen.host, symbol.range))
        host = symbol.range;
    Status status = associatePtr(table, host, host.begin + module->shift, ORIGIN_GLOBAL, symbol.name);
    if (status == FERRY_OK && use == STATIC_PRESUMED && isFirstTime(&hasSaid))
        say("warning: %s " NO_LIST ". So Ferry takes a static variable for one if it is updated or asked to be present "
            "without having been mapped, as %s is",
            libraryName(module->library), symbol.name ? symbol.name : "one");
}

static void warnIfTakenForAbsent(const Module *module, Range host)
{
    static bool hasSaid;
    if (lookupMapping(&module->target->table, host, &(Sighting){0}) != MATCH_ABSENT || !isFirstTime(&hasSaid))
        return;
    const char *name = findHostSymbol(host.begin).name;
    say("warning: %s " NO_LIST ". So if_present takes a static variable for absent until it has been mapped, as %s is; "
        "if that is declared, update it once without if_present",
        libraryName(module->library), name ? name : "one");
}

void noteUnlistedVariable(Target *target, Range host, StaticUse use)
{
    static bool hasSaid;
    const Module *module = LOAD(target->unlistedModules);
    while (module && !containsRange(module->statics, host))
        module = module->nextUnlisted;
    if (!module)
        return;
    if (module->hasTwin && use == STATIC_OPTIONAL)
        warnIfTakenForAbsent(module, host);
    else if (module->hasTwin && use != STATIC_MAPPED)
        adoptVariable(module, host, use);
    else if (!module->hasTwin && isFirstTime(&hasSaid))
        say("warning: %s " NO_LIST ", and it is not position-independent. If it has such variables, they have no copy "
            "on the device and its results may be wrong; compile it with -fPIE, and link it with -pie",
            libraryName(module->library));
}
