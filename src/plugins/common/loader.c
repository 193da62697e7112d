#include "loader.h"

#include <dlfcn.h>
#include <string.h>

FerryStatus loadDriver(const FerryCore *core, const char *soname, const DriverSymbol *symbols, size_t count,
                       void *functions)
{
    void *library = dlopen(soname, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return core->fail(FERRY_NOT_FOUND, "cannot open the driver: %s", dlerror());
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return core->fail(FERRY_UNSUPPORTED, "%s is too old: it lacks %s", soname, symbols[i].name);
        memcpy((char *)functions + symbols[i].offset, (const void *)&function, sizeof function);
    }
    return FERRY_OK;
}
