#include "driver.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define KERNEL_DRIVER "/dev/kfd"

HsaDriver driver;
uint64_t systemClockHertz;

#define HSA_ROW(name) {#name, offsetof(HsaDriver, name)},
static const DriverSymbol symbols[] = {HSA_CALLS(HSA_ROW)};
static const VendorLibrary library = {"AMD's HSA runtime", "libhsa-runtime64.so.1", symbols,
                                      sizeof symbols / sizeof *symbols};

__attribute__((constructor)) static void openDriver(void)
{
    openVendorLibrary(&library, &driver);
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
    return core->fail(kind, "%s failed with %s", call, describeStatus(status));
}

/* ROCr reports a kernel driver that it cannot open as a lack of resources, which misleads. */
static FerryStatus explainFailedStart(hsa_status_t status)
{
    if (status != HSA_STATUS_ERROR_OUT_OF_RESOURCES || access(KERNEL_DRIVER, R_OK | W_OK) == 0)
        return failCall(status, "hsa_init");
    int error = errno;
    return core->fail(FERRY_FAILED, "hsa_init cannot open " KERNEL_DRIVER ": %s (%s)", strerror(error),
                      error == ENOENT ? "there is no AMD GPU, or the amdgpu kernel driver is not loaded"
                                      : "the user usually has to be in the render group");
}

FerryStatus startDriver(const FerryCore *callbacks)
{
    RETURN_IF_FAILED(startVendorLibrary(callbacks));
    /* Never matched by hsa_shut_down, so the runtime stays usable from the program's destructors. */
    hsa_status_t status = driver.hsa_init();
    if (status != HSA_STATUS_SUCCESS)
        return explainFailedStart(status);
    return HSA(hsa_system_get_info, HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &systemClockHertz);
}
