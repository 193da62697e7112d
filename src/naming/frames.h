/* The calling thread's stack, the code that its frames are in, and DWARF's expressions over them. */
#ifndef FERRY_NAMING_FRAMES_H
#define FERRY_NAMING_FRAMES_H

#include "support/loaded.h"
#include "tools/debuginfo.h"

enum { REGISTER_COUNT = 16, FRAME_LIMIT = 48, SCOPE_LIMIT = 64 };

/* A function that is in a call. Only the registers that a call preserves are known. */
typedef struct Frame {
    uintptr_t returnAddress;
    uintptr_t registers[REGISTER_COUNT];
    uintptr_t base; /* the stack pointer before the function was called */
    const struct Frame *caller;
} Frame;

/* The innermost frame. They last until the thread's next call of this. */
const Frame *captureFrames(void);

/* A call in the program. */
typedef struct {
    LoadedObject object;
    uint64_t offset; /* of the call's last byte, in the object's file */
    Dwarf_Die unit;
    const Frame *frame; /* null if its function has returned */
    /* The entries that hold the call: first the function's, and last the innermost. There are none without -g. */
    size_t scopeCount;
    Dwarf_Die scopes[SCOPE_LIMIT];
} Call;

Call describeCall(uintptr_t returnAddress, const Frame *frame);
/* False unless the entry records a call of a named function, as those of optimised code do. */
bool readCallSite(Dwarf_Die *entry, uint64_t *returnOffset, Dwarf_Die *callee);

bool isFortranCall(const Call *call);
bool isFortranEntry(Dwarf_Die *entry);

/* What debugging information says of a variable may be out of date, so a bad address gives false. Call
 * closeMemory after the last read. */
bool readMemory(uintptr_t address, void *bytes, size_t size);
void closeMemory(void);

typedef struct {
    enum { NOWHERE, IN_MEMORY, AS_VALUE } kind;
    uintptr_t word; /* an address, or the value */
} Location;

typedef struct {
    const Call *call; /* null for a static variable */
    uintptr_t bias;   /* of the file that has the expression */
    uintptr_t object; /* the descriptor that it is about, if any */
} Setting;

/* Of a location or a list of them. A computed bound or address comes as IN_MEMORY. */
Location evaluateAttribute(const Setting *setting, Dwarf_Attribute *attribute);

#endif
