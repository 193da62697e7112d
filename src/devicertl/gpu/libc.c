/* Failing, tracing, and the small parts of the C and C++ libraries that offloaded code leans on. */
#include "libc.h"

#include "state.h"

/* A program or a real C library may bring its own. */
#define REPLACEABLE __attribute__((weak))

#ifdef __NVPTX__
int vprintf(const char *format, __builtin_va_list arguments);
void __assertfail(const char *message, const char *file, unsigned line, const char *function, size_t characterSize);

/* clang calls vprintf itself; this serves everyone else. */
REPLACEABLE int printf(const char *format, ...)
{
    __builtin_va_list arguments;
    __builtin_va_start(arguments, format);
    int result = vprintf(format, arguments);
    __builtin_va_end(arguments);
    return result;
}
#else
/* Printing costs every launch a look at its buffer, so only the program's own calls link it in. */
REPLACEABLE int printf(const char *format, ...);
#endif

REPLACEABLE _Noreturn void __assert_fail(const char *message, const char *file, unsigned line, const char *function)
{
#ifdef __NVPTX__
    __assertfail(message, file, line, function, 1);
#else
    if (printf)
        printf("%s:%u: %s: failed: %s\n", file, line, function, message);
#endif
    __builtin_trap();
}

OUT_OF_LINE void fail(const char *message)
{
    __assert_fail(message, "ferry", 0, "device runtime");
}

OUT_OF_LINE void traceCall(const char *function)
{
    printf("ferry: team %u, thread %u: %s\n", __gpu_block_id_x(), threadInBlock(), function);
}

REPLACEABLE void abort(void)
{
    fail("abort() was called");
}

REPLACEABLE void __cxa_pure_virtual(void)
{
    fail("a pure virtual function was called");
}

/* The `error` directive. A severity of 2 is fatal. */
void __kmpc_error(LOCATION, int32_t severity, const char *message)
{
    message = message ? message : "an error directive was reached";
    if (severity == 2)
        fail(message);
    if (printf)
        printf("warning: %s\n", message);
}

REPLACEABLE int memcmp(const void *left, const void *right, size_t size)
{
    for (const unsigned char *a = left, *b = right; size > 0; a++, b++, size--)
        if (*a != *b)
            return *a - *b;
    return 0;
}

REPLACEABLE size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

REPLACEABLE int strcmp(const char *left, const char *right)
{
    return memcmp(left, right, smallerOf(strlen(left), strlen(right)) + 1);
}
