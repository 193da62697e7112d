/* A system call fails on a closed page instead of faulting, so the calls that take a buffer open it first. */
#include "check/tool/buffers.h"
#include "check/tool/host.h"

#include <aio.h>
#include <dlfcn.h>
#include <stdio.h>
#include <sys/uio.h>

typedef enum { OUTPUT, INPUT, EITHER } Direction;

/* How much a read will get is not known beforehand, so all of an input buffer counts as written. */
static void openRange(const void *buffer, size_t size, Direction direction, uintptr_t caller)
{
    Range range = {(uintptr_t)buffer, (uintptr_t)buffer + minSize(size, UINTPTR_MAX - (uintptr_t)buffer)};
    if (isInChecker || !mayHaveMarks(range))
        return;
    enterChecker();
    if (direction == OUTPUT)
        judgeHostAccess(&(Access){range, 0, true, false}, caller);
    openPermanently(range);
    clearMarks(range);
    leaveChecker();
}

static void openVector(const struct iovec *vector, size_t count, Direction direction, uintptr_t caller)
{
    for (size_t at = 0; vector && count <= UIO_MAXIOV && at < count; at++)
        openRange(vector[at].iov_base, vector[at].iov_len, direction, caller);
}

#define CALLER ((uintptr_t)__builtin_return_address(0) - 1)
#define BUFFER(size, direction) openRange(buffer, size, direction, CALLER)
#define VECTOR_OF(direction) openVector(vector, (size_t)count, direction, CALLER)
#define MESSAGE(direction) \
    openVector(message ? message->msg_iov : NULL, message ? message->msg_iovlen : 0, direction, CALLER)
#define REQUEST(direction) openRange((const void *)request->aio_buf, request->aio_nbytes, direction, CALLER)

/* Under a name of its own, as the headers have macros and transparent unions for some. */
#define WRAP(Result, name, parameters, arguments, preparation) \
    EXPORT Result wrapped_##name parameters __asm__(#name);    \
    Result wrapped_##name parameters                           \
    {                                                          \
        static Result(*next) parameters;                       \
        if (!LOAD(next))                                       \
            STORE(next, dlsym(RTLD_NEXT, #name));              \
        preparation;                                           \
        return next arguments;                                 \
    }

#define PLAIN(name, direction) \
    WRAP(ssize_t, name, (int file, void *buffer, size_t size), (file, buffer, size), BUFFER(size, direction))
/* For the calls that have one more argument, which is only passed on. */
#define LONGER(name, direction) \
    WRAP(ssize_t, name, (int file, void *buffer, size_t size, long a), (file, buffer, size, a), BUFFER(size, direction))
#define LONGEST(name, direction)                                                                                      \
    WRAP(ssize_t, name, (int file, void *buffer, size_t size, long a, long b, long c), (file, buffer, size, a, b, c), \
         BUFFER(size, direction))
#define VECTORED(name, direction)                                                                  \
    WRAP(ssize_t, name, (int file, const struct iovec *vector, int count, long a, long b, long c), \
         (file, vector, count, a, b, c), VECTOR_OF(direction))
#define STREAMED(name, direction)                                                                              \
    WRAP(size_t, name, (void *buffer, size_t size, size_t count, FILE *stream), (buffer, size, count, stream), \
         BUFFER(size *count, direction))
#define FORTIFIED_STREAM(name)                                                               \
    WRAP(size_t, name, (void *buffer, size_t room, size_t size, size_t count, FILE *stream), \
         (buffer, room, size, count, stream), BUFFER(size *count, INPUT))
#define ASYNCHRONOUS(name, direction) WRAP(int, name, (struct aiocb * request), (request), REQUEST(direction))

PLAIN(read, INPUT)
PLAIN(write, OUTPUT)
LONGER(__read_chk, INPUT)
LONGER(pread, INPUT)
LONGER(pread64, INPUT)
LONGER(pwrite, OUTPUT)
LONGER(pwrite64, OUTPUT)
LONGER(recv, INPUT)
LONGER(send, OUTPUT)
LONGEST(__pread_chk, INPUT)
LONGEST(__pread64_chk, INPUT)
LONGEST(__recv_chk, INPUT)
LONGEST(recvfrom, INPUT)
LONGEST(sendto, OUTPUT)
VECTORED(readv, INPUT)
VECTORED(preadv, INPUT)
VECTORED(preadv2, INPUT)
VECTORED(preadv64, INPUT)
VECTORED(preadv64v2, INPUT)
VECTORED(process_vm_readv, INPUT)
VECTORED(writev, OUTPUT)
VECTORED(pwritev, OUTPUT)
VECTORED(pwritev2, OUTPUT)
VECTORED(pwritev64, OUTPUT)
VECTORED(pwritev64v2, OUTPUT)
VECTORED(process_vm_writev, OUTPUT)
STREAMED(fread, INPUT)
STREAMED(fread_unlocked, INPUT)
STREAMED(fwrite, OUTPUT)
STREAMED(fwrite_unlocked, OUTPUT)
FORTIFIED_STREAM(__fread_chk)
FORTIFIED_STREAM(__fread_unlocked_chk)
ASYNCHRONOUS(aio_read, INPUT)
ASYNCHRONOUS(aio_read64, INPUT)
ASYNCHRONOUS(aio_write, OUTPUT)
ASYNCHRONOUS(aio_write64, OUTPUT)
WRAP(ssize_t, recvmsg, (int file, struct msghdr *message, int flags), (file, message, flags), MESSAGE(INPUT))
WRAP(ssize_t, sendmsg, (int file, struct msghdr *message, int flags), (file, message, flags), MESSAGE(OUTPUT))
WRAP(ssize_t, getrandom, (void *buffer, size_t size, unsigned flags), (buffer, size, flags), BUFFER(size, INPUT))

/* Any argument may be an address, so the rest of each section that one points into is opened. */
static void openArguments(const long *arguments, size_t count)
{
    for (const long *argument = arguments; argument < arguments + count; argument++) {
        uintptr_t address = (uintptr_t)*argument;
        if (isInChecker || !mayHaveMarks((Range){address, address + 1}))
            continue;
        enterChecker();
        const Buffer *buffer = findBufferOfHost(address);
        size_t size = buffer ? buffer->host.end - address : 0;
        leaveChecker();
        openRange((const void *)address, size, EITHER, 0);
    }
}

WRAP(long, syscall, (long number, long a, long b, long c, long d, long e, long f), (number, a, b, c, d, e, f),
     openArguments((long[]){a, b, c, d, e, f}, 6))
