/* The accesses of one kernel, which the device process records while the program looks for a missing wait. */
#ifndef FERRY_CHECK_TRACE_H
#define FERRY_CHECK_TRACE_H

#include "support/base.h"

typedef enum { TRACE_READ, TRACE_WIDE_READ, TRACE_ATOMIC, TRACE_WRITE, TRACE_KIND_COUNT } TraceKind;

typedef struct {
    uintptr_t address;
    uint32_t size;
    TraceKind kind;
} TracedAccess;

enum { TRACE_LIMIT = 1 << 20 };

typedef struct {
    size_t limit;      /* zero unless the kernel is traced */
    size_t count;      /* may run beyond the limit */
    int64_t allowance; /* once that many are recorded, only each page's first read and first write are */
    TracedAccess accesses[TRACE_LIMIT];
} Trace;

static inline bool isWriting(TraceKind kind)
{
    return kind >= TRACE_ATOMIC;
}

#endif
