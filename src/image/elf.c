#include "image/elf.h"

#include <libelf.h>
#include <stdlib.h>
#include <string.h>

__attribute__((constructor(102))) static void startLibelf(void)
{
    elf_version(EV_CURRENT);
}

/* libelf writes to the bytes only when asked to update them. */
static Elf *openElf(FerryImage image)
{
    return elf_memory((char *)image.bytes, image.size);
}

static bool liesInside(FerryImage image, uint64_t offset, uint64_t size)
{
    return offset <= image.size && size <= image.size - offset;
}

static Status failDamaged(FerryImage image, const char *part)
{
    return fail(FERRY_FAILED, "the device image is truncated or corrupt: its ELF %s outside its %zu bytes", part,
                image.size);
}

static Status checkParts(FerryImage image, Elf *elf, const Elf64_Ehdr *header)
{
    if (!liesInside(image, header->e_phoff, (uint64_t)header->e_phnum * sizeof(Elf64_Phdr)) ||
        !liesInside(image, header->e_shoff, (uint64_t)header->e_shnum * sizeof(Elf64_Shdr)))
        return failDamaged(image, "header tables lie");
    if (header->e_phoff % 8 != 0 || header->e_shoff % 8 != 0)
        return fail(FERRY_FAILED, "the device image is corrupt: its ELF header tables are misaligned");
    const Elf64_Phdr *segments = header->e_phnum ? elf64_getphdr(elf) : NULL;
    for (size_t at = 0; at < header->e_phnum; at++)
        if (!segments || !liesInside(image, segments[at].p_offset, segments[at].p_filesz))
            return failDamaged(image, "segments lie");
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *about = elf64_getshdr(section);
        /* NVIDIA gives types of its own to some sections that take no room in the file. */
        if (!about || (about->sh_type != SHT_NOBITS && about->sh_type < SHT_LOPROC &&
                       !liesInside(image, about->sh_offset, about->sh_size)))
            return failDamaged(image, "sections lie");
    }
    return FERRY_OK;
}

Status checkElf(FerryImage image, unsigned *machine)
{
    if ((uintptr_t)image.bytes % 8 != 0)
        return fail(FERRY_FAILED, "the device image is not aligned to 8 bytes");
    Elf *elf = image.size >= sizeof(Elf64_Ehdr) ? openElf(image) : NULL;
    const Elf64_Ehdr *header = elf && elf_kind(elf) == ELF_K_ELF ? elf64_getehdr(elf) : NULL;
    Status status;
    if (!header || header->e_ident[EI_DATA] != ELFDATA2LSB) {
        status = fail(FERRY_FAILED, "the device image is corrupt, or not a 64-bit little-endian ELF file");
    } else {
        *machine = header->e_machine;
        status = checkParts(image, elf, header);
    }
    elf_end(elf);
    return status;
}

static const void *findValue(FerryImage image, Elf *elf, const Elf64_Sym *symbol)
{
    const Elf64_Shdr *home = symbol->st_shndx < SHN_LORESERVE ? elf64_getshdr(elf_getscn(elf, symbol->st_shndx)) : NULL;
    if (!home || home->sh_type == SHT_NOBITS || home->sh_type == SHT_NULL ||
        !liesInside(image, home->sh_offset, home->sh_size))
        return NULL;
    uint64_t offset = symbol->st_value - home->sh_addr;
    if (offset > home->sh_size || symbol->st_size > home->sh_size - offset)
        return NULL;
    return (const char *)image.bytes + home->sh_offset + offset;
}

void forEachElfObject(FerryImage image, ObjectVisitor *visit, void *context)
{
    Elf *elf = openElf(image);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *about = elf64_getshdr(section);
        const Elf_Data *data =
            about->sh_type == SHT_SYMTAB || about->sh_type == SHT_DYNSYM ? elf_getdata(section, NULL) : NULL;
        for (size_t at = 0; data && at < data->d_size / sizeof(Elf64_Sym); at++) {
            const Elf64_Sym *symbol = (const Elf64_Sym *)data->d_buf + at;
            const char *name = elf_strptr(elf, about->sh_link, symbol->st_name);
            if (name && symbol->st_size && ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
                visit(context, &(ElfObject){name, findValue(image, elf, symbol), symbol->st_size});
        }
    }
    elf_end(elf);
}

unsigned findClangVersion(FerryImage image)
{
    static const char marker[] = "clang version ";
    Elf *elf = openElf(image);
    unsigned version = 0;
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name = elf_strptr(elf, names, elf64_getshdr(section)->sh_name);
        const Elf_Data *data = name && strcmp(name, ".comment") == 0 ? elf_getdata(section, NULL) : NULL;
        const char *found = data && data->d_buf ? memmem(data->d_buf, data->d_size, marker, strlen(marker)) : NULL;
        if (found && memchr(found, '\0', data->d_size - (size_t)(found - (const char *)data->d_buf)))
            version = (unsigned)strtoul(found + strlen(marker), NULL, 10);
    }
    elf_end(elf);
    return version;
}
