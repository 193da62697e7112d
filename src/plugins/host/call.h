/* Calls a function whose parameters are all 8-byte words. */
#ifndef FERRY_HOST_CALL_H
#define FERRY_HOST_CALL_H

#include "host.h"

FerryStatus callWithManyWords(Function function, const uint64_t *words, uint32_t count);
FerryStatus callWithPointerArray(Function function, const uint64_t *words, uint32_t count);

/* The caller clears the stack on x86-64, so a function may be passed more words than it takes. */
static inline FerryStatus callWithWords(Function function, const uint64_t *words, uint32_t count)
{
    if (count > 6)
        return callWithManyWords(function, words, count);
#define WORD(index) ((index) < count ? words[index] : 0)
    ((void (*)(uint64_t, ...))function)(WORD(0), WORD(1), WORD(2), WORD(3), WORD(4), WORD(5));
#undef WORD
    return FERRY_OK;
}

static inline FerryStatus callKernel(Function function, const FerryLaunch *launch)
{
    return launch->takesPointerArray ? callWithPointerArray(function, launch->arguments, launch->argumentCount)
                                     : callWithWords(function, launch->arguments, launch->argumentCount);
}

#endif
