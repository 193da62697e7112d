/* A kernel's side of the calls that src/dialect/rpc.h describes. One thread plays all the lanes of a warp. */
#ifndef CLIENT_H
#define CLIENT_H

#include <stddef.h>
#include <stdint.h>

enum { EXIT = 1, WRITE_ERROR = 3, WRITE_LINE = 5, FOPEN = 8, MALLOC = 10, FREE = 11, ABORT = 13, FLUSH = 19 };
enum { PRINTF = 21, PACKED_PRINTF = 24 };

typedef struct {
    uint64_t lanes;
    uint32_t call;
} Header;

typedef struct {
    uint32_t portCount;
#ifdef DOORBELL
    void *doorbell;
#endif
    uint32_t *hostFlags, *ownFlags;
    Header *headers;
    uint64_t (*packets)[8];
#ifdef DOORBELL
    uint32_t locks[512];
#else
    uint32_t locks[128];
#endif
} Client;

typedef struct {
    const void *bytes;
    size_t size;
} Message;

#pragma omp begin declare target
__attribute__((used, retain, visibility("protected"))) Client __llvm_rpc_client;

/* The last port and the first and last lanes, which show a wrong layout best. */
#define PORT (__llvm_rpc_client.portCount - 1)

static inline uint64_t *packetOf(int second)
{
    return __llvm_rpc_client.packets[PORT * WARP + (second ? WARP - 1 : 0)];
}

static inline void beginCall(uint32_t call, int laneCount)
{
    __llvm_rpc_client.headers[PORT] = (Header){laneCount == 2 ? 1 | 1ULL << (WARP - 1) : 1, 0x63000000 + call};
}

static inline void handOver(void)
{
    __atomic_store_n(&__llvm_rpc_client.ownFlags[PORT], !__llvm_rpc_client.ownFlags[PORT], __ATOMIC_RELEASE);
}

static inline void exchange(void)
{
    handOver();
    while (__atomic_load_n(&__llvm_rpc_client.hostFlags[PORT], __ATOMIC_ACQUIRE) != __llvm_rpc_client.ownFlags[PORT])
        continue;
}

static inline void sendMessages(Message first, Message second)
{
    const Message messages[] = {first, second};
    for (size_t at = 0; at < 8 + first.size || at < 8 + second.size; at++) {
        if (at && at % 64 == 0)
            exchange();
        for (int lane = 0; lane < 2; lane++) {
            char *byte = (char *)packetOf(lane) + at % 64;
            if (at < 8)
                *byte = (char)(messages[lane].size >> 8 * at);
            else if (at - 8 < messages[lane].size)
                *byte = ((const char *)messages[lane].bytes)[at - 8];
        }
    }
    exchange();
}

static inline Message textAt(const char *text)
{
    size_t size = 0;
    while (text && (size == 0 || ((const volatile char *)text)[size - 1]))
        size++;
    return (Message){text, size};
}

/* Gives the first lane's result. */
static inline int printFromTwoLanes(uint32_t call, const char *format, const void *values, const char *otherFormat,
                                    const void *otherValues)
{
    beginCall(call, 2);
    sendMessages(textAt(format), textAt(otherFormat));
    sendMessages((Message){values, packetOf(0)[0]}, (Message){otherValues, packetOf(1)[0]});
    while (packetOf(0)[1] || packetOf(1)[1])
        sendMessages(textAt((const char *)packetOf(0)[1]), textAt((const char *)packetOf(1)[1]));
    return (int)packetOf(0)[0];
}

static inline uint64_t callWithWord(uint32_t call, uint64_t word)
{
    beginCall(call, 1);
    packetOf(0)[0] = word;
    exchange();
    return packetOf(0)[0];
}
#pragma omp end declare target

#endif
