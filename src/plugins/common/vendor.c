#include "vendor.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

const FerryCore *core;
bool driverIsInParent;
static const VendorLibrary *vendor;
static char whyNotOpened[512];
static const char *missingSymbol;

static void noteFork(void)
{
    driverIsInParent = true;
}

void openVendorLibrary(const VendorLibrary *library, void *functions)
{
    vendor = library;
    void *handle = dlopen(library->soname, RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        snprintf(whyNotOpened, sizeof whyNotOpened, "%s", dlerror());
    for (size_t i = 0; handle && !missingSymbol && i < library->symbolCount; i++) {
        const DriverSymbol *symbol = &library->symbols[i];
        void *function = dlsym(handle, symbol->name);
        if (!function)
            missingSymbol = symbol->name;
        memcpy((char *)functions + symbol->offset, (const void *)&function, sizeof function);
    }
}

FerryStatus startVendorLibrary(const FerryCore *services)
{
    core = services;
    if (*whyNotOpened)
        return core->fail(FERRY_NOT_FOUND, "%s is not installed (%s)", vendor->title, whyNotOpened);
    if (missingSymbol)
        return core->fail(FERRY_UNSUPPORTED, "%s is too old: %s lacks %s", vendor->title, vendor->soname,
                          missingSymbol);
    pthread_atfork(NULL, NULL, noteFork);
    return FERRY_OK;
}

FerryStatus failInForkedChild(void)
{
    return core->fail(FERRY_UNSUPPORTED,
                      "%s cannot be used in a process that was forked after the driver started; "
                      "fork before the first use of a device, or call exec",
                      vendor->title);
}

FerryStatus failForHostMemory(void)
{
    return core->fail(FERRY_OUT_OF_MEMORY, "the host has no memory left");
}
