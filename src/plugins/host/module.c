/* Loads an edited copy of an image from a memory file. */
#include "module.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Images from clang 14 and 16 are not linked symbolically, and would use the host's variables.
 * An import that will be replaced need not exist anywhere. */
static void editSymbol(const SharedObject *object, Elf64_Sym *symbol)
{
    /* The exception is Fortran's input and output: a kernel is to write to the program's own units. */
    if (strncmp(object->strings + symbol->st_name, "_FortranAio", strlen("_FortranAio")) == 0)
        return;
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

/* Hides an unused dependency from the dynamic loader. Also the constructors and destructors, which would run in
 * dlopen and exit instead of in startModule and stopModule. */
static FerryStatus hideTags(const SharedObject *object, int file)
{
    size_t size = object->tagCount * sizeof(Elf64_Dyn);
    Elf64_Dyn *tags = malloc(size);
    if (!tags)
        return core->fail(FERRY_OUT_OF_MEMORY, "no memory for %zu dynamic tags", object->tagCount);
    for (size_t i = 0; i < object->tagCount; i++) {
        bool isHidden = isLifetimeTag(object->tags[i].d_tag) || isUnusedDependency(object, &object->tags[i]);
        tags[i] = isHidden ? (Elf64_Dyn){.d_tag = DT_DEBUG} : object->tags[i];
    }
    FerryStatus status = writeAt(file, tags, size, (const char *)object->tags - object->bytes);
    free(tags);
    return status;
}

FerryStatus openImageFile(FerryModule *module)
{
    char path[IMAGE_PATH_BYTES];
    FerryStatus status = nameImageFile(&module->file, path);
    if (status != FERRY_OK)
        return status;
    struct link_map *map;
    module->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!module->library || dlinfo(module->library, RTLD_DI_LINKMAP, (void *)&map) != 0)
        return core->fail(FERRY_FAILED, "cannot load the x86-64 image: %s", dlerror());
    module->base = (char *)map->l_addr;
    return FERRY_OK;
}

static FerryStatus loadCopy(FerryModule *module, const FerryImage *image)
{
    FerryStatus status = createImageFile(&module->file);
    if (status != FERRY_OK)
        return status;
    int file = module->file.descriptor;
    status = writeAt(file, image->bytes, image->size, 0);
    if (status == FERRY_OK)
        status = writeSymbols(module, file);
    if (status == FERRY_OK)
        status = hideTags(&module->object, file);
    if (status == FERRY_OK)
        status = openImageFile(module);
    if (status == FERRY_OK)
        status = rebindImports(module, file, (off_t)alignUp(image->size, PAGE_BYTES));
    if (!module->file.staysOpen)
        closeImageFile(&module->file);
    return status;
}

FerryStatus loadImage(FerryDevice *device, const FerryImage *image, FerryModule **out)
{
    FerryModule *module = calloc(1, sizeof *module);
    if (!module)
        return core->fail(FERRY_OUT_OF_MEMORY, "no memory for a module");
    module->device = device;
    module->image = *image;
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
    closeImageFile(&module->file);
    dropExitHandlers(module);
    free(module->exports);
    free(module->functionTable);
    free(module);
    return FERRY_OK;
}
