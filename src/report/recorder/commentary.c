#include "report/recorder/commentary.h"

#include "device/kernel.h"
#include "mapping/construct.h"
#include "report/recorder/contents.h"
#include "tools/rank.h"
#include "tools/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

/* What a line is about. */
typedef struct {
    const Device *device;
    const Row *row;
    uint64_t tag;
} Subject;

static Subject subjectOf(const Lane *lane)
{
    return (Subject){lane->device, lane->execution.row, lane->execution.tag};
}

/* In one write, so that the lines of threads and ranks stay whole. */
static PRINTF_LIKE(3) void printLine(Subject subject, const char *heading, const char *format, ...)
{
    char rank[32] = "";
    char place[32] = "Host";
    char offload[512] = "";
    char details[1024];
    if (session.ledger->rank != NO_RANK)
        snprintf(rank, sizeof rank, " [Rank %d]", session.ledger->rank);
    if (subject.device)
        snprintf(place, sizeof place, "Device %d", subject.device->number);
    if (subject.row)
        snprintf(offload, sizeof offload, " [Tag %zu] [%s]", subject.tag, textAt(subject.row->label));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(details, sizeof details, format, arguments);
    va_end(arguments);
    cleanText(details);
    fprintf(stderr, "[Offload]%s [%s]%s [%s] %s\n", rank, place, offload, heading, details);
}

void commentOnBeginning(const Lane *lane)
{
    const RowRecord *row = lane->execution.row->record;
    printLine(subjectOf(lane), "Begin", "%s%s%s", textAt(row->kind), row->function ? " in " : "",
              textAt(row->function));
}

void commentOnEnd(const Device *device, const Execution *execution)
{
    Subject subject = {device, execution->row, execution->tag};
    if (commentsOn(COMMENT_STAGES) && execution->construct && execution->construct->isNowait)
        printLine(subject, "State", "Signal that the task is complete");
    printLine(subject, "Host Time", "%.9f (seconds)",
              (double)excessOver(execution->endNs - execution->beginNs, execution->ownNs) / 1e9);
    printLine(subject, "Device Time", "%.9f (seconds)", (double)execution->kernelNs / 1e9);
    if (commentsOn(COMMENT_BYTES)) {
        printLine(subject, "Host->Device Data", "%zu (bytes)", execution->bytes[STEP_TO]);
        printLine(subject, "Device->Host Data", "%zu (bytes)", execution->bytes[STEP_FROM]);
    }
}

void commentOnFallback(const Row *row, uint64_t tag)
{
    printLine((Subject){NULL, row, tag}, "Begin", "target, on the host: %s", textAt(row->record->hostReason));
}

static void printVariable(Subject subject, const char *stage, const Event *event, const FlowRecord *flow)
{
    if (flow)
        printLine(subject, "State", "%s %s, %zu bytes", stage, textAt(flow->label), bytesOf(event));
    else
        printLine(subject, "State", "%s %zu bytes", stage, bytesOf(event));
}

static const char *nameOf(const Library *library)
{
    return *library->path ? library->path : program_invocation_name;
}

void commentOnStage(const Lane *lane, const Event *event, const FlowRecord *flow)
{
    static const char *const dataStages[EVENT_KIND_COUNT] = {[EVENT_MAP_CREATE] = "Create buffer for",
                                                             [EVENT_PRIVATE_CREATE] = "Create buffer for private",
                                                             [EVENT_USER_ALLOC] = "Create buffer of",
                                                             [EVENT_MAP_REMOVE] = "Destroy buffer for",
                                                             [EVENT_PRIVATE_REMOVE] = "Destroy buffer for private",
                                                             [EVENT_USER_FREE] = "Destroy buffer of",
                                                             [EVENT_MAP_RETAIN] = "Find present",
                                                             [EVENT_COPY_TO_DEVICE] = "Send",
                                                             [EVENT_COPY_FROM_DEVICE] = "Receive",
                                                             [EVENT_COPY_BETWEEN] = "Copy between devices",
                                                             [EVENT_FILL] = "Fill"};
    Subject subject = lane ? subjectOf(lane) : (Subject){event->device, NULL, 0};
    switch (event->kind) {
    case EVENT_REGISTER:
    case EVENT_UNREGISTER:
        printLine(subject, "State", "%s %s", event->kind == EVENT_REGISTER ? "Register" : "Unregister",
                  nameOf(event->library));
        break;
    case EVENT_DEVICE_START:
        printLine(subject, "State", "Initialise %s", event->device->info.name);
        break;
    case EVENT_IMAGE_LOAD:
        printLine(subject, "State", "Load the image of %s", nameOf(event->library));
        break;
    case EVENT_LAUNCH:
        printLine(subject, "State", "Compute %s", event->kernel->name);
        break;
    case EVENT_WAIT:
        printLine(subject, "State", "Wait for queue %u", event->queue->id);
        break;
    default:
        if (dataStages[event->kind])
            printVariable(subject, dataStages[event->kind], event, flow);
    }
}
