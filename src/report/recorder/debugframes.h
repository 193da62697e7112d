/* Unwinds by the frame descriptions in a file's debugging information. flang leaves a procedure that cannot throw out
 * of the loaded unwind tables, so the C library's unwinder stops there. The caller holds the session's lock. */
#ifndef FERRY_REPORT_DEBUGFRAMES_H
#define FERRY_REPORT_DEBUGFRAMES_H

#include "support/base.h"

enum { DWARF_FRAME_POINTER = 6, DWARF_STACK_POINTER = 7, DWARF_RETURN_ADDRESS = 16 };

/* A function of the calling thread's stack, as it will be once its call has returned. */
typedef struct {
    uintptr_t returnAddress; /* zero beyond the outermost */
    uintptr_t stackPointer;
    uintptr_t framePointer;
} StackFrame;

/* Replaces the frame by its caller's. False if no description says how. */
bool stepToCaller(StackFrame *frame);

#endif
