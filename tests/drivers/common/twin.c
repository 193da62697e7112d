#include "twin.h"

#include "calls.h"
#include "elfview.h"
#include "memory.h"
#include "runner.h"
#include "twinsearch.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <ffi.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { PAGE = 4096, MAX_ARGUMENTS = 512 };

typedef struct {
    uint32_t debug, deviceCount, deviceNumber, dynamicSharedBytes;
    uint64_t clockHertz;
    void *const (*indirectCalls)[2];
    uint64_t indirectCallCount;
} DeviceEnvironment;

typedef struct Destructor {
    void (*function)(void *);
    void *object;
    struct Destructor *next;
} Destructor;

struct Twin {
    int device;
    void *image;
    int file; /* kept open, because the loader takes two objects with one path for the same */
    void *handle;
    char *base;
    size_t dataBegin, end; /* the pages that stay writable */
    const DeviceEnvironment *environment;
    const void *_Atomic launchEnvironment;
    Destructor *destructors;
};

typedef struct {
    Twin *twin;
    void *function;
    const uint64_t *arguments;
    unsigned count;
    int blockSize; /* zero for constructors and destructors */
} Call;

typedef void StartParallel(void *location, int32_t thread, int32_t condition, int32_t threads, int32_t binding,
                           void *region, void *wrapper, void **arguments, int64_t argumentCount, int32_t isStrict);

static const Call *runningCall(void)
{
    return runningJob()->argument;
}

static Twin *runningTwin(void)
{
    return runningCall()->twin;
}

static const DeviceEnvironment *runningEnvironment(void)
{
    const DeviceEnvironment *environment = runningTwin()->environment;
    if (!environment)
        misuse("a kernel needs the device environment, which its GPU image does not have");
    return environment;
}

static int getDeviceNumber(void)
{
    return (int)runningEnvironment()->deviceNumber;
}

static int getDeviceCount(void)
{
    return (int)runningEnvironment()->deviceCount;
}

static int isInitialDevice(void)
{
    return 0;
}

static int isOnAccDevice(int type)
{
    enum { NONE = 0, NOT_HOST = 4, NVIDIA = 5 };
    return type == NONE || type == NOT_HOST || type == NVIDIA;
}

static int getThreadLimit(void)
{
    int (*getHostLimit)(void) = dlsym(runningTwin()->handle, "omp_get_thread_limit");
    return MIN(getHostLimit(), MAX(runningCall()->blockSize, 1));
}

/* flang's CPU code is like a GPU's: nothing but the size of the block enforces `thread_limit`. */
static void startParallel(void *location, int32_t thread, int32_t condition, int32_t threads, int32_t binding,
                          void *region, void *wrapper, void **arguments, int64_t argumentCount, int32_t isStrict)
{
    StartParallel *start = dlsym(runningTwin()->handle, "__kmpc_parallel_60");
    int (*getDefaultSize)(void) = dlsym(runningTwin()->handle, "omp_get_max_threads");
    int size = MIN(threads > 0 ? threads : getDefaultSize(), getThreadLimit());
    start(location, thread, condition, size, binding, region, wrapper, arguments, argumentCount, isStrict);
}

static void *lookUpIndirectCall(void *host)
{
    const DeviceEnvironment *environment = runningEnvironment();
    for (uint64_t i = 0; i < environment->indirectCallCount; i++)
        if (environment->indirectCalls[i][0] == host)
            return environment->indirectCalls[i][1];
    return host;
}

/* On a GPU, destructors run when the runtime asks, not when the process exits. */
static int deferDestructor(void (*function)(void *), void *object, void *module)
{
    (void)module;
    Twin *twin = runningTwin();
    Destructor *destructor = allocateOrAbort(sizeof *destructor);
    *destructor = (Destructor){function, object, twin->destructors};
    twin->destructors = destructor;
    return 0;
}

/* dyn_groupprivate, as LLVM 23's device runtime finds it in the launch environment. */
typedef struct {
    void *reductionBuffer;
    char *fallbackMemory;
    uint32_t teamsDone, size;
    uint8_t fallback;
} GroupMemory;

static GroupMemory runningGroupMemory(void)
{
    const GroupMemory *given = runningTwin()->launchEnvironment;
    if ((uintptr_t)given == UINTPTR_MAX)
        return (GroupMemory){0};
    requireRegion("the launch environment", REGION_ON_DEVICE, given, sizeof *given);
    return *given;
}

static size_t getGroupSize(void)
{
    return runningGroupMemory().size;
}

/* All teams share this stand-in, so a test has only one. */
static void *getGroupMemoryOnChip(size_t offset)
{
    static char onChip[256 * 1024];
    return getGroupSize() && !runningGroupMemory().fallback ? onChip + offset : NULL;
}

static void *getGroupMemory(size_t offset)
{
    enum { FALLBACK_DEFAULT_MEMORY = 2 };
    GroupMemory memory = runningGroupMemory();
    if (memory.fallback != FALLBACK_DEFAULT_MEMORY)
        return getGroupMemoryOnChip(offset);
    int (*getTeam)(void) = dlsym(runningTwin()->handle, "omp_get_team_num");
    char *own = memory.fallbackMemory + (size_t)memory.size * getTeam();
    requireRegion("the fallback of dyn_groupprivate", REGION_ON_DEVICE, own, memory.size);
    return own + offset;
}

static void *findReplacement(const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } replacements[] = {
        {"omp_get_device_num", (void *)getDeviceNumber},
        {"omp_get_num_devices", (void *)getDeviceCount},
        {"omp_get_initial_device", (void *)getDeviceCount},
        {"omp_is_initial_device", (void *)isInitialDevice},
        {"acc_on_device", (void *)isOnAccDevice},
        {"omp_get_thread_limit", (void *)getThreadLimit},
        {"__kmpc_parallel_60", (void *)startParallel},
        {"__llvm_omp_indirect_call_lookup", (void *)lookUpIndirectCall},
        {"omp_get_dyn_gprivate_size", (void *)getGroupSize},
        {"omp_get_dyn_gprivate_ptr", (void *)getGroupMemory},
        {"omp_get_dyn_gprivate_nofb_ptr", (void *)getGroupMemoryOnChip},
        {"__cxa_atexit", (void *)deferDestructor},
    };
    for (size_t i = 0; i < sizeof replacements / sizeof *replacements; i++)
        if (strcmp(name, replacements[i].name) == 0)
            return replacements[i].function;
    return NULL;
}

/* Also ties the twin to its own variables, where the loader preferred the host program's. */
static void rebindImports(const Twin *twin, const char *sectionName)
{
    const Elf64_Shdr *section = elfSectionNamed(twin->image, sectionName);
    if (!section)
        return;
    SymbolTable symbols = elfSymbolsOf(twin->image, elfSectionAt(twin->image, section->sh_link));
    const Elf64_Rela *relocations = (const Elf64_Rela *)((const char *)twin->image + section->sh_offset);
    for (size_t i = 0; i < section->sh_size / sizeof *relocations; i++) {
        uint32_t type = ELF64_R_TYPE(relocations[i].r_info);
        if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT)
            continue;
        const Elf64_Sym *symbol = &symbols.begin[ELF64_R_SYM(relocations[i].r_info)];
        void *target = symbol->st_shndx != SHN_UNDEF ? twin->base + symbol->st_value
                                                     : findReplacement(symbols.names + symbol->st_name);
        if (!target)
            continue;
        mprotect(twin->base + relocations[i].r_offset / PAGE * PAGE, PAGE, PROT_READ | PROT_WRITE);
        *(void **)(twin->base + relocations[i].r_offset) = target;
    }
}

static void hideInitializersFromLoader(void *image)
{
    const Elf64_Shdr *section = elfSectionNamed(image, ".dynamic");
    for (Elf64_Dyn *entry = (Elf64_Dyn *)((char *)image + section->sh_offset); entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_INIT_ARRAYSZ || entry->d_tag == DT_FINI_ARRAYSZ)
            entry->d_un.d_val = 0;
        if (entry->d_tag == DT_FLAGS_1) /* the loader opens no program */
            entry->d_un.d_val &= ~(uint64_t)DF_1_PIE;
    }
}

static void findDataPages(Twin *twin)
{
    const Elf64_Ehdr *header = twin->image;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)((const char *)twin->image + header->e_phoff);
    for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum; segment++) {
        size_t end = roundup(segment->p_vaddr + segment->p_memsz, PAGE);
        if (segment->p_type == PT_LOAD)
            twin->end = MAX(twin->end, end);
        if (segment->p_type == PT_GNU_RELRO || segment->p_type == PT_DYNAMIC)
            twin->dataBegin = MAX(twin->dataBegin, end);
    }
}

static void openImage(Twin *twin, size_t size)
{
    twin->file = memfd_create("twin", MFD_CLOEXEC);
    if (twin->file < 0 || write(twin->file, twin->image, size) != (ssize_t)size)
        misuse("cannot copy the x86-64 image");
    /* Spelt unlike the paths that a runtime gives its own CPU images, whose descriptors it may have closed. */
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/./%d", twin->file);
    struct link_map *map;
    twin->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!twin->handle || dlinfo(twin->handle, RTLD_DI_LINKMAP, (void *)&map) != 0)
        misuse("cannot load the x86-64 image: %s", dlerror());
    twin->base = (char *)map->l_addr;
}

static Twin *createTwin(int device, ImageBytes image)
{
    Twin *twin = allocateOrAbort(sizeof *twin);
    twin->device = device;
    twin->image = memcpy(allocateOrAbort(image.size), image.bytes, image.size);
    hideInitializersFromLoader(twin->image);
    openImage(twin, image.size);
    rebindImports(twin, ".rela.dyn");
    rebindImports(twin, ".rela.plt");
    findDataPages(twin);
    guardPages(device, twin->base + twin->dataBegin, twin->end - twin->dataBegin);
    return twin;
}

Twin *loadTwin(int device, const void *gpuImage, size_t size)
{
    ImageBytes image = findTwinImage((ImageBytes){gpuImage, size});
    return image.bytes ? createTwin(device, image) : NULL;
}

Twin *loadTwinOfObject(int device, const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        misuse("cannot read %s", path);
    Twin *twin = createTwin(device, (ImageBytes){bytes, size});
    munmap(bytes, size);
    close(file);
    return twin;
}

/* The code stays mapped: the host's OpenMP runtime keeps pointers to its source locations and locks. */
void unloadTwin(Twin *twin)
{
    unguardPages(twin->device, twin->base + twin->dataBegin);
    for (Destructor *next; twin->destructors; twin->destructors = next) {
        next = twin->destructors->next;
        free(twin->destructors);
    }
    free(twin->image);
    free(twin);
}

void setTwinEnvironment(Twin *twin, const void *deviceEnvironment)
{
    twin->environment = deviceEnvironment;
}

void setTwinLaunchEnvironment(Twin *twin, const void *launchEnvironment)
{
    twin->launchEnvironment = launchEnvironment;
}

void *findTwinSymbol(const Twin *twin, const char *name, size_t *size)
{
    const Elf64_Sym *symbol = elfSymbolNamed(twin->image, name);
    if (!symbol)
        return NULL;
    *size = symbol->st_size;
    return twin->base + symbol->st_value;
}

static bool run(void (*function)(void *), Call call)
{
    const Twin *twin = call.twin;
    return runOnDevice(&(DeviceJob){twin->device, function, &call, twin->base, twin->end});
}

static void callKernel(void *argument)
{
    const Call *call = argument;
    ffi_type *types[MAX_ARGUMENTS];
    void *values[MAX_ARGUMENTS];
    for (unsigned i = 0; i < call->count; i++) {
        types[i] = &ffi_type_uint64;
        values[i] = (void *)&call->arguments[i];
    }
    ffi_cif signature;
    ffi_prep_cif(&signature, FFI_DEFAULT_ABI, call->count, &ffi_type_void, types);
    ffi_call(&signature, FFI_FN(call->function), NULL, values);
}

bool callTwin(Twin *twin, void *function, const uint64_t *arguments, unsigned count, int blockSize)
{
    if (count > MAX_ARGUMENTS)
        misuse("a kernel has more than %d parameters", MAX_ARGUMENTS);
    return run(callKernel, (Call){twin, function, arguments, count, blockSize});
}

typedef void (*Initializer)(void);

static const Initializer *findInitializers(const Twin *twin, const char *sectionName, size_t *count)
{
    const Elf64_Shdr *section = elfSectionNamed(twin->image, sectionName);
    *count = section ? section->sh_size / sizeof(Initializer) : 0;
    return section ? (const Initializer *)(twin->base + section->sh_addr) : NULL;
}

static void callConstructors(void *argument)
{
    size_t count;
    const Initializer *functions = findInitializers(((const Call *)argument)->twin, ".init_array", &count);
    for (size_t i = 0; i < count; i++)
        functions[i]();
}

static void callDestructors(void *argument)
{
    const Twin *twin = ((const Call *)argument)->twin;
    for (const Destructor *destructor = twin->destructors; destructor; destructor = destructor->next)
        destructor->function(destructor->object);
    size_t count;
    const Initializer *functions = findInitializers(twin, ".fini_array", &count);
    while (count > 0)
        functions[--count]();
}

bool runTwinConstructors(Twin *twin)
{
    return run(callConstructors, (Call){.twin = twin});
}

bool runTwinDestructors(Twin *twin)
{
    return run(callDestructors, (Call){.twin = twin});
}
