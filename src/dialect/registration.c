#include "dialect/registration.h"

#include "support/elf.h"

#include <elf.h>
#include <string.h>

typedef struct {
    uintptr_t address;
    const char *name;
    uint64_t size;
    uint32_t flags;
    uint32_t data;
} ShortEntry; /* clang 14 to 19 */

typedef struct {
    uint64_t zero;
    uint16_t version;
    uint16_t language;
    uint32_t flags;
    uintptr_t address;
    const char *name;
    uint64_t size;
    uint64_t data;
    const void *spare;
} LongEntry;

typedef struct {
    uint8_t magic[4];
    uint32_t version;
    uint64_t size;
    uint64_t entryOffset;
    uint64_t entrySizeOrCount;
} ContainerHeader;

typedef struct {
    uint16_t imageKind;
    uint16_t producer;
    uint32_t flags;
    uint64_t stringsOffset;
    uint64_t stringCount;
    uint64_t payloadOffset;
    uint64_t payloadSize;
} ContainerEntry;

enum { LANGUAGE_OPENMP = 1, LAST_LANGUAGE = 8, LAST_CONTAINER_VERSION = 2, IMAGE_LIMIT = 4096 };
enum {
    ENTRY_CONSTRUCTOR = 0x2,
    ENTRY_DESTRUCTOR = 0x4,
    ENTRY_INDIRECT = 0x8,
    ENTRY_REQUIRES = 0x10,
    ENTRY_VTABLE = 0x20
};

static bool startsWith(FerryImage image, const char *magic)
{
    return image.size >= 4 && memcmp(image.bytes, magic, 4) == 0;
}

static Status unwrapContainer(FerryImage *image)
{
    ContainerHeader header;
    ContainerEntry entry;
    if (image->size >= sizeof header + sizeof entry) {
        memcpy(&header, image->bytes, sizeof header);
        if (header.version == 0 || header.version > LAST_CONTAINER_VERSION)
            return fail(FERRY_UNSUPPORTED, "version %u of the device image's container is not supported",
                        header.version);
        if (header.entryOffset <= image->size - sizeof entry) {
            memcpy(&entry, (const char *)image->bytes + header.entryOffset, sizeof entry);
            if (entry.payloadOffset <= image->size && entry.payloadSize <= image->size - entry.payloadOffset) {
                *image = (FerryImage){(const char *)image->bytes + entry.payloadOffset, entry.payloadSize};
                return FERRY_OK;
            }
        }
    }
    return fail(FERRY_FAILED, "the device image's container is truncated or corrupt");
}

static Status readImage(const RegisteredImage *registered, Image *image)
{
    if (!registered->begin || registered->end <= registered->begin)
        return fail(FERRY_FAILED, "the device image is empty or corrupt");
    image->elf = (FerryImage){registered->begin, (size_t)(registered->end - registered->begin)};
    if (startsWith(image->elf, "\x10\xff\x10\xad"))
        TRY(unwrapContainer(&image->elf));
    if (startsWith(image->elf, "BC\xc0\xde"))
        return fail(FERRY_UNSUPPORTED, "JIT bitcode images are not supported; build without -fopenmp-target-jit");
    if (startsWith(image->elf, "\x50\xed\x55\xba"))
        return fail(FERRY_UNSUPPORTED, "CUDA fat binaries are not supported as OpenMP images");
    static const char ptxTarget[] = "\n.target sm_";
    image->isPtx =
        !startsWith(image->elf, ELFMAG) && memmem(image->elf.bytes, image->elf.size, ptxTarget, strlen(ptxTarget));
    if (image->isPtx) {
        image->plugin = PLUGIN_CUDA;
        return FERRY_OK;
    }
    unsigned machine = 0;
    TRY(checkElf(image->elf, &machine));
    if (machine != EM_X86_64 && machine != EM_CUDA && machine != EM_AMDGPU)
        return fail(FERRY_UNSUPPORTED, "the device image is for ELF machine %u, which no plugin serves", machine);
    image->plugin = machine == EM_X86_64 ? PLUGIN_HOST : machine == EM_CUDA ? PLUGIN_CUDA : PLUGIN_AMDGPU;
    return FERRY_OK;
}

static SymbolKind classify(const ShortEntry *entry)
{
    static const char referenceEnding[] = "_decl_tgt_ref_ptr";
    if (entry->size == 0)
        return entry->flags & ENTRY_CONSTRUCTOR  ? SYMBOL_CONSTRUCTOR
               : entry->flags & ENTRY_DESTRUCTOR ? SYMBOL_DESTRUCTOR
                                                 : SYMBOL_KERNEL;
    if (entry->flags & (ENTRY_INDIRECT | ENTRY_VTABLE))
        return SYMBOL_INDIRECT;
    size_t length = strlen(entry->name);
    bool isReference = entry->size == sizeof(void *) && length > strlen(referenceEnding) &&
                       strcmp(entry->name + length - strlen(referenceEnding), referenceEnding) == 0;
    return isReference ? SYMBOL_REFERENCE : SYMBOL_VARIABLE;
}

static Status addEntry(Contents *contents, const ShortEntry *entry)
{
    if (entry->flags & ENTRY_REQUIRES) {
        contents->requirements |= entry->data;
        return FERRY_OK;
    }
    if (!entry->address || !entry->name || entry->size >= UINTPTR_MAX - entry->address)
        return fail(FERRY_FAILED, "the table of offload entries is corrupt");
    Symbol symbol = {classify(entry), entry->address, entry->size, entry->name};
    contents->hasState |= symbol.kind != SYMBOL_KERNEL;
    *PUSH(contents->symbols) = symbol;
    return FERRY_OK;
}

/* A short entry may begin with zero too, but no name's address looks like this version and language. */
static bool hasLongEntries(const char *entries, size_t size)
{
    LongEntry first;
    if (size == 0 || size % sizeof first != 0)
        return false;
    memcpy(&first, entries, sizeof first);
    return first.zero == 0 && first.version >= 1 && first.version <= UINT8_MAX && first.language <= LAST_LANGUAGE;
}

static Status readEntries(const Descriptor *descriptor, Contents *contents)
{
    size_t size = (uintptr_t)descriptor->entriesEnd - (uintptr_t)descriptor->entriesBegin;
    bool areLong = (ptrdiff_t)size > 0 && hasLongEntries(descriptor->entriesBegin, size);
    if ((ptrdiff_t)size < 0 || (!areLong && size % sizeof(ShortEntry) != 0))
        return fail(FERRY_FAILED, "the table of offload entries is corrupt, or from an unknown compiler");
    contents->entryFormat = size == 0 ? ENTRIES_NONE : areLong ? ENTRIES_LONG : ENTRIES_SHORT;
    for (size_t offset = 0; offset < size; offset += areLong ? sizeof(LongEntry) : sizeof(ShortEntry)) {
        ShortEntry entry;
        if (areLong) {
            LongEntry whole;
            memcpy(&whole, descriptor->entriesBegin + offset, sizeof whole);
            if (whole.version != 1)
                return fail(FERRY_UNSUPPORTED, "version %u of the offload entries is not supported", whole.version);
            if (whole.language != LANGUAGE_OPENMP)
                continue;
            entry = (ShortEntry){whole.address, whole.name, whole.size, whole.flags, (uint32_t)whole.data};
        } else {
            memcpy(&entry, descriptor->entriesBegin + offset, sizeof entry);
        }
        TRY(addEntry(contents, &entry));
    }
    return FERRY_OK;
}

Status readDescriptor(const Descriptor *descriptor, Contents *contents)
{
    if (descriptor->imageCount < 0 || descriptor->imageCount > IMAGE_LIMIT ||
        (descriptor->imageCount && !descriptor->images))
        return fail(FERRY_FAILED, "the list of device images is corrupt");
    for (int32_t at = 0; at < descriptor->imageCount; at++) {
        Image image = {0};
        if (readImage(&descriptor->images[at], &image) != FERRY_OK)
            image.whyUnusable = copyText(failureText());
        *PUSH(contents->images) = image;
    }
    return readEntries(descriptor, contents);
}

void freeContents(Contents *contents)
{
    FOR_EACH (image, contents->images)
        free(image->whyUnusable);
    free(contents->images.at);
    free(contents->symbols.at);
}
