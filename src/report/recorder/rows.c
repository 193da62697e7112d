#include "report/recorder/rows.h"

#include "mapping/terms.h"
#include "report/recorder/code.h"
#include "report/recorder/flows.h"
#include "report/recorder/stacks.h"

#include <stdio.h>
#include <string.h>

static uintptr_t addToKey(uintptr_t key, const char *text)
{
    return keyOf(text ? text : "", text ? strlen(text) : 0, key);
}

/* An OpenACC construct goes without its `loop`, and the end of its region is a row of its own. */
static Ref addKind(const Construct *construct, SourcePlace source)
{
    static const char *const names[] = {"target", "enter data", "exit data", "update"};
    if (!isOpenAcc(construct))
        return addText("%s", names[construct->kind]);
    Span words = wordDirective(construct->kind, &construct->gcc, source);
    const char *loop = memmem(words.begin, (size_t)words.length, " loop", strlen(" loop"));
    int length = loop ? (int)(loop - words.begin) : words.length, prefix = (int)strlen("acc ");
    if (construct->gcc.isStructured && construct->kind == CONSTRUCT_EXIT_DATA)
        return addText("acc end %.*s", length - prefix, words.begin + prefix);
    return addText("%.*s", length, words.begin);
}

/* The compiler's own name for the function, unless the symbol adds a class or template arguments to it. */
static void chooseFunction(SourcePlace source, bool isFromGcc, CodePlace *code)
{
    bool addsToIt = memmem(code->function, strlen(code->function), source.name.begin, (size_t)source.name.length) &&
                    (!isFromGcc || strpbrk(code->function, ":<"));
    if (source.line && !addsToIt)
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

static Ref addLabel(SourcePlace source, const CodePlace *code, Ref site)
{
    unsigned line = source.line ? source.line : code->line;
    if (!hasFile(source))
        return line ? addText("%s:%u", code->function, line) : site;
    const char *slash = memrchr(source.file.begin, '/', (size_t)source.file.length);
    const char *name = slash ? slash + 1 : source.file.begin;
    return addText("%.*s:%u", (int)(source.file.begin + source.file.length - name), name, line);
}

static Row *addRow(uint64_t fingerprint, Ref kind, const void *callSite, SourcePlace source, const CodePlace *code)
{
    RowRecord contents = {.fingerprint = fingerprint, .call = fileAddressOf((uintptr_t)callSite - 1)};
    contents.kind = kind;
    contents.function = *code->function ? addText("%s", code->function) : 0;
    contents.site = addText("%s+%#zx", code->module, code->offset);
    Row *row = allocZeroed(1, sizeof *row);
    row->record = addRecord(RECORD_ROW, &contents, sizeof contents);
    row->isFortran = (source.line && !hasFile(source)) || strncmp(code->function, "_Q", 2) == 0;
    row->label = addLabel(source, code, contents.site);
    row->samples = allocZeroed(1, sizeof *row->samples);
    insertKey(&session.rowsByFingerprint, fingerprint, row);
    return row;
}

static Row *identifyConstruct(const Construct *construct)
{
    SourcePlace source = parseConstructPlace(construct->place);
    CodePlace code;
    describeCode(construct->callSite, construct->kernelName, &code);
    chooseFunction(source, construct->gcc.convention, &code);
    uint64_t fingerprint = fingerprintOf(construct, source, &code);
    Row *row = findExactly(&session.rowsByFingerprint, fingerprint);
    if (!row) {
        row = addRow(fingerprint, addKind(construct, source), construct->callSite, source, &code);
        row->record->isRoutine = construct->gcc.routine;
        row->record->isExit = construct->kind == CONSTRUCT_EXIT_DATA;
        row->record->isFromGcc = construct->gcc.convention;
        row->record->isOpenAcc = isOpenAcc(construct);
        row->record->items = addItemNames(construct);
        row->record->place = construct->place ? addText("%s", construct->place) : 0;
        row->record->kernelName = construct->kernelName ? addText("%s", construct->kernelName) : 0;
    }
    return row;
}

static Row *identifyRoutine(const char *kind, const void *callSite)
{
    CodePlace code;
    describeCode(callSite, NULL, &code);
    uint64_t fingerprint = addToKey(addToKey(code.offset, code.module), kind);
    Row *row = findExactly(&session.rowsByFingerprint, fingerprint);
    if (!row) {
        row = addRow(fingerprint, addText("%s", kind), callSite, parseConstructPlace(NULL), &code);
        row->record->isRoutine = true;
    }
    return row;
}

/* Recursion can make stacks without end, and arrays on the stack move those that there are. */
enum { ROWS_PER_SITE = 64, FREE_UNWINDINGS = 512, EXECUTIONS_PER_UNWINDING = 16 };

typedef struct {
    CallStack stack;
    Row *row;
} KnownStack;

/* One call of the runtime in the program's code. */
typedef struct {
    const void *address;
    Row *rowWithoutStack;
    VECTOR(KnownStack) stacks;
    size_t latest; /* the position of the one that matched last */
    size_t rowCount;
    uint64_t executions;
    uint64_t unwindings;
} CallSite;

static Row *rowOfStack(CallSite *site, const CallStack *stack)
{
    uintptr_t key = keyOfStack(stack, (uintptr_t)site->rowWithoutStack);
    Row *row = findExactly(&session.rowsByStack, key);
    if (row || site->rowCount == ROWS_PER_SITE)
        return row ? row : site->rowWithoutStack;
    site->rowCount++;
    RowRecord contents = {0};
    memcpy(&contents, site->rowWithoutStack->record, offsetof(RowRecord, stack));
    contents.stack = addStack(stack);
    row = allocZeroed(1, sizeof *row);
    *row = *site->rowWithoutStack;
    row->record = addRecord(RECORD_ROW, &contents, sizeof contents);
    insertKey(&session.rowsByStack, key, row);
    return row;
}

static COLD Row *learnStack(CallSite *site, const void *top)
{
    if (site->unwindings >= FREE_UNWINDINGS + site->executions / EXECUTIONS_PER_UNWINDING)
        return site->rowWithoutStack;
    if (site->stacks.count < ROWS_PER_SITE)
        PUSH(site->stacks);
    site->latest = site->unwindings++ % ROWS_PER_SITE;
    KnownStack *known = &site->stacks.at[site->latest];
    unwindStack(&known->stack, top, site->address);
    known->row = rowOfStack(site, &known->stack);
    return known->row;
}

static Row *rowOfCall(CallSite *site)
{
    if (!session.path)
        return site->rowWithoutStack;
    const void *top = __builtin_frame_address(0);
    site->executions++;
    for (size_t tried = 0; tried < site->stacks.count; tried++) {
        const KnownStack *known = &site->stacks.at[site->latest];
        if (isCurrentStack(&known->stack, top))
            return known->row;
        site->latest = site->latest + 1 < site->stacks.count ? site->latest + 1 : 0;
    }
    return learnStack(site, top);
}

static CallSite *addCallSite(uintptr_t key, const void *address, Row *row)
{
    CallSite *site = allocZeroed(1, sizeof *site);
    *site = (CallSite){.address = address, .rowWithoutStack = row};
    insertKey(&session.callSites, key, site);
    return site;
}

Row *rowOfConstruct(const Construct *construct)
{
    const void *parts[] = {construct->callSite, construct->kernelKey, construct->kernelName, construct->place};
    uintptr_t key = keyOf((const void *)parts, sizeof parts, construct->kind);
    CallSite *site = findExactly(&session.callSites, key);
    return rowOfCall(site ? site : addCallSite(key, construct->callSite, identifyConstruct(construct)));
}

Row *rowOfRoutine(const char *kind, const void *callSite)
{
    const void *parts[] = {callSite, kind};
    uintptr_t key = keyOf((const void *)parts, sizeof parts, 0);
    CallSite *site = findExactly(&session.callSites, key);
    return rowOfCall(site ? site : addCallSite(key, callSite, identifyRoutine(kind, callSite)));
}

void forgetAddresses(void)
{
    FOR_EACH_HIT (hit, &session.callSites) {
        CallSite *site = hit.value;
        free(site->stacks.at);
        free(site);
    }
    destroyIndex(&session.callSites);
    destroyIndex(&session.flowsByName);
    session.callSites = session.flowsByName = (Index){0};
}
