/* The kernel's half of printing.h. */
#ifndef FERRY_DEVICERTL_PRINT_H
#define FERRY_DEVICERTL_PRINT_H

#include "devicertl/printing.h"
#include "hardware.h"

#include <stdarg.h>

/* Null under another host runtime than Ferry. */
extern KernelOutput *__ferry_output;
extern PrintBuffer __ferry_printBuffer;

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
