#include "support/libomp.h"

#include "support/base.h"

#include <dlfcn.h>

static void *openLibomp(void)
{
    static const char *const sonames[] = {"libomp.so.5", "libomp.so", "libiomp5.so"};
    static const int flags = RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE;
    Dl_info owner;
    void *function = dlsym(RTLD_DEFAULT, "__kmpc_global_thread_num");
    if (function && dladdr(function, &owner))
        return dlopen(owner.dli_fname, flags);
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
