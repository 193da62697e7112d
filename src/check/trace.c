#include "check/journal.h"

#include <execinfo.h>
#include <link.h>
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

static int locateInObject(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    Frame *frame = context;
    uintptr_t address = frame->address - object->dlpi_addr;
    for (size_t at = 0; at < object->dlpi_phnum; at++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[at];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz) {
            snprintf(frame->path, sizeof frame->path, "%s", *object->dlpi_name ? object->dlpi_name : programPath);
            frame->address = address;
            return 1;
        }
    }
    return 0;
}

Frame frameAt(uintptr_t instruction)
{
    Frame frame = {.address = instruction};
    dl_iterate_phdr(locateInObject, &frame);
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
