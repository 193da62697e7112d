/* Finds kernels and variables by name. dlsym would not do: it gives no size, and also searches libc. */
#include "module.h"

#include <stdlib.h>
#include <string.h>

/* clang 14 exports its constructors, destructors and static variables only as these entries. */
#define ENTRY_PREFIX ".omp_offloading.entry."

typedef struct {
    void *address;
    const char *name;
    uint64_t size;
    uint64_t flags;
} OldEntry;

static int compareExports(const void *left, const void *right)
{
    const Export *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : a->isEntry - b->isEntry;
}

static void addExport(FerryModule *module, const Elf64_Sym *symbol)
{
    Export export = {.name = module->object.strings + symbol->st_name, .symbol = symbol, .kernel.module = module};
    void *address = module->base + symbol->st_value;
    if (symbol->st_size == sizeof(OldEntry) && strncmp(export.name, ENTRY_PREFIX, strlen(ENTRY_PREFIX)) == 0) {
        export.name += strlen(ENTRY_PREFIX);
        export.isEntry = true;
        address = ((const OldEntry *)address)->address;
    }
    if (isLoaded(&module->object, (uintptr_t)address - (uintptr_t)module->base, 1, PF_X))
        export.kernel.function = (Function)address;
    module->exports[module->exportCount++] = export;
}

FerryStatus indexExports(FerryModule *module)
{
    const SharedObject *object = &module->object;
    module->exports = malloc(object->symbolCount * sizeof(Export));
    if (!module->exports)
        return core->fail(FERRY_OUT_OF_MEMORY, "no memory for an index of %zu symbols", object->symbolCount);
    for (size_t i = 0; i < object->symbolCount; i++) {
        const Elf64_Sym *symbol = &object->symbols[i];
        int type = ELF64_ST_TYPE(symbol->st_info);
        if (symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS && (type == STT_FUNC || type == STT_OBJECT))
            addExport(module, symbol);
    }
    qsort(module->exports, module->exportCount, sizeof(Export), compareExports);
    return FERRY_OK;
}

static Export *findExport(const FerryModule *module, const char *name)
{
    Export key = {.name = name};
    Export *found = bsearch(&key, module->exports, module->exportCount, sizeof key, compareExports);
    key.isEntry = true;
    return found ? found : bsearch(&key, module->exports, module->exportCount, sizeof key, compareExports);
}

FerryStatus findGlobal(FerryModule *module, const char *name, void **address, size_t *size)
{
    const Export *export = findExport(module, name);
    if (!export)
        return core->fail(FERRY_NOT_FOUND, "the x86-64 image has no variable %s", name);
    *address = module->base + export->symbol->st_value;
    *size = export->symbol->st_size;
    if (export->isEntry) {
        const OldEntry *entry = *address;
        *address = entry->address;
        *size = entry->size;
    }
    return FERRY_OK;
}

FerryStatus findKernel(FerryModule *module, const char *name, FerryKernel **kernel, uint32_t *maxThreads)
{
    Export *export = findExport(module, name);
    if (!export || !export->kernel.function)
        return core->fail(FERRY_NOT_FOUND, "the x86-64 image has no kernel %s", name);
    *kernel = &export->kernel;
    *maxThreads = 0;
    return FERRY_OK;
}
