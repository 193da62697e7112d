#include "report/recorder/debugframes.h"

#include "report/recorder/session.h"
#include "support/loaded.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

/* Those that are loaded with the file, and those that only -g adds. Either may be null. */
typedef struct {
    Dwarf_CFI *tables[2];
} FrameTables;

static const FrameTables *tablesOf(const char *path)
{
    uintptr_t key = keyOf(path, strlen(path), 0);
    FrameTables *found = findExactly(&session.frameTables, key);
    if (found)
        return found;
    insertKey(&session.frameTables, key, found = allocZeroed(1, sizeof *found));
    int file = open(path, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = file < 0 ? NULL : elf_begin(file, ELF_C_READ_MMAP, NULL);
    if (file >= 0)
        close(file);
    if (elf)
        *found = (FrameTables){{dwarf_getcfi_elf(elf), dwarf_getcfi(dwarf_begin_elf(elf, DWARF_C_READ, NULL))}};
    return found;
}

/* The caller frees it. */
static Dwarf_Frame *describeFrame(uintptr_t call)
{
    LoadedObject object;
    const FrameTables *file = findLoadedObject(call, &object) ? tablesOf(object.path) : NULL;
    Dwarf_Frame *description;
    for (size_t at = 0; file && at < COUNT_OF(file->tables); at++)
        if (dwarf_cfi_addrframe(file->tables[at], call - object.bias, &description) == 0)
            return description;
    return NULL;
}

/* The file may have been replaced since it was loaded, so nothing that it says is read unchecked. */
static bool readStack(uintptr_t address, uintptr_t *word)
{
    static _Thread_local Range stack;
    pthread_attr_t attributes;
    if (!stack.end && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        size_t size = 0;
        pthread_attr_getstack(&attributes, (void **)&stack.begin, &size);
        pthread_attr_destroy(&attributes);
        stack.end = stack.begin + size;
    }
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (here < stack.begin || address < here || address >= stack.end || address % sizeof *word)
        return false;
    *word = *(const uintptr_t *)address;
    return true;
}

static bool applyDescription(Dwarf_Frame *description, StackFrame *frame)
{
    Dwarf_Op *rule, space[3];
    size_t length;
    if (dwarf_frame_cfa(description, &rule, &length) != 0 || length != 1 || rule->atom != DW_OP_bregx ||
        (rule->number != DWARF_STACK_POINTER && rule->number != DWARF_FRAME_POINTER))
        return false;
    uintptr_t base = (rule->number == DWARF_STACK_POINTER ? frame->stackPointer : frame->framePointer) + rule->number2;
    if (base <= frame->stackPointer ||
        dwarf_frame_register(description, DWARF_RETURN_ADDRESS, space, &rule, &length) != 0)
        return false;
    frame->stackPointer = base;
    frame->returnAddress = 0;
    if (length && !readStack(base - sizeof base, &frame->returnAddress))
        return false;
    bool isSaved = dwarf_frame_register(description, DWARF_FRAME_POINTER, space, &rule, &length) == 0 && length == 2 &&
                   rule[0].atom == DW_OP_call_frame_cfa && rule[1].atom == DW_OP_plus_uconst;
    return !isSaved || readStack(base + rule[1].number, &frame->framePointer);
}

bool stepToCaller(StackFrame *frame)
{
    Dwarf_Frame *description = describeFrame(frame->returnAddress - 1);
    bool hasStepped = description && applyDescription(description, frame);
    free(description);
    return hasStepped;
}
