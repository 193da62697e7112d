/* Apart from elf.c, so that a plugin can read symbols without linking the core's record of failures. */
#include "support/elf.h"

#include <fcntl.h>
#include <libelf.h>
#include <unistd.h>

static Status failDamaged(FerryImage image, const char *part)
{
    return fail(FERRY_FAILED, "the device image is truncated or corrupt: its ELF %s outside its %zu bytes", part,
                image.size);
}

static Status checkParts(FerryImage image, Elf *elf, const Elf64_Ehdr *header)
{
    if (!liesInImage(image, header->e_phoff, (uint64_t)header->e_phnum * sizeof(Elf64_Phdr)) ||
        !liesInImage(image, header->e_shoff, (uint64_t)header->e_shnum * sizeof(Elf64_Shdr)))
        return failDamaged(image, "header tables lie");
    if (header->e_phoff % 8 != 0 || header->e_shoff % 8 != 0)
        return fail(FERRY_FAILED, "the device image is corrupt: its ELF header tables are misaligned");
    const Elf64_Phdr *segments = header->e_phnum ? elf64_getphdr(elf) : NULL;
    for (size_t at = 0; at < header->e_phnum; at++)
        if (!segments || !liesInImage(image, segments[at].p_offset, segments[at].p_filesz))
            return failDamaged(image, "segments lie");
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *about = elf64_getshdr(section);
        /* NVIDIA gives types of its own to some sections that take no room in the file. */
        if (!about || (about->sh_type != SHT_NOBITS && about->sh_type < SHT_LOPROC &&
                       !liesInImage(image, about->sh_offset, about->sh_size)))
            return failDamaged(image, "sections lie");
    }
    return FERRY_OK;
}

Status checkElf(FerryImage image, unsigned *machine)
{
    if ((uintptr_t)image.bytes % 8 != 0)
        return fail(FERRY_FAILED, "the device image is not aligned to 8 bytes");
    Elf *elf = image.size >= sizeof(Elf64_Ehdr) ? elf_memory((char *)image.bytes, image.size) : NULL;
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

void visitElfFile(const char *path, ElfFileVisitor *visit, void *context)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    FerryImage image = {0};
    unsigned machine;
    image.bytes = elf_rawfile(elf, &image.size);
    if (image.bytes && checkElf(image, &machine) == FERRY_OK)
        visit(context, image);
    elf_end(elf);
    close(file);
}
