#include "support/elf.h"

#include <fcntl.h>
#include <libelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((constructor(102))) static void startLibelf(void)
{
    elf_version(EV_CURRENT);
}

/* libelf writes to the bytes only when asked to update them. */
static Elf *openElf(FerryImage image)
{
    return elf_memory((char *)image.bytes, image.size);
}

static void walkTable(Elf *elf, Elf_Scn *table, const Elf64_Shdr *header, SymbolVisitor *visit, void *context)
{
    const Elf_Data *symbols = elf_getdata(table, NULL);
    const Elf_Data *strings = elf_getdata(elf_getscn(elf, header->sh_link), NULL);
    /* Callers keep the names. libelf may copy a section of any other type, into memory that it frees. */
    if (!symbols || !symbols->d_buf || !strings || !strings->d_buf || strings->d_type != ELF_T_BYTE)
        return;
    /* Checked once, because elf_strptr for each name would take most of the time. */
    const char *names = strings->d_buf;
    const char *lastTerminator = memrchr(names, '\0', strings->d_size);
    for (size_t at = 0; lastTerminator && at < symbols->d_size / sizeof(Elf64_Sym); at++) {
        const Elf64_Sym *symbol = (const Elf64_Sym *)symbols->d_buf + at;
        if (symbol->st_name <= (size_t)(lastTerminator - names))
            visit(context, &(ElfSymbol){names + symbol->st_name, symbol->st_value, symbol->st_size,
                                        ELF64_ST_TYPE(symbol->st_info), symbol->st_shndx, header->sh_type == SHT_DYNSYM,
                                        (uint32_t)at, ELF64_ST_BIND(symbol->st_info) == STB_LOCAL});
    }
}

static void walkSymbols(Elf *elf, SymbolVisitor *visit, void *context)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header && (header->sh_type == SHT_SYMTAB || header->sh_type == SHT_DYNSYM))
            walkTable(elf, section, header, visit, context);
    }
}

void forEachElfSymbol(FerryImage image, SymbolVisitor *visit, void *context)
{
    Elf *elf = openElf(image);
    walkSymbols(elf, visit, context);
    elf_end(elf);
}

void forEachSymbolInFile(const char *path, SymbolVisitor *visit, void *context)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    walkSymbols(elf, visit, context);
    elf_end(elf);
    close(file);
}

/* Null if the section takes no room in the file. */
static const char *findContents(FerryImage image, const Elf64_Shdr *section)
{
    bool hasContents = section && section->sh_type != SHT_NOBITS && section->sh_type != SHT_NULL &&
                       liesInImage(image, section->sh_offset, section->sh_size);
    return hasContents ? (const char *)image.bytes + section->sh_offset : NULL;
}

typedef struct {
    FerryImage image;
    Elf *elf;
    ObjectVisitor *visit;
    void *context;
} ObjectWalk;

static const void *findValue(const ObjectWalk *walk, const ElfSymbol *symbol)
{
    const Elf64_Shdr *section =
        symbol->section < SHN_LORESERVE ? elf64_getshdr(elf_getscn(walk->elf, symbol->section)) : NULL;
    const char *contents = findContents(walk->image, section);
    if (!contents)
        return NULL;
    uint64_t offset = symbol->address - section->sh_addr;
    return offset <= section->sh_size && symbol->size <= section->sh_size - offset ? contents + offset : NULL;
}

static void visitIfObject(void *context, const ElfSymbol *symbol)
{
    const ObjectWalk *walk = context;
    if (symbol->size && symbol->type != STT_FUNC)
        walk->visit(walk->context, &(ElfObject){symbol->name, findValue(walk, symbol), symbol->size});
}

void forEachElfObject(FerryImage image, ObjectVisitor *visit, void *context)
{
    ObjectWalk walk = {image, openElf(image), visit, context};
    walkSymbols(walk.elf, visitIfObject, &walk);
    elf_end(walk.elf);
}

/* All zeros if no section of that name has contents. */
static Elf64_Shdr findSectionHeader(FerryImage image, const char *name)
{
    Elf *elf = openElf(image);
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    Elf64_Shdr found = {0};
    for (Elf_Scn *section = NULL; !found.sh_type && (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        const char *candidate = elf_strptr(elf, names, header->sh_name);
        if (candidate && strcmp(candidate, name) == 0 && findContents(image, header))
            found = *header;
    }
    elf_end(elf);
    return found;
}

const char *findElfSection(FerryImage image, const char *name, size_t *size)
{
    Elf64_Shdr header = findSectionHeader(image, name);
    *size = header.sh_size;
    return findContents(image, &header);
}

Range locateElfSection(FerryImage image, const char *name)
{
    Elf64_Shdr header = findSectionHeader(image, name);
    return (Range){header.sh_addr, header.sh_addr + header.sh_size};
}

/* AMD code adds a 32-bit distance to an address a few bytes before the word that holds the distance. */
static bool holdsDistanceTo(const char *code, const Elf64_Shdr *section, const ElfSymbol *symbol)
{
    enum { MOST_BYTES_BEFORE = 16 };
    for (size_t at = 0; at + sizeof(int32_t) <= section->sh_size; at += sizeof(int32_t)) {
        int32_t distance;
        memcpy(&distance, code + at, sizeof distance);
        if (section->sh_addr + at + (uint64_t)distance - symbol->address < symbol->size + MOST_BYTES_BEFORE)
            return true;
    }
    return false;
}

static bool relocationNames(Elf *elf, const Elf64_Shdr *section, const Elf64_Rela *relocation, const ElfSymbol *symbol)
{
    size_t number = ELF64_R_SYM(relocation->r_info);
    if (number == STN_UNDEF)
        return symbol->address && (uint64_t)relocation->r_addend - symbol->address < symbol->size;
    const Elf_Data *table = elf_getdata(elf_getscn(elf, section->sh_link), NULL);
    if (!table || !table->d_buf || number >= table->d_size / sizeof(Elf64_Sym))
        return true;
    const Elf64_Sym *named = (const Elf64_Sym *)table->d_buf + number;
    return named->st_shndx == symbol->section &&
           (named->st_value == symbol->address || ELF64_ST_TYPE(named->st_info) == STT_SECTION);
}

static bool holdsRelocationTo(Elf *elf, const char *entries, const Elf64_Shdr *section, const ElfSymbol *symbol)
{
    size_t step = section->sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    for (size_t at = 0; at + step <= section->sh_size; at += step) {
        Elf64_Rela relocation = {0};
        memcpy(&relocation, entries + at, step);
        if (relocationNames(elf, section, &relocation, symbol))
            return true;
    }
    return false;
}

bool mayUseElfSymbol(FerryImage image, const ElfSymbol *symbol)
{
    Elf *elf = openElf(image);
    const Elf64_Ehdr *file = elf64_getehdr(elf);
    bool isUsed = false;
    for (Elf_Scn *section = NULL; !isUsed && (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        const char *contents = findContents(image, header);
        if (contents && (header->sh_type == SHT_RELA || header->sh_type == SHT_REL))
            isUsed = holdsRelocationTo(elf, contents, header, symbol);
        else if (contents && (header->sh_flags & SHF_EXECINSTR) && file->e_machine == EM_AMDGPU)
            isUsed = holdsDistanceTo(contents, header, symbol);
    }
    elf_end(elf);
    return isUsed;
}
