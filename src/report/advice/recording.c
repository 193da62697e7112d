#include "report/advice/recording.h"

#include "report/advice/clauses.h"
#include "report/advice/inlining.h"
#include "report/advice/symbols.h"
#include "support/elf.h"
#include "tools/wording.h"

static const void *recordAt(const Recording *run, size_t offset, RecordType type, size_t size)
{
    if (offset < sizeof(Ledger) || offset % sizeof(uint64_t) || offset + size > run->size)
        return NULL;
    const Record *record = (const Record *)((const char *)run->ledger + offset);
    return record->type == type && record->size >= size && offset + record->size <= run->size ? record : NULL;
}

#define RECORD_AT(run, offset, Type, type) ((const Type *)recordAt(run, offset, type, sizeof(Type)))

const char *textAt(const Recording *run, Ref ref)
{
    const TextRecord *record = RECORD_AT(run, ref, TextRecord, RECORD_TEXT);
    return record && memchr(record->text, '\0', record->record.size - sizeof *record) ? keepClean(record->text) : NULL;
}

/* Rows and flows both begin with their record, and are in the ledger's order. */
static int compareWithRecord(const void *record, const void *element)
{
    return compareAddresses((uintptr_t)record, (uintptr_t)*(const void *const *)element);
}

#define FIND_BY_RECORD(run, ref, vector)                                                                             \
    ((vector).count ? bsearch((const char *)(run)->ledger + (ref), (vector).at, (vector).count, sizeof *(vector).at, \
                              compareWithRecord)                                                                     \
                    : NULL)

Row *rowAt(const Recording *run, Ref ref)
{
    return FIND_BY_RECORD(run, ref, run->rows);
}

static const Places *placesOfCall(const Recording *run, FileAddress call)
{
    const char *path = textAt(run, call.modulePath);
    Places **places = (Places **)keptValue("call %zx %s", call.offset, path ? path : "");
    if (!*places) {
        *places = KEEP_NEW(Places);
        **places = findPlaces(path, call.offset);
    }
    if ((*places)->count)
        searchModuleToo(path);
    return *places;
}

static void addCalls(Stack *stack, const Places *calls)
{
    for (size_t at = calls->count; at-- > 0;)
        *PUSH(*stack) = calls->at[at];
}

const Stack *stackOf(const Recording *run, Row *row)
{
    if (row->stack.count)
        return &row->stack;
    const StackRecord *record = RECORD_AT(run, row->record->stack, StackRecord, RECORD_STACK);
    size_t depth = record ? minSize(record->depth, STACK_LIMIT) : 0;
    const Pragma *pragma = row->record->isFromGcc ? pragmaOfRow(row) : NULL;
    DirectiveLines lines = {row->place, pragma ? pragma->end->line : row->place.line};
    Places inlined;
    bool isKnown =
        depth && findInlinedCalls(textAt(run, record->calls->modulePath), record->calls->offset, lines, &inlined);
    /* A library without lines has no inlined calls to miss. */
    bool hasNoLines = depth && !row->place.file;
    for (size_t at = depth; (isKnown || hasNoLines) && at-- > 1;)
        addCalls(&row->stack, placesOfCall(run, record->calls[at]));
    if (isKnown)
        addCalls(&row->stack, &inlined);
    row->hasPartialStack = !isKnown || !record->isWhole;
    placesOfCall(run, row->record->call); /* so that its module is searched */
    *PUSH(row->stack) = row->place;
    return &row->stack;
}

static bool belongsToKnownLibrary(const char *file)
{
    return isSystemFile(file) || strncmp(basename(file), "Kokkos_", strlen("Kokkos_")) == 0 || strstr(file, "/RAJA/");
}

static bool shareDirectory(const char *first, const char *second)
{
    size_t length = (size_t)(basename(first) - first);
    return length == (size_t)(basename(second) - second) && strncmp(first, second, length) == 0;
}

static bool isUsersSource(const char *file)
{
    return !isHeaderFile(file) && !belongsToKnownLibrary(file);
}

/* A template in a header is a library's if it lies elsewhere than its user, or takes a lambda. */
static void showAtUsersCall(const Recording *run, Row *row, const char *symbol)
{
    if (row->place.file ? isUsersSource(row->place.file) : !row->isRoutine)
        return;
    const Stack *stack = stackOf(run, row);
    const Place *call = &stack->at[stack->count - 1];
    while (call > stack->at && !(call->file && isUsersSource(call->file)))
        call--;
    if (!call->file || !isUsersSource(call->file))
        return;
    const char *file = row->place.file;
    bool isTemplate = strchr(symbol, '<');
    bool takesLambda = strstr(symbol, "lambda") || strstr(symbol, "$_");
    if (file && !belongsToKnownLibrary(file) && !takesLambda && !(isTemplate && !shareDirectory(file, call->file)))
        return;
    const char *inner = row->shownPlace.function ? row->shownPlace.function : "a function";
    const char *called = call[1].function ? call[1].function : inner;
    row->library = file ? keepText("%s at %s:%u", inner, basename(file), row->place.line) : inner;
    row->shownPlace = *call;
    called = lastIdentifier(keepText("%.*s", (int)strcspn(called, "<"), called));
    row->shownPlace.function =
        keepText("%s in %s", *called ? called : inner, call->function ? call->function : "a region");
    const char *caller = keepText("%s:%u", basename(call->file), call->line);
    row->fingerprint = keepText("%016zx", hashText(caller, hashText(row->fingerprint, 0)));
}

static void addRow(Recording *run, const RowRecord *record)
{
    const char *kind = textAt(run, record->kind);
    Row *row = PUSH(run->rows);
    *row = (Row){.record = record,
                 .kind = kind ? kind : "",
                 .isRoutine = record->isRoutine,
                 .fingerprint = keepText("%016zx", record->fingerprint),
                 .directive = {textAt(run, record->place), textAt(run, record->kernelName),
                               textAt(run, record->call.modulePath), record->call.offset}};
    Place **known = (Place **)keptValue("directive %s %zx %s", row->fingerprint, record->call.offset,
                                        row->directive.modulePath ? row->directive.modulePath : "");
    if (!*known) {
        *known = KEEP_NEW(Place);
        **known = findDirective(&row->directive);
    }
    row->shownPlace = row->place = **known;
    /* The recorder has demangled a C++ symbol, which tells the instances of a template apart. */
    const char *symbol = textAt(run, record->function);
    if (symbol && !(row->place.file && isFortranFile(row->place.file)))
        row->shownPlace.function = wordFunction(symbol);
    /* Unrolling and inlining make many calls of one in the source. */
    if (row->isRoutine && row->place.file)
        row->fingerprint = keepText("%016zx", hashText(keepText("%s %s:%u:%u", row->kind, basename(row->place.file),
                                                                row->place.line, row->place.column),
                                                       hashText(row->place.function ? row->place.function : "", 0)));
    showAtUsersCall(run, row, symbol ? symbol : "");
}

typedef struct {
    uint64_t offset;
    const char *name;
} SymbolSearch;

static void nameIfItHoldsOffset(void *context, const ElfSymbol *symbol)
{
    SymbolSearch *search = context;
    if (symbol->type == STT_OBJECT && search->offset - symbol->address < symbol->size && !strchr(symbol->name, '.'))
        search->name = keepClean(wordItem(symbol->name, false));
}

/* The symbol table names static variables even without -g. */
static const char *nameStaticData(const Recording *run, FileAddress data)
{
    SymbolSearch search = {data.offset, NULL};
    const char *path = textAt(run, data.modulePath);
    if (path)
        forEachSymbolInFile(path, nameIfItHoldsOffset, &search);
    return search.name && strncmp(search.name, "_Z", 2) != 0 ? search.name : NULL;
}

static void addFlow(Recording *run, const FlowRecord *record)
{
    Flow flow = {.record = record, .row = rowAt(run, record->row)};
    if (!flow.row)
        return;
    const CluesRecord *clues = RECORD_AT(run, record->clues, CluesRecord, RECORD_CLUES);
    const Flow *mapper = FIND_BY_RECORD(run, record->mappedBy, run->flows);
    flow.name = findItemName(textAt(run, record->name), clues ? &clues->clues : NULL, &flow.row->directive);
    flow.name.file = locateSource(&flow.row->directive, flow.name.file);
    flow.variable = keepClean(flow.name.variable);
    if (!flow.variable && mapper) {
        flow.variable = mapper->variable;
        flow.name = (ItemName){.file = mapper->name.file, .line = mapper->name.line};
    }
    if (!flow.variable && (flow.row->isRoutine || !flow.row->place.file))
        flow.variable = nameStaticData(run, record->staticData);
    if (!flow.variable)
        flow.variable = textAt(run, record->label) ? textAt(run, record->label) : "";
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        Amount found = record->waste[cause];
        Amount presumed = found.count && !record->refutedCount ? record->presumedWaste[cause] : (Amount){0};
        flow.waste[cause] = (Amount){found.count + presumed.count, found.bytes + presumed.bytes};
    }
    *PUSH(run->flows) = flow;
}

static size_t nextRecord(const Recording *run, size_t offset)
{
    const Record *record = (const Record *)((const char *)run->ledger + offset);
    return offset + alignUp(maxSize(record->size, sizeof *record), sizeof(uint64_t));
}

#define FOR_EACH_RECORD(offset, run) \
    for (size_t offset = sizeof(Ledger); offset + sizeof(Record) <= (run)->size; offset = nextRecord(run, offset))

/* Each kind is read whole before the one that points at it. */
Recording *readRecording(const Ledger *ledger, size_t fileSize)
{
    Recording *run = KEEP_NEW(Recording);
    *run = (Recording){.ledger = ledger, .size = minSize(ledger->size, fileSize)};
    FOR_EACH_RECORD (offset, run) {
        const RowRecord *row = RECORD_AT(run, offset, RowRecord, RECORD_ROW);
        const DeviceRecord *device = RECORD_AT(run, offset, DeviceRecord, RECORD_DEVICE);
        if (row && (row->count || row->hostCount))
            addRow(run, row);
        if (device)
            *PUSH(run->devices) = device;
    }
    FOR_EACH_RECORD (offset, run) {
        const FlowRecord *flow = RECORD_AT(run, offset, FlowRecord, RECORD_FLOW);
        if (flow)
            addFlow(run, flow);
    }
    FOR_EACH_RECORD (offset, run) {
        Link link = {.record = RECORD_AT(run, offset, LinkRecord, RECORD_LINK)};
        link.earlier = link.record ? FIND_BY_RECORD(run, link.record->earlier, run->flows) : NULL;
        link.later = link.record ? FIND_BY_RECORD(run, link.record->later, run->flows) : NULL;
        if (link.earlier && link.later)
            *PUSH(run->links) = link;
    }
    return run;
}
