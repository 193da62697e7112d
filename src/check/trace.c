#include "check/journal.h"
#include "support/loaded.h"

#include <execinfo.h>
#include <stdio.h>
#include <unistd.h>

static char programPath[NAME_BYTES];

void primeTraces(void)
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

void captureTrace(Trace *trace, uintptr_t instruction)
{
    void *stack[2 * FRAME_LIMIT];
    int depth = backtrace(stack, COUNT_OF(stack)), first = 0;
    /* A caller is named by the last byte of its call, as the return address may be on the next line. */
    while (first < depth && (uintptr_t)stack[first] - instruction > 1)
        first++;
    trace->frames[0] = frameAt(instruction);
    for (int at = 1; at < FRAME_LIMIT; at++)
        trace->frames[at] = first + at < depth ? frameAt((uintptr_t)stack[first + at] - 1) : (Frame){0};
}
