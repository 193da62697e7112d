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
            if (strcmp(frame->path, image->loadedAs) == 0)
                strncpy(frame->path, image->path, sizeof frame->path - 1);
}

void reportFault(uintptr_t address, ByteState state, bool isWrite, uintptr_t instruction)
{
    /* Buffers are over 1 MiB apart, so an instruction is reported once for each buffer that it misuses. */
    uintptr_t key = instruction * 8 + state + (address >> 20 << 40);
    uintptr_t *slot = &reported[hashAddress(key, REPORTED_BITS)];
    if (LOAD(*slot) == key)
        return;
    pthread_mutex_lock(&reporting);
    Fault *fault = &CHANNEL->fault;
    fault->address = address;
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

static bool holdsPoison(uintptr_t home, size_t size)
{
    for (uintptr_t at = home; at < home + size; at++)
        if (*viewOf(VIEW_OPEN, at) != poisonAt(at))
            return false;
    return true;
}

/* An unwatched write does not update the states, so a state is believed only if the bytes bear it out. */
static void judgeRead(const Access *read, uintptr_t home, uintptr_t instruction)
{
    const uint8_t *states = viewOf(VIEW_STATES, home);
    uint8_t flags = *flagsOf(home) | *flagsOf(home + sizeOf(read->range) - 1);
    uintptr_t unwritten = findValueInState(read, states, BYTE_UNWRITTEN);
    if (unwritten && (read->unit >= 4 || !(flags & PAGE_EVER_UNWATCHED)) &&
        holdsPoison(home + (unwritten - read->range.begin), read->unit))
        reportFault(unwritten, BYTE_UNWRITTEN, false, instruction);
    for (ByteState state = BYTE_STALE; state <= BYTE_RESENT && !(flags & PAGE_UNWATCHED); state++) {
        const uint8_t *found = memchr(states, state, sizeOf(read->range));
        uintptr_t at = found ? (uintptr_t)(found - states) : 0;
        if (found && *viewOf(VIEW_OPEN, home + at) == *viewOf(VIEW_SNAPSHOT, home + at))
            reportFault(read->range.begin + at, state, false, instruction);
    }
}

void judgeAccess(const Access *access, uintptr_t instruction)
{
    uintptr_t home = homeOf(access->range.begin);
    size_t size = sizeOf(access->range);
    if (!home || !size)
        return;
    uint8_t *states = viewOf(VIEW_STATES, home);
    const uint8_t *outside = memchr(states, BYTE_OUTSIDE, size);
    if (outside)
        reportFault(access->range.begin + (uintptr_t)(outside - states), BYTE_OUTSIDE, access->writes, instruction);
    if (access->reads)
        judgeRead(access, home, instruction);
    for (size_t at = 0; access->writes && at < size; at++)
        if (states[at] > BYTE_VALID)
            states[at] = BYTE_VALID;
}
