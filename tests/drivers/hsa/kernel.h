/* A loaded kernel, as its descriptor and its metadata describe it. */
#ifndef DRIVERS_HSA_KERNEL_H
#define DRIVERS_HSA_KERNEL_H

#include "../common/module.h"
#include "double.h"

#include <msgpack.h>

enum { USES_DYNAMIC_STACK = 1 << 11 };

typedef struct {
    uint32_t sharedBytes, privateBytes, argumentBytes;
    uint8_t unused[44];
    uint16_t properties;
} KernelDescriptor;

typedef struct {
    const char *name;
    int device;
    Module *module;
    KernelDescriptor descriptor;
    const msgpack_object *metadata;
} Kernel;

/* executables.c. Aborts unless `object` is a kernel of a frozen executable. */
Kernel findKernel(uint64_t object);
/* Null if the map lacks the key. */
const msgpack_object *metadataField(const msgpack_object *map, const char *key);
bool isText(const msgpack_object *value, const char *text);

/* dispatch.c. Aborts on a packet or argument block that breaks a rule, and logs it. True if it is to fail. */
bool admitDispatch(const hsa_queue_t *queue, int device, const hsa_kernel_dispatch_packet_t *packet);
/* False if the kernel faulted. */
bool runDispatch(int device, const hsa_kernel_dispatch_packet_t *packet);

#endif
