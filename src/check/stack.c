#include "check/journal.h"
#include "support/loaded.h"

#include <execinfo.h>
#include <stdio.h>
#include <unistd.h>

static char programPath[NAME_BYTES];

void prepareStacks(void)
{
    void *frame;
    backtrace(&frame, 1); /* loads the unwinder */
    if (readlink("/proc/self/exe", programPath, sizeof programPath - 1) < 0)
        programPath[0] = '\0';
}

Frame frameAt(uintptr_t instruction)
{
    Frame frame = {.address = instruction};
    LoadedObject object;
    if (findLoadedObject(instruction, &object)) {
        /* Another process reads the frame, and /proc/self would be its own. */
        snprintf(frame.path, sizeof frame.path, "%s", object.isProgram ? programPath : object.path);
        frame.address -= object.bias;
    }
    return frame;
}

void captureStack(CallStack *stack, uintptr_t instruction)
{
    void *calls[2 * FRAME_LIMIT];
    int depth = backtrace(calls, COUNT_OF(calls)), first = 0;
    /* A caller is named by the last byte of its call, as the return address may be on the next line. */
    while (first < depth && (uintptr_t)calls[first] - instruction > 1)
        first++;
    stack->frames[0] = frameAt(instruction);
    for (int at = 1; at < FRAME_LIMIT; at++)
        stack->frames[at] = first + at < depth ? frameAt((uintptr_t)calls[first + at] - 1) : (Frame){0};
}
