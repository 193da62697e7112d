/* Turns one process's ledger into a report. */
#include "report/view/advice.h"
#include "report/view/view.h"
#include "tools/rank.h"
#include "tools/text.h"
#include "tools/variables.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The program may have scribbled on the ledger, or may still be running, so every reference is checked. */
typedef struct {
    const Ledger *ledger;
    size_t size;
    json_t *constructs; /* by fingerprint */
    json_t *variables;
    json_t *waste;
    json_t *hostRegions;
    json_t *process;
    json_t *keptAs; /* by variable; see Circumstances */
} Reader;

#define INTEGER(value) ((json_int_t)minSize(value, INT64_MAX))

static const void *recordAt(const Reader *reader, size_t offset, RecordType type, size_t size)
{
    if (offset < sizeof(Ledger) || offset % sizeof(uint64_t) || offset + size > reader->size)
        return NULL;
    const Record *record = (const Record *)((const char *)reader->ledger + offset);
    return record->type == type && record->size >= size && offset + record->size <= reader->size ? record : NULL;
}

#define RECORD_AT(reader, offset, Type, type) ((const Type *)recordAt(reader, offset, type, sizeof(Type)))

static const char *textAt(const Reader *reader, Ref ref)
{
    const TextRecord *record = RECORD_AT(reader, ref, TextRecord, RECORD_TEXT);
    return record && memchr(record->text, '\0', record->record.size - sizeof *record) ? record->text : NULL;
}

static const char *textOrEmpty(const Reader *reader, Ref ref)
{
    const char *text = textAt(reader, ref);
    return text ? text : "";
}

static json_t *lineOrNull(uint32_t line)
{
    return line ? json_integer(line) : json_null();
}

static void addTo(json_t *object, const char *field, uint64_t amount)
{
    json_object_set_new(object, field, json_integer(INTEGER((uint64_t)numberIn(object, field) + amount)));
}

typedef struct {
    char digits[17];
} Hex;

static Hex hexOf(uint64_t number)
{
    Hex hex;
    snprintf(hex.digits, sizeof hex.digits, "%016zx", number);
    return hex;
}

static json_t *constructAt(const Reader *reader, Ref ref)
{
    const RowRecord *row = RECORD_AT(reader, ref, RowRecord, RECORD_ROW);
    return row ? json_object_get(reader->constructs, hexOf(row->fingerprint).digits) : NULL;
}

static Directive directiveOf(const Reader *reader, const RowRecord *row)
{
    return (Directive){textAt(reader, row->place), textAt(reader, row->kernelName), textAt(reader, row->modulePath),
                       row->offset};
}

static json_t *packClean(const char *text)
{
    char *clean = text ? formatText("%s", text) : NULL;
    if (clean)
        cleanText(clean);
    json_t *packed = json_pack("s?", clean);
    free(clean);
    return packed;
}

static json_t *describePlace(const Reader *reader, const RowRecord *row)
{
    Directive directive = directiveOf(reader, row);
    Place place = findDirective(&directive);
    const char *function = place.file && isFortranFile(place.file) ? place.function : textAt(reader, row->function);
    return json_pack("{ss so so so ss}", "fingerprint", hexOf(row->fingerprint).digits, "file", packClean(place.file),
                     "line", lineOrNull(place.line), "function", packClean(function), "site",
                     textOrEmpty(reader, row->site));
}

static ItemName nameOfVariable(const Reader *reader, const VariableRecord *variable)
{
    const RowRecord *row = RECORD_AT(reader, variable->row, RowRecord, RECORD_ROW);
    const CluesRecord *clues = RECORD_AT(reader, variable->clues, CluesRecord, RECORD_CLUES);
    Directive directive = row ? directiveOf(reader, row) : (Directive){0};
    return findItemName(textAt(reader, variable->encodedName), clues ? &clues->clues : NULL, &directive);
}

static void readRow(Reader *reader, const RowRecord *row)
{
    json_t *construct = describePlace(reader, row);
    if (row->hostCount) {
        json_t *region = json_copy(construct);
        json_object_set_new(region, "reason", json_string(textOrEmpty(reader, row->hostReason)));
        addTo(region, "count", row->hostCount);
        json_array_append_new(reader->hostRegions, region);
    }
    if (!row->count) {
        json_decref(construct);
        return;
    }
    json_object_update_new(construct,
                           json_pack("{ss sI sI sI sI sI sI si si sI}", "kind", textOrEmpty(reader, row->kind), "count",
                                     INTEGER(row->count), "estimatedCount", INTEGER(row->estimatedCount), "kernelNs",
                                     INTEGER(row->kernelNs), "copyNs", INTEGER(row->copyNs), "overheadNs",
                                     INTEGER(row->overheadNs), "maxProcessNs",
                                     INTEGER(row->kernelNs + row->copyNs + row->overheadNs), "bytesToDevice", 0,
                                     "bytesFromDevice", 0, "bytesBetweenDevices", INTEGER(row->bytesBetween)));
    json_object_set_new(reader->constructs, hexOf(row->fingerprint).digits, construct);
    addTo(reader->process, "kernelNs", row->kernelNs);
    addTo(reader->process, "copyNs", row->copyNs);
    addTo(reader->process, "overheadNs", row->overheadNs);
    addTo(reader->process, "bytesBetweenDevices", row->bytesBetween);
    json_object_set_new(construct, "items", json_pack("s?", textAt(reader, row->items)));
    uint64_t unfinished = excessOver(row->count, row->finishedCount);
    addTo(reader->process, "unfinishedConstructs", unfinished);
    if (unfinished)
        json_array_append_new(json_object_get(reader->process, "unfinished"),
                              json_pack("{ss sI sI}", "construct", textIn(construct, "fingerprint"), "count",
                                        INTEGER(unfinished), "beginNs", INTEGER(row->latestBeginNs)));
}

static char *adviseOnFlow(const Reader *reader, const FlowRecord *flow, Cause cause)
{
    const json_t *construct = constructAt(reader, flow->row);
    const json_t *related = constructAt(reader, flow->waste[cause].relatedRow);
    char *place = related && related != construct ? labelOf(related) : NULL;
    bool returns = flow->tallies[TALLY_FROM].count > 0;
    bool copies = returns || flow->tallies[TALLY_TO].count || strcmp(textIn(construct, "kind"), "target") != 0;
    char *fix = adviseOn(
        cause, &(Circumstances){textIn(construct, "kind"), textOrEmpty(reader, flow->item), place, copies, returns,
                                json_string_value(json_object_get(reader->keptAs, hexOf(flow->variable).digits))});
    free(place);
    return fix;
}

/* It costs its share, by bytes, of the time that the construct spent on the variable. */
static void readWaste(Reader *reader, const FlowRecord *flow, Cause cause, const char *variable)
{
    static const char *const directions[TALLY_COUNT] = {[TALLY_TO] = "to-device", [TALLY_FROM] = "from-device"};
    const WasteKind *kind = &wasteKinds[cause];
    const Tally *tally = &flow->tallies[kind->tally];
    const json_t *construct = constructAt(reader, flow->row);
    uint64_t bytes = flow->waste[cause].bytes;
    uint64_t ns = shareOf(tally->ns, bytes, tally->bytes);
    char *fix = adviseOnFlow(reader, flow, cause);
    json_t *waste = json_pack("{ss ss sO sO sI sI sI ss? ss ss ss}", "kind", kind->kind, "variable", variable, "file",
                              json_object_get(construct, "file"), "line", json_object_get(construct, "line"), "bytes",
                              INTEGER(bytes), "count", INTEGER(flow->waste[cause].count), "timeNs", INTEGER(ns),
                              "direction", directions[kind->tally], "construct", textIn(construct, "fingerprint"),
                              "reason", kind->reason, "fix", fix);
    if (waste)
        mergeRow(reader->waste, "waste", waste);
    json_decref(waste);
    free(fix);
}

static void readFlow(Reader *reader, const FlowRecord *flow)
{
    json_t *construct = constructAt(reader, flow->row);
    const VariableRecord *variable = RECORD_AT(reader, flow->variable, VariableRecord, RECORD_VARIABLE);
    if (!construct || !variable)
        return;
    ItemName found = nameOfVariable(reader, variable);
    const char *name = found.variable ? found.variable : textOrEmpty(reader, variable->name);
    const Tally *to = &flow->tallies[TALLY_TO];
    const Tally *from = &flow->tallies[TALLY_FROM];
    const Tally *allocated = &flow->tallies[TALLY_ALLOCATED];
    addTo(construct, "bytesToDevice", to->bytes);
    addTo(construct, "bytesFromDevice", from->bytes);
    addTo(reader->process, "bytesToDevice", to->bytes);
    addTo(reader->process, "bytesFromDevice", from->bytes);
    json_t *row =
        json_pack("{ss ss? so sI sI sI sI sI sI sI}", "name", name, "file", found.file, "line", lineOrNull(found.line),
                  "bytesToDevice", INTEGER(to->bytes), "bytesFromDevice", INTEGER(from->bytes), "transfersToDevice",
                  INTEGER(to->count), "transfersFromDevice", INTEGER(from->count), "copyNs", INTEGER(to->ns + from->ns),
                  "allocations", INTEGER(allocated->count), "bytesAllocated", INTEGER(allocated->bytes));
    if (row && (to->count || from->count || allocated->count))
        mergeRow(reader->variables, "variables", row);
    json_decref(row);
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (flow->waste[cause].count)
            readWaste(reader, flow, cause, name);
}

static void readDevice(const Reader *reader, const DeviceRecord *device)
{
    json_array_append_new(json_object_get(reader->process, "devices"),
                          json_pack("{si ss sI sI}", "number", device->number, "name",
                                    textOrEmpty(reader, device->name), "peakBytes", INTEGER(device->peakBytes),
                                    "startupNs", INTEGER(device->startupNs)));
}

static void noteAdvisedMapType(const Reader *reader, const FlowRecord *flow)
{
    Hex variable = hexOf(flow->variable);
    bool isMappedAgain = flow->waste[CAUSE_MAPPED_AGAIN].count > 0;
    if (flow->waste[CAUSE_BOUNCED_BY_MAP].count || (isMappedAgain && flow->tallies[TALLY_FROM].count))
        json_object_set_new(reader->keptAs, variable.digits, json_string("tofrom"));
    else if (isMappedAgain && !json_object_get(reader->keptAs, variable.digits))
        json_object_set_new(reader->keptAs, variable.digits, json_string("to"));
}

static size_t nextRecord(const Reader *reader, size_t offset)
{
    const Record *record = (const Record *)((const char *)reader->ledger + offset);
    return offset + alignUp(maxSize(record->size, sizeof *record), sizeof(uint64_t));
}

/* Flows come second, because their advice names other rows and depends on other flows. */
static void readRecords(Reader *reader)
{
    for (size_t offset = sizeof(Ledger); offset + sizeof(Record) <= reader->size; offset = nextRecord(reader, offset)) {
        const RowRecord *row = RECORD_AT(reader, offset, RowRecord, RECORD_ROW);
        const FlowRecord *flow = RECORD_AT(reader, offset, FlowRecord, RECORD_FLOW);
        const DeviceRecord *device = RECORD_AT(reader, offset, DeviceRecord, RECORD_DEVICE);
        if (row)
            readRow(reader, row);
        else if (flow)
            noteAdvisedMapType(reader, flow);
        else if (device)
            readDevice(reader, device);
    }
    for (size_t offset = sizeof(Ledger); offset + sizeof(Record) <= reader->size; offset = nextRecord(reader, offset)) {
        const FlowRecord *flow = RECORD_AT(reader, offset, FlowRecord, RECORD_FLOW);
        if (flow)
            readFlow(reader, flow);
    }
}

static void readTimeline(const Reader *reader)
{
    const Ledger *ledger = reader->ledger;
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
            json_array_append_new(timeline,
                                  json_pack("{si si ss sI sI sI sI sI}", "device", slice->device, "queue", slice->lane,
                                            "construct", textIn(constructAt(reader, slice->row), "fingerprint"),
                                            "beginNs", INTEGER(slice->beginNs), "endNs", INTEGER(slice->endNs),
                                            "kernelNs", INTEGER(slice->kernelNs), "copyNs", INTEGER(slice->copyNs),
                                            "count", INTEGER(slice->count)));
    }
}

static json_t *describeProcess(const Reader *reader)
{
    const Ledger *ledger = reader->ledger;
    return json_pack("{ss so ss si sI sI si si si si si si si s[] ss s[] sI s[] s[]}", "program",
                     textOrEmpty(reader, ledger->program), "rank",
                     ledger->rank < 0 ? json_null() : json_integer(ledger->rank), "host",
                     textOrEmpty(reader, ledger->host), "pid", ledger->pid, "startUnixUs",
                     INTEGER(ledger->startUnixNs / 1000), "wallNs", INTEGER(ledger->latestNs), "kernelNs", 0, "copyNs",
                     0, "overheadNs", 0, "bytesToDevice", 0, "bytesFromDevice", 0, "bytesBetweenDevices", 0,
                     "unfinishedConstructs", 0, "unfinished", "ending", ledger->hasExited ? "exit" : "unknown",
                     "devices", "resolutionNs", INTEGER(ledger->resolutionNs), "timeline", "memory");
}

static json_t *convertLedger(const Ledger *ledger, size_t fileSize, bool wantsTimeline)
{
    json_t *report = createReport();
    Reader reader = {.ledger = ledger,
                     .size = minSize(ledger->size, fileSize),
                     .constructs = json_object(),
                     .variables = json_object(),
                     .waste = json_object(),
                     .keptAs = json_object(),
                     .hostRegions = json_object_get(report, "hostRegions")};
    reader.process = describeProcess(&reader);
    json_array_append_new(json_object_get(report, "processes"), reader.process);
    readRecords(&reader);
    if (wantsTimeline)
        readTimeline(&reader);
    setRows(report, "constructs", reader.constructs);
    setRows(report, "variables", reader.variables);
    setRows(report, "waste", reader.waste);
    json_decref(reader.keptAs);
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
