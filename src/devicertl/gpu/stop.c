/* Ending a kernel with a note for the host; see printing.h. */
#include "print.h"

HOST_VISIBLE KernelOutput *__ferry_output;

static uint32_t stoppingThreads, isNoteWritten;

INLINE void writeNote(StopNote *note, const StopCause *cause)
{
    note->code = cause->code;
    note->isError = cause->isError;
    note->isQuiet = cause->isQuiet;
    uint32_t length = (uint32_t)smallerOf(cause->length, sizeof note->text - 1);
    note->length = length;
    for (size_t at = 0; at < length; at++)
        note->text[at] = cause->text[at];
    for (size_t at = 0; cause->file && cause->file[at] && at < sizeof note->file - 1; at++)
        note->file[at] = cause->file[at];
    fenceSystem();
    note->kind = cause->kind;
    fenceSystem();
}

/* A trap ends the writer too, so the others wait for it. The lanes meet first, lest it be one that they hold up. */
void stopWithNote(StopCause cause)
{
    uint64_t lanes = __gpu_lane_mask();
    fenceSystem();
    if (ATOMIC_ADD(stoppingThreads, 1, fenceDevice) == 0) {
        if (__ferry_output)
            writeNote(&__ferry_output->stop, &cause);
        ATOMIC_STORE(isNoteWritten, true, fenceDevice);
    }
    __gpu_sync_lane(lanes);
    while (!ATOMIC_LOAD(isNoteWritten, fenceDevice))
        __gpu_thread_suspend();
    trap();
}
