/* OpenMP's device routines for GCC's programs. A name that ends in an underscore is gfortran's. */
#include "abi/exports.h"
#include "gcc/calls.h"
#include "gcc/openmp.h"
#include "runtime/hostcode.h"
#include "support/libgomp.h"
#include "support/log.h"

#include <string.h>

/* These are the same for all compilers; see src/routines. */
int omp_get_num_devices(void);
void *omp_target_alloc(size_t size, int number);
void omp_target_free(void *address, int number);
int omp_target_is_present(const void *host, int number);
int omp_target_is_accessible(const void *host, size_t size, int number);
void *omp_get_mapped_ptr(const void *host, int number);
int omp_target_associate_ptr(const void *host, const void *device, size_t size, size_t offset, int number);
int omp_target_disassociate_ptr(const void *host, int number);
void *omp_target_memset(void *address, int value, size_t size, int number);
const char *omp_get_uid_from_device(int number);
int omp_get_device_from_uid(const char *uid);

#define LINEAR_PARAMETERS \
    void *to, const void *from, size_t size, size_t toOffset, size_t fromOffset, int toNumber, int fromNumber
#define RECTANGLE_PARAMETERS                                                                                           \
    void *to, const void *from, size_t elementSize, int dimensionCount, const size_t *volume, const size_t *toOffsets, \
        const size_t *fromOffsets, const size_t *toDimensions, const size_t *fromDimensions, int toNumber,             \
        int fromNumber
int omp_target_memcpy(LINEAR_PARAMETERS);
int omp_target_memcpy_rect(RECTANGLE_PARAMETERS);

SERVE(omp_get_num_devices, omp_get_num_devices);
SERVE(omp_get_num_devices_, omp_get_num_devices);
SERVE(omp_get_initial_device, omp_get_num_devices);
SERVE(omp_get_initial_device_, omp_get_num_devices);
SERVE(omp_target_alloc, omp_target_alloc);
SERVE(omp_target_free, omp_target_free);
SERVE(omp_target_is_present, omp_target_is_present);
SERVE(omp_target_is_accessible, omp_target_is_accessible);
SERVE(omp_get_mapped_ptr, omp_get_mapped_ptr);
SERVE(omp_target_associate_ptr, omp_target_associate_ptr);
SERVE(omp_target_disassociate_ptr, omp_target_disassociate_ptr);
SERVE(omp_target_memcpy, omp_target_memcpy);
SERVE(omp_target_memcpy_rect, omp_target_memcpy_rect);
SERVE(omp_target_memset, omp_target_memset);
SERVE(omp_get_uid_from_device, omp_get_uid_from_device);

static int findDeviceByUid(const char *uid)
{
    enum { GCC_INVALID_DEVICE = -4 };
    int number = omp_get_device_from_uid(uid);
    return number == INVALID_DEVICE ? GCC_INVALID_DEVICE : number;
}
SERVE(omp_get_device_from_uid, findDeviceByUid);

static int isInitialDevice(void)
{
    return findRunningDevice() < 0;
}
SERVE(omp_is_initial_device, isInitialDevice);
SERVE(omp_is_initial_device_, isInitialDevice);

static int getDeviceNumber(void)
{
    int number = findRunningDevice();
    return number < 0 ? countTargets() : number;
}
SERVE(omp_get_device_num, getDeviceNumber);
SERVE(omp_get_device_num_, getDeviceNumber);

int readDeviceNumber(const char *variable, const char *value, int ifEmpty)
{
    char *end;
    long number = strtol(value, &end, 10);
    if (end[strspn(end, " \t\r\n")] || number < INITIAL_DEVICE || number > MAX_DEVICES) {
        say("%s=%s is not the number of a device, and is ignored", variable, value);
        return ifEmpty;
    }
    return end == value ? ifEmpty : (int)number;
}

/* Asking libgomp would not do: under OMP_TARGET_OFFLOAD=mandatory it knows that it has no device. */
int firstDefaultDevice(void)
{
    static int marked;
    if (UNLIKELY(!LOAD(marked)))
        STORE(marked, DEFAULT_DEVICE_MARK + readDeviceNumber("OMP_DEFAULT_DEVICE", options.defaultDevice, 0));
    return LOAD(marked) - DEFAULT_DEVICE_MARK;
}

static bool hasSetDefault;

static bool isMarkedDefault(int value)
{
    return value > DEFAULT_DEVICE_MARK / 2 && value < 2 * DEFAULT_DEVICE_MARK;
}

int gccDefaultDevice(void)
{
    int value = LOAD(hasSetDefault) ? LIBGOMP(omp_get_default_device)() : 0;
    return isMarkedDefault(value) ? value - DEFAULT_DEVICE_MARK : firstDefaultDevice();
}
SERVE(omp_get_default_device, gccDefaultDevice);
SERVE(omp_get_default_device_, gccDefaultDevice);

/* A number that is far out of range is as invalid as the nearest one that can be kept. */
static void setDefaultDevice(int64_t number)
{
    enum { LIMIT = DEFAULT_DEVICE_MARK / 4 };
    if (findRunningDevice() >= 0)
        return;
    STORE(hasSetDefault, true);
    LIBGOMP(omp_set_default_device)(DEFAULT_DEVICE_MARK + (int)(number < -LIMIT  ? -LIMIT
                                                                : number > LIMIT ? LIMIT
                                                                                 : number));
}

static void setDefaultFromC(int number)
{
    setDefaultDevice(number);
}
SERVE(omp_set_default_device, setDefaultFromC);

static void setDefaultFromFortran(const int32_t *number)
{
    setDefaultDevice(*number);
}
SERVE(omp_set_default_device_, setDefaultFromFortran);

static void setDefaultFromLongFortran(const int64_t *number)
{
    setDefaultDevice(*number);
}
SERVE(omp_set_default_device_8_, setDefaultFromLongFortran);

int omp_pause_resource(int kind, int number);
int omp_get_initial_device(void);

/* Devices keep their data, so pausing one reports failure. */
static int pauseResource(int kind, int number)
{
    return isHostNumber(number) ? LIBGOMP(omp_pause_resource)(kind, LIBGOMP(omp_get_initial_device)()) : -1;
}
SERVE(omp_pause_resource, pauseResource);

static int pauseFromFortran(const int32_t *kind, const int32_t *number)
{
    return pauseResource(*kind, *number);
}
SERVE(omp_pause_resource_, pauseFromFortran);

/* The asynchronous routines do their work at once, after the tasks that they depend on. */
typedef struct {
    void *words[2];
} DependObject;

static void awaitDependObjects(int count, DependObject *objects)
{
    /* libgomp's longer form of a list: zero, the total, three counts of plain addresses, and then the objects. */
    enum { HEADER_WORDS = 5 };
    if (count <= 0 || !objects)
        return;
    void **depend = (void **)allocZeroed(HEADER_WORDS + (size_t)count, sizeof *depend);
    depend[1] = (void *)(uintptr_t)count;
    for (int at = 0; at < count; at++)
        depend[HEADER_WORDS + at] = &objects[at];
    awaitGccDependences(depend);
    free((void *)depend);
}

static int copyAfter(LINEAR_PARAMETERS, int objectCount, DependObject *objects)
{
    awaitDependObjects(objectCount, objects);
    return omp_target_memcpy(to, from, size, toOffset, fromOffset, toNumber, fromNumber);
}
SERVE(omp_target_memcpy_async, copyAfter);

static int copyRectangleAfter(RECTANGLE_PARAMETERS, int objectCount, DependObject *objects)
{
    awaitDependObjects(objectCount, objects);
    return omp_target_memcpy_rect(to, from, elementSize, dimensionCount, volume, toOffsets, fromOffsets, toDimensions,
                                  fromDimensions, toNumber, fromNumber);
}
SERVE(omp_target_memcpy_rect_async, copyRectangleAfter);

static void *fillAfter(void *address, int value, size_t size, int number, int objectCount, DependObject *objects)
{
    awaitDependObjects(objectCount, objects);
    return omp_target_memset(address, value, size, number);
}
SERVE(omp_target_memset_async, fillAfter);
