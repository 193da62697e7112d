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
            judgeAccess(&(Access){part, !isWrite, isWrite}, caller);
    }
    return viewOf(VIEW_OPEN, range.begin);
}

enum { COPIES = -1 }; /* in place of the value that memset stores */

/* A thread that is being stepped pauses here, and its trail gets the call as a whole. */
static ALWAYS_INLINE void *copyOrSet(void *to, const void *from, int value, size_t size)
{
    uintptr_t caller = CALLER;
    /* After a tail call, the caller is the kernel's own. */
    bool isFromKernel = isImageCode(caller) || isInGuardedView((uintptr_t)from);
    if (isFromKernel)
        setOwnStepping(false);
    const void *source = judgeRange(from, size, false, caller);
    bool goesOn = isFromKernel && followKernelsCopy((Range){(uintptr_t)to, (uintptr_t)to + size}, (uintptr_t)from,
                                                    caller, (uintptr_t)__builtin_dwarf_cfa());
    void *target = judgeRange(to, size, true, caller);
    if (value == COPIES)
        moveBytes(target, source, size, SIZE_MAX);
    else
        setBytes(target, value, size, SIZE_MAX);
    if (goesOn)
        setOwnStepping(true);
    return to;
}

void *judgedCopy(void *to, const void *from, size_t size)
{
    return copyOrSet(to, from, COPIES, size);
}

void *judgedMove(void *to, const void *from, size_t size)
{
    return copyOrSet(to, from, COPIES, size);
}

void *judgedSet(void *to, int value, size_t size)
{
    return copyOrSet(to, NULL, (uint8_t)value, size);
}
