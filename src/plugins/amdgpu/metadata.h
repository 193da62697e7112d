/* What a code object says about itself: its ELF header, and its MessagePack notes. */
#ifndef FERRY_AMDGPU_METADATA_H
#define FERRY_AMDGPU_METADATA_H

#include "device.h"

/* The hidden arguments that get a value. All others are zero. */
#define HIDDEN_ARGUMENTS(X)                           \
    X(HIDDEN_BLOCKS_X, "hidden_block_count_x")        \
    X(HIDDEN_BLOCKS_Y, "hidden_block_count_y")        \
    X(HIDDEN_BLOCKS_Z, "hidden_block_count_z")        \
    X(HIDDEN_THREADS_X, "hidden_group_size_x")        \
    X(HIDDEN_THREADS_Y, "hidden_group_size_y")        \
    X(HIDDEN_THREADS_Z, "hidden_group_size_z")        \
    X(HIDDEN_DIMENSIONS, "hidden_grid_dims")          \
    X(HIDDEN_SHARED_BYTES, "hidden_dynamic_lds_size") \
    X(HIDDEN_PRIVATE_APERTURE, "hidden_private_base") \
    X(HIDDEN_SHARED_APERTURE, "hidden_shared_base")   \
    X(HIDDEN_QUEUE, "hidden_queue_ptr")

#define HIDDEN_CONSTANT(constant, kind) constant,
enum { HIDDEN_ARGUMENTS(HIDDEN_CONSTANT) HIDDEN_COUNT };

/* Lies within its kernel's argumentBytes. An absent hidden argument has size zero. */
typedef struct {
    uint32_t offset;
    uint32_t size;
} ArgumentPlace;

struct FerryKernel {
    char *name;
    char *descriptorName;
    uint64_t descriptor; /* its address on the device; zero until the image is loaded */
    uint32_t argumentBytes;
    uint32_t sharedBytes;
    uint32_t privateBytes;
    uint32_t maxThreads;
    uint32_t wavefrontSize;
    bool dynamicStack;
    uint32_t parameterCount;
    ArgumentPlace *parameters;
    ArgumentPlace hidden[HIDDEN_COUNT];
};

typedef struct {
    char processor[TARGET_BYTES]; /* gfx90a */
    int version;
    uint32_t flags; /* e_flags */
    size_t kernelCount;
    FerryKernel *kernels; /* sorted by name */
} Metadata;

/* The caller frees the result, even after a failure. */
FerryStatus readMetadata(const FerryImage *image, Metadata *metadata);
void freeMetadata(Metadata *metadata);
FerryKernel *lookupKernel(const Metadata *metadata, const char *name);

#endif
