/* Loads a twin from an edited copy of its original's file. */
#include "hostcode.h"
#include "support/imports.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static pthread_mutex_t twinLock = PTHREAD_MUTEX_INITIALIZER;
static FerryModule *twins;

static FerryStatus copyFile(const char *path, int copy, size_t *size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t sent = file < 0 ? -1 : 1;
    for (*size = 0; sent > 0; *size += sent > 0 ? (size_t)sent : 0)
        sent = sendfile(copy, file, NULL, 1 << 30);
    FerryStatus status = sent < 0 ? core->fail(FERRY_FAILED, "cannot copy %s to a memory file: %m", path) : FERRY_OK;
    if (file >= 0)
        close(file);
    return status;
}

/* Then the dynamic loader has accepted its tables before. */
static bool isFileOf(const char *bytes, size_t size, const LoadedObject *original)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)bytes;
    size_t headerBytes = original->headerCount * sizeof *original->headers;
    if (size < sizeof *header || header->e_phoff > size || headerBytes > size - header->e_phoff)
        return false;
    for (size_t at = 0; at < original->headerCount; at++)
        if (original->headers[at].p_offset + original->headers[at].p_filesz > size)
            return false;
    return memcmp(bytes + header->e_phoff, original->headers, headerBytes) == 0;
}

/* The twin is a library without a name. Its constructors and destructors are the host's, and must not run again. */
static void editTags(char *bytes, const LoadedObject *original)
{
    for (const Elf64_Phdr *header = original->headers; header < original->headers + original->headerCount; header++) {
        if (header->p_type != PT_DYNAMIC)
            continue;
        for (Elf64_Dyn *entry = (Elf64_Dyn *)(bytes + header->p_offset); entry->d_tag != DT_NULL; entry++) {
            int64_t tag = entry->d_tag;
            if (tag == DT_FLAGS_1)
                entry->d_un.d_val &= ~(uint64_t)DF_1_PIE;
            else if (isLifetimeTag(tag) || tag == DT_PREINIT_ARRAY || tag == DT_SONAME)
                *entry = (Elf64_Dyn){.d_tag = DT_DEBUG};
        }
    }
}

static FerryStatus writeTwin(const LoadedObject *original, int file)
{
    size_t size;
    FerryStatus status = copyFile(original->path, file, &size);
    if (status != FERRY_OK)
        return status;
    if (size == 0)
        return core->fail(FERRY_FAILED, "%s is empty", original->path);
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (bytes == MAP_FAILED)
        return core->fail(FERRY_FAILED, "cannot edit a copy of %s: %m", original->path);
    if (isFileOf(bytes, size, original))
        editTags(bytes, original);
    else
        status = core->fail(FERRY_FAILED, "%s is not the file that was loaded", original->path);
    munmap(bytes, size);
    return status;
}

static uintptr_t translateToTwin(const void *device, const char *name, uintptr_t bound)
{
    (void)name;
    for (const FerryModule *twin = twins; twin; twin = twin->nextTwin)
        if (twin->device == device && containsRange(twin->original, (Range){bound, bound + 1}))
            return bound + twin->shift;
    return bound;
}

/* The loader binds a twin's references to the originals. All of the device's twins are bound anew, because they may be
 * loaded in any order. */
static void bindTwinsTogether(FerryModule *newest)
{
    pthread_mutex_lock(&twinLock);
    newest->nextTwin = twins;
    twins = newest;
    for (const FerryModule *twin = twins; twin; twin = twin->nextTwin) {
        LoadedObject object;
        if (twin->device == newest->device && findLoadedObject(twin->original.begin + twin->shift, &object))
            rebindEachImport(&object, translateToTwin, newest->device);
    }
    pthread_mutex_unlock(&twinLock);
}

static FerryStatus loadTwin(FerryModule *module)
{
    LoadedObject original;
    findLoadedObject(module->original.begin, &original);
    if (!original.bias)
        return core->fail(FERRY_UNSUPPORTED, "it is not position-independent");
    FerryStatus status = createImageFile(&module->file);
    if (status == FERRY_OK)
        status = writeTwin(&original, module->file.descriptor);
    if (status == FERRY_OK)
        status = openImageFile(module);
    if (status != FERRY_OK || !module->file.staysOpen)
        closeImageFile(&module->file);
    if (status != FERRY_OK)
        return status;
    module->shift = (uintptr_t)module->base - original.bias;
    bindTwinsTogether(module);
    return FERRY_OK;
}

FerryStatus loadHostCode(FerryDevice *device, const FerryHostCode *code, FerryModule **out, uintptr_t *shift)
{
    FerryModule *module = calloc(1, sizeof *module);
    if (!module)
        return core->fail(FERRY_OUT_OF_MEMORY, "no memory for a module");
    module->device = device;
    module->original = (Range){code->begin, code->end};
    FerryStatus status = code->needsTwin ? loadTwin(module) : FERRY_OK;
    *shift = module->shift;
    if (status == FERRY_OK)
        *out = module;
    else
        free(module);
    return status;
}

FerryStatus findHostFunction(FerryModule *module, uintptr_t host, FerryKernel **kernel)
{
    *kernel = calloc(1, sizeof **kernel);
    if (!*kernel)
        return core->fail(FERRY_OUT_OF_MEMORY, "no memory for a kernel");
    (*kernel)->function = (Function)(host + module->shift);
    (*kernel)->module = module;
    return FERRY_OK;
}
