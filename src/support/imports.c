#include "support/imports.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    const LoadedObject *object;
    uintptr_t dynamic[DT_NUM]; /* by tag */
    size_t relativeCount;      /* the first relocations of DT_RELA name no symbol */
    Range readOnly;            /* the pages that the loader protected after relocating them */
} Tables;

static Tables findTables(const LoadedObject *object)
{
    Tables tables = {.object = object};
    uintptr_t pageMask = -(uintptr_t)getpagesize();
    for (const Elf64_Phdr *header = object->headers; header < object->headers + object->headerCount; header++) {
        Range segment = segmentRange(object, header);
        if (header->p_type == PT_GNU_RELRO)
            tables.readOnly = (Range){segment.begin & pageMask, segment.end & pageMask};
        if (header->p_type != PT_DYNAMIC)
            continue;
        for (const Elf64_Dyn *entry = (const Elf64_Dyn *)segment.begin; entry->d_tag != DT_NULL; entry++) {
            if ((uint64_t)entry->d_tag < DT_NUM)
                tables.dynamic[entry->d_tag] = entry->d_un.d_val;
            else if (entry->d_tag == DT_RELACOUNT)
                tables.relativeCount = entry->d_un.d_val;
        }
    }
    return tables;
}

/* The loader has added the bias already, unless the dynamic segment is read-only. */
static const void *tableAt(const Tables *tables, int tag)
{
    uintptr_t address = tables->dynamic[tag];
    return (const void *)(address < tables->object->extent.begin ? address + tables->object->bias : address);
}

static void writeSlot(const Tables *tables, uintptr_t slot, uintptr_t value)
{
    void *pages = (void *)tables->readOnly.begin;
    size_t size = tables->readOnly.end - tables->readOnly.begin;
    bool isProtected = slot - tables->readOnly.begin < size;
    if (isProtected && mprotect(pages, size, PROT_READ | PROT_WRITE) != 0)
        return;
    memcpy((void *)slot, &value, sizeof value);
    if (isProtected)
        mprotect(pages, size, PROT_READ);
}

static void rebindIn(const Tables *tables, int tag, size_t first, size_t end, Rebinder *rebind, const void *context)
{
    const Elf64_Rela *relocations = tableAt(tables, tag);
    const Elf64_Sym *symbols = tableAt(tables, DT_SYMTAB);
    const char *strings = tableAt(tables, DT_STRTAB);
    for (size_t at = first; at < end; at++) {
        uint64_t type = ELF64_R_TYPE(relocations[at].r_info);
        if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_X86_64_64)
            continue;
        uintptr_t slot = tables->object->bias + relocations[at].r_offset, bound;
        memcpy(&bound, (const void *)slot, sizeof bound);
        uintptr_t wanted = rebind(context, strings + symbols[ELF64_R_SYM(relocations[at].r_info)].st_name, bound);
        if (wanted != bound)
            writeSlot(tables, slot, wanted);
    }
}

void rebindEachImport(const LoadedObject *object, Rebinder *rebind, const void *context)
{
    Tables tables = findTables(object);
    rebindIn(&tables, DT_JMPREL, 0, tables.dynamic[DT_PLTRELSZ] / sizeof(Elf64_Rela), rebind, context);
    rebindIn(&tables, DT_RELA, tables.relativeCount, tables.dynamic[DT_RELASZ] / sizeof(Elf64_Rela), rebind, context);
}

static const char *findImportIn(const Tables *tables, int tag, size_t first, size_t end, const char *const *names)
{
    const Elf64_Rela *relocations = tableAt(tables, tag);
    const Elf64_Sym *symbols = tableAt(tables, DT_SYMTAB);
    const char *strings = tableAt(tables, DT_STRTAB);
    for (size_t at = first; at < end; at++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[at].r_info)];
        for (const char *const *name = names; *name && symbol->st_shndx == SHN_UNDEF; name++)
            if (strcmp(strings + symbol->st_name, *name) == 0)
                return *name;
    }
    return NULL;
}

const char *findImport(const LoadedObject *object, const char *const *names)
{
    Tables tables = findTables(object);
    return findImportIn(&tables, DT_JMPREL, 0, tables.dynamic[DT_PLTRELSZ] / sizeof(Elf64_Rela), names)
               ?: findImportIn(&tables, DT_RELA, tables.relativeCount, tables.dynamic[DT_RELASZ] / sizeof(Elf64_Rela),
                               names);
}

typedef struct {
    const char *name;
    uintptr_t address;
} Replacement;

static uintptr_t replaceByName(const void *context, const char *name, uintptr_t bound)
{
    const Replacement *replacement = context;
    return strcmp(name, replacement->name) == 0 ? replacement->address : bound;
}

void rebindImport(const LoadedObject *object, const char *name, void (*replacement)(void))
{
    rebindEachImport(object, replaceByName, &(Replacement){name, (uintptr_t)replacement});
}
