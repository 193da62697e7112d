/* Turns one process's ledger into a report. */
#include "report/view/convert.h"
#include "report/view/view.h"
#include "tools/wording.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Recording *run;
    json_t *constructs; /* by fingerprint */
    json_t *variables;
    json_t *hostRegions;
    json_t *process;
} Reader;

static const char *textOrEmpty(const Reader *reader, Ref ref)
{
    const char *text = textAt(reader->run, ref);
    return text ? text : "";
}

static void addTo(json_t *object, const char *field, uint64_t amount)
{
    json_object_set_new(object, field, json_integer(INTEGER((uint64_t)numberIn(object, field) + amount)));
}

/* The ledger has a row for each stack, and the report one for each fingerprint. */
static json_t *findOrAddRow(const Reader *reader, json_t *rows, const Row *row)
{
    const Place *place = &row->shownPlace;
    if (!json_object_get(rows, row->fingerprint))
        json_object_set_new(rows, row->fingerprint,
                            json_pack("{ss ss? so ss? ss}", "fingerprint", row->fingerprint, "file",
                                      keepClean(place->file), "line", lineOrNull(place->line), "function",
                                      keepClean(place->function), "site", textOrEmpty(reader, row->record->site)));
    return json_object_get(rows, row->fingerprint);
}

static void addToBoth(const Reader *reader, json_t *construct, const char *field, uint64_t amount)
{
    addTo(construct, field, amount);
    addTo(reader->process, field, amount);
}

static void readRow(const Reader *reader, const Row *row)
{
    const RowRecord *record = row->record;
    if (record->hostCount) {
        json_t *region = findOrAddRow(reader, reader->hostRegions, row);
        json_object_set_new(region, "reason", json_string(textOrEmpty(reader, record->hostReason)));
        addTo(region, "count", record->hostCount);
    }
    if (!record->count)
        return;
    json_t *construct = findOrAddRow(reader, reader->constructs, row);
    json_object_update_new(construct,
                           json_pack("{ss ss? ss*}", "kind", row->kind, "items", textAt(reader->run, record->items),
                                     "library", keepClean(row->library)));
    addTo(construct, "count", record->count);
    addTo(construct, "estimatedCount", record->estimatedCount);
    addToBoth(reader, construct, "kernelNs", record->kernelNs);
    addToBoth(reader, construct, "copyNs", record->copyNs);
    addToBoth(reader, construct, "overheadNs", record->overheadNs);
    addTo(construct, "maxProcessNs", record->kernelNs + record->copyNs + record->overheadNs);
    addTo(construct, "bytesToDevice", 0);
    addTo(construct, "bytesFromDevice", 0);
    addToBoth(reader, construct, "bytesBetweenDevices", record->bytesBetween);
    uint64_t unfinished = excessOver(record->count, record->finishedCount);
    addTo(reader->process, "unfinishedConstructs", unfinished);
    if (unfinished)
        json_array_append_new(json_object_get(reader->process, "unfinished"),
                              json_pack("{ss sI sI}", "construct", row->fingerprint, "count", INTEGER(unfinished),
                                        "beginNs", INTEGER(record->latestBeginNs)));
}

static void readFlow(const Reader *reader, const Flow *flow)
{
    json_t *construct = json_object_get(reader->constructs, flow->row->fingerprint);
    const Tally *to = &flow->record->tallies[TALLY_TO];
    const Tally *from = &flow->record->tallies[TALLY_FROM];
    const Tally *allocated = &flow->record->tallies[TALLY_ALLOCATED];
    if (!construct || !(to->count || from->count || allocated->count))
        return;
    addToBoth(reader, construct, "bytesToDevice", to->bytes);
    addToBoth(reader, construct, "bytesFromDevice", from->bytes);
    if (flow->record->isTemporary)
        return;
    /* With gfortran, a clause's name comes as it is written, and an implicit one in lower case. */
    bool ignoresCase = flow->name.item && flow->row->place.file && isFortranFile(flow->row->place.file);
    json_t *row = json_pack(
        "{ss ss? so sI sI sI sI sI sI sI}", "name", ignoresCase ? inLowerCase(flow->variable) : flow->variable, "file",
        keepClean(flow->name.file), "line", lineOrNull(flow->name.line), "bytesToDevice", INTEGER(to->bytes),
        "bytesFromDevice", INTEGER(from->bytes), "transfersToDevice", INTEGER(to->count), "transfersFromDevice",
        INTEGER(from->count), "copyNs", INTEGER(to->ns + from->ns), "allocations", INTEGER(allocated->count),
        "bytesAllocated", INTEGER(allocated->bytes));
    mergeRow(reader->variables, "variables", row);
    json_decref(row);
}

static void readDevice(const Reader *reader, const DeviceRecord *device)
{
    json_array_append_new(json_object_get(reader->process, "devices"),
                          json_pack("{si ss sI sI}", "number", device->number, "name",
                                    textOrEmpty(reader, device->name), "peakBytes", INTEGER(device->peakBytes),
                                    "startupNs", INTEGER(device->startupNs)));
}

static const char *fingerprintAt(const Reader *reader, Ref ref)
{
    const Row *row = rowAt(reader->run, ref);
    return row ? row->fingerprint : "";
}

static void readTimeline(const Reader *reader)
{
    const Ledger *ledger = reader->run->ledger;
    json_t *timeline = json_object_get(reader->process, "timeline");
    json_t *memory = json_object_get(reader->process, "memory");
    const Slice *end = ledger->slices + minSize(ledger->sliceCount, SLICE_CAPACITY);
    for (const Slice *slice = ledger->slices; slice < end; slice++) {
        if (slice->lane == MEMORY_LANE)
            json_array_append_new(memory,
                                  json_pack("{si sI sI sI sI}", "device", slice->device, "beginNs",
                                            INTEGER(slice->beginNs), "endNs", INTEGER(slice->endNs), "peakBytes",
                                            INTEGER(slice->peakBytes), "bytes", INTEGER(slice->lastBytes)));
        else
            json_array_append_new(
                timeline, json_pack("{si si ss sI sI sI sI sI}", "device", slice->device, "queue", slice->lane,
                                    "construct", fingerprintAt(reader, slice->row), "beginNs", INTEGER(slice->beginNs),
                                    "endNs", INTEGER(slice->endNs), "kernelNs", INTEGER(slice->kernelNs), "copyNs",
                                    INTEGER(slice->copyNs), "count", INTEGER(slice->count)));
    }
}

static json_t *describeProcess(const Reader *reader)
{
    const Ledger *ledger = reader->run->ledger;
    json_t *process = json_pack(
        "{ss so ss si sI sI si si si si si si si s[] ss s[] sI s[] s[]}", "program",
        textOrEmpty(reader, ledger->program), "rank", ledger->rank < 0 ? json_null() : json_integer(ledger->rank),
        "host", textOrEmpty(reader, ledger->host), "pid", ledger->pid, "startUnixUs",
        INTEGER(ledger->startUnixNs / 1000), "wallNs", INTEGER(ledger->latestNs), "kernelNs", 0, "copyNs", 0,
        "overheadNs", 0, "bytesToDevice", 0, "bytesFromDevice", 0, "bytesBetweenDevices", 0, "unfinishedConstructs", 0,
        "unfinished", "ending", ledger->hasExited ? "exit" : "unknown", "devices", "resolutionNs",
        INTEGER(ledger->resolutionNs), "timeline", "memory");
    if (ledger->whyLibgomp)
        setText(process, "leftToLibgomp", formatText("%s", textOrEmpty(reader, ledger->whyLibgomp)));
    return process;
}

static json_t *convertLedger(const Ledger *ledger, size_t fileSize, bool wantsTimeline)
{
    json_t *report = createReport();
    Reader reader = {readRecording(ledger, fileSize), json_object(), json_object(), json_object(), NULL};
    reader.process = describeProcess(&reader);
    json_array_append_new(json_object_get(report, "processes"), reader.process);
    addTo(reader.process, "avoidableWaits", ledger->avoidableWaits);
    addTo(reader.process, "aheadSavingNs", ledger->aheadSavingNs);
    FOR_EACH (device, reader.run->devices)
        readDevice(&reader, *device);
    FOR_EACH (row, reader.run->rows)
        readRow(&reader, row);
    FOR_EACH (flow, reader.run->flows)
        readFlow(&reader, flow);
    if (wantsTimeline)
        readTimeline(&reader);
    setRows(report, "constructs", reader.constructs);
    setRows(report, "variables", reader.variables);
    setRows(report, "hostRegions", reader.hostRegions);
    addAdviceTo(report, reader.run);
    return report;
}

json_t *readLedger(const char *path, bool wantsTimeline)
{
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || fstat(file, &status) != 0)
        err(EXIT_FAILURE, "cannot read %s", path);
    size_t size = (size_t)status.st_size;
    Ledger *ledger = size >= sizeof *ledger ? mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0) : NULL;
    if (ledger == MAP_FAILED)
        err(EXIT_FAILURE, "cannot read %s", path);
    close(file);
    if (!ledger)
        return NULL;
    json_t *report = ledger->magic == LEDGER_MAGIC ? convertLedger(ledger, size, wantsTimeline) : NULL;
    munmap(ledger, size);
    return report;
}
