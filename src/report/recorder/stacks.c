#include "report/recorder/stacks.h"

#include "report/recorder/debugframes.h"
#include "support/loaded.h"

#include <string.h>
#include <unwind.h>

typedef struct {
    CallStack *stack;
    uintptr_t callSite;
    StackFrame latest;
    bool mayGoOn;
} Unwinding;

static bool isInHostRuntime(uintptr_t address)
{
    LoadedObject object;
    const char *name = findLoadedObject(address, &object) ? basename(object.path) : "";
    return strncmp(name, "libomp.so", strlen("libomp.so")) == 0 ||
           strncmp(name, "libgomp.so", strlen("libgomp.so")) == 0;
}

/* Returns whether there may be more. */
static bool addCall(CallStack *stack, StackFrame frame)
{
    /* A call pushes its return address just below the caller's frame. A signal does not. */
    const uintptr_t *slot = (const uintptr_t *)frame.stackPointer - 1;
    stack->isWhole = !frame.returnAddress;
    if (stack->isWhole || stack->depth == STACK_LIMIT || *slot != frame.returnAddress)
        return false;
    stack->calls[stack->depth].slot = slot;
    stack->calls[stack->depth++].returnAddress = frame.returnAddress;
    return !isInHostRuntime(frame.returnAddress);
}

static _Unwind_Reason_Code visitFrame(struct _Unwind_Context *frame, void *context)
{
    Unwinding *unwinding = context;
    if (!unwinding->stack->depth && _Unwind_GetIP(frame) != unwinding->callSite)
        return _URC_NO_REASON; /* one of Ferry's own */
    unwinding->latest =
        (StackFrame){_Unwind_GetIP(frame), _Unwind_GetCFA(frame), _Unwind_GetGR(frame, DWARF_FRAME_POINTER)};
    unwinding->mayGoOn = addCall(unwinding->stack, unwinding->latest);
    return unwinding->mayGoOn ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void unwindStack(CallStack *stack, const void *top, const void *callSite)
{
    stack->top = top;
    stack->depth = 0;
    stack->isWhole = false;
    Unwinding unwinding = {.stack = stack, .callSite = (uintptr_t)callSite};
    _Unwind_Backtrace(visitFrame, &unwinding);
    while (unwinding.mayGoOn) {
        bool hasCaller = stepToCaller(&unwinding.latest);
        unwinding.mayGoOn = hasCaller && addCall(stack, unwinding.latest);
    }
}

uintptr_t keyOfStack(const CallStack *stack, uint64_t seed)
{
    uint64_t places[STACK_LIMIT][2];
    for (size_t at = 0; at < stack->depth; at++) {
        FileAddress call = fileAddressOf(stack->calls[at].returnAddress - 1);
        places[at][0] = call.modulePath;
        places[at][1] = call.offset;
    }
    return keyOf(places, stack->depth * sizeof *places, seed);
}

FileAddress fileAddressOf(uintptr_t address)
{
    LoadedObject object;
    if (!findLoadedObject(address, &object))
        return (FileAddress){0};
    uintptr_t key = keyOf(object.path, strlen(object.path), 0);
    const void *text = findExactly(&session.modulePaths, key);
    if (!text) {
        char *path = realpath(object.path, NULL);
        text = recordAt(addText("%s", path ? path : object.path));
        insertKey(&session.modulePaths, key, (void *)text);
        free(path);
    }
    return (FileAddress){refOf(text), address - object.bias};
}

Ref addStack(const CallStack *stack)
{
    StackRecord record = {.depth = stack->depth, .isWhole = stack->isWhole};
    /* A return address belongs to whatever follows the call. */
    for (size_t at = 0; at < stack->depth; at++)
        record.calls[at] = fileAddressOf(stack->calls[at].returnAddress - 1);
    return refOf(addRecord(RECORD_STACK, &record, sizeof record));
}
