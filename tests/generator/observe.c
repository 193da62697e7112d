/* How a generated program, in any language, sets and shows its bytes. None of this changes a mapping. */
#include "observe.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* Looked up by name, since the runtimes that older compilers link against lack some. */
static void *(*getMappedPointer)(const void *host, int device);
static int (*copy)(void *to, const void *from, size_t size, size_t toOffset, size_t fromOffset, int toDevice,
                   int fromDevice);
static int host;

void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "failed: %s\n", what);
    exit(2);
}

void beginCase(bool ranOnDevice)
{
    Dl_info registrar, ferry;
    require(dladdr(dlsym(RTLD_DEFAULT, "__tgt_register_lib"), &registrar) &&
                dladdr(dlsym(RTLD_DEFAULT, "ferry_version"), &ferry) && registrar.dli_fbase == ferry.dli_fbase,
            "the runtime is Ferry");
    require(ranOnDevice, "a region runs on the device");
    getMappedPointer = dlsym(RTLD_DEFAULT, "omp_get_mapped_ptr");
    copy = dlsym(RTLD_DEFAULT, "omp_target_memcpy");
    host = ((int (*)(void))dlsym(RTLD_DEFAULT, "omp_get_initial_device"))();
    setvbuf(stdout, NULL, _IOLBF, 0);
}

void fill(void *storage, size_t size, int salt)
{
    for (size_t at = 0; at < size; at++)
        ((unsigned char *)storage)[at] = (unsigned char)(at * 37 + at / 256 + salt);
}

void fillDeviceCopy(const void *storage, size_t size, int salt)
{
    void *bytes = malloc(size);
    fill(bytes, size, salt);
    require(copy(getMappedPointer(storage, 0), bytes, size, 0, 0, 0, host) == 0, "the device copy can be written");
    free(bytes);
}

void requireDeviceAddress(const void *address, const void *storage)
{
    require(address != storage && address == getMappedPointer(storage, 0), "the address is that of the device copy");
}

static void printBytes(const unsigned char *bytes, size_t size)
{
    for (size_t at = 0; at < size; at++)
        printf("%02x", bytes[at]);
}

/* Prints the bytes that lie side by side on the device, or one that is absent. Gives their number. */
static size_t printDeviceRun(const char *storage, size_t limit)
{
    const char *device = getMappedPointer(storage, 0);
    if (!device) {
        printf("--");
        return 1;
    }
    size_t size = 1;
    while (size < limit && getMappedPointer(storage + size, 0) == device + size)
        size++;
    unsigned char *bytes = malloc(size);
    require(copy(bytes, device, size, 0, 0, host, 0) == 0, "the device copy can be read");
    printBytes(bytes, size);
    free(bytes);
    return size;
}

void observe(const char *name, const void *storage, size_t size)
{
    printf("%s ", name);
    printBytes(storage, size);
    printf(" ");
    for (size_t at = 0; at < size;)
        at += printDeviceRun((const char *)storage + at, size - at);
    printf("\n");
}
