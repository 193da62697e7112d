#include "aql.h"

#include "device.h"
#include "fault.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define RING_PACKETS 1024U
#define FULL_RING_PAUSE_MICROSECONDS 20

/* Copy engines and the host are outside the GPU's caches, so both fences have system scope. */
uint16_t packetHeader(hsa_packet_type_t type, bool afterEarlierPackets)
{
    return (uint16_t)(type << HSA_PACKET_HEADER_TYPE | (unsigned)afterEarlierPackets << HSA_PACKET_HEADER_BARRIER |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE);
}

FerryStatus startHardwareQueue(HardwareQueue *queue, FerryDevice *device)
{
    hsa_queue_t *ring;
    RETURN_IF_FAILED(HSA(hsa_queue_create, device->agent, MIN(RING_PACKETS, device->maxQueuePackets),
                         HSA_QUEUE_TYPE_MULTI, onQueueError, queue, UINT32_MAX, UINT32_MAX, &ring));
    /* Timed events need this, and it has to precede the packets that they time. */
    FerryStatus status = HSA(hsa_amd_profiling_set_profiler_enabled, ring, 1);
    if (status != FERRY_OK) {
        driver.hsa_queue_destroy(ring);
        return status;
    }
    *queue = (HardwareQueue){.ring = ring, .device = device, .lock = PTHREAD_MUTEX_INITIALIZER};
    return FERRY_OK;
}

static FerryStatus waitForSlots(HardwareQueue *queue, uint64_t end)
{
    for (bool asked = false; end - queue->knownReadIndex > queue->ring->size; asked = true) {
        if (asked) {
            RETURN_IF_FAILED(lookForFault());
            usleep(FULL_RING_PAUSE_MICROSECONDS);
        }
        queue->knownReadIndex = driver.hsa_queue_load_read_index_scacquire(queue->ring);
    }
    return FERRY_OK;
}

/* The GPU may take a packet as soon as its header is valid, even before the doorbell rings. */
static void publish(Packet *slot, const Packet *packet)
{
    const size_t skipped = sizeof packet->firstWord;
    memcpy((char *)slot + skipped, (const char *)packet + skipped, sizeof *packet - skipped);
    /* A ring in device memory is write-combined, and a release store alone does not order such writes. */
    __builtin_ia32_sfence();
    __atomic_store_n(&slot->firstWord, packet->firstWord, __ATOMIC_RELEASE);
}

FerryStatus submitPackets(HardwareQueue *queue, const Packet *packets, unsigned count)
{
    hsa_queue_t *ring = queue->ring;
    Packet *slots = ring->base_address;
    pthread_mutex_lock(&queue->lock);
    uint64_t first = driver.hsa_queue_add_write_index_relaxed(ring, count);
    FerryStatus status = waitForSlots(queue, first + count);
    if (status == FERRY_OK) {
        for (unsigned i = 0; i < count; i++)
            publish(&slots[(first + i) & (ring->size - 1)], &packets[i]);
        driver.hsa_signal_store_screlease(ring->doorbell_signal, (hsa_signal_value_t)(first + count - 1));
    }
    pthread_mutex_unlock(&queue->lock);
    return status;
}
