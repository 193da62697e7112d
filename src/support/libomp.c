#include "support/libomp.h"

#include "support/loaded.h"

#include <dlfcn.h>

static void *openLibomp(void)
{
    static const char *const sonames[] = {"libomp.so.5", "libomp.so", "libiomp5.so"};
    static const int flags = RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE;
    LoadedObject owner;
    void *function = dlsym(RTLD_DEFAULT, "__kmpc_global_thread_num");
    if (function && findLoadedObject((uintptr_t)function, &owner))
        return dlopen(owner.isProgram ? NULL : owner.path, flags);
    void *library = NULL;
    for (size_t at = 0; !library && at < COUNT_OF(sonames); at++)
        library = dlopen(sonames[at], flags);
    return library;
}

void *findLibompFunction(const char *name)
{
    static void *libomp;
    if (!LOAD(libomp))
        STORE(libomp, openLibomp());
    return LOAD(libomp) ? dlsym(LOAD(libomp), name) : NULL;
}
