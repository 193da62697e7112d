/* Recognizes MPI routines that have no stand-in, as all those of a statically linked MPI. They go by their profiling
 * names, which a function of the program's own does not have. */
#include "check/tool/buffers.h"
#include "check/tool/host.h"

#include "support/elf.h"
#include "support/loaded.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <string.h>

typedef struct {
    uintptr_t address; /* in the file; zero for any */
    const char *found;
} RoutineSearch;

static void considerSymbol(void *argument, const ElfSymbol *symbol)
{
    RoutineSearch *search = argument;
    bool isThere = !search->address || search->address - symbol->address < symbol->size;
    if (!search->found && isThere && symbol->type == STT_FUNC && strncmp(symbol->name, "PMPI", strlen("PMPI")) == 0)
        search->found = keepText(symbol->name + 1);
}

static const char *findRoutine(const char *path, uintptr_t address)
{
    RoutineSearch search = {address, NULL};
    forEachSymbolInFile(path, considerSymbol, &search);
    return search.found;
}

bool isMpiLinked(void)
{
    bool isShared = dlsym(RTLD_DEFAULT, "MPI_Init") != NULL;
    enterChecker();
    bool isLinked = isShared || findRoutine("/proc/self/exe", 0);
    leaveChecker();
    return isLinked;
}

const char *findMpiRoutineOnStack(void)
{
    void *calls[64];
    const char *name = NULL;
    for (int at = backtrace(calls, COUNT_OF(calls)) - 1; at >= 0 && !name; at--) {
        LoadedObject object;
        uintptr_t call = (uintptr_t)calls[at] - 1;
        name = findLoadedObject(call, &object) ? findRoutine(object.path, call - object.bias) : NULL;
    }
    return name;
}
