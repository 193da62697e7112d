/* How kernels that use LLVM's C library for GPUs call the host.
 *
 * Kernels and the host share a row of ports in pinned memory. A warp takes a port for one call. It fills a packet for
 * each of its lanes and flips its flag. The host reads the packets, may overwrite them with a reply, and makes its own
 * flag equal. That is one turn, and a call takes one or more. */
#ifndef FERRY_DIALECT_RPC_H
#define FERRY_DIALECT_RPC_H

#include "dialect/dialect.h"

#define RPC_CLIENT_NAME "__llvm_rpc_client"

enum { MOST_PORTS = 4096, MOST_LANES = 64 };

typedef struct {
    uint64_t words[8];
} Packet;

typedef struct {
    uint64_t activeLanes;
    uint32_t call;
} PortHeader;

/* Each array has an element for each port, and the last has one for each lane of each port. */
typedef struct {
    uint32_t *hostFlags;
    uint32_t *kernelFlags;
    PortHeader *headers;
    Packet *packets;
} PortArrays;

/* A call's number is this plus one of the next. */
#define C_LIBRARY_CALLS 0x63000000U
enum {
    CALL_NOTHING = 0,
    CALL_EXIT = 1,
    CALL_WRITE_OUTPUT = 2,
    CALL_WRITE_ERROR = 3,
    CALL_WRITE_STREAM = 4,
    CALL_WRITE_LINE = 5,
    CALL_MALLOC = 10,
    CALL_FREE = 11,
    CALL_ABORT = 13,
    CALL_FLUSH = 19,
    /* The next three are NVIDIA's, whose arguments are aligned, and the last three AMD's, whose are not. */
    CALL_PRINTF_OUTPUT = 21,
    CALL_PRINTF_ERROR,
    CALL_PRINTF_STREAM,
    CALL_PACKED_PRINTF_OUTPUT,
    CALL_PACKED_PRINTF_ERROR,
    CALL_PACKED_PRINTF_STREAM,
};

/* The library's malloc takes a block of this size or more to be aligned to it. */
#define SLAB_BYTES ((size_t)2 << 20)

/* The C function behind a call that Ferry does not serve, or null. */
const char *nameOfUnservedCall(uint32_t call);

typedef enum {
    CLIENT_NONE, /* or one that no code uses */
    CLIENT_SERVED,
    CLIENT_WITH_DOORBELL, /* LLVM 23's. Ferry knows enough of it to notice a call. */
} ClientKind;

/* Fails, with the release, for a client that Ferry cannot even set up. */
Status findRpcClient(FerryImage image, Releases releases, ClientKind *kind);

/* The first words of the client variable. The rest stays zero. */
typedef struct {
    uint64_t words[6];
} ClientStart;

/* `doorbell` is a cache line of zeros that the GPU can read. */
ClientStart describePorts(ClientKind kind, uint32_t portCount, const PortArrays *arrays, const void *doorbell);

COLD Status failUnservedRelease(Releases releases);

#endif
