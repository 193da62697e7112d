/* A preload that fails the TEST_FAILED_ALLOCATION-th host allocation that one of Ferry's libraries asks for. */
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static bool isRefused(void *caller)
{
    static _Atomic long count;
    Dl_info info;
    if (!dladdr(caller, &info) || !(strstr(info.dli_fname, "/libomptarget") || strstr(info.dli_fname, "/libferry-")))
        return false;
    const char *chosen = getenv("TEST_FAILED_ALLOCATION");
    if (!chosen || ++count != strtol(chosen, NULL, 10))
        return false;
    static const char note[] = "allocation refused\n";
    if (write(STDERR_FILENO, note, sizeof note - 1) < 0)
        abort();
    errno = ENOMEM;
    return true;
}

#define UNLESS_REFUSED(allocation) (isRefused(__builtin_return_address(0)) ? NULL : (allocation))

void *malloc(size_t size)
{
    return UNLESS_REFUSED(__libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    return UNLESS_REFUSED(__libc_calloc(count, size));
}

void *realloc(void *block, size_t size)
{
    return UNLESS_REFUSED(__libc_realloc(block, size));
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return UNLESS_REFUSED(__libc_memalign(alignment, size));
}
