#include "support/libgomp.h"

#include "support/base.h"

#include <dlfcn.h>

void *findLibgompFunction(const char *name)
{
    static void *libgomp;
    if (!LOAD(libgomp))
        STORE(libgomp, dlopen("libgomp.so.1", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE));
    return LOAD(libgomp) ? dlsym(LOAD(libgomp), name) : NULL;
}
