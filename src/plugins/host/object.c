#include "object.h"

#include <string.h>

/* Reads `count` items at a virtual address, or gives null if the file does not hold them. */
#define TABLE(object, Type, address, count) \
    ((const Type *)findBytes(object, address, (uint64_t)(count) * sizeof(Type), _Alignof(Type)))

static bool contains(uint64_t begin, uint64_t length, uint64_t address, uint64_t size)
{
    return address >= begin && size <= length && address - begin <= length - size;
}

static const Elf64_Phdr *findSegment(const SharedObject *object, uint64_t address, uint64_t size, uint32_t flags)
{
    for (size_t i = 0; i < object->segmentCount; i++) {
        const Elf64_Phdr *segment = &object->segments[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags &&
            contains(segment->p_vaddr, segment->p_memsz, address, size))
            return segment;
    }
    return NULL;
}

bool isLoaded(const SharedObject *object, uint64_t address, uint64_t size, uint32_t flags)
{
    return findSegment(object, address, size, flags) != NULL;
}

static const void *findBytes(const SharedObject *object, uint64_t address, uint64_t size, size_t alignment)
{
    const Elf64_Phdr *segment = findSegment(object, address, size, PF_R);
    if (!segment || address % alignment || !contains(segment->p_vaddr, segment->p_filesz, address, size))
        return NULL;
    return object->bytes + segment->p_offset + (address - segment->p_vaddr);
}

static const Elf64_Dyn *findTag(const SharedObject *object, int64_t tag)
{
    /* The loader keeps the last of several. */
    for (size_t i = object->tagCount; i-- > 0;)
        if (object->tags[i].d_tag == tag)
            return &object->tags[i];
    return NULL;
}

uint64_t tagValue(const SharedObject *object, int64_t tag)
{
    const Elf64_Dyn *found = findTag(object, tag);
    return found ? found->d_un.d_val : 0;
}

static bool checkLoadedSegments(const SharedObject *object)
{
    const uint64_t addressLimit = (uint64_t)1 << 46;
    uint64_t end = 0;
    for (size_t i = 0; i < object->segmentCount; i++) {
        const Elf64_Phdr *segment = &object->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_vaddr < end || segment->p_filesz > segment->p_memsz ||
            (segment->p_vaddr - segment->p_offset) % PAGE_BYTES ||
            (segment->p_filesz < segment->p_memsz && !(segment->p_flags & PF_W)) ||
            !contains(0, addressLimit, segment->p_vaddr, segment->p_memsz))
            return false;
        end = alignUp(segment->p_vaddr + segment->p_memsz, PAGE_BYTES);
    }
    return end > 0;
}

static bool checkOtherSegment(const SharedObject *object, const Elf64_Phdr *segment)
{
    switch (segment->p_type) {
    case PT_TLS:
        return segment->p_filesz <= segment->p_memsz && __builtin_popcountll(segment->p_align) == 1 &&
               (!segment->p_filesz || isLoaded(object, segment->p_vaddr, segment->p_filesz, PF_R));
    case PT_GNU_RELRO: {
        /* Linkers may pad it to the end of the page. */
        const Elf64_Phdr *owner = findSegment(object, segment->p_vaddr, 1, PF_W);
        return owner &&
               contains(0, alignUp(owner->p_vaddr + owner->p_memsz, PAGE_BYTES), segment->p_vaddr, segment->p_memsz);
    }
    case PT_PHDR:
        return TABLE(object, Elf64_Phdr, segment->p_vaddr, object->segmentCount) == object->segments;
    case PT_NOTE:
    case PT_GNU_PROPERTY:
    case PT_GNU_EH_FRAME:
        return isLoaded(object, segment->p_vaddr, segment->p_memsz, PF_R);
    default:
        return true;
    }
}

static bool checkSegments(const SharedObject *object)
{
    for (size_t i = 0; i < object->segmentCount; i++)
        if (!checkOtherSegment(object, &object->segments[i]))
            return false;
    return true;
}

static bool readTags(SharedObject *object)
{
    const Elf64_Phdr *dynamic = NULL;
    for (size_t i = 0; i < object->segmentCount; i++)
        if (object->segments[i].p_type == PT_DYNAMIC)
            dynamic = &object->segments[i];
    if (!dynamic || !isLoaded(object, dynamic->p_vaddr, dynamic->p_filesz, PF_W))
        return false;
    size_t room = dynamic->p_filesz / sizeof(Elf64_Dyn);
    object->tagAddress = dynamic->p_vaddr;
    object->tags = TABLE(object, Elf64_Dyn, dynamic->p_vaddr, room);
    if (!object->tags)
        return false;
    while (object->tagCount < room && object->tags[object->tagCount].d_tag != DT_NULL)
        object->tagCount++;
    return object->tagCount < room;
}

static bool readStrings(SharedObject *object)
{
    object->stringBytes = tagValue(object, DT_STRSZ);
    object->strings = TABLE(object, char, tagValue(object, DT_STRTAB), object->stringBytes);
    if (!findTag(object, DT_STRTAB) || !object->strings || !object->stringBytes ||
        object->strings[object->stringBytes - 1])
        return false;
    for (size_t i = 0; i < object->tagCount; i++) {
        int64_t tag = object->tags[i].d_tag;
        bool isString = tag == DT_NEEDED || tag == DT_SONAME || tag == DT_RPATH || tag == DT_RUNPATH ||
                        tag == DT_AUXILIARY || tag == DT_FILTER;
        if (isString && object->tags[i].d_un.d_val >= object->stringBytes)
            return false;
    }
    return true;
}

static bool checkSymbol(const SharedObject *object, const Elf64_Sym *symbol)
{
    if (symbol->st_name >= object->stringBytes)
        return false;
    if (symbol->st_shndx == SHN_UNDEF)
        return !symbol->st_value && (symbol == object->symbols ||
                                     (ELF64_ST_BIND(symbol->st_info) != STB_LOCAL && symbol->st_other == STV_DEFAULT));
    switch (ELF64_ST_TYPE(symbol->st_info)) {
    case STT_FUNC:
    case STT_GNU_IFUNC:
        return isLoaded(object, symbol->st_value, symbol->st_size, PF_X);
    case STT_OBJECT:
        return symbol->st_shndx == SHN_ABS || isLoaded(object, symbol->st_value, symbol->st_size, PF_R);
    default:
        return true;
    }
}

/* Only the section header says how many symbols there are. */
static bool readSymbols(SharedObject *object)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)object->bytes;
    if (header->e_shentsize != sizeof(Elf64_Shdr) || header->e_shoff % _Alignof(Elf64_Shdr))
        return false;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(object->bytes + header->e_shoff);
    uint64_t address = tagValue(object, DT_SYMTAB);
    for (size_t i = 0; i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_DYNSYM && sections[i].sh_addr == address)
            object->symbolCount = sections[i].sh_size / sizeof(Elf64_Sym);
    object->symbols = TABLE(object, Elf64_Sym, address, object->symbolCount);
    if (!object->symbols || !object->symbolCount)
        return false;
    for (size_t i = 0; i < object->symbolCount; i++)
        if (!checkSymbol(object, &object->symbols[i]))
            return false;
    return true;
}

static bool checkGnuHash(const SharedObject *object, uint64_t address)
{
    const uint32_t *header = TABLE(object, uint32_t, address, 4);
    if (!header)
        return false;
    uint64_t bucketCount = header[0], firstSymbol = header[1], filterWords = header[2];
    uint64_t bucketsAt = 4 + 2 * filterWords, chainsAt = bucketsAt + bucketCount;
    if (__builtin_popcountll(filterWords) != 1 || !TABLE(object, uint32_t, address, chainsAt))
        return false;
    uint64_t last = 0;
    for (size_t i = 0; i < bucketCount; i++) {
        uint64_t start = header[bucketsAt + i];
        if (start && start < firstSymbol)
            return false;
        last = start > last ? start : last;
    }
    if (!last)
        return true;
    /* Every chain ends at the latest where the table does. */
    uint64_t words = chainsAt + object->symbolCount - firstSymbol;
    return last < object->symbolCount && TABLE(object, uint32_t, address, words) && (header[words - 1] & 1);
}

static bool checkOldHash(const SharedObject *object, uint64_t address)
{
    const uint32_t *header = TABLE(object, uint32_t, address, 2);
    if (!header || header[1] != object->symbolCount)
        return false;
    uint64_t words = 2 + (uint64_t)header[0] + header[1];
    if (!TABLE(object, uint32_t, address, words))
        return false;
    for (size_t i = 2; i < words; i++)
        if (header[i] >= object->symbolCount)
            return false;
    return true;
}

static bool checkHash(const SharedObject *object)
{
    if (findTag(object, DT_GNU_HASH))
        return checkGnuHash(object, tagValue(object, DT_GNU_HASH));
    return findTag(object, DT_HASH) && checkOldHash(object, tagValue(object, DT_HASH));
}

static bool needsLibrary(const SharedObject *object, uint64_t name)
{
    for (size_t i = 0; name < object->stringBytes && i < object->tagCount; i++)
        if (object->tags[i].d_tag == DT_NEEDED &&
            strcmp(object->strings + object->tags[i].d_un.d_val, object->strings + name) == 0)
            return true;
    return false;
}

static unsigned versionIndex(Elf64_Versym version)
{
    return version & 0x7fffU;
}

static bool checkNeededVersions(const SharedObject *object, uint64_t address, unsigned *highest)
{
    for (;;) {
        const Elf64_Verneed *library = TABLE(object, Elf64_Verneed, address, 1);
        if (!library || !needsLibrary(object, library->vn_file))
            return false;
        for (uint64_t at = address, step = library->vn_aux; step;) {
            at += step;
            const Elf64_Vernaux *version = TABLE(object, Elf64_Vernaux, at, 1);
            if (!version || version->vna_name >= object->stringBytes)
                return false;
            if (versionIndex(version->vna_other) > *highest)
                *highest = versionIndex(version->vna_other);
            step = version->vna_next;
        }
        if (!library->vn_aux || !library->vn_next)
            return library->vn_aux != 0;
        address += library->vn_next;
    }
}

static bool checkDefinedVersions(const SharedObject *object, uint64_t address, unsigned *highest)
{
    for (;;) {
        const Elf64_Verdef *version = TABLE(object, Elf64_Verdef, address, 1);
        const Elf64_Verdaux *name = version ? TABLE(object, Elf64_Verdaux, address + version->vd_aux, 1) : NULL;
        if (!name || name->vda_name >= object->stringBytes)
            return false;
        if (versionIndex(version->vd_ndx) > *highest)
            *highest = versionIndex(version->vd_ndx);
        if (!version->vd_next)
            return true;
        address += version->vd_next;
    }
}

static bool checkVersions(const SharedObject *object)
{
    unsigned highest = 0;
    if (findTag(object, DT_VERNEED) && !checkNeededVersions(object, tagValue(object, DT_VERNEED), &highest))
        return false;
    if (findTag(object, DT_VERDEF) && !checkDefinedVersions(object, tagValue(object, DT_VERDEF), &highest))
        return false;
    if (!findTag(object, DT_VERSYM))
        return highest == 0;
    const Elf64_Versym *versions = TABLE(object, Elf64_Versym, tagValue(object, DT_VERSYM), object->symbolCount);
    for (size_t i = 0; versions && i < object->symbolCount; i++)
        if (versionIndex(versions[i]) > highest)
            return false;
    return versions != NULL;
}

static bool checkRelocation(const SharedObject *object, const Elf64_Rela *relocation, uint32_t flags)
{
    uint64_t type = ELF64_R_TYPE(relocation->r_info);
    if (type == R_X86_64_COPY || ELF64_R_SYM(relocation->r_info) >= object->symbolCount)
        return false;
    if (type == R_X86_64_IRELATIVE && !isLoaded(object, (uint64_t)relocation->r_addend, 1, PF_X))
        return false;
    if (contains(object->tagAddress, (object->tagCount + 1) * sizeof(Elf64_Dyn), relocation->r_offset, 1))
        return false;
    return type == R_X86_64_NONE || isLoaded(object, relocation->r_offset, sizeof(uint64_t), flags);
}

static bool readRelocationTable(const SharedObject *object, Relocations *relocations, int64_t addressTag,
                                int64_t sizeTag, uint64_t relativeCount)
{
    if (!findTag(object, addressTag))
        return !findTag(object, sizeTag);
    uint64_t size = tagValue(object, sizeTag), count = size / sizeof(Elf64_Rela);
    const Elf64_Rela *table = TABLE(object, Elf64_Rela, tagValue(object, addressTag), count);
    if (!table || !findTag(object, sizeTag) || size % sizeof *table || relativeCount > count)
        return false;
    *relocations = (Relocations){table, count};
    uint32_t flags = findTag(object, DT_TEXTREL) ? PF_R : PF_W;
    for (size_t i = 0; i < count; i++)
        if (!checkRelocation(object, &table[i], flags) ||
            (i < relativeCount && ELF64_R_TYPE(table[i].r_info) != R_X86_64_RELATIVE))
            return false;
    return true;
}

static bool readRelocations(SharedObject *object)
{
    if (findTag(object, DT_RELA) && tagValue(object, DT_RELAENT) != sizeof(Elf64_Rela))
        return false;
    if ((findTag(object, DT_JMPREL) || findTag(object, DT_PLTREL)) &&
        (tagValue(object, DT_PLTREL) != DT_RELA || !findTag(object, DT_JMPREL)))
        return false;
    if (findTag(object, DT_RELR) && (tagValue(object, DT_RELRENT) != sizeof(Elf64_Relr) ||
                                     !isLoaded(object, tagValue(object, DT_RELR), tagValue(object, DT_RELRSZ), PF_R)))
        return false;
    return readRelocationTable(object, &object->dataRelocations, DT_RELA, DT_RELASZ, tagValue(object, DT_RELACOUNT)) &&
           readRelocationTable(object, &object->callRelocations, DT_JMPREL, DT_PLTRELSZ, 0);
}

static bool checkHooks(const SharedObject *object, int64_t functionTag, int64_t arrayTag, int64_t sizeTag)
{
    if (findTag(object, functionTag) && !isLoaded(object, tagValue(object, functionTag), 1, PF_X))
        return false;
    if (!findTag(object, arrayTag))
        return !findTag(object, sizeTag);
    return findTag(object, sizeTag) &&
           TABLE(object, uint64_t, tagValue(object, arrayTag), tagValue(object, sizeTag) / sizeof(uint64_t));
}

static const char *findDamage(SharedObject *object)
{
    if (!checkLoadedSegments(object) || !checkSegments(object))
        return "segment table";
    if (!readTags(object))
        return "dynamic section";
    if (!readStrings(object))
        return "string table";
    if (!readSymbols(object))
        return "symbol table";
    if (!checkHash(object))
        return "hash table";
    if (!checkVersions(object))
        return "version table";
    if (!readRelocations(object))
        return "relocation table";
    if (!checkHooks(object, DT_INIT, DT_INIT_ARRAY, DT_INIT_ARRAYSZ) ||
        !checkHooks(object, DT_FINI, DT_FINI_ARRAY, DT_FINI_ARRAYSZ) || findTag(object, DT_PREINIT_ARRAY))
        return "list of constructors and destructors";
    return NULL;
}

FerryStatus readSharedObject(const FerryImage *image, SharedObject *object)
{
    const Elf64_Ehdr *header = image->bytes;
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_X86_64)
        return core->fail(FERRY_UNSUPPORTED, "the image is for ELF machine %u, not x86-64", header->e_machine);
    if (header->e_type != ET_DYN)
        return core->fail(FERRY_UNSUPPORTED, "the x86-64 image is not a shared object");
    *object = (SharedObject){.bytes = image->bytes};
    if (header->e_phentsize == sizeof(Elf64_Phdr) && header->e_phoff % _Alignof(Elf64_Phdr) == 0) {
        object->segments = (const Elf64_Phdr *)(object->bytes + header->e_phoff);
        object->segmentCount = header->e_phnum;
    }
    const char *damage = findDamage(object);
    return damage ? core->fail(FERRY_FAILED, "the x86-64 image has a damaged %s", damage) : FERRY_OK;
}
