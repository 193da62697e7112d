/* Serves the program's requests with the CPU plugin. */
#include "check/device/device.h"

#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

Image *images;
const FerryPlugin *plugin;

FerryStatus failRequest(FerryStatus status, const char *format, ...)
{
    static char text[TEXT_LIMIT]; /* the arguments may point at the channel's */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    strcpy(CHANNEL->text, text);
    return status;
}

static void ignoreText(const char *format, ...)
{
    (void)format;
}

static void showFailure(const char *attempt)
{
    fprintf(stderr, "ferry: warning: %s: %s\n", attempt, CHANNEL->text);
}

/* The plugin loads images through /proc, and the newest object comes last. */
static bool keepIfImage(void *newest, const LoadedObject *object)
{
    if (!object->isProgram && strncmp(object->path, "/proc/", strlen("/proc/")) == 0)
        *(LoadedObject *)newest = *object;
    return false;
}

void addImage(Image *image, const LoadedObject *object, Channel *channel)
{
    uintptr_t constantEnd = 0;
    image->object = *object;
    for (const Elf64_Phdr *segment = object->headers; segment < object->headers + object->headerCount; segment++) {
        Range range = segmentRange(object, segment);
        if (segment->p_type == PT_GNU_RELRO)
            constantEnd = pageOf(range.end);
        else if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W))
            image->variables = image->variables.end ? unionOf(image->variables, pagesOf(range)) : pagesOf(range);
        else if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            image->code = range;
    }
    image->variables.begin = minSize(maxSize(image->variables.begin, constantEnd), image->variables.end);
    image->shared = image->isNamedByHome ? pagesOf(object->extent) : image->variables;
    image->device = channel->number;
    image->next = images;
    channel->handle = images = image;
    channel->range = image->shared;
}

static FerryStatus mapFile(const char *path, FerryImage *mapped)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat facts;
    void *bytes = file < 0 || fstat(file, &facts) != 0
                      ? MAP_FAILED
                      : mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        failRequest(FERRY_FAILED, "cannot read %s: %m", path);
    else
        *mapped = (FerryImage){bytes, (size_t)facts.st_size};
    if (file >= 0)
        close(file);
    return bytes == MAP_FAILED ? FERRY_FAILED : FERRY_OK;
}

static void freeImage(Image *image)
{
    if (image->file.bytes)
        munmap((void *)image->file.bytes, image->file.size);
    free(image->indirectCalls);
    free(image->path);
    free(image);
}

static FerryStatus loadImage(Channel *channel)
{
    Image *image = calloc(1, sizeof *image);
    char *path = strdup(channel->text);
    if (!image || !path)
        err(EXIT_FAILURE, "cannot load an image");
    image->path = path;
    FerryDevice *device;
    FerryStatus status = mapFile(image->path, &image->file);
    if (status == FERRY_OK)
        status = plugin->openDevice(channel->number, &(FerryDeviceSettings){.number = channel->number}, &device);
    if (status == FERRY_OK)
        status = plugin->loadImage(device, &image->file, &image->module);
    if (status != FERRY_OK) {
        freeImage(image);
        return status;
    }
    LoadedObject object = {0};
    searchLoadedObjects(keepIfImage, &object);
    addImage(image, &object, channel);
    return FERRY_OK;
}

static void copyToHome(Range pages, uintptr_t shift)
{
    FOR_EACH_PART (part, pages) {
        static const uint8_t zeros[PAGE_BYTES];
        uintptr_t partHome = part.begin + shift;
        if (memcmp((const void *)part.begin, zeros, PAGE_BYTES) == 0)
            continue;
        memcpy(viewOf(VIEW_OPEN, partHome), (const void *)part.begin, PAGE_BYTES);
        memcpy(viewOf(VIEW_SNAPSHOT, partHome), (const void *)part.begin, PAGE_BYTES);
    }
}

/* Moves the image's variables into the shared memory, where the program can reach them. */
static FerryStatus shareVariables(Image *image, uintptr_t firstHome)
{
    const LoadedObject *object = &image->object;
    uintptr_t shift = firstHome - image->shared.begin, home = image->variables.begin + shift;
    for (const Elf64_Phdr *segment = object->headers; segment < object->headers + object->headerCount; segment++)
        if (segment->p_type == PT_LOAD)
            copyToHome(overlapOf(pagesOf(segmentRange(object, segment)), image->shared), shift);
    if (!aliasPages(image->variables, home))
        return failRequest(FERRY_FAILED, "cannot share the image's variables: %m");
    image->home = home;
    return FERRY_OK;
}

static FerryStatus startImage(Image *image, const Channel *channel)
{
    FerryModuleSettings settings = channel->settings;
    size_t size = settings.indirectCallCount * sizeof(FerryIndirectCall);
    image->indirectCalls = malloc(size + 1);
    if (!image->indirectCalls)
        err(EXIT_FAILURE, "cannot start an image");
    image->indirectCallCount = settings.indirectCallCount;
    settings.indirectCalls = memcpy(image->indirectCalls, channel->words, size);
    return plugin->startModule(image->module, &settings);
}

static FerryStatus unloadImage(Image *image)
{
    FerryStatus status = plugin->unloadImage(image->module);
    Image **buffer = &images;
    while (*buffer != image)
        buffer = &(*buffer)->next;
    *buffer = image->next;
    freeImage(image);
    forgetMovedInstructions();
    return status;
}

static FerryStatus findGlobal(const Image *image, Channel *channel)
{
    void *address = NULL;
    size_t size = 0;
    FerryStatus status = plugin->findGlobal(image->module, channel->text, &address, &size);
    channel->range = (Range){(uintptr_t)address, (uintptr_t)address + size};
    return status;
}

static void setInLibomp(const char *routine, int value, int *current)
{
    void (*set)(int) = value == *current ? NULL : dlsym(RTLD_DEFAULT, routine);
    if (set)
        set(value);
    *current = value;
}

static FerryStatus launch(Channel *channel)
{
    static TeamsSettings teams;
    setInLibomp("omp_set_num_teams", channel->teams.count, &teams.count);
    setInLibomp("omp_set_teams_thread_limit", channel->teams.threadLimit, &teams.threadLimit);
    channel->launch.grantsLikeGpu = true;
    channel->launch.arguments = channel->words;
    return plugin->launch(NULL, channel->handle, &channel->launch);
}

FerryStatus serveRequest(Message request, Channel *channel)
{
    Image *image = channel->handle;
    uint32_t maxThreads;
    switch (request) {
    case ASK_LOAD_LIBRARY:
        return dlopen(channel->text, RTLD_NOW | RTLD_GLOBAL) ? FERRY_OK : failRequest(FERRY_FAILED, "%s", dlerror());
    case ASK_LOAD_IMAGE:
        return loadImage(channel);
    case ASK_LOAD_HOST_CODE:
        return loadProgramsCode(channel);
    case ASK_FIND_FUNCTION:
        return plugin->findFunction(image->module, channel->address + image->originalShift,
                                    (FerryKernel **)&channel->handle);
    case ASK_SHARE:
        return shareVariables(image, channel->address);
    case ASK_FIND_GLOBAL:
        return findGlobal(image, channel);
    case ASK_FIND_KERNEL:
        return plugin->findKernel(image->module, channel->text, (FerryKernel **)&channel->handle, &maxThreads);
    case ASK_START:
        return startImage(image, channel);
    case ASK_STOP:
        return plugin->stopModule(image->module);
    case ASK_UNLOAD:
        return unloadImage(image);
    case ASK_LAUNCH:
        return launch(channel);
    case ASK_COPY:
        memmove(channel->copy.to, channel->copy.from, channel->copy.width);
        return FERRY_OK;
    case ASK_FILL:
        memset((void *)channel->range.begin, channel->number, sizeOf(channel->range));
        return FERRY_OK;
    default:
        return failRequest(FERRY_FAILED, "%d is no request", request);
    }
}

void startPlugin(const char *path)
{
    static const FerryCore core = {failRequest, ignoreText, showFailure};
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    __typeof__(ferryPlugin) *entry = library ? dlsym(library, "ferryPlugin") : NULL;
    if (!entry)
        errx(EXIT_FAILURE, "%s", dlerror());
    int deviceCount;
    plugin = entry();
    if (plugin->start(&core, &deviceCount) != FERRY_OK)
        errx(EXIT_FAILURE, "%s", CHANNEL->text);
}
