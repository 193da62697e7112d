/* What kernels tell the host: Fortran's output, printf where the driver has none, and why a kernel stopped.
 *
 * Kernels write it straight to pinned host memory, because a GPU's own memory cannot be read once a kernel has
 * trapped. The counters that need atomic operations stay on the device. */
#ifndef FERRY_DEVICERTL_PRINTING_H
#define FERRY_DEVICERTL_PRINTING_H

#include <stdbool.h>
#include <stdint.h>

/* Variables of an image: a pointer to its KernelOutput, and a PrintBuffer if it prints or has a STOP statement. */
#define OUTPUT_NAME "__ferry_output"
#define PRINT_BUFFER_NAME "__ferry_printBuffer"
#define PRINT_BUFFER_BYTES (1 << 20)

typedef struct {
    uint64_t used; /* goes on rising when the buffer is full, so nothing fits after a record that did not */
    uint64_t lostStatements;
} PrintBuffer;

typedef enum { NOT_STOPPED, STOPPED_BY_FAILURE, STOPPED_WITH_CODE, STOPPED_WITH_TEXT, STOPPED_BY_EXIT } StopKind;

/* From the first thread that stops. Longer texts are cut short. */
typedef struct {
    uint32_t kind; /* written last */
    int32_t code;  /* the exit status, or a failure's line */
    bool isError, isQuiet;
    uint32_t length; /* of the text */
    char text[1024];
    char file[256];
} StopNote;

typedef struct {
    StopNote stop;
    uint64_t hasRecords;
    char records[]; /* PRINT_BUFFER_BYTES if there is a PrintBuffer, and zero where nothing was written */
} KernelOutput;

/* A printf call is one record. A Fortran statement has one for each call of the runtime, and the records of other
 * threads come between them. */
typedef enum {
    RECORD_PRINTF = 1, /* the format with its NUL, then eight bytes for a number or a `*`, and a string with its NUL */
    RECORD_LIST,       /* these three begin a statement: a StatementStart, the file with its NUL, and any format */
    RECORD_FORMATTED,
    RECORD_FLUSH,
    RECORD_ADVANCE, /* the text of a specifier */
    RECORD_DECIMAL,
    RECORD_DELIM,
    RECORD_ROUND,
    RECORD_SIGN,
    RECORD_SCALAR,
    RECORD_ARRAY,
    RECORD_END,
} RecordKind;

/* Its contents follow, and the next record is aligned like this one. */
typedef struct {
    _Alignas(8) uint32_t size; /* of the contents */
    uint8_t kind;
    uint8_t type;       /* of values, as an ElementType */
    bool isWhole;       /* a trap in another thread can end the writer anywhere */
    uint32_t statement; /* where its first record is */
    uint32_t count;     /* of values */
} Record;

typedef struct {
    int32_t unit;
    int32_t line;
} StatementStart;

static inline uint64_t sizeOfRecord(uint64_t contents)
{
    return sizeof(Record) + (contents + _Alignof(Record) - 1) / _Alignof(Record) * _Alignof(Record);
}

#endif
