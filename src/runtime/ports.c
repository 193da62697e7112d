#include "runtime/ports.h"

#include "runtime/varargs.h"

#include <string.h>

/* What the kernel sends next. From AWAITS_TEXT on that is a message: its length in bytes, and then the bytes, running
 * on through as many packets as the longest of the lanes' messages needs. */
typedef enum { AWAITS_LAST_WORD, AWAITS_TEXT, AWAITS_FORMAT, AWAITS_ARGUMENTS, AWAITS_STRING } Stage;

typedef struct {
    FILE *stream;
    Bytes message;
    size_t missingBytes; /* of the message */
    PrintfCall printf;
} Lane;

typedef struct Call {
    uint32_t kind;
    Stage stage;
    bool isInMessage;
    Lane lanes[MOST_LANES];
} Call;

#define FOR_EACH_LANE(at, port)                                                                                  \
    for (uint64_t at##Rest = (port)->header->activeLanes, at; at##Rest && (at = __builtin_ctzl(at##Rest), true); \
         at##Rest &= at##Rest - 1)

void forgetCall(Port *port)
{
    for (size_t at = 0; port->call && at < MOST_LANES; at++) {
        free(port->call->lanes[at].message.at);
        forgetPrintf(&port->call->lanes[at].printf);
    }
    free(port->call);
    port->call = NULL;
}

/* True once every lane's message is whole. */
static bool gatherMessages(Port *port)
{
    Call *call = port->call;
    bool isFirst = !call->isInMessage;
    call->isInMessage = false;
    FOR_EACH_LANE (at, port) {
        Lane *lane = &call->lanes[at];
        const Packet *packet = &port->packets[at];
        if (isFirst) {
            lane->message.count = 0;
            lane->missingBytes = packet->words[0];
        }
        size_t skipped = isFirst ? sizeof packet->words[0] : 0;
        size_t size = minSize(lane->missingBytes, sizeof *packet - skipped);
        appendBytes(&lane->message, (const char *)packet + skipped, size);
        lane->missingBytes -= size;
        call->isInMessage |= lane->missingBytes > 0;
    }
    return !call->isInMessage;
}

static void writeTexts(Port *port)
{
    FOR_EACH_LANE (at, port) {
        Lane *lane = &port->call->lanes[at];
        if (port->call->kind == CALL_WRITE_LINE)
            appendBytes(&lane->message, "\n", 1);
        port->packets[at].words[0] = fwrite(lane->message.at, 1, lane->message.count, lane->stream);
    }
    forgetCall(port);
}

static Status askForArguments(Port *port)
{
    Call *call = port->call;
    FOR_EACH_LANE (at, port)
        TRY(beginPrintf(&call->lanes[at].printf, &call->lanes[at].message, call->kind >= CALL_PACKED_PRINTF_OUTPUT,
                        &port->packets[at].words[0]));
    call->stage = AWAITS_ARGUMENTS;
    return FERRY_OK;
}

/* A reply's second word asks for the string at that address. When no lane is asked, the first is printf's result. */
static void continuePrintf(Port *port)
{
    Call *call = port->call;
    bool needsString = false;
    FOR_EACH_LANE (at, port) {
        Lane *lane = &call->lanes[at];
        port->packets[at].words[1] = call->stage == AWAITS_ARGUMENTS ? addArguments(&lane->printf, &lane->message)
                                                                     : addString(&lane->printf, &lane->message);
        needsString |= port->packets[at].words[1] != 0;
    }
    call->stage = AWAITS_STRING;
    if (needsString)
        return;
    FOR_EACH_LANE (at, port)
        port->packets[at].words[0] = (uint64_t)finishPrintf(&call->lanes[at].printf, call->lanes[at].stream);
    forgetCall(port);
}

/* The program's exit handlers do not run: they could wait for the kernel, which never finishes. */
static _Noreturn void endProgram(const Port *port)
{
    fflush(stdout);
    if (port->call->kind == CALL_ABORT)
        abort();
    exitAtOnce((int)port->packets[__builtin_ctzl(port->header->activeLanes)].words[0]);
}

static Status continueCall(Port *port)
{
    Stage stage = port->call->stage;
    if (stage == AWAITS_LAST_WORD)
        endProgram(port);
    if (!gatherMessages(port))
        return FERRY_OK;
    if (stage == AWAITS_FORMAT)
        return askForArguments(port);
    if (stage == AWAITS_TEXT)
        writeTexts(port);
    else
        continuePrintf(port);
    return FERRY_OK;
}

static void openCall(Port *port, Stage stage)
{
    port->call = allocZeroed(1, sizeof(Call));
    port->call->kind = port->header->call - C_LIBRARY_CALLS;
    port->call->stage = stage;
}

/* Without a stream, the first packet holds a FILE pointer that the host gave the kernel, and the message follows. */
static Status beginOutput(Port *port, Stage stage, FILE *stream)
{
    openCall(port, stage);
    FOR_EACH_LANE (at, port) {
        port->call->lanes[at].stream = stream ? stream : (FILE *)port->packets[at].words[0];
        if (!port->call->lanes[at].stream)
            return fail(FERRY_FAILED, "it wrote to a null stream");
    }
    return stream ? continueCall(port) : FERRY_OK;
}

/* The GPU's own standard streams have a mark in the low two bits. */
static int flushStream(uint64_t stream)
{
    return fflush(stream % 4 ? NULL : (FILE *)stream);
}

static COLD Status failUnservedCall(uint32_t call)
{
    const char *name = nameOfUnservedCall(call);
    if (name)
        fail(FERRY_UNSUPPORTED, "it called %s, which Ferry does not carry out for kernels", name);
    else
        fail(FERRY_UNSUPPORTED, "it made call %#x to the host, which is not one of the C library's", call);
    return addAdvice(FERRY_UNSUPPORTED, "kernels can print, allocate, abort and exit; do the rest on the host");
}

Status takeTurn(Port *port)
{
    if (port->call)
        return continueCall(port);
    switch (port->header->call - C_LIBRARY_CALLS) {
    case CALL_NOTHING:
        return FERRY_OK;
    case CALL_EXIT:
    case CALL_ABORT:
        openCall(port, AWAITS_LAST_WORD);
        return FERRY_OK;
    case CALL_WRITE_OUTPUT:
    case CALL_WRITE_LINE:
        return beginOutput(port, AWAITS_TEXT, stdout);
    case CALL_WRITE_ERROR:
        return beginOutput(port, AWAITS_TEXT, stderr);
    case CALL_WRITE_STREAM:
        return beginOutput(port, AWAITS_TEXT, NULL);
    case CALL_PRINTF_OUTPUT:
    case CALL_PACKED_PRINTF_OUTPUT:
        return beginOutput(port, AWAITS_FORMAT, stdout);
    case CALL_PRINTF_ERROR:
    case CALL_PACKED_PRINTF_ERROR:
        return beginOutput(port, AWAITS_FORMAT, stderr);
    case CALL_PRINTF_STREAM:
    case CALL_PACKED_PRINTF_STREAM:
        return beginOutput(port, AWAITS_FORMAT, NULL);
    case CALL_FLUSH:
        FOR_EACH_LANE (at, port)
            port->packets[at].words[0] = (uint64_t)flushStream(port->packets[at].words[0]);
        return FERRY_OK;
    case CALL_MALLOC:
        FOR_EACH_LANE (at, port)
            TRY(allocForKernel(port->heap, port->packets[at].words[0], &port->packets[at].words[0]));
        return FERRY_OK;
    case CALL_FREE:
        FOR_EACH_LANE (at, port)
            TRY(freeForKernel(port->heap, port->packets[at].words[0]));
        return FERRY_OK;
    default:
        return failUnservedCall(port->header->call);
    }
}
