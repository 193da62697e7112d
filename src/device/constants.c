#include "device/constants.h"

#include "device/device.h"

#include <string.h>

enum { WORD_CAPACITY = 8192, SLOT_BITS = 13 };

_Static_assert((size_t)CONSTANT_COUNT_LIMIT *LARGEST_CONSTANT <= WORD_CAPACITY * sizeof(uint64_t), "a kernel's fit");

typedef struct {
    uint16_t first; /* a position in `words` */
    uint16_t count; /* zero in an empty slot */
} Block;

/* The device's memory at `storage` holds the same words, apart from the blocks that kernels may have changed. */
typedef struct Constants {
    uintptr_t storage;
    size_t used;
    Block unchanging[1 << SLOT_BITS]; /* a hash table, at most half full */
    uint64_t words[WORD_CAPACITY];
} Constants;

Status reserveConstants(Queue *queue, size_t bytes)
{
    Constants *constants = queue->constants;
    if (UNLIKELY(!constants)) {
        void *storage;
        Status status = allocOwnMemory(queue->device, FERRY_MEMORY_DEVICE, sizeof constants->words, &storage);
        if (status != FERRY_OK)
            return addContext(status, "allocating %zu bytes for descriptors", sizeof constants->words);
        constants = queue->constants = allocZeroed(1, sizeof *constants);
        constants->storage = (uintptr_t)storage;
    }
    if (UNLIKELY(constants->used + bytes / sizeof(uint64_t) > WORD_CAPACITY)) {
        constants->used = 0;
        memset(constants->unchanging, 0, sizeof constants->unchanging);
    }
    return FERRY_OK;
}

/* The slot that has these words, or else an empty one. */
static Block *findSlot(Constants *constants, const uint64_t *words, size_t count)
{
    uint64_t mixed = 0;
    for (size_t at = 0; at < count; at++)
        mixed = mixed * 31 + words[at];
    for (size_t at = hashAddress(mixed, SLOT_BITS);; at = (at + 1) % COUNT_OF(constants->unchanging)) {
        Block *slot = &constants->unchanging[at];
        if (slot->count == 0 ||
            (slot->count == count && memcmp(&constants->words[slot->first], words, count * sizeof *words) == 0))
            return slot;
    }
}

uintptr_t placeConstant(Queue *queue, const uint64_t *words, size_t size, bool isUnchanging)
{
    Constants *constants = queue->constants;
    size_t count = size / sizeof *words;
    Block own = {0, 0};
    Block *block = isUnchanging ? findSlot(constants, words, count) : &own;
    bool isNew = block->count == 0;
    if (isNew) {
        *block = (Block){(uint16_t)constants->used, (uint16_t)count};
        constants->used += count;
    }
    uintptr_t address = constants->storage + block->first * sizeof *words;
    if (isNew)
        *PUSH(queue->uploads) = (Piece){address, size, constants->storage + sizeof constants->words,
                                        (uintptr_t)memcpy(&constants->words[block->first], words, size), false};
    return address;
}
