/* A hardware queue: a ring of AQL packets and its doorbell. */
#ifndef FERRY_AMDGPU_AQL_H
#define FERRY_AMDGPU_AQL_H

#include "driver.h"

#include <pthread.h>

typedef union {
    uint16_t header;
    uint32_t firstWord;
    hsa_kernel_dispatch_packet_t dispatch;
    hsa_barrier_and_packet_t barrier;
} Packet;

typedef struct {
    hsa_queue_t *ring; /* null until started */
    FerryDevice *device;
    pthread_mutex_t lock;    /* held from reserving slots to ringing, so the doorbell never goes backwards */
    uint64_t knownReadIndex; /* guarded by lock; never ahead of the real one */
} HardwareQueue;

/* With `afterEarlierPackets`, the packet starts once all that precede it in the ring have completed. */
uint16_t packetHeader(hsa_packet_type_t type, bool afterEarlierPackets);
FerryStatus startHardwareQueue(HardwareQueue *queue, FerryDevice *device);
/* Blocks while the ring is full. */
FerryStatus submitPackets(HardwareQueue *queue, const Packet *packets, unsigned count);

#endif
