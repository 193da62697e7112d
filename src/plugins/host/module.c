/* Loads an edited copy of an image from a memory file. */
#include "module.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

FerryStatus writeAt(int file, const void *bytes, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(file, (const char *)bytes + done, size - done, offset + (off_t)done);
        if (written < 0)
            return core->fail(FERRY_FAILED, "cannot copy the image to a memory file: %m");
        done += (size_t)written;
    }
    return FERRY_OK;
}

/* Images from clang 14 and 16 are not linked symbolically, and would use the host's variables.
 * An import that will be replaced need not exist anywhere. */
static void editSymbol(const SharedObject *object, Elf64_Sym *symbol)
{
    if (symbol->st_shndx != SHN_UNDEF)
        symbol->st_other = STV_HIDDEN;
    else if (isReplacedImport(object->strings + symbol->st_name))
        symbol->st_info = ELF64_ST_INFO(STB_WEAK, STT_FUNC);
}

static FerryStatus writeSymbols(FerryModule *module, int file)
{
    const SharedObject *object = &module->object;
    size_t size = object->symbolCount * sizeof(Elf64_Sym);
    Elf64_Sym *symbols = malloc(size);
    if (!symbols)
        return core->fail(FERRY_OUT_OF_MEMORY, "no memory for %zu symbols", object->symbolCount);
    memcpy(symbols, object->symbols, size);
    for (size_t i = 0; i < object->symbolCount; i++)
        editSymbol(object, &symbols[i]);
    FerryStatus status = writeAt(file, symbols, size, (const char *)object->symbols - object->bytes);
    free(symbols);
    return status;
}

/* Clang links every image against libgcc_s, and loading that takes longer than loading the image. All its
 * symbols have versions that begin with GCC_. */
static bool isUnusedDependency(const SharedObject *object, const Elf64_Dyn *tag)
{
    return tag->d_tag == DT_NEEDED && strcmp(object->strings + tag->d_un.d_val, "libgcc_s.so.1") == 0 &&
           !memmem(object->strings, object->stringBytes, "GCC_", strlen("GCC_"));
}

/* Hides such a dependency, and the code that dlopen and exit would run, so that startModule and stopModule decide when.
 */
static FerryStatus hideTags(const SharedObject *object, int file)
{
    size_t size = object->tagCount * sizeof(Elf64_Dyn);
    Elf64_Dyn *tags = malloc(size);
    if (!tags)
        return core->fail(FERRY_OUT_OF_MEMORY, "no memory for %zu dynamic tags", object->tagCount);
    for (size_t i = 0; i < object->tagCount; i++) {
        int64_t tag = object->tags[i].d_tag;
        bool isHidden = tag == DT_INIT || tag == DT_FINI || tag == DT_INIT_ARRAY || tag == DT_FINI_ARRAY ||
                        isUnusedDependency(object, &object->tags[i]);
        tags[i] = isHidden ? (Elf64_Dyn){.d_tag = DT_DEBUG} : object->tags[i];
    }
    FerryStatus status = writeAt(file, tags, size, (const char *)object->tags - object->bytes);
    free(tags);
    return status;
}

/* glibc takes a path that it has seen for the same library, and descriptor numbers are reused. So
 * each load spells its serial number into the path, with "./" for a one and "/" for a zero. The
 * thread is named by number: a debugger would take /proc/self for itself, and that has no descriptors
 * once the main thread has ended. */
static FerryStatus openLibrary(FerryModule *module, int file)
{
    static atomic_uint_fast64_t loads;
    char thread[32] = "", path[192];
    if (readlink("/proc/thread-self", thread, sizeof thread - 1) < 0)
        return core->fail(FERRY_FAILED, "the CPU device loads images through /proc/thread-self: %m");
    char *end = path + sprintf(path, "/proc/%s/fd/", thread);
    for (uint64_t serial = ++loads; serial; serial >>= 1)
        end = stpcpy(end, serial & 1 ? "./" : "/");
    sprintf(end, "%d", file);

    struct link_map *map;
    module->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!module->library || dlinfo(module->library, RTLD_DI_LINKMAP, (void *)&map) != 0)
        return core->fail(FERRY_FAILED, "cannot load the x86-64 image: %s", dlerror());
    module->base = (char *)map->l_addr;
    return FERRY_OK;
}

/* The file stays open, so that debuggers and sanitizers can read a kernel's symbols. It keeps clear
 * of the standard streams' numbers, which a program may have closed and still write to. */
static int createFile(FerryModule *module)
{
    int first = memfd_create("ferry-image", MFD_CLOEXEC);
    module->file = first;
    if (first >= 0 && first <= STDERR_FILENO) {
        module->file = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(first);
    }
    if (module->file >= 0)
        fstat(module->file, &module->fileIdentity);
    return module->file;
}

/* The program may have closed every descriptor, and have a file of its own under this number. */
static void closeFile(const FerryModule *module)
{
    struct stat now;
    if (module->file >= 0 && module->fileIdentity.st_ino && fstat(module->file, &now) == 0 &&
        now.st_dev == module->fileIdentity.st_dev && now.st_ino == module->fileIdentity.st_ino)
        close(module->file);
}

static FerryStatus loadCopy(FerryModule *module, const FerryImage *image)
{
    int file = createFile(module);
    if (file < 0)
        return core->fail(FERRY_FAILED, "cannot create a memory file for the image: %m");
    FerryStatus status = writeAt(file, image->bytes, image->size, 0);
    if (status == FERRY_OK)
        status = writeSymbols(module, file);
    if (status == FERRY_OK)
        status = hideTags(&module->object, file);
    if (status == FERRY_OK)
        status = openLibrary(module, file);
    if (status == FERRY_OK)
        status = rebindImports(module, file, (off_t)alignUp(image->size, PAGE_BYTES));
    return status;
}

FerryStatus loadImage(FerryDevice *device, const FerryImage *image, FerryModule **out)
{
    FerryModule *module = calloc(1, sizeof *module);
    if (!module)
        return core->fail(FERRY_OUT_OF_MEMORY, "no memory for a module");
    module->device = device;
    FerryStatus status = readSharedObject(image, &module->object);
    if (status == FERRY_OK)
        status = loadCopy(module, image);
    if (status == FERRY_OK)
        status = indexExports(module);
    if (status == FERRY_OK)
        *out = module;
    else
        unloadImage(module);
    return status;
}

FerryStatus unloadImage(FerryModule *module)
{
    if (module->library)
        dlclose(module->library);
    if (module->thunks)
        munmap(module->thunks, module->thunkBytes);
    closeFile(module);
    dropExitHandlers(module);
    free(module->exports);
    free(module);
    return FERRY_OK;
}
