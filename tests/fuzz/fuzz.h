/* What libFuzzer calls, and a way to state what must hold for every input. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "support/memory.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define INSIST(condition) ((condition) ? (void)0 : __builtin_trap())

/* Aligned, and ending where the address sanitizer's red zone begins, after `extra` zeros. */
static inline char *copyInput(const uint8_t *data, size_t size, size_t extra)
{
    return memcpy(allocZeroed(size + extra, 1), data, size);
}

#endif
