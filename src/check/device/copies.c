/* Stands in for the C library's copying functions, so that a kernel's call is judged as one access. */
#include "check/device/device.h"

/* The library's own, under names that are not replaced and that the compiler does not know. */
void *moveBytes(void *to, const void *from, size_t size, size_t room) __asm__("__memmove_chk");
void *setBytes(void *to, int value, size_t size, size_t room) __asm__("__memset_chk");

EXPORT void *judgedCopy(void *to, const void *from, size_t size) __asm__("memcpy");
EXPORT void *judgedMove(void *to, const void *from, size_t size) __asm__("memmove");
EXPORT void *judgedSet(void *to, int value, size_t size) __asm__("memset");

#define CALLER ((uintptr_t)__builtin_return_address(0) - 1)

/* For device memory, returns the same bytes in the open view, where the copy will not fault. */
static void *judgeRange(const void *address, size_t size, bool isWrite, uintptr_t caller)
{
    Range range = {(uintptr_t)address, (uintptr_t)address + size};
    if (!isInGuardedView(range.begin) || size >= VIEW_BYTES || !isInGuardedView(range.end))
        return (void *)address;
    traceAccess(range, isWrite ? TRACE_WRITE : TRACE_READ);
    FOR_EACH_PART (part, range) {
        uint8_t flags = *flagsOf(part.begin);
        if ((flags & PAGE_SUSPECT) || !(flags & PAGE_LIVE))
            judgeAccess(&(Access){part, (unsigned)minSize(size, 8), !isWrite, isWrite}, caller);
    }
    return viewOf(VIEW_OPEN, range.begin);
}

static void *copyFor(void *to, const void *from, size_t size, uintptr_t caller)
{
    const void *source = judgeRange(from, size, false, caller);
    moveBytes(judgeRange(to, size, true, caller), source, size, SIZE_MAX);
    return to;
}

void *judgedCopy(void *to, const void *from, size_t size)
{
    return copyFor(to, from, size, CALLER);
}

void *judgedMove(void *to, const void *from, size_t size)
{
    return copyFor(to, from, size, CALLER);
}

void *judgedSet(void *to, int value, size_t size)
{
    setBytes(judgeRange(to, size, true, CALLER), value, size, SIZE_MAX);
    return to;
}
