/* The rules for a kernel dispatch packet and its argument block. The twin would notice none of them. */
#include "../common/memory.h"
#include "kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef const hsa_kernel_dispatch_packet_t *Dispatch;

static KernelLaunch gridOf(Dispatch packet)
{
    KernelLaunch launch = {.threads = {packet->workgroup_size_x, packet->workgroup_size_y, packet->workgroup_size_z}};
    const uint32_t extents[] = {packet->grid_size_x, packet->grid_size_y, packet->grid_size_z};
    for (int axis = 0; axis < 3; axis++) {
        if (!launch.threads[axis] || !extents[axis] || extents[axis] % launch.threads[axis] ||
            (axis >= packet->setup && extents[axis] != 1) || packet->setup > 3)
            misuse("dispatch: axis %d of %u has %u threads in groups of %u", axis, packet->setup, extents[axis],
                   launch.threads[axis]);
        launch.blocks[axis] = extents[axis] / launch.threads[axis];
    }
    return launch;
}

static void checkPacket(const Kernel *kernel, Dispatch packet)
{
    const KernelDescriptor *descriptor = &kernel->descriptor;
    if ((packet->header >> HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE & 3) != HSA_FENCE_SCOPE_SYSTEM ||
        (packet->header >> HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE & 3) != HSA_FENCE_SCOPE_SYSTEM)
        misuse("%s: without fences of system scope, copies and the host see stale data", kernel->name);
    if (packet->setup == 0 || packet->reserved0 || packet->reserved2)
        misuse("%s: the packet has no dimensions, or a reserved field is set", kernel->name);
    uint64_t threads = (uint64_t)packet->workgroup_size_x * packet->workgroup_size_y * packet->workgroup_size_z;
    if (threads > metadataField(kernel->metadata, ".max_flat_workgroup_size")->via.u64)
        misuse("%s: a group of %lu threads is above the kernel's limit", kernel->name, threads);
    if (packet->group_segment_size < descriptor->sharedBytes || packet->group_segment_size > SHARED_BYTES)
        misuse("%s: %u bytes of shared memory, of which the kernel's own are %u", kernel->name,
               packet->group_segment_size, descriptor->sharedBytes);
    if (packet->private_segment_size < descriptor->privateBytes ||
        (descriptor->properties & USES_DYNAMIC_STACK && packet->private_segment_size == 0))
        misuse("%s: %u private bytes leave no room for its stack", kernel->name, packet->private_segment_size);
}

static uint64_t argumentValue(Dispatch packet, const msgpack_object *argument)
{
    uint64_t value = 0, size = metadataField(argument, ".size")->via.u64;
    if (size > sizeof value)
        misuse("dispatch: the twin cannot take an argument of %lu bytes", size);
    memcpy(&value, (const char *)packet->kernarg_address + metadataField(argument, ".offset")->via.u64, size);
    return value;
}

static msgpack_object_array argumentsOf(const Kernel *kernel)
{
    const msgpack_object *arguments = metadataField(kernel->metadata, ".args");
    return arguments ? arguments->via.array : (msgpack_object_array){0};
}

static bool isHidden(const msgpack_object *argument)
{
    const msgpack_object_str *kind = &metadataField(argument, ".value_kind")->via.str;
    return kind->size > strlen("hidden_") && memcmp(kind->ptr, "hidden_", strlen("hidden_")) == 0;
}

static uint64_t expectedHidden(const Kernel *kernel, Dispatch packet, const msgpack_object *kind)
{
    static const char *const counts[] = {"hidden_block_count_x", "hidden_block_count_y", "hidden_block_count_z"};
    static const char *const sizes[] = {"hidden_group_size_x", "hidden_group_size_y", "hidden_group_size_z"};
    KernelLaunch grid = gridOf(packet);
    for (int axis = 0; axis < 3; axis++) {
        if (isText(kind, counts[axis]))
            return grid.blocks[axis];
        if (isText(kind, sizes[axis]))
            return grid.threads[axis];
    }
    if (isText(kind, "hidden_dynamic_lds_size"))
        return packet->group_segment_size - kernel->descriptor.sharedBytes;
    return isText(kind, "hidden_grid_dims") ? packet->setup : 0;
}

static void checkHiddenArguments(const Kernel *kernel, const hsa_queue_t *queue, Dispatch packet)
{
    msgpack_object_array arguments = argumentsOf(kernel);
    for (const msgpack_object *argument = arguments.ptr; argument != arguments.ptr + arguments.size; argument++) {
        if (!isHidden(argument))
            continue;
        const msgpack_object *kind = metadataField(argument, ".value_kind");
        uint64_t value = argumentValue(packet, argument);
        /* Only GPUs before gfx9 read the queue. */
        if (isText(kind, "hidden_queue_ptr") && value == (uintptr_t)queue)
            continue;
        if (value != expectedHidden(kernel, packet, kind))
            misuse("%s: %.*s is %lu", kernel->name, (int)kind->via.str.size, kind->via.str.ptr, value);
    }
}

/* Words in hexadecimal. Addresses differ from run to run, so only their kind is given. */
static void printArguments(FILE *text, const hsa_queue_t *queue, const char *block, size_t size)
{
    for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
        uint64_t word = 0;
        Region region;
        memcpy(&word, block + offset, size - offset < sizeof word ? size - offset : sizeof word);
        fputs(offset ? "," : "", text);
        if (word == (uintptr_t)queue)
            fputs("queue", text);
        else if (word < INT64_MAX && findRegion((const void *)word, 1, &region))
            fputs(region.kind & REGION_ON_DEVICE ? "device" : "pinned", text);
        else
            fprintf(text, "%lx", word);
    }
}

static Kernel kernelOf(int device, Dispatch packet)
{
    Kernel kernel = findKernel(packet->kernel_object);
    if (kernel.device != device)
        misuse("%s was loaded on GPU %d, and dispatched on GPU %d", kernel.name, kernel.device, device);
    if (kernel.descriptor.argumentBytes)
        requireKernelArgumentMemory(device, packet->kernarg_address, kernel.descriptor.argumentBytes);
    return kernel;
}

bool admitDispatch(const hsa_queue_t *queue, int device, Dispatch packet)
{
    Kernel kernel = kernelOf(device, packet);
    KernelLaunch grid = gridOf(packet);
    checkPacket(&kernel, packet);
    checkHiddenArguments(&kernel, queue, packet);

    char arguments[512] = "";
    FILE *text = fmemopen(arguments, sizeof arguments - 1, "w");
    printArguments(text, queue, packet->kernarg_address, kernel.descriptor.argumentBytes);
    fclose(text);
    return enterCall("dispatch",
                     "kernel=%s device=%d queue=%lu header=%#x dimensions=%u blocks=%u,%u,%u threads=%u,%u,%u "
                     "private=%u frame=%u shared=%u arguments=%s",
                     kernel.name, device, queue->id, packet->header, packet->setup, grid.blocks[0], grid.blocks[1],
                     grid.blocks[2], grid.threads[0], grid.threads[1], grid.threads[2], packet->private_segment_size,
                     kernel.descriptor.privateBytes, packet->group_segment_size, arguments);
}

bool runDispatch(int device, Dispatch packet)
{
    Kernel kernel = kernelOf(device, packet);
    msgpack_object_array arguments = argumentsOf(&kernel);
    uint64_t *values = allocateOrAbort(arguments.size * sizeof *values);
    KernelLaunch launch = gridOf(packet);
    launch.arguments = values;
    for (uint32_t i = 0; i < arguments.size; i++)
        if (!isHidden(&arguments.ptr[i]))
            values[launch.argumentCount++] = argumentValue(packet, &arguments.ptr[i]);
    bool succeeded = runKernel(kernel.module, kernel.name, &launch);
    free(values);
    return succeeded;
}
