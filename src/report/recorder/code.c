#include "report/recorder/code.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A program with C++ names has brought it along. */
__attribute__((weak)) char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

typedef struct {
    uintptr_t address;
    uintptr_t bias;
    const char *path;
} ModuleSearch;

/* Not dladdr, which waits for a dlopen whose constructor may be waiting for this thread. */
static int matchModule(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    ModuleSearch *search = context;
    for (size_t at = 0; at < module->dlpi_phnum; at++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[at];
        if (segment->p_type == PT_LOAD && search->address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            search->bias = module->dlpi_addr;
            search->path = module->dlpi_name;
            return 1;
        }
    }
    return 0;
}

/* "void f<int>(int*)" becomes "f<int>". */
static const char *trimSignature(char *name)
{
    char *begin = name;
    char *parameters = strrchr(name, ')');
    for (int depth = 0; parameters && parameters > name; parameters--)
        if ((depth += (*parameters == ')') - (*parameters == '(')) == 0)
            break;
    if (parameters && parameters > name)
        *parameters = '\0';
    int depth = 0;
    for (char *at = name; *at && strncmp(at, "operator", strlen("operator")) != 0; at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (*at == ' ' && depth == 0)
            begin = at + 1;
    }
    return begin;
}

static void setFunction(CodePlace *place, const char *symbol, size_t length)
{
    /* What follows a dot is the compiler's, as in main.omp_outlined. */
    char *plain = strndup(symbol, minSize(length, strcspn(symbol, ".")));
    bool isMangled = plain && __cxa_demangle && strncmp(plain, "_Z", 2) == 0;
    char *readable = isMangled ? __cxa_demangle(plain, NULL, NULL, NULL) : NULL;
    snprintf(place->function, sizeof place->function, "%s", readable ? trimSignature(readable) : plain ? plain : "");
    free(readable);
    free(plain);
}

/* __omp_offloading_DEVICE_FILE_FUNCTION_lLINE, and sometimes _COUNT. */
static bool readKernelName(const char *name, CodePlace *place)
{
    int prefixLength = 0;
    sscanf(name, "__omp_offloading_%*[0-9a-f]_%*[0-9a-f]_%n", &prefixLength);
    const char *function = name + prefixLength;
    const char *mark = NULL;
    for (const char *next = function; (next = strstr(next, "_l")); next++)
        mark = next;
    if (!prefixLength || !mark)
        return false;
    place->line = (unsigned)strtoul(mark + 2, NULL, 10);
    setFunction(place, function, (size_t)(mark - function));
    return true;
}

static const char *findInSection(Elf *elf, Elf_Scn *section, uintptr_t offset)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
        return NULL;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int at = 0; gelf_getsym(data, at, &symbol); at++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && offset - symbol.st_value < symbol.st_size)
            return elf_strptr(elf, header.sh_link, symbol.st_name);
    return NULL;
}

static void readSymbolTable(const char *path, CodePlace *place)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    const char *symbol = NULL;
    for (Elf_Scn *section = NULL; !symbol && (section = elf_nextscn(elf, section));)
        symbol = findInSection(elf, section, place->offset);
    if (symbol)
        setFunction(place, symbol, strlen(symbol));
    elf_end(elf);
    close(file);
}

void describeCode(const void *address, const char *kernelName, CodePlace *place)
{
    /* A return address belongs to whatever follows the call. */
    ModuleSearch search = {(uintptr_t)address - 1, 0, NULL};
    dl_iterate_phdr(matchModule, &search);
    bool isProgram = search.path && !*search.path;
    *place = (CodePlace){.module = isProgram     ? program_invocation_short_name
                                   : search.path ? basename(search.path)
                                                 : "",
                         .path = isProgram ? "/proc/self/exe" : search.path,
                         .offset = search.address - search.bias};
    if (!(kernelName && readKernelName(kernelName, place)) && search.path)
        readSymbolTable(place->path, place);
}
