/* The host's side of one call from a kernel, a turn at a time; see dialect/rpc.h. */
#ifndef FERRY_RUNTIME_PORTS_H
#define FERRY_RUNTIME_PORTS_H

#include "dialect/rpc.h"
#include "runtime/kernelheap.h"

typedef struct {
    const PortHeader *header;
    Packet *packets;
    KernelHeap *heap;
    struct Call *call; /* one that needs more turns, or null */
} Port;

/* Reads the packets, and leaves any reply in them. Does not return from a kernel's exit or abort. */
Status takeTurn(Port *port);
void forgetCall(Port *port);

#endif
