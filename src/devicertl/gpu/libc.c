/* Failing and tracing. */
#include "libc.h"

#include "print.h"
#include "state.h"

#ifdef __NVPTX__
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

REPLACEABLE _Noreturn void __assert_fail(const char *message, const char *file, unsigned line,
                                         const char *function UNUSED)
{
#ifdef __NVPTX__
    fenceSystem(); /* for what the thread has printed */
    __assertfail(message, file, line, function, 1);
    __builtin_trap();
#else
    stopWithNote((StopCause){STOPPED_BY_FAILURE, (int32_t)line, .text = message, strlen(message), file});
#endif
}

OUT_OF_LINE void failAt(const char *message, const char *file, unsigned line)
{
    __assert_fail(message, file ? file : "ferry", line, "device runtime");
}

OUT_OF_LINE void fail(const char *message)
{
    failAt(message, NULL, 0);
}

OUT_OF_LINE void traceCall(const char *function)
{
    printf("ferry: team %u, thread %u: %s\n", __gpu_block_id_x(), threadInBlock(), function);
}

REPLACEABLE void abort(void)
{
    fail("abort() was called");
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
