#include "report/recorder/stacks.h"

#include "support/loaded.h"

#include <string.h>
#include <unwind.h>

typedef struct {
    CallStack *stack;
    uintptr_t callSite;
} Unwinding;

static bool isInLibomp(uintptr_t address)
{
    LoadedObject object;
    return findLoadedObject(address, &object) && strncmp(basename(object.path), "libomp.so", strlen("libomp.so")) == 0;
}

static _Unwind_Reason_Code addCall(struct _Unwind_Context *frame, void *context)
{
    const Unwinding *unwinding = context;
    CallStack *stack = unwinding->stack;
    uintptr_t returnAddress = _Unwind_GetIP(frame);
    if (!stack->depth && returnAddress != unwinding->callSite)
        return _URC_NO_REASON; /* a frame of Ferry's own */
    /* A call pushes its return address just below the caller's frame. A signal does not. */
    const uintptr_t *slot = (const uintptr_t *)_Unwind_GetCFA(frame) - 1;
    if (!returnAddress || stack->depth == STACK_LIMIT || *slot != returnAddress)
        return _URC_END_OF_STACK;
    stack->calls[stack->depth].slot = slot;
    stack->calls[stack->depth++].returnAddress = returnAddress;
    return isInLibomp(returnAddress) ? _URC_END_OF_STACK : _URC_NO_REASON;
}

void unwindStack(CallStack *stack, const void *top, const void *callSite)
{
    stack->top = top;
    stack->depth = 0;
    _Unwind_Backtrace(addCall, &(Unwinding){stack, (uintptr_t)callSite});
}

uintptr_t keyOfStack(const CallStack *stack, uint64_t seed)
{
    uintptr_t addresses[STACK_LIMIT];
    for (size_t at = 0; at < stack->depth; at++)
        addresses[at] = stack->calls[at].returnAddress;
    return keyOf(addresses, stack->depth * sizeof *addresses, seed);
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
    StackRecord record = {.depth = stack->depth};
    /* A return address belongs to whatever follows the call. */
    for (size_t at = 0; at < stack->depth; at++)
        record.calls[at] = fileAddressOf(stack->calls[at].returnAddress - 1);
    return refOf(addRecord(RECORD_STACK, &record, sizeof record));
}
