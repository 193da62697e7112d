/* Each device's OMPT trace: what the tool has asked for, and the way of records into its buffers and back to it. */
#ifndef FERRY_READERS_OMPTBUFFERS_H
#define FERRY_READERS_OMPTBUFFERS_H

#include "image/library.h"
#include "readers/ompttypes.h"

typedef enum { TRACE_TARGET, TRACE_OPERATION, TRACE_KERNEL, TRACE_MAP, TRACE_KIND_COUNT } TraceKind;

/* The type that each kind's records get, or zero if they are not wanted. */
typedef union {
    uint8_t of[TRACE_KIND_COUNT];
    uint32_t any;
} RecordTypes;

typedef VECTOR(TraceRecord) TraceRecords;

/* By device number; atomic. Zero unless the trace has been started and is not paused. */
extern RecordTypes tracedTypes[MAX_DEVICES];

void chooseRecordType(int number, TraceKind kind, uint8_t type);
bool startTrace(int number, BufferRequest *request, BufferComplete *complete);
/* False if the trace has not been started. */
bool pauseTrace(int number, bool isPaused);
/* These return when the tool has had all records so far. From inside a buffer's callback, which they cannot wait for,
 * they return false. */
bool flushTrace(int number);
bool stopTrace(int number);

/* The records stay together, in their order. Takes over the arrays of map records, which come from malloc.
 * Returns the address at which the next ones will probably lie. */
uintptr_t publishRecords(int number, const TraceRecord *records, size_t count);

#endif
