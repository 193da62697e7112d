#include "gcc/objects.h"

#include "dialect/nvptx.h"
#include "gcc/allocatables.h"
#include "observe/event.h"
#include "runtime/hostcode.h"
#include "support/elf.h"
#include "support/loaded.h"
#include "support/lock.h"
#include "support/log.h"
#include "support/symbols.h"

#include <dlfcn.h>
#include <string.h>

typedef struct KnownObject {
    Range extent;
    Range writable; /* spans all that the program can write there */
    const struct KnownObject *next;
} KnownObject;

typedef struct {
    LoadedObject loaded;
    Range variables; /* its list of them, in memory */
    Range commons;   /* spans what may be Fortran's common blocks */
    bool hasTargetRegions;
    bool createsTasks;
    bool detachesTasks;
    bool reducesTasks;
    bool hasStatefulConstructs;
    bool hasList;
    bool hasDirectives;
    bool callsRoutines;
    bool staysLoaded;
    Library *library;
} NewObject;

typedef VECTOR(NewObject) NewObjects;

THREAD_LOCAL const Range *latestCaller;
DEFINE_LOCK(searchLock, RANK_SETUP, NULL); /* guards changes to the next two */
static const KnownObject *knownObjects;
bool mayHaveDeclared;
bool mayHaveTasks;
bool mayDetachTasks;
bool mayReduceTasks;
bool mayHaveStatefulConstructs;
static bool servesHostCode;

static const KnownObject *findKnown(uintptr_t address)
{
    const KnownObject *known = LOAD(knownObjects);
    while (known && !containsRange(known->extent, (Range){address, address + 1}))
        known = known->next;
    return known;
}

bool liesInConstants(uintptr_t address)
{
    const KnownObject *known = findKnown(address);
    return known && !containsRange(known->writable, (Range){address, address + 1});
}

bool liesInStatics(uintptr_t address)
{
    const KnownObject *known = findKnown(address);
    return known && containsRange(known->writable, (Range){address, address + 1});
}

/* Constants that hold addresses come first in a writable segment, and are protected once they are relocated. */
static Range findWritableSpan(const LoadedObject *object)
{
    Range span = {UINTPTR_MAX, 0}, relocated = {0};
    for (const Elf64_Phdr *header = object->headers; header < object->headers + object->headerCount; header++) {
        if (header->p_type == PT_LOAD && (header->p_flags & PF_W))
            span = unionOf(span, segmentRange(object, header));
        else if (header->p_type == PT_GNU_RELRO)
            relocated = segmentRange(object, header);
    }
    return relocated.begin == span.begin ? (Range){relocated.end, span.end} : span;
}

static bool beginsWith(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool collectIfNew(void *objects, const LoadedObject *object)
{
    /* The CPU plugin loads images and twins through /proc. */
    bool isDeviceCode = !object->isProgram && beginsWith(object->path, "/proc/");
    if (!isDeviceCode && !findKnown(object->extent.begin))
        *PUSH(*(NewObjects *)objects) = (NewObject){.loaded = *object};
    return false;
}

static bool isNameOfCommonBlock(const char *name)
{
    return strcmp(name, "__BLNK__") == 0 || (*name && *name != '_' && name[strlen(name) - 1] == '_');
}

static bool beginsStatefulConstruct(const char *name)
{
    bool sharesWork = beginsWith(name, "GOMP_loop_") || beginsWith(name, "GOMP_sections") ||
                      beginsWith(name, "GOMP_single_copy_") || beginsWith(name, "GOMP_scope_");
    return sharesWork ? strstr(name, "_start") != NULL
                      : strcmp(name, "GOMP_task") == 0 || beginsWith(name, "GOMP_taskloop");
}

static void examineSymbol(void *context, const ElfSymbol *symbol)
{
    NewObject *object = context;
    if (symbol->type == STT_OBJECT && symbol->size && isNameOfCommonBlock(symbol->name)) {
        Range block = {object->loaded.bias + symbol->address, object->loaded.bias + symbol->address + symbol->size};
        if (containsRange(findWritableSpan(&object->loaded), block))
            object->commons = object->commons.end ? unionOf(object->commons, block) : block;
    }
    if (!symbol->isDynamic || symbol->section != SHN_UNDEF)
        return;
    object->hasDirectives |= beginsWith(symbol->name, "GOACC_") || beginsWith(symbol->name, "GOMP_target");
    object->hasTargetRegions |= beginsWith(symbol->name, "GOMP_target_ext");
    object->createsTasks |= strcmp(symbol->name, "GOMP_task") == 0;
    object->detachesTasks |= beginsWith(symbol->name, "omp_fulfill_event");
    object->reducesTasks |= strcmp(symbol->name, "GOMP_taskgroup_reduction_unregister") == 0 ||
                            strcmp(symbol->name, "GOMP_workshare_task_reduction_unregister") == 0;
    object->hasStatefulConstructs |= beginsStatefulConstruct(symbol->name);
    object->callsRoutines |= beginsWith(symbol->name, "acc_") || beginsWith(symbol->name, "omp_");
}

static void examineFile(void *context, FerryImage file)
{
    NewObject *object = context;
    Range variables = locateElfSection(file, ".gnu.offload_vars");
    object->variables = (Range){object->loaded.bias + variables.begin, object->loaded.bias + variables.end};
    object->hasList = variables.end || locateElfSection(file, ".gnu.offload_funcs").end;
    size_t size;
    const char *names = findElfSection(file, ".dynstr", &size);
    if (names && (memmem(names, size, "libgomp", strlen("libgomp")) ||
                  memmem(names, size, "libferry-gcc", strlen("libferry-gcc"))))
        forEachElfSymbol(file, examineSymbol, object);
}

static Library *requireLibrary(NewObject *object)
{
    if (!object->library) {
        object->library = allocZeroed(1, sizeof *object->library);
        object->library->path = copyText(object->loaded.isProgram ? "" : object->loaded.path);
        object->library->extent = object->loaded.extent;
        object->library->listsVariables = object->hasList || !object->hasDirectives;
        if (object->hasTargetRegions)
            object->library->commons = object->commons;
        object->library->contents.hasState = true;
        *PUSH(object->library->contents.images) = (Image){.isHostCode = true, .plugin = PLUGIN_HOST};
    }
    return object->library;
}

/* A program that names a library's variable has it in its own memory. */
static void addVariable(NewObjects *objects, ListedVariable listed)
{
    FOR_EACH (object, *objects) {
        if (!containsRange(object->loaded.extent, (Range){listed.address, listed.address + 1}))
            continue;
        Contents *contents = &requireLibrary(object)->contents;
        *PUSH(contents->symbols) =
            (Symbol){listed.size & IS_LINK ? SYMBOL_LINKED : SYMBOL_VARIABLE, listed.address, listed.size & ~IS_LINK,
                     OBSERVING ? findHostSymbol(listed.address).name : NULL};
    }
}

static void createLibraries(NewObjects *objects)
{
    /* Otherwise a library that only asks about devices would add CPU devices to a clang program's GPUs. */
    bool countsRoutines = LOAD(latestLibrary) == 0;
    FOR_EACH (object, *objects) {
        const ListedVariable *first = (const ListedVariable *)object->variables.begin;
        for (const ListedVariable *listed = first; (uintptr_t)(listed + 1) <= object->variables.end; listed++)
            if (listed->size & ~IS_LINK)
                addVariable(objects, *listed);
        if (object->hasDirectives || object->hasList || (object->callsRoutines && countsRoutines))
            requireLibrary(object);
    }
    /* One twin's variables may be used by another's routines. */
    FOR_EACH (object, *objects)
        if (object->library && !object->library->listsVariables)
            STORE(mayHaveDeclared, true);
    FOR_EACH (object, *objects)
        if (object->library)
            object->library->needsTwin = mayHaveDeclared || object->library->commons.end;
}

static void noteListedVariables(const NewObject *object)
{
    const ListedVariable *first = (const ListedVariable *)object->variables.begin;
    for (const ListedVariable *listed = first; (uintptr_t)(listed + 1) <= object->variables.end; listed++) {
        if (listed->size & ~IS_LINK)
            STORE(mayHaveDeclared, true);
        if (!(listed->size & IS_LINK))
            noteDeclaredVariable((Range){listed->address, listed->address + listed->size});
    }
}

static void registerNewObjects(uintptr_t caller)
{
    NewObjects found = {0}, objects = {0};
    searchLoadedObjects(collectIfNew, &found);
    FOR_EACH (object, found) {
        visitElfFile(object->loaded.path, examineFile, object);
        /* No other object may come to have its addresses. */
        object->staysLoaded = object->loaded.isProgram || object->hasList || object->hasDirectives ||
                              object->callsRoutines ||
                              containsRange(object->loaded.extent, (Range){caller, caller + 1});
        if (object->staysLoaded && !object->loaded.isProgram)
            dlopen(object->loaded.path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    }
    lock(&searchLock);
    FOR_EACH (object, found)
        if (!findKnown(object->loaded.extent.begin))
            *PUSH(objects) = *object;
    FOR_EACH (object, objects) {
        noteListedVariables(object);
        if (object->detachesTasks)
            STORE(mayDetachTasks, true);
        if (object->reducesTasks)
            STORE(mayReduceTasks, true);
        if (object->hasStatefulConstructs)
            STORE(mayHaveStatefulConstructs, true);
        if (object->createsTasks)
            STORE(mayHaveTasks, true);
    }
    if (LOAD(servesHostCode))
        createLibraries(&objects);
    FOR_EACH (object, objects)
        if (object->library)
            registerHostCode(object->library);
    FOR_EACH (object, objects) {
        if (!object->staysLoaded)
            continue;
        KnownObject *known = allocZeroed(1, sizeof *known);
        *known = (KnownObject){object->loaded.extent, findWritableSpan(&object->loaded), knownObjects};
        STORE(knownObjects, known);
    }
    unlock(&searchLock);
    free(found.at);
    free(objects.at);
}

void findFirstObjects(bool isForCpuDevice)
{
    STORE(servesHostCode, isForCpuDevice);
    registerNewObjects(0);
}

void findCaller(uintptr_t address)
{
    const KnownObject *known = findKnown(address);
    /* A kernel calls from its twin, which is nothing new. */
    if (!known && findRunningDevice() < 0) {
        registerNewObjects(address);
        known = findKnown(address);
    }
    latestCaller = known ? &known->extent : latestCaller;
}
