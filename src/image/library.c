#include "image/library.h"

#include "observe/event.h"
#include "support/index.h"
#include "support/loaded.h"
#include "support/lock.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

int __cxa_atexit(void (*handler)(void *), void *argument, void *owner);
void __cxa_finalize(void *owner);
int __cxa_thread_atexit_impl(void (*handler)(void *), void *argument, void *owner);

DEFINE_LOCK(libraryLock, RANK_LEAF, NULL); /* guards the next two, and each library's flags and references */
static TAILQ_HEAD(, Library) libraries = TAILQ_HEAD_INITIALIZER(libraries);
static Index librariesByKernel;
uint64_t latestLibrary;
static bool isExiting;
THREAD_LOCAL bool hasOpenedLibrary;

static void keepLibrariesAfter(uint64_t serial);

static void enlist(Library *library)
{
    library->isRegistered = true;
    library->references = 1;
    lock(&libraryLock);
    library->serial = latestLibrary + 1;
    TAILQ_INSERT_TAIL(&libraries, library, inOrder);
    /* Two libraries may share a kernel from an inline function, and then the first serves both. */
    FOR_EACH (symbol, library->contents.symbols)
        if (symbol->kind == SYMBOL_KERNEL && !findExactly(&librariesByKernel, symbol->host))
            insertKey(&librariesByKernel, symbol->host, library);
    STORE(latestLibrary, library->serial);
    unlock(&libraryLock);
    EMIT(.kind = EVENT_REGISTER, .library = library);
    hasOpenedLibrary |= *library->path != '\0';
    if (LOAD(isExiting))
        keepLibrariesAfter(library->serial - 1);
}

void registerHostCode(Library *library)
{
    library->isHostCode = library->outlivesProcess = true;
    enlist(library);
}

Library *registerLibrary(const Descriptor *descriptor, uint64_t requirements)
{
    Library *library = allocZeroed(1, sizeof *library);
    library->descriptor = descriptor;
    LoadedObject owner;
    bool hasOwner = findLoadedObject((uintptr_t)descriptor, &owner);
    library->path = copyText(hasOwner && !owner.isProgram ? owner.path : "");
    library->extent = owner.extent;
    library->outlivesProcess = owner.isProgram;
    if (readDescriptor(descriptor, &library->contents) != FERRY_OK ||
        settleDialect(&library->contents, hasOwner ? owner.path : "", &library->dialect) != FERRY_OK)
        library->whyUnusable = copyText(failureText());
    library->contents.requirements |= requirements;
    library->contents.hasState |= (library->contents.requirements & REQUIRES_UNIFIED_SHARED_MEMORY) != 0;

    enlist(library);
    return library;
}

static void unlist(Library *library)
{
    STORE(library->isRegistered, false);
    TAILQ_REMOVE(&libraries, library, inOrder);
    FOR_EACH (symbol, library->contents.symbols)
        if (symbol->kind == SYMBOL_KERNEL && findExactly(&librariesByKernel, symbol->host) == library)
            removeKey(&librariesByKernel, symbol->host);
}

Library *unregisterLibrary(const Descriptor *descriptor, bool *isClosing)
{
    Library *library;
    lock(&libraryLock);
    TAILQ_FOREACH (library, &libraries, inOrder)
        if (!library->isHostCode && library->descriptor == descriptor)
            break;
    *isClosing = library && !LOAD(library->outlivesProcess);
    if (*isClosing)
        unlist(library);
    else if (library)
        library->references++;
    unlock(&libraryLock);
    if (*isClosing)
        __cxa_finalize(library); /* takes its marker off the list of exit handlers */
    if (library)
        EMIT(.kind = EVENT_UNREGISTER, .library = library);
    return library;
}

void dropLibrary(Library *library)
{
    lock(&libraryLock);
    bool isLast = --library->references == 0;
    unlock(&libraryLock);
    if (isLast) {
        freeContents(&library->contents);
        free(library->path);
        free(library->whyUnusable);
        free(library);
    }
}

/* The caller holds the lock, and this drops it. */
static bool unlockAndHold(Library *library, bool mayClose, HeldLibrary *held)
{
    *held = (HeldLibrary){library, NULL};
    library->references++;
    unlock(&libraryLock);
    if (!mayClose || !*library->path || LOAD(library->outlivesProcess))
        return true;
    held->handle = dlopen(library->path, RTLD_LAZY | RTLD_NOLOAD);
    lock(&libraryLock);
    bool isRegistered = library->isRegistered;
    unlock(&libraryLock);
    if (!isRegistered)
        letGo(held);
    return isRegistered;
}

bool holdNextLibrary(uint64_t serial, HeldLibrary *held)
{
    for (;;) {
        Library *library;
        lock(&libraryLock);
        TAILQ_FOREACH (library, &libraries, inOrder)
            if (library->serial > serial)
                break;
        if (!library) {
            unlock(&libraryLock);
            return false;
        }
        if (unlockAndHold(library, true, held))
            return true;
    }
}

static bool holdsAddress(const Library *library, const void *address)
{
    return containsRange(library->extent, (Range){(uintptr_t)address, (uintptr_t)address + 1});
}

bool holdLibraryOfKernel(const void *key, HeldLibrary *held)
{
    lock(&libraryLock);
    Library *library = findExactly(&librariesByKernel, (uintptr_t)key);
    if (!library)
        TAILQ_FOREACH (library, &libraries, inOrder)
            if (library->isHostCode && holdsAddress(library, key))
                break;
    /* The library that holds the key is in use by the caller, which then need not wait for the dynamic loader. */
    if (library)
        return unlockAndHold(library, !holdsAddress(library, key), held);
    unlock(&libraryLock);
    return false;
}

void letGo(HeldLibrary *held)
{
    dropLibrary(held->library);
    if (held->handle)
        dlclose(held->handle);
}

Library *firstLibraryInChild(void)
{
    return TAILQ_FIRST(&libraries);
}

/* Their handles stay open, so that a dlclose from an exit handler cannot take their memory away. */
static void keepLibrariesAfter(uint64_t serial)
{
    for (HeldLibrary held; holdNextLibrary(serial, &held); dropLibrary(held.library)) {
        STORE(held.library->outlivesProcess, true);
        serial = held.library->serial;
    }
}

static void noteExit(void *unused)
{
    (void)unused;
    if (!__atomic_exchange_n(&isExiting, true, __ATOMIC_SEQ_CST))
        keepLibrariesAfter(0);
}

/* exit runs its thread's destructors before any handler, and nothing else runs the main thread's. */
__attribute__((constructor(103))) static void watchMainThread(void)
{
    if (gettid() == getpid())
        __cxa_thread_atexit_impl(noteExit, NULL, &isExiting);
}

static void noteExitUnlessClosing(void *library)
{
    if (LOAD(((Library *)library)->isRegistered))
        noteExit(NULL);
}

/* Exit handlers run last to first, so this one precedes the compiler's call to unregister. */
void watchForExit(Library *library)
{
    if (!LOAD(library->outlivesProcess) && !__atomic_exchange_n(&library->hasExitMarker, true, __ATOMIC_SEQ_CST))
        __cxa_atexit(noteExitUnlessClosing, library, library);
}

const char *libraryName(const Library *library)
{
    return *library->path ? library->path : program_invocation_name;
}

Status findDialect(const void *address, Dialect *dialect)
{
    Library *library;
    lock(&libraryLock);
    TAILQ_FOREACH (library, &libraries, inOrder)
        if (!library->isHostCode && holdsAddress(library, address))
            break;
    Status status = !library ? FERRY_NOT_FOUND : FERRY_OK;
    if (library && library->whyUnusable)
        status = fail(FERRY_UNSUPPORTED, "%s: %s", libraryName(library), library->whyUnusable);
    *dialect = library ? library->dialect : (Dialect){ANY_RELEASE, true};
    unlock(&libraryLock);
    return status;
}
