#include "driver.h"

#include "locate.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KERNEL_DRIVER "/dev/kfd"

HsaDriver driver;
uint64_t systemClockHertz;

#define HSA_ROW(name) {#name, offsetof(HsaDriver, name)},
static const DriverSymbol symbols[] = {HSA_CALLS(HSA_ROW)};
static VendorLibrary library = {"AMD's HSA runtime", NULL, symbols, sizeof symbols / sizeof *symbols};
static char runtimeFile[PATH_MAX];
static uint16_t interfaceMajor, interfaceMinor; /* of AMD's extensions; zero if the runtime is too old to tell */

__attribute__((constructor)) static void openDriver(void)
{
    library.soname = locateRuntime();
    openVendorLibrary(&library, &driver);
    /* The name behind the links ends in the library's version. */
    Dl_info loaded;
    if (driver.hsa_init && dladdr((const void *)driver.hsa_init, &loaded) && realpath(loaded.dli_fname, runtimeFile))
        library.soname = runtimeFile;
}

FerryStatus checkCodeObjectVersion(int version)
{
    /* ROCm 6.2 brought both code object 6 and this interface. */
    bool loadsVersion6 = interfaceMajor > 1 || (interfaceMajor == 1 && interfaceMinor >= 6);
    if (version < 6 || loadsVersion6)
        return FERRY_OK;
    return core->fail(FERRY_UNSUPPORTED,
                      "the image is a code object of version %d, which needs ROCm 6.2, and %s is older; "
                      "set ROCM_PATH to a newer ROCm, or build with -mcode-object-version=5",
                      version, library.soname);
}

const char *describeStatus(hsa_status_t status)
{
    const char *text;
    return driver.hsa_status_string(status, &text) == HSA_STATUS_SUCCESS ? text : "an HSA status without a name";
}

FerryStatus failCall(hsa_status_t status, const char *call)
{
    FerryStatus kind = status == HSA_STATUS_ERROR_NOT_INITIALIZED    ? FERRY_SHUT_DOWN
                       : status == HSA_STATUS_ERROR_OUT_OF_RESOURCES ? FERRY_OUT_OF_MEMORY
                                                                     : FERRY_FAILED;
    return core->fail(kind, "%s failed with %s (in %s)", call, describeStatus(status), library.soname);
}

/* ROCr reports a kernel driver that it cannot open as a lack of resources, which misleads. */
static FerryStatus explainFailedStart(hsa_status_t status)
{
    if (status != HSA_STATUS_ERROR_OUT_OF_RESOURCES || access(KERNEL_DRIVER, R_OK | W_OK) == 0)
        return failCall(status, "hsa_init");
    int error = errno;
    return core->fail(FERRY_FAILED, "hsa_init cannot open " KERNEL_DRIVER ": %s (%s; in %s)", strerror(error),
                      error == ENOENT ? "there is no AMD GPU, or the amdgpu kernel driver is not loaded"
                                      : "the user usually has to be in the render group",
                      library.soname);
}

FerryStatus startDriver(const FerryCore *callbacks)
{
    RETURN_IF_FAILED(startVendorLibrary(callbacks));
    /* Never matched by hsa_shut_down, so the runtime stays usable from the program's destructors. */
    hsa_status_t status = driver.hsa_init();
    if (status != HSA_STATUS_SUCCESS)
        return explainFailedStart(status);
    if (driver.hsa_system_get_info((hsa_system_info_t)SYSTEM_INTERFACE_MAJOR, &interfaceMajor) == HSA_STATUS_SUCCESS)
        RETURN_IF_FAILED(HSA(hsa_system_get_info, (hsa_system_info_t)SYSTEM_INTERFACE_MINOR, &interfaceMinor));
    core->debug("the HSA runtime is %s, with AMD's interface %u.%u", library.soname, interfaceMajor, interfaceMinor);
    return HSA(hsa_system_get_info, HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &systemClockHertz);
}
