#include "naming/frames.h"

#include "support/memory.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

enum { STACK_POINTER = 7, OPERAND_LIMIT = 32, CALLER_LIMIT = 8 };

static Frame frames[FRAME_LIMIT];
static int memoryFile = -1;

static bool isPreserved(uint64_t number)
{
    enum { RBX = 3, RBP = 6, R12 = 12 };
    return number == RBX || number == RBP || (number >= R12 && number < REGISTER_COUNT);
}

/* The unwinder gives each frame the base of the one that it has called. */
static _Unwind_Reason_Code addFrame(struct _Unwind_Context *context, void *counter)
{
    size_t *count = counter;
    Frame *frame = &frames[*count];
    *frame = (Frame){.returnAddress = _Unwind_GetIP(context), .registers[STACK_POINTER] = _Unwind_GetCFA(context)};
    for (int number = 0; number < REGISTER_COUNT; number++)
        if (isPreserved((uint64_t)number))
            frame->registers[number] = _Unwind_GetGR(context, number);
    if (*count) {
        frame[-1].base = frame->registers[STACK_POINTER];
        frame[-1].caller = frame;
    }
    return ++*count < FRAME_LIMIT ? _URC_NO_REASON : _URC_END_OF_STACK;
}

const Frame *captureFrames(void)
{
    size_t count = 0;
    _Unwind_Backtrace(addFrame, &count);
    return count ? frames : NULL;
}

typedef struct {
    Range code; /* one piece of it, in its file */
    Dwarf_Die entry;
} Function;

typedef struct {
    const void *unit;
    VECTOR(Function) functions;
} UnitFunctions;

/* Outlined regions and contained procedures lie within the entry of a function whose code they are not in. */
static void addFunctions(UnitFunctions *known, Dwarf_Die *parent)
{
    Dwarf_Die entry;
    FOR_EACH_CHILD (&entry, parent) {
        Dwarf_Addr base, begin, end;
        ptrdiff_t next = dwarf_tag(&entry) == DW_TAG_subprogram ? dwarf_ranges(&entry, 0, &base, &begin, &end) : 0;
        for (; next > 0; next = dwarf_ranges(&entry, next, &base, &begin, &end))
            *PUSH(known->functions) = (Function){{begin, end}, entry};
        addFunctions(known, &entry);
    }
}

static bool findFunction(Dwarf_Die *unit, uint64_t offset, Dwarf_Die *found)
{
    static VECTOR(UnitFunctions) units;
    UnitFunctions *known = NULL;
    FOR_EACH (other, units)
        known = other->unit == unit->addr ? other : known;
    if (!known) {
        *(known = PUSH(units)) = (UnitFunctions){.unit = unit->addr};
        addFunctions(known, unit);
    }
    FOR_EACH (function, known->functions) {
        if (containsRange(function->code, (Range){offset, offset + 1})) {
            *found = function->entry;
            return true;
        }
    }
    return false;
}

static bool findInnerScope(Dwarf_Die *parent, uint64_t offset, Dwarf_Die *found)
{
    FOR_EACH_CHILD (found, parent)
        if (dwarf_haspc(found, offset) > 0)
            return true;
    return false;
}

Call describeCall(uintptr_t returnAddress, const Frame *frame)
{
    Call call = {.frame = frame};
    if (!findLoadedObject(returnAddress - 1, &call.object))
        return call;
    call.offset = returnAddress - 1 - call.object.bias;
    call.scopeCount =
        findUnit(call.object.path, call.offset, &call.unit) && findFunction(&call.unit, call.offset, call.scopes);
    while (call.scopeCount && call.scopeCount < SCOPE_LIMIT &&
           findInnerScope(&call.scopes[call.scopeCount - 1], call.offset, &call.scopes[call.scopeCount]))
        call.scopeCount++;
    return call;
}

/* Of GCC's languages, only Fortran counts from one. */
bool isFortranEntry(Dwarf_Die *entry)
{
    Dwarf_Die unit;
    Dwarf_Sword firstIndex = 0;
    dwarf_default_lower_bound(dwarf_srclang(dwarf_diecu(entry, &unit, NULL, NULL)), &firstIndex);
    return firstIndex == 1;
}

bool isFortranCall(const Call *call)
{
    Dwarf_Die function = call->scopes[0];
    return call->scopeCount && isFortranEntry(&function);
}

bool readMemory(uintptr_t address, void *bytes, size_t size)
{
    if (memoryFile < 0)
        memoryFile = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    return (off_t)address > 0 && pread(memoryFile, bytes, size, (off_t)address) == (ssize_t)size;
}

void closeMemory(void)
{
    if (memoryFile >= 0)
        close(memoryFile);
    memoryFile = -1;
}

typedef struct {
    const Setting *setting;
    Dwarf_Attribute *attribute;
    size_t count;
    uintptr_t operands[OPERAND_LIMIT];
} Machine;

static bool push(Machine *machine, uintptr_t value)
{
    if (machine->count == OPERAND_LIMIT)
        return false;
    machine->operands[machine->count++] = value;
    return true;
}

static const Frame *frameOf(const Machine *machine)
{
    return machine->setting->call ? machine->setting->call->frame : NULL;
}

static bool pushRegister(Machine *machine, uint64_t number, uintptr_t addend)
{
    const Frame *frame = frameOf(machine);
    return frame && (isPreserved(number) || number == STACK_POINTER) &&
           push(machine, frame->registers[number] + addend);
}

/* DWARF 4 has GNU's names for the same things. */
static Dwarf_Attribute *eitherAttribute(Dwarf_Die *entry, unsigned name, unsigned oldName, Dwarf_Attribute *found)
{
    return dwarf_attr(entry, name, found) ? found : dwarf_attr(entry, oldName, found);
}

/* The attribute's one operation, or zero. */
static unsigned soleOperation(Dwarf_Attribute *attribute)
{
    Dwarf_Op *operations;
    size_t count;
    return dwarf_getlocation(attribute, &operations, &count) == 0 && count == 1 ? operations->atom : 0;
}

bool readCallSite(Dwarf_Die *entry, uint64_t *returnOffset, Dwarf_Die *callee)
{
    Dwarf_Attribute found;
    return (dwarf_tag(entry) == DW_TAG_call_site || dwarf_tag(entry) == DW_TAG_GNU_call_site) &&
           dwarf_formaddr(eitherAttribute(entry, DW_AT_call_return_pc, DW_AT_low_pc, &found), returnOffset) == 0 &&
           dwarf_formref_die(eitherAttribute(entry, DW_AT_call_origin, DW_AT_abstract_origin, &found), callee) &&
           dwarf_diename(callee);
}

/* After a tail call, the site is that of another function. */
static bool isSiteOfCall(Dwarf_Die *site, const Call *caller, Dwarf_Die *function)
{
    uint64_t returnOffset;
    Dwarf_Die callee;
    if (!readCallSite(site, &returnOffset, &callee) || returnOffset != caller->offset + 1)
        return false;
    const char *names[] = {dwarf_diename(function), textAttribute(function, DW_AT_linkage_name)};
    const char *called = dwarf_diename(&callee);
    return called && ((names[0] && strcmp(called, names[0]) == 0) || (names[1] && strcmp(called, names[1]) == 0));
}

static bool pushArgument(Machine *machine, const Call *caller, Dwarf_Die *site, unsigned inRegister)
{
    Dwarf_Die argument;
    Dwarf_Attribute found;
    FOR_EACH_CHILD (&argument, site) {
        if (soleOperation(dwarf_attr(&argument, DW_AT_location, &found)) != inRegister)
            continue;
        Location value =
            evaluateAttribute(&(Setting){caller, caller->object.bias, 0},
                              eitherAttribute(&argument, DW_AT_call_value, DW_AT_GNU_call_site_value, &found));
        return value.kind != NOWHERE && push(machine, value.word);
    }
    return false;
}

/* What a register held when the function began. Only the caller's entries can tell. */
static bool pushEntryValue(Machine *machine, const Dwarf_Op *operation)
{
    const Frame *frame = frameOf(machine);
    Dwarf_Attribute inner;
    if (!frame || !frame->caller || dwarf_getlocation_attr(machine->attribute, operation, &inner) != 0)
        return false;
    static unsigned depth; /* each Call takes some of a stack that may be small */
    Dwarf_Die site, function = machine->setting->call->scopes[0];
    Call caller = describeCall(frame->caller->returnAddress, frame->caller);
    for (size_t at = 0; depth < CALLER_LIMIT && at < caller.scopeCount; at++) {
        FOR_EACH_CHILD (&site, &caller.scopes[at]) {
            if (isSiteOfCall(&site, &caller, &function)) {
                depth++;
                bool isKnown = pushArgument(machine, &caller, &site, soleOperation(&inner));
                depth--;
                return isKnown;
            }
        }
    }
    return false;
}

static bool combine(Machine *machine, unsigned atom)
{
    if (machine->count < 2)
        return false;
    uintptr_t right = machine->operands[--machine->count], *left = &machine->operands[machine->count - 1];
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right % 64;
        return true;
    case DW_OP_shr:
        *left >>= right % 64;
        return true;
    case DW_OP_shra:
        *left = (uintptr_t)((intptr_t)*left >> right % 64);
        return true;
    default:
        return false;
    }
}

static bool dereference(Machine *machine, size_t size)
{
    uintptr_t value = 0;
    if (!machine->count || size > sizeof value || !readMemory(machine->operands[machine->count - 1], &value, size))
        return false;
    machine->operands[machine->count - 1] = value;
    return true;
}

/* GCC's frame base is always the canonical frame address. */
static bool apply(Machine *machine, const Dwarf_Op *operation)
{
    unsigned atom = operation->atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        return push(machine, atom - DW_OP_lit0);
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        return push(machine, operation->number);
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return pushRegister(machine, atom - DW_OP_breg0, operation->number);
    switch (atom) {
    case DW_OP_addr:
        return push(machine, machine->setting->bias + operation->number);
    case DW_OP_fbreg:
        return frameOf(machine) && frameOf(machine)->base && push(machine, frameOf(machine)->base + operation->number);
    case DW_OP_push_object_address:
        return machine->setting->object && push(machine, machine->setting->object);
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value:
        return pushEntryValue(machine, operation);
    case DW_OP_deref:
        return dereference(machine, sizeof(uintptr_t));
    case DW_OP_deref_size:
        return dereference(machine, operation->number);
    case DW_OP_plus_uconst:
        return push(machine, operation->number) && combine(machine, DW_OP_plus);
    default:
        return combine(machine, atom);
    }
}

Location evaluateAttribute(const Setting *setting, Dwarf_Attribute *attribute)
{
    Dwarf_Op *operations;
    size_t count;
    if (!attribute ||
        dwarf_getlocation_addr(attribute, setting->call ? setting->call->offset : 0, &operations, &count, 1) != 1 ||
        count == 0)
        return (Location){NOWHERE, 0};
    Machine machine = {.setting = setting, .attribute = attribute};
    bool isInRegister = count == 1 && operations->atom >= DW_OP_reg0 && operations->atom <= DW_OP_reg31;
    bool isValue = isInRegister || operations[count - 1].atom == DW_OP_stack_value;
    bool isKnown = !isInRegister || pushRegister(&machine, operations->atom - DW_OP_reg0, 0);
    for (size_t at = 0; isKnown && at < count - isValue; at++)
        isKnown = apply(&machine, &operations[at]);
    if (!isKnown || machine.count == 0)
        return (Location){NOWHERE, 0};
    return (Location){isValue ? AS_VALUE : IN_MEMORY, machine.operands[machine.count - 1]};
}
