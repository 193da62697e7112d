/* How the program talks to its device process. One request is under way at a time. Its fields lie in
 * shared memory, and a socket carries one byte to say whose turn it is. */
#ifndef FERRY_CHECK_CHANNEL_H
#define FERRY_CHECK_CHANNEL_H

#include "check/journal.h"
#include "check/shared.h"
#include "ferry/plugin.h"

#include <errno.h>
#include <sched.h>
#include <sys/socket.h>

/* The descriptors that the device process starts with. */
enum { SOCKET_DESCRIPTOR = 3, MEMORY_DESCRIPTOR = 4 };

typedef enum {
    MESSAGE_HUNG_UP,
    /* Requests, with their fields and, after the colon, those of the answer. */
    ASK_LOAD_LIBRARY, /* text */
    ASK_LOAD_IMAGE,   /* number, text: handle, range of its variables */
    ASK_SHARE,        /* handle, address that is to be the home of its variables */
    ASK_FIND_GLOBAL,  /* handle, text: range */
    ASK_FIND_KERNEL,  /* handle, text: handle */
    ASK_START,        /* handle, settings, words */
    ASK_STOP,         /* handle */
    ASK_UNLOAD,       /* handle */
    ASK_LAUNCH,       /* handle, launch, words, number of the device */
    ASK_COPY,         /* copy */
    ASK_FILL,         /* range, number */
    /* Answers. */
    TELL_DONE,    /* status, and text if it failed */
    TELL_FAULT,   /* fault; the program replies, and the request goes on */
    TELL_EXITED,  /* number: a kernel has called exit with it */
    TELL_CRASHED, /* number: of the signal */
    /* Replies to a fault. */
    REPLY_RECORDED,
    REPLY_HARMLESS,
} Message;

typedef struct {
    uintptr_t address; /* of the first bad byte */
    ByteState state;
    bool isWild; /* it is not device memory at all */
    bool isWrite;
    CallStack stack;
} Fault;

enum { CLOSING_LIMIT = 64, TEXT_LIMIT = 1 << 16, WORD_LIMIT = 1 << 24 };

typedef struct {
    cpu_set_t processors;

    /* These go with every request. The device process first closes these pages again, or all if the list overflowed. */
    size_t closingCount;
    Range closing[CLOSING_LIMIT];
    /* How many accesses a kernel may have watched one by one, for each reason that makes a page suspect. The other
     * two come back: how many were watched, and how many pages were opened when the allowance ran out. */
    int64_t accessAllowance;
    uint64_t watchedAccesses;
    uint64_t unwatchedPages;

    void *handle;
    int number;
    uintptr_t address;
    Range range;
    FerryCopy copy;
    FerryLaunch launch;
    FerryModuleSettings settings;
    FerryStatus status;
    Fault fault;
    char text[TEXT_LIMIT];
    uint64_t words[WORD_LIMIT];
} Channel;

#define CHANNEL ((Channel *)viewOf(VIEW_PAGES, GUARDED_BEGIN + VIEW_BYTES / 2))

static inline void sendMessage(int socket, Message message)
{
    uint8_t byte = (uint8_t)message;
    while (send(socket, &byte, 1, MSG_NOSIGNAL) < 0 && errno == EINTR)
        ;
}

static inline Message receiveMessage(int socket)
{
    uint8_t byte = MESSAGE_HUNG_UP;
    /* NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): callers lock in order to take turns */
    while (recv(socket, &byte, 1, 0) < 0 && errno == EINTR)
        ;
    return (Message)byte;
}

#endif
