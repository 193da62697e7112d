/* What a compiler registers, read into one form. Entry size and image wrapping differ between
 * releases, and are decided for each descriptor, since one process may hold several kinds. */
#ifndef FERRY_DIALECT_REGISTRATION_H
#define FERRY_DIALECT_REGISTRATION_H

#include "support/memory.h"
#include "support/options.h"
#include "support/status.h"

typedef struct {
    const char *begin;
    const char *end;
    const void *entriesBegin;
    const void *entriesEnd;
} RegisteredImage;

typedef struct {
    int32_t imageCount;
    const RegisteredImage *images;
    const char *entriesBegin;
    const char *entriesEnd;
} Descriptor;

enum { REQUIRES_REVERSE_OFFLOAD = 0x2, REQUIRES_UNIFIED_SHARED_MEMORY = 0x8 };

typedef enum {
    SYMBOL_KERNEL,
    SYMBOL_VARIABLE,
    SYMBOL_LINKED,      /* GCC's `link` variable, which is mapped as any other; see mapping/linked.h */
    SYMBOL_REFERENCE,   /* a variable that points at the real one, for `link` and unified memory */
    SYMBOL_CONSTRUCTOR, /* a kernel without arguments, from clang 14 to 16 */
    SYMBOL_DESTRUCTOR,
    SYMBOL_INDIRECT, /* a host function or virtual table; the name is a device variable that points at its twin */
} SymbolKind;

typedef struct {
    SymbolKind kind;
    uintptr_t host;
    size_t size;
    const char *name;
} Symbol;

typedef struct {
    FerryImage elf;
    bool isPtx;                    /* then those bytes are text, which the driver makes into an ELF file */
    bool isHostCode;               /* then there are none, and the library's own functions are the kernels */
    const struct NvptxCode *nvptx; /* null unless it is GCC's; then those bytes are its first text */
    PluginKind plugin;
    char *whyUnusable; /* null if it is sound */
} Image;

typedef enum { ENTRIES_NONE, ENTRIES_SHORT, ENTRIES_LONG } EntryFormat;

/* Names and images point into the registered library's own memory. */
typedef struct {
    VECTOR(Image) images;
    VECTOR(Symbol) symbols;
    EntryFormat entryFormat;
    uint64_t requirements;
    bool hasState; /* it has more than kernels, so any construct may depend on it */
} Contents;

/* A damaged image is kept with the reason, since another may serve. */
Status readDescriptor(const Descriptor *descriptor, Contents *contents);
void freeContents(Contents *contents);

#endif
