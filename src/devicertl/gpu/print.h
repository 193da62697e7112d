/* The kernel's half of printing.h. */
#ifndef FERRY_DEVICERTL_PRINT_H
#define FERRY_DEVICERTL_PRINT_H

#include "devicertl/printing.h"
#include "hardware.h"

#include <stdarg.h>

/* Null under another host runtime than Ferry. */
extern KernelOutput *__ferry_output;
extern PrintBuffer __ferry_printBuffer;

#if defined(__NVPTX__)
int vprintf(const char *format, va_list arguments);
#elif defined(__AMDGPU__)
uint64_t readDispatchId(void) __asm__("llvm.amdgcn.dispatch.id");
#endif

/* The host waits for a kernel that may print or reach a STOP, and must tell that from the image. So such code uses
 * something that the linker has to list for each kernel that can reach it; see dialect/externs.h. */
INLINE void markKernelAsPrinting(void)
{
#if defined(__NVPTX__)
    if (!__ferry_output)
        vprintf("ferry: a kernel's PRINT, WRITE and STOP need Ferry on the host too\n", NULL);
#elif defined(__AMDGPU__)
    __asm__ volatile("" : : "s"(readDispatchId()));
#endif
}

/* Null if the buffer is full. `first` is the statement's first record, or null for that one. */
Record *openRecord(RecordKind kind, const Record *first, size_t size) INTERNAL(openRecord);

INLINE char *contentsOfRecord(Record *record)
{
    return (char *)(record + 1);
}

INLINE void closeRecord(Record *record)
{
    fenceSystem();
    record->isWhole = true;
}

typedef struct {
    StopKind kind;
    int32_t code;
    bool isError, isQuiet;
    const char *text;
    size_t length;
    const char *file;
} StopCause;

/* Leaves a note for the host, and ends every thread of the kernel. */
_Noreturn void stopWithNote(StopCause cause) INTERNAL(stopWithNote);

/* Negative if the buffer is full. */
int recordPrint(const char *format, va_list arguments) INTERNAL(recordPrint);

#endif
