#include "metadata.h"

#include <elf.h>
#include <gelf.h>
#include <msgpack.h>
#include <stdlib.h>
#include <string.h>

#define OS_ABI_HSA 64
#define VERSION_LESS_ELF_ABI 2 /* code object 4 has ELF ABI version 2 */
#define OLDEST_VERSION 4
#define NEWEST_VERSION 6
#define SPELT_OUT_TRIPLE "amdgcn-amd-amdhsa-unknown-"
#define NOTE_OWNER "AMDGPU"
#define NOTE_METADATA 32
#define SHARED_BYTES_OFFSET 120 /* among the hidden arguments, from version 5 */

typedef const msgpack_object *Value;

#define HIDDEN_KIND(constant, kind) kind,
static const char *const hiddenKinds[] = {HIDDEN_ARGUMENTS(HIDDEN_KIND)};

static FerryStatus failField(const char *key)
{
    return core->fail(FERRY_FAILED, "the image's metadata has no valid %s", key);
}

static bool startsWith(Value text, const char *prefix)
{
    return text->type == MSGPACK_OBJECT_STR && text->via.str.size >= strlen(prefix) &&
           memcmp(text->via.str.ptr, prefix, strlen(prefix)) == 0;
}

static bool equals(Value text, const char *other)
{
    return startsWith(text, other) && text->via.str.size == strlen(other);
}

/* Null unless the map has that key, with a value of that type. */
static Value field(Value map, const char *key, msgpack_object_type type)
{
    for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        if (equals(&pair->key, key) && pair->val.type == type)
            return &pair->val;
    }
    return NULL;
}

static FerryStatus readNumber(Value map, const char *key, uint32_t *number)
{
    Value value = field(map, key, MSGPACK_OBJECT_POSITIVE_INTEGER);
    if (!value || value->via.u64 > INT32_MAX)
        return failField(key);
    *number = (uint32_t)value->via.u64;
    return FERRY_OK;
}

static FerryStatus readText(Value map, const char *key, char **text)
{
    Value value = field(map, key, MSGPACK_OBJECT_STR);
    if (!value)
        return failField(key);
    *text = strndup(value->via.str.ptr, value->via.str.size);
    return *text ? FERRY_OK : failForHostMemory();
}

static FerryStatus readArgument(Value argument, FerryKernel *kernel)
{
    ArgumentPlace place = {0};
    RETURN_IF_FAILED(readNumber(argument, ".offset", &place.offset));
    RETURN_IF_FAILED(readNumber(argument, ".size", &place.size));
    if (place.offset + place.size > kernel->argumentBytes)
        return failField(".offset");
    Value kind = field(argument, ".value_kind", MSGPACK_OBJECT_STR);
    if (!kind)
        return failField(".value_kind");
    if (!startsWith(kind, "hidden_"))
        kernel->parameters[kernel->parameterCount++] = place;
    for (int i = 0; i < HIDDEN_COUNT; i++) {
        if (!equals(kind, hiddenKinds[i]))
            continue;
        if (place.size > sizeof(uint64_t))
            return failField(".size");
        kernel->hidden[i] = place;
    }
    return FERRY_OK;
}

/* Code can read this through the pointer to the hidden arguments without the compiler listing it. */
static void placeSharedBytes(FerryKernel *kernel)
{
    ArgumentPlace first = kernel->hidden[HIDDEN_BLOCKS_X],
                  place = {first.offset + SHARED_BYTES_OFFSET, sizeof(uint32_t)};
    if (first.size && !kernel->hidden[HIDDEN_SHARED_BYTES].size && place.offset + place.size <= kernel->argumentBytes)
        kernel->hidden[HIDDEN_SHARED_BYTES] = place;
}

static FerryStatus readKernel(Value map, FerryKernel *kernel)
{
    RETURN_IF_FAILED(readText(map, ".name", &kernel->name));
    RETURN_IF_FAILED(readText(map, ".symbol", &kernel->descriptorName));
    RETURN_IF_FAILED(readNumber(map, ".kernarg_segment_size", &kernel->argumentBytes));
    RETURN_IF_FAILED(readNumber(map, ".group_segment_fixed_size", &kernel->sharedBytes));
    RETURN_IF_FAILED(readNumber(map, ".private_segment_fixed_size", &kernel->privateBytes));
    RETURN_IF_FAILED(readNumber(map, ".max_flat_workgroup_size", &kernel->maxThreads));
    RETURN_IF_FAILED(readNumber(map, ".wavefront_size", &kernel->wavefrontSize));
    Value dynamicStack = field(map, ".uses_dynamic_stack", MSGPACK_OBJECT_BOOLEAN);
    kernel->dynamicStack = dynamicStack && dynamicStack->via.boolean;

    Value arguments = field(map, ".args", MSGPACK_OBJECT_ARRAY);
    if (!arguments || arguments->via.array.size == 0)
        return FERRY_OK;
    kernel->parameters = calloc(arguments->via.array.size, sizeof *kernel->parameters);
    if (!kernel->parameters)
        return failForHostMemory();
    for (uint32_t i = 0; i < arguments->via.array.size; i++)
        RETURN_IF_FAILED(readArgument(&arguments->via.array.ptr[i], kernel));
    placeSharedBytes(kernel);
    return FERRY_OK;
}

/* From amdgcn-amd-amdhsa--gfx90a:xnack+, where clang 23 writes "unknown" between the two dashes. The features are taken
 * from e_flags, as the loader does. */
static FerryStatus readProcessor(Value root, Metadata *metadata)
{
    Value target = field(root, "amdhsa.target", MSGPACK_OBJECT_STR);
    const char *triple = target && startsWith(target, SPELT_OUT_TRIPLE) ? SPELT_OUT_TRIPLE : TARGET_TRIPLE;
    if (!target || !startsWith(target, triple))
        return failField("amdhsa.target");
    char *processor = metadata->processor;
    snprintf(processor, sizeof metadata->processor, "%.*s", (int)(target->via.str.size - strlen(triple)),
             target->via.str.ptr + strlen(triple));
    *strchrnul(processor, ':') = '\0';
    return FERRY_OK;
}

static FerryStatus readRoot(Value root, Metadata *metadata)
{
    RETURN_IF_FAILED(readProcessor(root, metadata));
    Value list = field(root, "amdhsa.kernels", MSGPACK_OBJECT_ARRAY);
    if (!list || list->via.array.size == 0)
        return FERRY_OK;
    FerryKernel *grown = reallocarray(metadata->kernels, metadata->kernelCount + list->via.array.size, sizeof *grown);
    if (!grown)
        return failForHostMemory();
    metadata->kernels = grown;
    for (uint32_t i = 0; i < list->via.array.size; i++) {
        FerryKernel *kernel = &metadata->kernels[metadata->kernelCount++];
        *kernel = (FerryKernel){0};
        RETURN_IF_FAILED(readKernel(&list->via.array.ptr[i], kernel));
    }
    return FERRY_OK;
}

static FerryStatus readNote(const char *bytes, size_t size, Metadata *metadata)
{
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    size_t offset = 0;
    FerryStatus status = msgpack_unpack_next(&unpacked, bytes, size, &offset) == MSGPACK_UNPACK_SUCCESS
                             ? readRoot(&unpacked.data, metadata)
                             : core->fail(FERRY_FAILED, "the image's metadata is not valid MessagePack");
    msgpack_unpacked_destroy(&unpacked);
    return status;
}

/* An image has one note for each object file that was linked into it. */
static FerryStatus readNotes(Elf_Data *data, Metadata *metadata)
{
    const char *bytes = data->d_buf;
    GElf_Nhdr note;
    size_t name, body;
    for (size_t next = 0; (next = gelf_getnote(data, next, &note, &name, &body)) > 0;)
        if (note.n_type == NOTE_METADATA && note.n_namesz == sizeof NOTE_OWNER &&
            memcmp(bytes + name, NOTE_OWNER, sizeof NOTE_OWNER) == 0)
            RETURN_IF_FAILED(readNote(bytes + body, note.n_descsz, metadata));
    return FERRY_OK;
}

static FerryStatus readHeader(Elf *elf, Metadata *metadata)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header) || header.e_machine != EM_AMDGPU || header.e_ident[EI_OSABI] != OS_ABI_HSA ||
        header.e_type != ET_DYN)
        return core->fail(FERRY_UNSUPPORTED, "the image is not a linked HSA code object");
    int version = header.e_ident[EI_ABIVERSION] + VERSION_LESS_ELF_ABI;
    if (version < OLDEST_VERSION || version > NEWEST_VERSION)
        return core->fail(FERRY_UNSUPPORTED, "the image is a code object of version %d, and Ferry reads %d to %d",
                          version, OLDEST_VERSION, NEWEST_VERSION);
    metadata->version = version;
    metadata->flags = header.e_flags;
    return FERRY_OK;
}

static FerryStatus readElf(Elf *elf, Metadata *metadata)
{
    RETURN_IF_FAILED(readHeader(elf, metadata));
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        Elf_Data *data;
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE && (data = elf_getdata(section, NULL)))
            RETURN_IF_FAILED(readNotes(data, metadata));
    }
    return *metadata->processor ? FERRY_OK : core->fail(FERRY_FAILED, "the image has no AMDGPU metadata");
}

static int compareKernels(const void *left, const void *right)
{
    return strcmp(((const FerryKernel *)left)->name, ((const FerryKernel *)right)->name);
}

FerryStatus readMetadata(const FerryImage *image, Metadata *metadata)
{
    *metadata = (Metadata){0};
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)image->bytes, image->size);
    FerryStatus status = readElf(elf, metadata);
    elf_end(elf);
    if (status == FERRY_OK && metadata->kernels)
        qsort(metadata->kernels, metadata->kernelCount, sizeof *metadata->kernels, compareKernels);
    return status;
}

void freeMetadata(Metadata *metadata)
{
    for (size_t i = 0; i < metadata->kernelCount; i++) {
        free(metadata->kernels[i].name);
        free(metadata->kernels[i].descriptorName);
        free(metadata->kernels[i].parameters);
    }
    free(metadata->kernels);
}

FerryKernel *lookupKernel(const Metadata *metadata, const char *name)
{
    if (!metadata->kernels)
        return NULL;
    return bsearch(&(FerryKernel){.name = (char *)name}, metadata->kernels, metadata->kernelCount,
                   sizeof *metadata->kernels, compareKernels);
}
