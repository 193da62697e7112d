/* Compares a kernel's accesses with the states of the bytes. */
#include "check/device/device.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { REPORTED_BITS = 10 };

static pthread_mutex_t reporting = PTHREAD_MUTEX_INITIALIZER;
/* Hashes of the faults of this launch, so that a loop does not report each round. */
static uintptr_t reported[1 << REPORTED_BITS];
static bool hasReported;

uintptr_t homeOf(uintptr_t address)
{
    if (isInGuardedView(address))
        return address;
    for (const Image *image = images; image; image = image->next)
        if (image->home && isWithin(address, image->variables))
            return image->home + (address - image->variables.begin);
    return 0;
}

uintptr_t deviceAddressOf(uintptr_t address)
{
    for (const Image *image = images; image; image = image->next)
        if (image->isNamedByHome && isWithin(address, image->variables))
            return homeOf(address);
    return address;
}

bool isImageCode(uintptr_t instruction)
{
    for (const Image *image = images; image; image = image->next)
        if (isWithin(instruction, image->code))
            return true;
    return false;
}

void forgetReportedFaults(void)
{
    if (hasReported)
        memset(reported, 0, sizeof reported);
    hasReported = false;
}

static void nameImages(CallStack *stack)
{
    for (Frame *frame = stack->frames; frame < stack->frames + FRAME_LIMIT; frame++)
        for (const Image *image = images; image; image = image->next)
            if (strcmp(frame->path, image->object.path) == 0)
                strncpy(frame->path, image->path, sizeof frame->path - 1);
}

void reportFault(uintptr_t address, ByteState state, bool isWrite, uintptr_t instruction)
{
    /* Buffers are over 1 MiB apart, so an instruction is reported once for each buffer that it misuses. */
    uintptr_t key = instruction * 8 + state + (address >> 20 << 40);
    uintptr_t *slot = &reported[hashAddress(key, REPORTED_BITS)];
    if (state == BYTE_UNWRITTEN || state == BYTE_OUTSIDE)
        CHANNEL->hasUsedPoison = true;
    if (LOAD(*slot) == key)
        return;
    pthread_mutex_lock(&reporting);
    Fault *fault = &CHANNEL->fault;
    fault->address = deviceAddressOf(address);
    fault->state = state;
    fault->isWild = !homeOf(address);
    fault->isWrite = isWrite;
    captureStack(&fault->stack, instruction);
    nameImages(&fault->stack);
    sendMessage(&CHANNEL->toProgram, TELL_FAULT);
    Message reply = receiveMessage(&CHANNEL->toDevice);
    if (reply == REPLY_RECORDED) {
        STORE(*slot, key);
        hasReported = true;
    }
    pthread_mutex_unlock(&reporting);
}

/* Before part of a word is written, after which its value would say too little. */
static void settleWord(uintptr_t home)
{
    if (isWordUntouched(home))
        return;
    uint8_t *states = viewOf(VIEW_STATES, home - home % sizeof POISON);
    for (size_t at = 0; at < sizeof POISON; at++)
        states[at] = states[at] == BYTE_UNWRITTEN ? BYTE_VALID : states[at];
}

/* A part of a word counts as written, unless the thread's trail shows that it is a copy of unwritten bytes. */
static void markPartOfWord(Range written, uintptr_t home, bool keepsCopies)
{
    for (uintptr_t address = written.begin; address < written.end; address++, home++) {
        settleWord(home);
        uint8_t *state = viewOf(VIEW_STATES, home);
        if (*state == BYTE_UNWRITTEN && !(keepsCopies && wasUnwrittenStoredIn((Range){address, address + 1})))
            *state = BYTE_VALID;
    }
}

/* Whole words keep the state BYTE_UNWRITTEN, and isWordUntouched tells whether they were copied from such bytes. */
static void markWritten(Range written, uintptr_t home)
{
    bool keepsCopies = !CHANNEL->hasUsedPoison;
    uintptr_t firstWord = minSize(alignUp(written.begin, sizeof POISON), written.end);
    uintptr_t endOfWords = maxSize(written.end - written.end % sizeof POISON, firstWord);
    markPartOfWord((Range){written.begin, firstWord}, home, keepsCopies);
    markPartOfWord((Range){endOfWords, written.end}, home + (endOfWords - written.begin), keepsCopies);
    uint8_t *states = viewOf(VIEW_STATES, home), highestKept = keepsCopies ? BYTE_UNWRITTEN : BYTE_VALID;
    for (size_t at = 0; at < sizeOf(written); at++)
        states[at] = states[at] > highestKept ? BYTE_VALID : states[at];
    if (keepsCopies && wasUnwrittenStoredIn(written))
        __atomic_fetch_or(flagsOf(home), PAGE_COPIED_UNWRITTEN, __ATOMIC_SEQ_CST);
}

void judgeAccess(const Access *access, uintptr_t instruction)
{
    uintptr_t begin = access->range.begin, home = homeOf(begin);
    size_t size = sizeOf(access->range);
    if (!home || !size)
        return;
    const uint8_t *states = viewOf(VIEW_STATES, home), *outside = memchr(states, BYTE_OUTSIDE, size);
    if (outside)
        reportFault(begin + (uintptr_t)(outside - states), BYTE_OUTSIDE, access->writes, instruction);
    const uint8_t *awaited = memchr(states, BYTE_AWAITED, size);
    if (awaited)
        reportFault(begin + (uintptr_t)(awaited - states), BYTE_AWAITED, access->writes, instruction);
    for (ByteState state = BYTE_STALE; access->reads && state <= BYTE_RESENT; state++) {
        uintptr_t stale = findStaleByte((Range){home, home + size}, state);
        if (stale)
            reportFault(begin + (stale - home), state, false, instruction);
    }
    if (access->writes)
        markWritten(access->range, home);
}
