/* Points a loaded image's import slots at thunks: code that loads one register and jumps on. */
#include "module.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct __attribute__((packed)) {
    uint32_t endBranch;
    uint16_t load;
    uint64_t value;
    uint16_t jump;
    uint32_t distance;
    uint64_t destination;
    uint32_t padding;
} Thunk;

static Thunk makeThunk(const Redirection *redirection)
{
    static const uint16_t loads[] = {
        [FIRST_ARGUMENT] = 0xbf48,  /* movabs $value, %rdi */
        [SECOND_ARGUMENT] = 0xbe48, /* %rsi */
        [FOURTH_ARGUMENT] = 0xb948, /* %rcx */
        [GATE_TARGET] = 0xbb49,     /* %r11 */
        [NO_REGISTER] = 0xbb49,     /* the same, which no function expects to be kept */
    };
    return (Thunk){
        .endBranch = 0xfa1e0ff3,
        .load = loads[redirection->where],
        .value = redirection->value,
        .jump = 0x25ff, /* jmp *distance(%rip) */
        .destination = (uintptr_t)redirection->destination,
    };
}

/* The word that a relocation fills with the address of an imported function, or null. */
static void *findSlot(const FerryModule *module, const Elf64_Rela *relocation)
{
    const Elf64_Sym *symbol = &module->object.symbols[ELF64_R_SYM(relocation->r_info)];
    uint64_t type = ELF64_R_TYPE(relocation->r_info);
    bool holdsAddress = type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
    if (!holdsAddress || relocation->r_addend || symbol->st_shndx != SHN_UNDEF ||
        ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT ||
        !isLoaded(&module->object, relocation->r_offset, sizeof(Function), PF_W))
        return NULL;
    return module->base + relocation->r_offset;
}

/* `thunks` has a place for each symbol. Returns how many places are needed. */
static size_t makeThunks(const FerryModule *module, Thunk *thunks)
{
    const SharedObject *object = &module->object;
    size_t count = 0;
    for (size_t i = 0; i < countRelocations(object); i++) {
        const void *slot = findSlot(module, relocationAt(object, i));
        if (!slot)
            continue;
        size_t symbol = ELF64_R_SYM(relocationAt(object, i)->r_info);
        Function bound;
        memcpy((void *)&bound, slot, sizeof bound);
        Redirection redirection;
        if (!redirectImport(module, object->strings + object->symbols[symbol].st_name, bound, &redirection))
            continue;
        thunks[symbol] = makeThunk(&redirection);
        count = symbol >= count ? symbol + 1 : count;
    }
    return count;
}

/* Sets the access to the pages that the loader made read-only after relocating them. */
static FerryStatus protectSlots(const FerryModule *module, int access)
{
    for (size_t i = 0; i < module->object.segmentCount; i++) {
        const Elf64_Phdr *segment = &module->object.segments[i];
        size_t begin = segment->p_vaddr & -PAGE_BYTES, end = (segment->p_vaddr + segment->p_memsz) & -PAGE_BYTES;
        if (segment->p_type == PT_GNU_RELRO && mprotect(module->base + begin, end - begin, access) != 0)
            return core->fail(FERRY_FAILED, "cannot rebind the image's imports: %m");
    }
    return FERRY_OK;
}

static FerryStatus fillSlots(const FerryModule *module, const Thunk *thunks, size_t count)
{
    FerryStatus status = protectSlots(module, PROT_READ | PROT_WRITE);
    if (status != FERRY_OK)
        return status;
    for (size_t i = 0; i < countRelocations(&module->object); i++) {
        const Elf64_Rela *relocation = relocationAt(&module->object, i);
        size_t symbol = ELF64_R_SYM(relocation->r_info);
        void *slot = findSlot(module, relocation);
        if (slot && symbol < count && thunks[symbol].destination) {
            uintptr_t thunk = (uintptr_t)module->thunks + symbol * sizeof(Thunk);
            memcpy(slot, &thunk, sizeof thunk);
        }
    }
    return protectSlots(module, PROT_READ);
}

/* Going through a file works where a policy forbids making written memory executable. */
static FerryStatus mapThunks(FerryModule *module, const Thunk *thunks, size_t count, int file, off_t offset)
{
    size_t size = count * sizeof *thunks;
    FerryStatus status = writeAt(file, thunks, size, offset);
    if (status != FERRY_OK)
        return status;
    void *code = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, offset);
    if (code == MAP_FAILED)
        return core->fail(FERRY_FAILED, "cannot map code for the image's imports: %m");
    module->thunks = code;
    module->thunkBytes = size;
    return fillSlots(module, thunks, count);
}

FerryStatus rebindImports(FerryModule *module, int file, off_t freeOffset)
{
    Thunk *thunks = calloc(module->object.symbolCount, sizeof *thunks);
    if (!thunks)
        return core->fail(FERRY_OUT_OF_MEMORY, "no memory to rebind %zu symbols", module->object.symbolCount);
    classifyImports(module);
    size_t count = makeThunks(module, thunks);
    FerryStatus status = count ? mapThunks(module, thunks, count, file, freeOffset) : FERRY_OK;
    free(thunks);
    return status;
}

Function findRedirection(const FerryModule *module, uintptr_t slotValue)
{
    size_t offset = slotValue - (uintptr_t)module->thunks;
    bool isThunk = offset < module->thunkBytes && offset % sizeof(Thunk) == 0;
    return isThunk ? (Function)((const Thunk *)slotValue)->destination : NULL;
}
