#include "report/recorder/rows.h"

#include "mapping/construct.h"
#include "report/recorder/code.h"

#include <stdio.h>
#include <string.h>

static uintptr_t addToKey(uintptr_t key, const char *text)
{
    return keyOf(text ? text : "", text ? strlen(text) : 0, key);
}

static Span spanOf(const char *text)
{
    return (Span){text, (int)strlen(text)};
}

static bool spansMatch(Span a, Span b)
{
    return a.length == b.length && memcmp(a.begin, b.begin, (size_t)a.length) == 0;
}

static const char *kindOf(const Construct *construct)
{
    static const char *const names[] = {"target", "enter data", "exit data", "update"};
    return names[construct->kind];
}

/* The compiler's own name for the function, unless the symbol adds a class or template arguments to it. */
static void chooseFunction(SourcePlace source, CodePlace *code)
{
    if (source.line && !memmem(code->function, strlen(code->function), source.name.begin, (size_t)source.name.length))
        snprintf(code->function, sizeof code->function, "%.*s", SPAN_ARGUMENTS(source.name));
}

/* Unrolling and inlining give one directive many call sites, so the offset counts only where neither a
 * source position nor a kernel identifies it. */
static uint64_t fingerprintOf(const Construct *construct, SourcePlace source, const CodePlace *code)
{
    bool isIdentified = source.line || construct->kernelName;
    uint64_t numbers[] = {construct->kind, isIdentified ? 0 : code->offset};
    uintptr_t key = keyOf(numbers, sizeof numbers, 0);
    key = addToKey(key, code->module);
    key = addToKey(key, construct->place);
    key = addToKey(key, construct->kernelName ? construct->kernelName : code->function);
    FOR_EACH (clause, construct->clauses)
        key = addToKey(key + clause->flags, clause->name);
    return key;
}

static Ref addLabel(const RowRecord *row)
{
    if (row->file)
        return addText("%s:%u", basename(textAt(row->file)), row->line);
    return row->line ? addText("%s:%u", textAt(row->function), row->line) : row->site;
}

static Row *addRow(uint64_t fingerprint, const char *kind, SourcePlace source, const CodePlace *code)
{
    RowRecord contents = {
        .fingerprint = fingerprint, .offset = code->offset, .line = source.line ? source.line : code->line};
    contents.kind = addText("%s", kind);
    contents.file = hasFile(source) ? addText("%.*s", SPAN_ARGUMENTS(source.file)) : 0;
    contents.function = *code->function ? addText("%s", code->function) : 0;
    contents.site = addText("%s+%#zx", code->module, code->offset);
    char *path = code->path ? realpath(code->path, NULL) : NULL;
    contents.modulePath = path ? addText("%s", path) : 0;
    free(path);
    Row *row = allocZeroed(1, sizeof *row);
    row->record = addRecord(RECORD_ROW, &contents, sizeof contents);
    row->isFortran = (source.line && !hasFile(source)) || strncmp(code->function, "_Q", 2) == 0;
    row->label = addLabel(&contents);
    insertKey(&session.rowsByFingerprint, fingerprint, row);
    return row;
}

/* "s[i].v[0:n][:]" is a section of the variable "s[i].v", and Fortran's "a(1:n)" of "a". */
static Span withoutSection(Span item)
{
    int depth = 0;
    int length = item.length;
    const char *brackets = length && item.begin[length - 1] == ')' ? "()" : "[]";
    while (length > 0 && (depth > 0 || item.begin[length - 1] == brackets[1])) {
        length--;
        depth += (item.begin[length] == brackets[1]) - (item.begin[length] == brackets[0]);
    }
    return length ? (Span){item.begin, length} : item;
}

static Ref addItemNames(const Construct *construct)
{
    char text[1024] = "";
    size_t length = 0;
    FOR_EACH (clause, construct->clauses) {
        Span name = withoutSection(itemName(clause->name));
        if (length < sizeof text && name.length && !spansMatch(name, unknownSpan))
            length += (size_t)snprintf(text + length, sizeof text - length, "%s%.*s", length ? ", " : "",
                                       SPAN_ARGUMENTS(name));
    }
    return length ? addText("%s", text) : 0;
}

static Row *identifyConstruct(const Construct *construct)
{
    SourcePlace source = parseConstructPlace(construct->place);
    CodePlace code;
    describeCode(construct->callSite, construct->kernelName, &code);
    chooseFunction(source, &code);
    uint64_t fingerprint = fingerprintOf(construct, source, &code);
    Row *row = findExactly(&session.rowsByFingerprint, fingerprint);
    if (!row) {
        row = addRow(fingerprint, kindOf(construct), source, &code);
        row->record->items = addItemNames(construct);
        row->record->place = construct->place ? addText("%s", construct->place) : 0;
        row->record->kernelName = construct->kernelName ? addText("%s", construct->kernelName) : 0;
    }
    return row;
}

Row *rowOfConstruct(const Construct *construct)
{
    const void *site[] = {construct->callSite, construct->kernelKey, construct->kernelName, construct->place};
    uintptr_t key = keyOf((const void *)site, sizeof site, construct->kind);
    Row *row = findExactly(&session.rowsBySite, key);
    if (!row)
        insertKey(&session.rowsBySite, key, row = identifyConstruct(construct));
    return row;
}

static Row *identifyRoutine(const char *kind, const void *callSite)
{
    CodePlace code;
    describeCode(callSite, NULL, &code);
    uint64_t fingerprint = addToKey(addToKey(code.offset, code.module), kind);
    Row *row = findExactly(&session.rowsByFingerprint, fingerprint);
    return row ? row : addRow(fingerprint, kind, parseConstructPlace(NULL), &code);
}

Row *rowOfRoutine(const char *kind, const void *callSite)
{
    const void *site[] = {callSite, kind};
    uintptr_t key = keyOf((const void *)site, sizeof site, 0);
    Row *row = findExactly(&session.rowsBySite, key);
    if (!row)
        insertKey(&session.rowsBySite, key, row = identifyRoutine(kind, callSite));
    return row;
}

static Ref findVariable(const Row *row, const Event *event, Span name, uintptr_t key)
{
    key = keyOf(name.begin, (size_t)name.length, key);
    VariableRecord *variable = findExactly(&session.variables, key);
    if (!variable) {
        VariableRecord contents = {.name = addText("%.*s", SPAN_ARGUMENTS(name)),
                                   .encodedName = event->name ? addText("%s", event->name) : 0,
                                   .row = refOf(row->record)};
        if (isNameless(event->name)) {
            CluesRecord clues;
            gatherClues(event->construct, event->host, &clues.clues);
            contents.clues = clues.clues.isFortran ? refOf(addRecord(RECORD_CLUES, &clues, sizeof clues)) : 0;
        }
        insertKey(&session.variables, key, variable = addRecord(RECORD_VARIABLE, &contents, sizeof contents));
    }
    return refOf(variable);
}

static FlowRecord *findFlow(const Row *row, Ref variable, Span item)
{
    Ref pair[] = {refOf(row->record), variable};
    uintptr_t key = keyOf(pair, sizeof pair, 0);
    FlowRecord *flow = findExactly(&session.flows, key);
    if (!flow) {
        FlowRecord contents = {.row = pair[0],
                               .variable = variable,
                               .isFortran = row->isFortran,
                               .item = addText("%.*s", SPAN_ARGUMENTS(item))};
        insertKey(&session.flows, key, flow = addRecord(RECORD_FLOW, &contents, sizeof contents));
    }
    return flow;
}

static FlowRecord *identifyFlow(const Row *row, const Event *event, Ref variable, uint64_t position)
{
    SourcePlace place = parseItemPlace(event->name);
    if (!isNameless(event->name)) {
        uintptr_t declaration = keyOf(place.file.begin, (size_t)place.file.length, place.line);
        return findFlow(row, findVariable(row, event, withoutSection(place.name), declaration), place.name);
    }
    if (variable && !place.line)
        return findFlow(row, variable, spanOf(textAt(((const VariableRecord *)recordAt(variable))->name)));
    char text[FUNCTION_NAME_SIZE];
    snprintf(text, sizeof text, "(%zu bytes at %s)", event->size, textAt(row->label));
    return findFlow(row, findVariable(row, event, spanOf(text), (uintptr_t)row + position), spanOf(text));
}

FlowRecord *flowOf(const Row *row, const Event *event, const FlowRecord *mappedBy)
{
    Ref variable = mappedBy ? mappedBy->variable : 0;
    uint64_t position = isNameless(event->name) ? positionOfItem(event->construct, event->host) : 0;
    uintptr_t parts[] = {(uintptr_t)row, (uintptr_t)event->name, variable, position};
    uintptr_t key = keyOf(parts, sizeof parts, 0);
    FlowRecord *flow = findExactly(&session.flowsByName, key);
    if (!flow)
        insertKey(&session.flowsByName, key, flow = identifyFlow(row, event, variable, position));
    return flow;
}

void forgetAddresses(void)
{
    destroyIndex(&session.rowsBySite);
    destroyIndex(&session.flowsByName);
    session.rowsBySite = session.flowsByName = (Index){0};
}
