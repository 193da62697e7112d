#include "cubin.h"

#include "../common/elfview.h"
#include "entry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { SYMBOL_IS_KERNEL = 0x10, RESERVED_SHARED_BYTES = 1024 };

/* The .nv.info sections are lists of these. Only the sized format has bytes after the header. */
enum { FORMAT_SIZED = 4 };
enum { INFO_MAX_THREADS = 0x05, INFO_PARAMETER = 0x17, INFO_PARAMETER_BYTES = 0x19, INFO_REGISTERS = 0x2F };
typedef struct {
    uint8_t format, attribute;
    uint16_t value;
    uint32_t words[];
} InfoRecord;

bool isCubin(const void *image)
{
    return memcmp(image, ELFMAG, SELFMAG) == 0 && ((const Elf64_Ehdr *)image)->e_machine == EM_CUDA;
}

int cubinArchitecture(const void *image)
{
    const Elf64_Ehdr *header = image;
    return (int)(header->e_flags >> (header->e_ident[EI_OSABI] == 0x41 ? 8 : 0) & 0xFF);
}

/* As in sm_100a. CUDA 12 sets a flag for it, and CUDA 13 begins .nv.compat with a record. */
static bool isForOneGpuOnly(const void *image)
{
    const Elf64_Ehdr *header = image;
    const Elf64_Shdr *records = elfSectionNamed(image, ".nv.compat");
    return header->e_flags & (header->e_ident[EI_OSABI] == 0x41 ? 0x8 : 0x800) ||
           (records && memcmp((const char *)image + records->sh_offset, "\2\11\1", 3) == 0);
}

bool canRunCubin(const void *image)
{
    int built = cubinArchitecture(image), present = presentArchitecture();
    return built == present || (built / 10 == present / 10 && built < present && !isForOneGpuOnly(image));
}

static const Elf64_Shdr *findKernelSection(const void *image, const char *prefix, const char *kernel)
{
    char *name;
    if (asprintf(&name, "%s.%s", prefix, kernel) < 0)
        misuse("the host has no memory left");
    const Elf64_Shdr *section = elfSectionNamed(image, name);
    free(name);
    return section;
}

/* Registers go to a warp in eights per thread, and warps to a block in fours. */
unsigned threadsThatFit(unsigned registers)
{
    return REGISTERS_PER_BLOCK / roundup(MAX(registers, 1), 8) / 128 * 128;
}

static void applyRecord(const InfoRecord *record, uint32_t symbolIndex, KernelInfo *info)
{
    if (record->attribute == INFO_MAX_THREADS) {
        info->maxThreads = MIN(info->maxThreads, record->words[0] * record->words[1] * record->words[2]);
    } else if (record->attribute == INFO_REGISTERS && record->words[0] == symbolIndex) {
        info->maxThreads = MIN(info->maxThreads, threadsThatFit(record->words[1]));
    } else if (record->attribute == INFO_PARAMETER_BYTES) {
        info->parameterBytes = record->value;
    } else if (record->attribute == INFO_PARAMETER) {
        unsigned ordinal = record->words[1] & 0xFFFF;
        if (ordinal >= MAX_PARAMETERS)
            misuse("a kernel has more than %d parameters", MAX_PARAMETERS);
        info->parameters[ordinal].offset = record->words[1] >> 16;
        info->parameters[ordinal].size = record->words[2] >> 18;
        info->parameterCount = MAX(info->parameterCount, ordinal + 1);
    }
}

static void applySection(const void *image, const Elf64_Shdr *section, uint32_t symbolIndex, KernelInfo *info)
{
    for (size_t offset = 0; section && offset < section->sh_size;) {
        const InfoRecord *record = (const InfoRecord *)((const char *)image + section->sh_offset + offset);
        applyRecord(record, symbolIndex, info);
        offset += sizeof *record + (record->format == FORMAT_SIZED ? record->value : 0);
    }
}

bool readKernelInfo(const void *image, const char *name, KernelInfo *info)
{
    const Elf64_Sym *symbol = elfSymbolNamed(image, name);
    if (!symbol || !(symbol->st_other & SYMBOL_IS_KERNEL))
        return false;
    *info = (KernelInfo){.maxThreads = MAX_BLOCK_THREADS};
    uint32_t index = symbol - elfSymbols(image).begin;
    applySection(image, elfSectionNamed(image, ".nv.info"), index, info);
    applySection(image, findKernelSection(image, ".nv.info", name), index, info);
    const Elf64_Shdr *shared = findKernelSection(image, ".nv.shared", name);
    if (shared)
        info->staticSharedBytes =
            shared->sh_size - (cubinArchitecture(image) >= 90 ? MIN(RESERVED_SHARED_BYTES, shared->sh_size) : 0);
    return true;
}
