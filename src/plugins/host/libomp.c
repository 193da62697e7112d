#include "libomp.h"

#include "support/loaded.h"

#include <dlfcn.h>
#include <stdlib.h>

/* libomp's ident_t. */
static struct {
    int32_t reserved, flags, unused[2];
    const char *source;
} unknownPlace = {.flags = 2, .source = ";unknown;unknown;0;0;;"};

const Libomp *libomp;
void *const noLocation = &unknownPlace;

/* Threads repeat this rather than wait for each other, since one may hold the dynamic loader's lock. */
bool findLibomp(void *image)
{
    if (LOAD(libomp))
        return true;
    /* Profilers wrap the usual entry points, but not this one. */
    const char *landmark = "__kmpc_global_num_threads";
    void *address = dlsym(RTLD_DEFAULT, landmark);
    LoadedObject owner;
    if (!findLoadedObject((uintptr_t)(address ? address : dlsym(image, landmark)), &owner))
        return false;
    void *library = dlopen(owner.path, RTLD_LAZY | RTLD_NOLOAD);
    size_t tlsModule;
    if (!library || dlinfo(library, RTLD_DI_TLS_MODID, &tlsModule) != 0 || !tlsModule)
        return false;
    Libomp *found = malloc(sizeof *found);
    if (!found)
        return false;
    found->tlsModule = tlsModule;
#define FIND_CALL(field, symbol, ...) found->field = dlsym(library, #symbol);
    LIBOMP_CALLS(FIND_CALL)
    const Libomp *none = NULL;
    bool isFirst = __atomic_compare_exchange_n(&libomp, &none, found, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    if (!isFirst)
        free(found);
    return true;
}
