/* How the program talks to its device process. One request is under way at a time. All of it lies in shared memory,
 * since a program may close any descriptor. */
#ifndef FERRY_CHECK_CHANNEL_H
#define FERRY_CHECK_CHANNEL_H

#include "check/journal.h"
#include "check/shared.h"
#include "check/trace.h"
#include "ferry/plugin.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

/* The descriptors that the device process starts with. It closes the first once it holds Channel.whileAlive. */
enum { STARTUP_DESCRIPTOR = 3, MEMORY_DESCRIPTOR = 4 };

typedef enum {
    /* Requests, with their fields and, after the colon, those of the answer. */
    ASK_LOAD_LIBRARY,   /* text */
    ASK_LOAD_IMAGE,     /* number, text: handle, range of its variables */
    ASK_LOAD_HOST_CODE, /* number, hostCode, text: handle, range that needs a home, address of its first segment */
    ASK_SHARE,          /* handle, address that is to be the home of that range */
    ASK_FIND_FUNCTION,  /* handle, address on the host: handle */
    ASK_FIND_GLOBAL,    /* handle, text: range */
    ASK_FIND_KERNEL,    /* handle, text: handle */
    ASK_START,          /* handle, settings, words */
    ASK_STOP,           /* handle */
    ASK_UNLOAD,         /* handle */
    ASK_LAUNCH,         /* handle, launch, words, teams, number of the device */
    ASK_COPY,           /* copy */
    ASK_FILL,           /* range, number */
    /* Answers. */
    TELL_DONE,    /* status, and text if it failed */
    TELL_FAULT,   /* fault; the program replies, and the request goes on */
    TELL_EXITED,  /* number: a kernel has called exit with it */
    TELL_CRASHED, /* number: of the signal */
    TELL_NOTHING, /* stands for the answer of a process that has died */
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
    sem_t isPosted;
    Message message;
    unsigned misses, skippedPolls; /* the receiver's; see pollBriefly */
} Mailbox;

/* What the host has given omp_set_num_teams and omp_set_teams_thread_limit, or zero. */
typedef struct {
    int count;
    int threadLimit;
} TeamsSettings;

typedef struct {
    Mailbox toDevice, toProgram;
    pthread_mutex_t whileAlive; /* robust, so the program can tell when the device process, its holder, has died */
    cpu_set_t processors;
    clockid_t deviceClock; /* of that process's processor time */

    /* These go with every request. The device process first closes these pages again, or all if the list overflowed. */
    size_t closingCount;
    Range closing[CLOSING_LIMIT];
    /* How many accesses a kernel may have watched one by one, for each reason that makes a page suspect. The other
     * two come back: how many were watched, and how many pages were opened when the allowance ran out. */
    int64_t accessAllowance;
    uint64_t watchedAccesses;
    uint64_t unwatchedPages;
    /* From then on, what kernels write counts as written, so that one bug is not found again in all that it leads to.
     */
    bool hasUsedPoison;

    void *handle;
    int number;
    uintptr_t address;
    Range range;
    FerryHostCode hostCode; /* its path is the text, which is empty for the program */
    FerryCopy copy;
    FerryLaunch launch;
    TeamsSettings teams;
    FerryModuleSettings settings;
    int deviceCount;
    FerryStatus status;
    Fault fault;
    char text[TEXT_LIMIT];
    uint64_t words[WORD_LIMIT];
    Trace trace;
} Channel;

#define CHANNEL ((Channel *)viewOf(VIEW_PAGES, GUARDED_BEGIN + VIEW_BYTES / 2))

/* Code that is not position-independent has the same addresses in both processes. The program must be able to tell the
 * device's variables from its own, so it knows those by their homes. */
static inline bool isAtHostAddresses(const FerryHostCode *code, uintptr_t firstSegment)
{
    return firstSegment == code->begin;
}

static inline void sendMessage(Mailbox *mailbox, Message message)
{
    mailbox->message = message;
    sem_post(&mailbox->isPosted);
}

/* To sleep and be woken takes many times longer than a short kernel. But polling is a waste if the sender is slow or
 * has no processor, so each miss in a row doubles the number of waits that go without. Returns whether it took a
 * message. */
static inline bool pollBriefly(Mailbox *mailbox)
{
    enum { CYCLES = 100000, MOST_MISSES = 8 };
    if (mailbox->skippedPolls) {
        mailbox->skippedPolls--;
        return false;
    }
    for (uint64_t start = __builtin_ia32_rdtsc(); __builtin_ia32_rdtsc() - start < CYCLES; __builtin_ia32_pause()) {
        if (sem_trywait(&mailbox->isPosted) == 0) {
            mailbox->misses = 0;
            return true;
        }
    }
    mailbox->skippedPolls = (1U << mailbox->misses) - 1;
    mailbox->misses += mailbox->misses < MOST_MISSES;
    return false;
}

static inline Message receiveMessage(Mailbox *mailbox)
{
    if (pollBriefly(mailbox))
        return mailbox->message;
    /* NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): callers lock in order to take turns */
    while (sem_wait(&mailbox->isPosted) != 0)
        ;
    return mailbox->message;
}

#endif
