#include "runtime/varargs.h"

#include "devicertl/conversions.h"
#include "devicertl/cpu/replay.h"

#include <string.h>

void appendBytes(Bytes *bytes, const void *more, size_t size)
{
    RESERVE(*bytes, bytes->count + size + 1);
    memcpy(bytes->at + bytes->count, more, size);
    bytes->count += size;
    bytes->at[bytes->count] = '\0';
}

static void appendString(Bytes *bytes, const char *string)
{
    appendBytes(bytes, string, strlen(string) + 1);
}

static void expectArgument(PrintfCall *call, ArgumentKind kind, bool isPacked, uint64_t *end)
{
    uint8_t size = kind == TAKES_INT ? sizeof(int32_t) : sizeof(uint64_t);
    size_t offset = isPacked ? *end : divideUp(*end, size) * size;
    *PUSH(call->arguments) = (VariableArgument){offset, size, kind == TAKES_STRING};
    *end = offset + size;
}

Status beginPrintf(PrintfCall *call, Bytes *format, bool isPacked, uint64_t *argumentBytes)
{
    *argumentBytes = 0;
    Conversion found;
    for (const char *text = format->at; findConversion(text, &found); text = found.end) {
        /* A GPU's long double is a double. */
        if (found.end[-1] == 'L') {
            format->at[found.end - 1 - format->at] = 'l';
            findConversion(text, &found);
        }
        if (found.kind == TAKES_NOTHING && found.end[-1] != '%')
            return fail(FERRY_UNSUPPORTED, "its printf has the conversion %.*s, which is not supported",
                        (int)(found.end - found.begin), found.begin);
        for (unsigned star = 0; star < found.stars; star++)
            expectArgument(call, TAKES_INT, isPacked, argumentBytes);
        if (found.kind != TAKES_NOTHING)
            expectArgument(call, found.kind, isPacked, argumentBytes);
    }
    appendBytes(&call->record, &(Record){0}, sizeof(Record));
    appendString(&call->record, format->at);
    return FERRY_OK;
}

static uint64_t recordUpToString(PrintfCall *call)
{
    for (; call->recorded < call->arguments.count; call->recorded++) {
        const VariableArgument *argument = &call->arguments.at[call->recorded];
        uint64_t word = 0;
        if (argument->offset + argument->size <= call->values.count)
            memcpy(&word, call->values.at + argument->offset, argument->size);
        if (!argument->isString)
            appendBytes(&call->record, &word, sizeof word);
        else if (!word)
            appendString(&call->record, "(null)");
        else
            return word;
    }
    return 0;
}

uint64_t addArguments(PrintfCall *call, const Bytes *values)
{
    appendBytes(&call->values, values->at, values->count);
    return recordUpToString(call);
}

uint64_t addString(PrintfCall *call, const Bytes *string)
{
    /* A lane that has sent all of its strings sends empty messages while the others go on. */
    if (call->recorded == call->arguments.count)
        return 0;
    appendString(&call->record, string->at);
    call->recorded++;
    return recordUpToString(call);
}

int finishPrintf(PrintfCall *call, FILE *stream)
{
    Record *record = (Record *)call->record.at;
    record->size = (uint32_t)(call->record.count - sizeof *record);
    char *text;
    size_t length;
    FILE *buffer = open_memstream(&text, &length);
    if (!buffer)
        return EOF;
    replayPrintf(buffer, record);
    fclose(buffer);
    size_t written = fwrite(text, 1, length, stream);
    free(text);
    return written == length ? (int)length : EOF;
}

void forgetPrintf(PrintfCall *call)
{
    free(call->record.at);
    free(call->values.at);
    free(call->arguments.at);
}
