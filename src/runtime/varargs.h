/* One printf of a kernel, whose format, arguments and strings reach the host in that order. They are put together as
 * a record of Ferry's own device runtime (devicertl/printing.h), and printed like one. */
#ifndef FERRY_RUNTIME_VARARGS_H
#define FERRY_RUNTIME_VARARGS_H

#include "support/memory.h"
#include "support/status.h"

#include <stdio.h>

typedef VECTOR(char) Bytes;

/* Afterwards `bytes->at` is not null, and a zero follows the contents. */
void appendBytes(Bytes *bytes, const void *more, size_t size);

typedef struct {
    size_t offset; /* among the kernel's variable arguments */
    uint8_t size;
    bool isString;
} VariableArgument;

/* All zeros at first. */
typedef struct {
    Bytes record;
    Bytes values;
    VECTOR(VariableArgument) arguments;
    size_t recorded; /* how many of them */
} PrintfCall;

/* Gives the size of the format's arguments. Fails for a conversion whose argument is unknown. */
Status beginPrintf(PrintfCall *call, Bytes *format, bool isPacked, uint64_t *argumentBytes);
/* These give the device address of the next string that is needed, or zero if there is none. */
uint64_t addArguments(PrintfCall *call, const Bytes *values);
uint64_t addString(PrintfCall *call, const Bytes *string);
/* Gives printf's result. */
int finishPrintf(PrintfCall *call, FILE *stream);
void forgetPrintf(PrintfCall *call);

#endif
