/* The extents of the host's global variables, from the symbol tables of the loaded files. */
#include "check/tool/links.h"

#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    uintptr_t address; /* the question */
    Range range;
    bool isWritable;
    uintptr_t base;
    const char *path;
} Segment;

typedef struct {
    size_t size;
    const char *name;
} Variable;

typedef struct {
    const char *path;
    Index variables; /* by their addresses in the file */
} SymbolTable;

static int findSegment(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    Segment *found = context;
    for (const ElfW(Phdr) *header = object->dlpi_phdr; header < object->dlpi_phdr + object->dlpi_phnum; header++) {
        Range range = {object->dlpi_addr + header->p_vaddr, object->dlpi_addr + header->p_vaddr + header->p_memsz};
        if (header->p_type == PT_LOAD && isWithin(found->address, range)) {
            *found = (Segment){found->address, range, (header->p_flags & PF_W) != 0, object->dlpi_addr,
                               *object->dlpi_name ? object->dlpi_name : "/proc/self/exe"};
            return 1;
        }
    }
    return 0;
}

Range segmentAround(const void *address)
{
    Segment segment = {.address = (uintptr_t)address};
    dl_iterate_phdr(findSegment, &segment);
    return segment.range;
}

static void readSymbols(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, Index *variables)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int at = 0; data && gelf_getsym(data, at, &symbol); at++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || !symbol.st_size || !symbol.st_value ||
            symbol.st_shndx == SHN_UNDEF)
            continue;
        Variable *variable = findExactly(variables, symbol.st_value);
        if (!variable)
            insertKey(variables, symbol.st_value, variable = allocZeroed(1, sizeof *variable));
        if (symbol.st_size > variable->size)
            *variable = (Variable){symbol.st_size, keepText(elf_strptr(elf, header->sh_link, symbol.st_name))};
    }
}

static void readTable(SymbolTable *table)
{
    int file = open(table->path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            readSymbols(elf, section, &header, &table->variables);
    elf_end(elf);
    close(file);
}

static const Index *variablesOf(const char *path)
{
    static VECTOR(SymbolTable *) tables;
    FOR_EACH (table, tables)
        if (strcmp((*table)->path, path) == 0)
            return &(*table)->variables;
    SymbolTable *table = *PUSH(tables) = allocZeroed(1, sizeof *table);
    table->path = keepText(path);
    readTable(table);
    return &table->variables;
}

HostBlock findGlobal(uintptr_t address)
{
    Segment segment = {.address = address};
    if (!dl_iterate_phdr(findSegment, &segment))
        return (HostBlock){0};
    IndexHit hit = findAtOrBelow(variablesOf(segment.path), address - segment.base);
    const Variable *variable = hit.value;
    Range range = {segment.base + hit.key, segment.base + hit.key + (variable ? variable->size : 0)};
    return variable && isWithin(address, range) ? (HostBlock){range, variable->name, segment.isWritable, false}
                                                : (HostBlock){0};
}
