#include "nvptx.h"

#include "../common/memory.h"
#include "../common/twin.h"
#include "entry.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define MAGIC "linked from GCC's PTX"
#define LINK_SUFFIX "$linkptr"
#define INDIRECT_TABLE "$offload_ind_func_table"
#define STRUCTORS "__do_global_"

/* What nvlink gave the kernels of a small program. */
enum { OPENMP_REGISTERS = 92, OPENACC_REGISTERS = 32 };
enum { NAME_SIZE = 256, WARP = 32 };

typedef struct {
    char magic[sizeof MAGIC];
    const char *firstText; /* in the program's own memory */
    char texts[];
} LinkedImage;

typedef struct Global {
    char name[NAME_SIZE];
    char *address;
    size_t size;
    /* For the pointer to a `link` variable, which the twin names directly: the twin's, and the part that is mapped. */
    char *linked, *mapped, *before;
    size_t linkedSize, mappedOffset, mappedSize;
    struct Global *next;
} Global;

struct GccModule {
    int device;
    char *texts;
    Twin *twin;
    Global *globals; /* those that have been asked for */
    uint32_t environment[8];
};

bool isGccText(const char *text)
{
    return strncmp(text, "// BEGIN PREAMBLE", strlen("// BEGIN PREAMBLE")) == 0;
}

void linkGccText(void **image, size_t *size, const char *text)
{
    const LinkedImage *former = *image;
    size_t length = (former ? strlen(former->texts) : 0) + strlen(text);
    *size = sizeof *former + length + 1;
    LinkedImage *linked = allocateOrAbort(*size);
    *linked = (LinkedImage){MAGIC, former ? former->firstText : text};
    snprintf(linked->texts, length + 1, "%s%s", former ? former->texts : "", text);
    free(*image);
    *image = linked;
}

bool isLinkedGccImage(const void *image)
{
    return strncmp(image, MAGIC, sizeof MAGIC) == 0;
}

GccModule *loadGccModule(int device, const void *image)
{
    const LinkedImage *linked = image;
    Dl_info place;
    struct link_map *object;
    if (!dladdr1(linked->firstText, &place, (void **)&object, RTLD_DL_LINKMAP))
        misuse("GCC's PTX lies in no loaded object, so it has no twin");
    GccModule *module = allocateOrAbort(sizeof *module);
    module->device = device;
    module->texts = strdup(linked->texts);
    module->twin = loadTwinOfObject(device, *object->l_name ? object->l_name : "/proc/self/exe");
    setTwinEnvironment(module->twin, module->environment);
    return module;
}

/* The rest of the text after the first such words, or null. */
static const char *findAfter(const GccModule *module, const char *before, const char *name, const char *after)
{
    char words[2 * NAME_SIZE];
    int length = snprintf(words, sizeof words, "%s%s%s", before, name, after);
    const char *found = strstr(module->texts, words);
    return found ? found + length : NULL;
}

/* PTX has a dollar sign where the host's name has a dot. */
static void *findInTwin(const GccModule *module, const char *name, size_t length, size_t *size)
{
    char hostName[NAME_SIZE];
    snprintf(hostName, sizeof hostName, "%.*s", (int)length, name);
    for (char *sign = hostName; (sign = strchr(sign, '$'));)
        *sign = '.';
    return findTwinSymbol(module->twin, hostName, size);
}

/* From a line such as ".global .align 4 .u32 counter[1]". */
static size_t readSize(const char *definition)
{
    const char *count = strchr(definition, '['), *type = strstr(definition, " .u");
    return strtoul(type + strlen(" .u"), NULL, 10) / 8 * strtoul(count + 1, NULL, 10);
}

static void placeGlobal(const GccModule *module, Global *global)
{
    const char *suffix = strstr(global->name, LINK_SUFFIX);
    size_t size;
    if (suffix)
        global->linked = findInTwin(module, global->name, (size_t)(suffix - global->name), &global->linkedSize);
    else
        global->address = findInTwin(module, global->name, strlen(global->name), &size);
    if (global->address) {
        addRegion(module->device, REGION_GLOBAL, global->address, global->size);
        return;
    }
    global->address = allocateRegion(module->device, REGION_GLOBAL, global->size);
    if (!global->address)
        misuse("no room for the variable %s", global->name);
    fillMemory(global->address, 0, global->size);
}

/* From a list such as "first,second}". */
static void placeIndirectTable(const GccModule *module, Global *global, const char *names)
{
    void *functions[64];
    size_t count = 0, size;
    for (size_t length; names[-1] != '}' && count < sizeof functions / sizeof *functions; names += length + 1) {
        length = strcspn(names, ",}");
        functions[count++] = findInTwin(module, names, length, &size);
    }
    global->size = count * sizeof *functions;
    placeGlobal(module, global);
    copyMemory(global->address, (void *)functions, global->size);
}

static Global *findGlobal(GccModule *module, const char *name)
{
    for (Global *global = module->globals; global; global = global->next)
        if (strcmp(global->name, name) == 0)
            return global;
    bool isTable = strcmp(name, INDIRECT_TABLE) == 0;
    const char *definition =
        isTable ? findAfter(module, "", name, "[] = {") : findAfter(module, "VAR DEF: ", name, "\n");
    if (!definition)
        return NULL;
    Global *global = allocateOrAbort(sizeof *global);
    snprintf(global->name, sizeof global->name, "%s", name);
    if (isTable) {
        placeIndirectTable(module, global, definition);
    } else {
        global->size = readSize(definition);
        placeGlobal(module, global);
    }
    global->next = module->globals;
    return module->globals = global;
}

void *findGccGlobal(GccModule *module, const char *name, size_t *size)
{
    const Global *global = findGlobal(module, name);
    *size = global ? global->size : 0;
    return global ? global->address : NULL;
}

bool readGccKernelInfo(const GccModule *module, const char *name, KernelInfo *info)
{
    const char *parameters = findAfter(module, ".entry ", name, " (");
    if (!parameters && !findAfter(module, ".entry ", name, "\n"))
        return false;
    *info = (KernelInfo){.parameterCount = parameters != NULL};
    for (; parameters && *parameters != ')'; parameters++)
        info->parameterCount += *parameters == ',';
    for (unsigned i = 0; i < info->parameterCount; i++) {
        info->parameters[i].offset = i * sizeof(uint64_t);
        info->parameters[i].size = sizeof(uint64_t);
    }
    info->parameterBytes = info->parameterCount * sizeof(uint64_t);
    info->registers = info->parameterCount <= 1 ? OPENACC_REGISTERS : OPENMP_REGISTERS;
    info->maxThreads = MIN(MAX_BLOCK_THREADS, threadsThatFit(info->registers));
    return true;
}

/* A pointer to an unmapped variable is stale, which does no harm while no kernel uses it. */
static void fetchLinked(Global *global)
{
    char *target;
    Region region;
    copyMemory((void *)&target, global->address, sizeof target);
    global->mappedSize = 0;
    fillMemory(global->linked, 0xEE, global->linkedSize);
    if (!target || !findRegion(target, global->linkedSize, &region) || region.kind != REGION_DEVICE)
        return;
    global->mapped = MAX(target, region.begin);
    global->mappedOffset = (size_t)(global->mapped - target);
    global->mappedSize = (size_t)(MIN(target + global->linkedSize, region.begin + region.size) - global->mapped);
    global->before = allocateOrAbort(global->mappedSize);
    memcpy(global->before, global->mapped, global->mappedSize);
    memcpy(global->linked + global->mappedOffset, global->mapped, global->mappedSize);
}

static void storeLinked(Global *global)
{
    for (size_t i = 0; i < global->mappedSize; i++)
        if (global->linked[global->mappedOffset + i] != global->before[i])
            global->mapped[i] = global->linked[global->mappedOffset + i];
    free(global->before);
    global->before = NULL;
}

static void visitLinked(const GccModule *module, void (*visit)(Global *global))
{
    openDeviceMemory(module->device);
    for (Global *global = module->globals; global; global = global->next)
        if (global->linked)
            visit(global);
    closeDeviceMemory(module->device);
}

/* Addresses differ from one runtime to another, so a word that points at device memory shows as the int there. */
static void describeBlock(const uint64_t *block, char *text, size_t capacity)
{
    size_t count = readSetting("TEST_DRIVER_BLOCK_WORDS", 0);
    if (count)
        requireRegion("the argument block", REGION_DEVICE, block, count * sizeof *block);
    for (size_t i = 0; i < count; i++) {
        uint64_t word;
        Region region;
        copyMemory(&word, block + i, sizeof word);
        bool isAddress = findRegion((void *)word, 1, &region) && (region.kind & REGION_ON_DEVICE);
        int32_t value = (int32_t)word;
        if (isAddress)
            copyMemory(&value, (void *)word, sizeof value);
        size_t length = strlen(text);
        snprintf(text + length, capacity - length, "%s%d,", isAddress ? "@" : "", value);
    }
}

static void readSetVariable(GccModule *module, const char *name, void *value)
{
    const Global *global = findGlobal(module, name);
    if (global)
        copyMemory(value, global->address, global->size);
}

static size_t offsetInObject(const void *function)
{
    Dl_info place;
    return dladdr(function, &place) ? (size_t)((const char *)function - (const char *)place.dli_fbase) : 0;
}

/* The twin's code translates no pointer, so the pairs are only checked. */
static size_t countIndirectCalls(GccModule *module)
{
    void **pairs = NULL, *pair[2];
    readSetVariable(module, "__gomp_indirect_addr_map", (void *)&pairs);
    size_t count = 0;
    for (; pairs; count++, pairs += 2) {
        requireRegion("the indirect functions", REGION_DEVICE, (void *)pairs, sizeof *pair);
        copyMemory((void *)pair, (void *)pairs, sizeof *pair);
        if (!pair[0])
            break;
        copyMemory((void *)pair, (void *)pairs, sizeof pair);
        if (pair[0] == pair[1] || !offsetInObject(pair[0]) || offsetInObject(pair[0]) != offsetInObject(pair[1]))
            misuse("indirect function %zu is not paired with its own twin", count);
    }
    return count;
}

/* They have no twin, and are only logged. With OpenMP's runtime they get the top of a stack. */
static bool runStructors(const char *name, const KernelLaunch *launch)
{
    enum { STACK_BYTES = 128 << 10 };
    if (launch->argumentCount)
        requireRegion("the stack", REGION_DEVICE, (void *)(launch->arguments[0] - STACK_BYTES), STACK_BYTES);
    noteInLog("structors", "name=%s", name);
    return true;
}

typedef struct {
    void (*function)(void *);
    void **block;
    intptr_t threadLimit;
} OpenMpCall;

/* As a region on the host, which gives it fresh settings and working teams. */
static void callOpenMp(const OpenMpCall *call)
{
    enum { HOST = -2, THREAD_LIMIT = 2 << 8 };
    void (*runTarget)(int, void (*)(void *), size_t, void **, void *, void *, unsigned, void *, void **) =
        dlsym(dlopen("libgomp.so.1", RTLD_NOW | RTLD_NOLOAD), "GOMP_target_ext");
    runTarget(HOST, call->function, 0, call->block, NULL, NULL, 0, NULL,
              (void *[]){(void *)(call->threadLimit << 16 | THREAD_LIMIT), NULL});
}

static void doNothing(void *block)
{
    (void)block;
}

void startLibgomp(void)
{
    if (dlopen("libgomp.so.1", RTLD_NOW | RTLD_NOLOAD))
        callOpenMp(&(OpenMpCall){doNothing, NULL, 1});
}

bool runGccKernel(GccModule *module, const char *name, const KernelLaunch *launch)
{
    enum { DEVICE_NUMBER = 2 };
    if (strncmp(name, STRUCTORS, strlen(STRUCTORS)) == 0)
        return runStructors(name, launch);
    size_t size;
    void *function = findInTwin(module, name, strlen(name), &size);
    if (!function)
        misuse("%s has no twin in the program", name);
    void **block = (void **)launch->arguments[0];
    if (block)
        requireRegion("the argument block", REGION_DEVICE, block, sizeof *block);
    uint64_t stackSize = isGccOpenMp(launch) ? launch->arguments[2] : 0;
    if (isGccOpenMp(launch) && launch->threads[0] != WARP)
        misuse("%s: an OpenMP thread is one warp", name);
    if (isGccOpenMp(launch))
        requireRegion("the stacks", REGION_DEVICE, (void *)launch->arguments[1], measureGccStacks(launch));
    double tick = 0;
    char words[512] = "";
    readSetVariable(module, "__nvptx_clocktick", &tick);
    int32_t settings[4] = {0}; /* the device's number, its default device, teams and threads */
    readSetVariable(module, "__gomp_device_num", settings);
    readSetVariable(module, "__gomp_additional_icvs", settings);
    module->environment[DEVICE_NUMBER] = (uint32_t)settings[0];
    describeBlock((const uint64_t *)block, words, sizeof words);
    noteInLog("kernel", "name=%s stack=%zu settings=%d,%d,%d,%d indirect=%zu tick=%a block=%s", name, stackSize,
              settings[0], settings[1], settings[2], settings[3], countIndirectCalls(module), tick,
              block ? words : "null");

    visitLinked(module, fetchLinked);
    OpenMpCall call = {function, block, launch->threads[1]};
    bool succeeded = isGccOpenMp(launch) ? callTwin(module->twin, (void *)callOpenMp, &(uint64_t){(uintptr_t)&call}, 1,
                                                    (int)call.threadLimit)
                                         : callTwin(module->twin, function, launch->arguments, 1, 1);
    visitLinked(module, storeLinked);
    return succeeded;
}
