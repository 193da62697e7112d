/* Makes an image of a program or library with GCC's code. The host's code never runs in this process, so the first
 * device takes the object as it is loaded here. Each other device gets a twin of that from the CPU plugin. */
#include "check/device/device.h"
#include "gcc/acctypes.h"
#include "support/imports.h"

#include <dlfcn.h>
#include <err.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

static int answerNo(void)
{
    return false;
}

static int getDeviceNumber(void)
{
    return CHANNEL->number;
}

static int countDevices(void)
{
    return CHANNEL->deviceCount;
}

static int isOnDevice(int type)
{
    return type != ACC_DEVICE_HOST;
}

static int isOnDeviceForFortran(const int *type)
{
    return isOnDevice(*type);
}

/* libgomp would answer these as the host. */
static uintptr_t answerAsDevice(const void *unused, const char *name, uintptr_t bound)
{
    static const struct {
        const char *name;
        const void *function;
    } routines[] = {{"omp_is_initial_device", answerNo},
                    {"omp_is_initial_device_", answerNo},
                    {"omp_get_device_num", getDeviceNumber},
                    {"omp_get_device_num_", getDeviceNumber},
                    {"omp_get_num_devices", countDevices},
                    {"omp_get_num_devices_", countDevices},
                    {"omp_get_initial_device", countDevices},
                    {"omp_get_initial_device_", countDevices},
                    {"omp_get_default_device", answerNo},
                    {"omp_get_default_device_", answerNo},
                    {"acc_on_device", isOnDevice},
                    {"acc_on_device_h_", isOnDeviceForFortran}};
    (void)unused;
    for (size_t at = 0; at < COUNT_OF(routines); at++)
        if (strcmp(name, routines[at].name) == 0)
            return (uintptr_t)routines[at].function;
    return bound;
}

static FerryStatus loadOriginal(const char *path, LoadedObject *original)
{
    struct link_map *map;
    void *library = dlopen(*path ? path : NULL, RTLD_NOW | RTLD_LOCAL);
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) != 0)
        return failRequest(FERRY_FAILED, "%s", dlerror());
    findLoadedObject((uintptr_t)map->l_ld, original);
    return FERRY_OK;
}

FerryStatus loadProgramsCode(Channel *channel)
{
    static int firstDevice = -1;
    firstDevice = firstDevice < 0 ? channel->number : firstDevice;
    LoadedObject original = {0}, object;
    FerryDevice *device;
    FerryModule *module;
    uintptr_t shift;
    FerryStatus status = loadOriginal(channel->text, &original);
    bool isFirst = channel->number == firstDevice;
    /* One that can have no twin, and needs none, is used by all devices. */
    FerryHostCode code = {original.path, original.extent.begin, original.extent.end,
                          !isFirst && (original.bias || channel->hostCode.needsTwin)};
    if (status == FERRY_OK)
        status = plugin->openDevice(channel->number, &(FerryDeviceSettings){.number = channel->number}, &device);
    if (status == FERRY_OK)
        status = plugin->loadHostCode(device, &code, &module, &shift);
    if (status != FERRY_OK)
        return status;

    Image *image = calloc(1, sizeof *image);
    char *path = strdup(frameAt(code.begin).path);
    if (!image || !path)
        err(EXIT_FAILURE, "cannot load the program's code");
    findLoadedObject(code.begin + shift, &object);
    rebindEachImport(&object, answerAsDevice, NULL);
    channel->address = object.extent.begin;
    *image = (Image){.module = module,
                     .path = path,
                     .isNamedByHome = isAtHostAddresses(&channel->hostCode, channel->address),
                     .shift = channel->address - channel->hostCode.begin,
                     .originalShift = code.begin - channel->hostCode.begin};
    addImage(image, &object, channel);
    if (!isFirst && !code.needsTwin)
        image->variables = channel->range = (Range){0, 0};
    return FERRY_OK;
}
