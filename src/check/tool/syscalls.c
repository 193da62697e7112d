/* A system call fails on a closed page instead of faulting, so the C library's functions that hand the program's memory
 * to one have stand-ins, which open it first. */
#include "check/tool/buffers.h"
#include "check/tool/host.h"

#include <aio.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>

/* How much a read will get is not known beforehand, so all of its buffer counts as written. */
void openForSystem(Range host, SystemUse use, uintptr_t caller)
{
    if (isInChecker || !mayHaveMarks(host))
        return;
    enterChecker();
    if (use == SYSTEM_READS)
        judgeHostAccess(&(Access){host, true, false}, caller);
    openPermanently(host);
    clearMarks(host);
    leaveChecker();
}

static Range rangeAt(uintptr_t address, size_t size)
{
    return (Range){address, address + minSize(size, UINTPTR_MAX - address)};
}

static void openRange(const void *buffer, size_t size, SystemUse use, uintptr_t caller)
{
    openForSystem(rangeAt((uintptr_t)buffer, size), use, caller);
}

/* Only heap blocks and globals have closed pages, and an object ends with its block at the latest. */
void openArguments(const long *arguments, size_t count, size_t reach)
{
    for (size_t at = 0; at < count; at++) {
        Range object = rangeAt((uintptr_t)arguments[at], reach);
        if (isInChecker || !mayHaveMarks(object))
            continue;
        enterChecker();
        object = overlapOf(object, findHostBlock(object.begin).range);
        leaveChecker();
        openForSystem(object, SYSTEM_WRITES, 0);
    }
}

/* For memory that system calls will use later on. What shares its first and last page may become stale meanwhile. */
static void openForGood(const void *buffer, size_t size)
{
    if (!buffer || !size || isInChecker)
        return;
    openRange(buffer, size, SYSTEM_WRITES, 0);
    enterChecker();
    neverClose((uintptr_t)buffer);
    neverClose((uintptr_t)buffer + size - 1);
    leaveChecker();
}

static void openVector(const struct iovec *vector, size_t count, SystemUse use, uintptr_t caller)
{
    for (size_t at = 0; vector && count <= UIO_MAXIOV && at < count; at++)
        openRange(vector[at].iov_base, vector[at].iov_len, use, caller);
}

static void openMessages(const struct mmsghdr *messages, size_t count, SystemUse use, uintptr_t caller)
{
    for (size_t at = 0; messages && at < count; at++)
        openVector(messages[at].msg_hdr.msg_iov, messages[at].msg_hdr.msg_iovlen, use, caller);
}

#define BUFFER(size, use) openRange(buffer, size, use, CALLER)
#define VECTOR_OF(use) openVector(vector, (size_t)count, use, CALLER)
#define MESSAGE(use) openVector(message ? message->msg_iov : NULL, message ? message->msg_iovlen : 0, use, CALLER)
#define REQUEST(use) openRange((const void *)request->aio_buf, request->aio_nbytes, use, CALLER)

/* Under a name of its own, as the headers have macros and transparent unions for some. */
#define WRAP(Result, name, parameters, arguments, preparation) \
    EXPORT Result wrapped_##name parameters __asm__(#name);    \
    Result wrapped_##name parameters                           \
    {                                                          \
        Result(*next) parameters = HIDDEN_ADDRESS(#name);      \
        preparation;                                           \
        return next arguments;                                 \
    }

/* First the calls that move data, whose extent is known. */
#define PLAIN(name, use) \
    WRAP(ssize_t, name, (int file, void *buffer, size_t size), (file, buffer, size), BUFFER(size, use))
/* For the calls that have one more argument, which is only passed on. */
#define LONGER(name, use) \
    WRAP(ssize_t, name, (int file, void *buffer, size_t size, long a), (file, buffer, size, a), BUFFER(size, use))
#define LONGEST(name, use)                                                                                            \
    WRAP(ssize_t, name, (int file, void *buffer, size_t size, long a, long b, long c), (file, buffer, size, a, b, c), \
         BUFFER(size, use))
#define VECTORED(name, use)                                                                        \
    WRAP(ssize_t, name, (int file, const struct iovec *vector, int count, long a, long b, long c), \
         (file, vector, count, a, b, c), VECTOR_OF(use))
#define STREAMED(name, use)                                                                                    \
    WRAP(size_t, name, (void *buffer, size_t size, size_t count, FILE *stream), (buffer, size, count, stream), \
         BUFFER(size *count, use))
#define FORTIFIED_STREAM(name)                                                               \
    WRAP(size_t, name, (void *buffer, size_t room, size_t size, size_t count, FILE *stream), \
         (buffer, room, size, count, stream), BUFFER(size *count, SYSTEM_WRITES))
#define ASYNCHRONOUS(name, use) WRAP(int, name, (struct aiocb * request), (request), REQUEST(use))

PLAIN(read, SYSTEM_WRITES)
PLAIN(write, SYSTEM_READS)
LONGER(__read_chk, SYSTEM_WRITES)
LONGER(pread, SYSTEM_WRITES)
LONGER(pread64, SYSTEM_WRITES)
LONGER(pwrite, SYSTEM_READS)
LONGER(pwrite64, SYSTEM_READS)
LONGER(recv, SYSTEM_WRITES)
LONGER(send, SYSTEM_READS)
LONGEST(__pread_chk, SYSTEM_WRITES)
LONGEST(__pread64_chk, SYSTEM_WRITES)
LONGEST(__recv_chk, SYSTEM_WRITES)
LONGEST(recvfrom, SYSTEM_WRITES)
LONGEST(sendto, SYSTEM_READS)
VECTORED(readv, SYSTEM_WRITES)
VECTORED(preadv, SYSTEM_WRITES)
VECTORED(preadv2, SYSTEM_WRITES)
VECTORED(preadv64, SYSTEM_WRITES)
VECTORED(preadv64v2, SYSTEM_WRITES)
VECTORED(process_vm_readv, SYSTEM_WRITES)
VECTORED(writev, SYSTEM_READS)
VECTORED(pwritev, SYSTEM_READS)
VECTORED(pwritev2, SYSTEM_READS)
VECTORED(pwritev64, SYSTEM_READS)
VECTORED(pwritev64v2, SYSTEM_READS)
VECTORED(process_vm_writev, SYSTEM_READS)
STREAMED(fread, SYSTEM_WRITES)
STREAMED(fread_unlocked, SYSTEM_WRITES)
STREAMED(fwrite, SYSTEM_READS)
STREAMED(fwrite_unlocked, SYSTEM_READS)
FORTIFIED_STREAM(__fread_chk)
FORTIFIED_STREAM(__fread_unlocked_chk)
ASYNCHRONOUS(aio_read, SYSTEM_WRITES)
ASYNCHRONOUS(aio_read64, SYSTEM_WRITES)
ASYNCHRONOUS(aio_write, SYSTEM_READS)
ASYNCHRONOUS(aio_write64, SYSTEM_READS)
WRAP(ssize_t, recvmsg, (int file, struct msghdr *message, int flags), (file, message, flags), MESSAGE(SYSTEM_WRITES))
WRAP(ssize_t, sendmsg, (int file, struct msghdr *message, int flags), (file, message, flags), MESSAGE(SYSTEM_READS))
WRAP(ssize_t, getrandom, (void *buffer, size_t size, unsigned flags), (buffer, size, flags),
     BUFFER(size, SYSTEM_WRITES))
WRAP(int, recvmmsg, (int file, struct mmsghdr *messages, unsigned count, int flags, void *timeout),
     (file, messages, count, flags, timeout), openMessages(messages, count, SYSTEM_WRITES, CALLER))
WRAP(int, sendmmsg, (int file, struct mmsghdr *messages, unsigned count, int flags), (file, messages, count, flags),
     openMessages(messages, count, SYSTEM_READS, CALLER))

/* These keep the memory for later. */
WRAP(int, setvbuf, (FILE * stream, char *buffer, int mode, size_t size), (stream, buffer, mode, size),
     openForGood(buffer, size))
WRAP(int, setbuffer, (FILE * stream, char *buffer, size_t size), (stream, buffer, size), openForGood(buffer, size))
WRAP(int, setbuf, (FILE * stream, char *buffer), (stream, buffer), openForGood(buffer, BUFSIZ))
WRAP(int, sigaltstack, (const stack_t *stack, stack_t *previous), (stack, previous),
     openForGood(stack && !(stack->ss_flags & SS_DISABLE) ? stack->ss_sp : NULL, stack ? stack->ss_size : 0))
WRAP(int, pthread_attr_setstack, (void *attributes, void *stack, size_t size), (attributes, stack, size),
     openForGood(stack, size))

/* The rest pass on their first `count` arguments, any of which may be an address. None has more than six, nor one that
 * is not an integer or a pointer. */
#define OPENS_WITHIN(reach, name, count)                                                   \
    WRAP(long, name, (long a, long b, long c, long d, long e, long f), (a, b, c, d, e, f), \
         openArguments((long[]){a, b, c, d, e, f}, count, reach))
#define OPENS(name, count) OPENS_WITHIN(SMALL_OBJECT_BYTES, name, count)
#define OPENS_LARGE(name, count) OPENS_WITHIN(PTRDIFF_MAX, name, count)
#include "check/tool/syscalls.h"

WRAP(long, syscall, (long number, long a, long b, long c, long d, long e, long f), (number, a, b, c, d, e, f),
     openArguments((long[]){a, b, c, d, e, f}, 6, PTRDIFF_MAX))
