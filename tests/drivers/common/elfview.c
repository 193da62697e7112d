#include "elfview.h"

#include <string.h>
#include <sys/param.h>

const Elf64_Shdr *elfSectionAt(const void *file, size_t index)
{
    const Elf64_Ehdr *header = file;
    return index < header->e_shnum ? (const Elf64_Shdr *)((const char *)file + header->e_shoff) + index : NULL;
}

size_t elfFileSize(const void *file)
{
    const Elf64_Ehdr *header = file;
    size_t size = MAX(header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr),
                      header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr));
    const Elf64_Shdr *section;
    for (size_t i = 0; (section = elfSectionAt(file, i)); i++)
        if (section->sh_type != SHT_NOBITS && section->sh_type < SHT_LOPROC)
            size = MAX(size, section->sh_offset + section->sh_size);
    return size;
}

const Elf64_Shdr *elfSectionNamed(const void *file, const char *name)
{
    const Elf64_Shdr *names = elfSectionAt(file, ((const Elf64_Ehdr *)file)->e_shstrndx), *section;
    for (size_t i = 0; names && (section = elfSectionAt(file, i)); i++)
        if (strcmp((const char *)file + names->sh_offset + section->sh_name, name) == 0)
            return section;
    return NULL;
}

SymbolTable elfSymbolsOf(const void *file, const Elf64_Shdr *section)
{
    if (!section)
        return (SymbolTable){0};
    const Elf64_Sym *begin = (const Elf64_Sym *)((const char *)file + section->sh_offset);
    return (SymbolTable){begin, begin + section->sh_size / sizeof *begin,
                         (const char *)file + elfSectionAt(file, section->sh_link)->sh_offset};
}

SymbolTable elfSymbols(const void *file)
{
    const Elf64_Shdr *full = elfSectionNamed(file, ".symtab");
    return elfSymbolsOf(file, full ? full : elfSectionNamed(file, ".dynsym"));
}

const Elf64_Sym *elfSymbolNamed(const void *file, const char *name)
{
    SymbolTable table = elfSymbols(file);
    for (const Elf64_Sym *symbol = table.begin; symbol != table.end; symbol++)
        if (symbol->st_shndx != SHN_UNDEF && strcmp(table.names + symbol->st_name, name) == 0)
            return symbol;
    return NULL;
}

const void *elfSymbolBytes(const void *file, const Elf64_Sym *symbol)
{
    const Elf64_Shdr *section = elfSectionAt(file, symbol->st_shndx);
    if (!section || section->sh_type == SHT_NOBITS)
        return NULL;
    return (const char *)file + section->sh_offset + (symbol->st_value - section->sh_addr);
}
