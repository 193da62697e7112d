#include "vendor.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

const FerryCore *core;
bool driverIsInParent;
static const char *title;

static void noteFork(void)
{
    driverIsInParent = true;
}

FerryStatus openVendorLibrary(const FerryCore *services, const VendorLibrary *library, void *functions)
{
    core = services;
    title = library->title;
    void *handle = dlopen(library->soname, RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        return core->fail(FERRY_NOT_FOUND, "%s is not installed (%s)", title, dlerror());
    for (size_t i = 0; i < library->symbolCount; i++) {
        const DriverSymbol *symbol = &library->symbols[i];
        void *function = dlsym(handle, symbol->name);
        if (!function)
            return core->fail(FERRY_UNSUPPORTED, "%s is too old: %s lacks %s", title, library->soname, symbol->name);
        memcpy((char *)functions + symbol->offset, (const void *)&function, sizeof function);
    }
    pthread_atfork(NULL, NULL, noteFork);
    return FERRY_OK;
}

FerryStatus failInForkedChild(void)
{
    return core->fail(FERRY_UNSUPPORTED,
                      "%s cannot be used in a process that was forked after the driver started; "
                      "fork before the first use of a device, or call exec",
                      title);
}

FerryStatus failForHostMemory(void)
{
    return core->fail(FERRY_OUT_OF_MEMORY, "the host has no memory left");
}
