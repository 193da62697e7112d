/* Code objects, executables and their symbols. */
#include "../common/elfview.h"
#include "kernel.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define LIVE_SOURCE 0xC0DE0B1EC7
enum { NOTE_METADATA = 32, FEATURE_OFF = 2, FEATURE_ON = 3, XNACK_SHIFT = 8, SRAMECC_SHIFT = 10 };

/* A reader, or a deserialised code object. */
typedef struct {
    uint64_t magic;
    const void *bytes;
    size_t size;
    int executables;
} Source;

typedef struct {
    char *name; /* without .kd for a kernel */
    const char *fullName;
    void *address;
    size_t size;
    Kernel kernel; /* without metadata for a variable */
} Symbol;

typedef struct Executable {
    int device;
    Module *module;
    Source *reader;
    bool frozen;
    msgpack_unpacked metadata;
    Symbol *symbols;
    size_t symbolCount;
    struct Executable *next;
} Executable;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the list, and each `frozen` */
static Executable *executables;

bool isText(const msgpack_object *value, const char *text)
{
    return value && value->type == MSGPACK_OBJECT_STR && value->via.str.size == strlen(text) &&
           memcmp(value->via.str.ptr, text, strlen(text)) == 0;
}

const msgpack_object *metadataField(const msgpack_object *map, const char *key)
{
    for (uint32_t i = 0; i < map->via.map.size; i++)
        if (isText(&map->via.map.ptr[i].key, key))
            return &map->via.map.ptr[i].val;
    return NULL;
}

static uint64_t makeSource(const void *bytes, size_t size)
{
    if (size < sizeof(Elf64_Ehdr) || ((const Elf64_Ehdr *)bytes)->e_machine != EM_AMDGPU || elfFileSize(bytes) > size)
        misuse("%zu bytes at %p are not a whole code object", size, bytes);
    Source *source = allocateOrAbort(sizeof *source);
    *source = (Source){LIVE_SOURCE, bytes, size, 0};
    return (uintptr_t)source;
}

static Source *sourceOf(const char *call, uint64_t handle)
{
    if (!handle || ((Source *)handle)->magic != LIVE_SOURCE)
        misuse("%s: not a live code object", call);
    return (Source *)handle;
}

static hsa_status_t destroySource(const char *call, uint64_t handle)
{
    Source *source = sourceOf(call, handle);
    if (source->executables)
        misuse("%s: a reader must outlive its executable", call);
    explicit_bzero(source, sizeof *source);
    free(source);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_code_object_reader_create_from_memory(const void *bytes, size_t size, hsa_code_object_reader_t *reader)
{
    ENTER("%zu", size);
    reader->handle = makeSource(bytes, size);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_code_object_deserialize(void *bytes, size_t size, const char *options, hsa_code_object_t *object)
{
    ENTER("%zu %s", size, options ? options : "");
    object->handle = makeSource(bytes, size);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t reader)
{
    ENTER(NO_DETAILS);
    return destroySource(__func__, reader.handle);
}

hsa_status_t hsa_code_object_destroy(hsa_code_object_t object)
{
    ENTER(NO_DETAILS);
    return destroySource(__func__, object.handle);
}

static hsa_status_t createExecutable(hsa_executable_t *handle)
{
    Executable *executable = allocateOrAbort(sizeof *executable);
    pthread_mutex_lock(&lock);
    executable->next = executables;
    executables = executable;
    pthread_mutex_unlock(&lock);
    handle->handle = (uintptr_t)executable;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_create_alt(hsa_profile_t profile, hsa_default_float_rounding_mode_t rounding,
                                       const char *options, hsa_executable_t *handle)
{
    ENTER("%d %d %s", profile, rounding, options ? options : "");
    if (rounding == HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT)
        misuse("%s: the rounding mode must be near or zero", __func__);
    return createExecutable(handle);
}

hsa_status_t hsa_executable_create(hsa_profile_t profile, hsa_executable_state_t state, const char *options,
                                   hsa_executable_t *handle)
{
    ENTER("%d %d %s", profile, state, options ? options : "");
    return createExecutable(handle);
}

/* Needs the lock. */
static Executable **linkTo(const char *call, hsa_executable_t handle)
{
    for (Executable **link = &executables; *link; link = &(*link)->next)
        if ((uintptr_t)*link == handle.handle)
            return link;
    misuse("%s: not a live executable", call);
}

static Executable *executableOf(const char *call, hsa_executable_t handle, bool frozen)
{
    pthread_mutex_lock(&lock);
    Executable *executable = *linkTo(call, handle);
    if (executable->frozen != frozen)
        misuse("%s: the executable is %s", call, frozen ? "not frozen yet" : "frozen");
    pthread_mutex_unlock(&lock);
    return executable;
}

static void readMetadata(const void *image, msgpack_unpacked *metadata)
{
    const Elf64_Shdr *section = elfSectionNamed(image, ".note");
    const Elf64_Nhdr *note = section ? (const Elf64_Nhdr *)((const char *)image + section->sh_offset) : NULL;
    size_t offset = 0;
    if (!note || note->n_type != NOTE_METADATA ||
        msgpack_unpack_next(metadata, (const char *)(note + 1) + roundup(note->n_namesz, 4), note->n_descsz, &offset) !=
            MSGPACK_UNPACK_SUCCESS)
        misuse("the code object does not start its notes with metadata");
}

static bool allowsFeature(const char *target, const char *on, const char *off, uint32_t setting)
{
    return (setting & 3) < FEATURE_OFF || strstr(target, (setting & 3) == FEATURE_ON ? on : off);
}

static void requireMatchingTarget(const Executable *executable, const Elf64_Ehdr *header)
{
    const msgpack_object_str *name = &metadataField(&executable->metadata.data, "amdhsa.target")->via.str;
    char *full = strndup(name->ptr, name->size);
    const char *processor = strstr(full, "gfx");
    enum { ELF_ABI_OF_VERSION_6 = 4 };
    if (header->e_ident[EI_ABIVERSION] >= ELF_ABI_OF_VERSION_6 && interfaceMinor() < INTERFACE_OF_ROCM_6_2)
        misuse("a code object of version 6 was loaded by a runtime older than ROCm 6.2");
    size_t length = strcspn(processor, ":");
    bool matches = false;
    for (unsigned i = 0; targetName(i); i++) {
        const char *target = targetName(i);
        matches |= strcspn(target, ":") == length && strncmp(target, processor, length) == 0 &&
                   allowsFeature(target, "xnack+", "xnack-", header->e_flags >> XNACK_SHIFT) &&
                   allowsFeature(target, "sramecc+", "sramecc-", header->e_flags >> SRAMECC_SHIFT);
    }
    if (!matches)
        misuse("a code object for %s, with flags 0x%x, was loaded on %s", processor, header->e_flags, targetName(0));
    free(full);
}

static void describeKernel(const Executable *executable, const Elf64_Sym *entry, Symbol *symbol)
{
    const msgpack_object *kernels = metadataField(&executable->metadata.data, "amdhsa.kernels");
    for (uint32_t i = 0; kernels && i < kernels->via.array.size; i++) {
        const msgpack_object *kernel = &kernels->via.array.ptr[i];
        if (!isText(metadataField(kernel, ".symbol"), symbol->fullName))
            continue;
        *strrchr(symbol->name, '.') = '\0';
        symbol->kernel = (Kernel){symbol->name, executable->device, executable->module, .metadata = kernel};
        memcpy(&symbol->kernel.descriptor, elfSymbolBytes(moduleImage(executable->module), entry),
               sizeof(KernelDescriptor));
    }
}

/* ROCr's loader leaves out local symbols. */
static void listSymbols(Executable *executable)
{
    SymbolTable table = elfSymbols(moduleImage(executable->module));
    executable->symbols = allocateOrAbort((size_t)(table.end - table.begin) * sizeof(Symbol));
    for (const Elf64_Sym *entry = table.begin; entry != table.end; entry++) {
        Symbol symbol = {.fullName = table.names + entry->st_name};
        if (ELF64_ST_BIND(entry->st_info) == STB_LOCAL ||
            !(symbol.address = findModuleGlobal(executable->module, symbol.fullName, &symbol.size)))
            continue;
        symbol.name = strdup(symbol.fullName);
        describeKernel(executable, entry, &symbol);
        executable->symbols[executable->symbolCount++] = symbol;
    }
}

static Executable *load(const char *call, hsa_executable_t handle, hsa_agent_t agent, const Source *source)
{
    Executable *executable = executableOf(call, handle, false);
    if (executable->module)
        misuse("%s: the double holds one code object in an executable", call);
    executable->device = gpuOf(call, agent);
    executable->module = loadModule(executable->device, source->bytes, source->size);
    readMetadata(moduleImage(executable->module), &executable->metadata);
    requireMatchingTarget(executable, moduleImage(executable->module));
    listSymbols(executable);
    return executable;
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t handle, hsa_agent_t agent,
                                                   hsa_code_object_reader_t reader, const char *options,
                                                   hsa_loaded_code_object_t *loaded)
{
    ENTER("%s", options ? options : "");
    Source *source = sourceOf(__func__, reader.handle);
    load(__func__, handle, agent, source)->reader = source;
    source->executables++;
    if (loaded)
        loaded->handle = handle.handle;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_load_code_object(hsa_executable_t handle, hsa_agent_t agent, hsa_code_object_t object,
                                             const char *options)
{
    ENTER("%s", options ? options : "");
    load(__func__, handle, agent, sourceOf(__func__, object.handle));
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_freeze(hsa_executable_t handle, const char *options)
{
    ENTER("%s", options ? options : "");
    Executable *executable = executableOf(__func__, handle, false);
    pthread_mutex_lock(&lock);
    executable->frozen = true;
    pthread_mutex_unlock(&lock);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_validate(hsa_executable_t handle, uint32_t *result)
{
    ENTER(NO_DETAILS);
    *result = !executableOf(__func__, handle, true)->module;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_destroy(hsa_executable_t handle)
{
    ENTER(NO_DETAILS);
    pthread_mutex_lock(&lock);
    Executable **link = linkTo(__func__, handle), *executable = *link;
    *link = executable->next;
    pthread_mutex_unlock(&lock);
    if (executable->reader)
        executable->reader->executables--;
    if (executable->module)
        unloadModule(executable->module);
    for (size_t i = 0; i < executable->symbolCount; i++)
        free(executable->symbols[i].name);
    free(executable->symbols);
    msgpack_unpacked_destroy(&executable->metadata);
    free(executable);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t handle, const char *name, const hsa_agent_t *agent,
                                               hsa_executable_symbol_t *symbol)
{
    ENTER("%s", name);
    const Executable *executable = executableOf(__func__, handle, true);
    if (!agent || gpuOf(__func__, *agent) != executable->device)
        misuse("%s: the code object was loaded for another agent", __func__);
    for (size_t i = 0; i < executable->symbolCount; i++) {
        if (strcmp(executable->symbols[i].fullName, name) == 0) {
            symbol->handle = (uintptr_t)&executable->symbols[i];
            return HSA_STATUS_SUCCESS;
        }
    }
    return HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
}

hsa_status_t hsa_executable_iterate_symbols(hsa_executable_t handle,
                                            hsa_status_t (*visit)(hsa_executable_t, hsa_executable_symbol_t, void *),
                                            void *data)
{
    ENTER(NO_DETAILS);
    const Executable *executable = executableOf(__func__, handle, true);
    hsa_status_t status = HSA_STATUS_SUCCESS;
    for (size_t i = 0; i < executable->symbolCount && status == HSA_STATUS_SUCCESS; i++)
        status = visit(handle, (hsa_executable_symbol_t){(uintptr_t)&executable->symbols[i]}, data);
    return status;
}

static hsa_status_t describeKernelSymbol(const Symbol *symbol, hsa_executable_symbol_info_t attribute, void *value)
{
    const KernelDescriptor *descriptor = &symbol->kernel.descriptor;
    switch (attribute) {
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT:
        return ANSWER(void *, symbol->address);
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE:
        return ANSWER(uint32_t, descriptor->argumentBytes);
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE:
        return ANSWER(uint32_t, descriptor->sharedBytes);
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE:
        return ANSWER(uint32_t, descriptor->privateBytes);
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK:
        return ANSWER(bool, descriptor->properties &USES_DYNAMIC_STACK);
    default:
        misuse("attribute %d was asked of the kernel %s", attribute, symbol->name);
    }
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t handle, hsa_executable_symbol_info_t attribute,
                                            void *value)
{
    ENTER("%d", attribute);
    const Symbol *symbol = (const Symbol *)handle.handle;
    if (attribute == HSA_EXECUTABLE_SYMBOL_INFO_TYPE)
        return ANSWER(hsa_symbol_kind_t, symbol->kernel.metadata ? HSA_SYMBOL_KIND_KERNEL : HSA_SYMBOL_KIND_VARIABLE);
    if (symbol->kernel.metadata)
        return describeKernelSymbol(symbol, attribute, value);
    if (attribute == HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS)
        return ANSWER(void *, symbol->address);
    if (attribute == HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE)
        return ANSWER(uint32_t, (uint32_t)symbol->size);
    misuse("attribute %d was asked of the variable %s", attribute, symbol->name);
}

Kernel findKernel(uint64_t object)
{
    pthread_mutex_lock(&lock);
    for (const Executable *executable = executables; executable; executable = executable->next) {
        for (size_t i = 0; executable->frozen && i < executable->symbolCount; i++) {
            const Symbol *symbol = &executable->symbols[i];
            if ((uintptr_t)symbol->address == object && symbol->kernel.metadata) {
                pthread_mutex_unlock(&lock);
                return symbol->kernel;
            }
        }
    }
    misuse("dispatch: 0x%lx is not a kernel of a live, frozen executable", object);
}
