/* Registers GCC 12's image in the form of later releases, with a further text that has what their runtimes add. It is
 * linked with --wrap. FORMAT is the library's version, REQUIRES the mask, and PTX the rest of that text. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *bytes;
    size_t size;
} Text;

typedef struct {
    const Text *texts;
    unsigned textCount;
    const void *variables;
    unsigned variableCount;
    const void *kernels;
    unsigned kernelCount;
    unsigned indirectCount;
} Code;

int twice(int value)
{
    return 2 * value;
}

void __real_GOMP_offload_register_ver(unsigned version, const void *hostTable, int type, const void *image);

void __wrap_GOMP_offload_register_ver(unsigned version, const void *hostTable, int type, const Code *code)
{
    static char added[1024] =
        "// BEGIN GLOBAL VAR DEF: __gomp_additional_icvs\n.global .u64 __gomp_additional_icvs[2];\n"
        "// BEGIN GLOBAL VAR DEF: __gomp_indirect_addr_map\n.global .u64 __gomp_indirect_addr_map[1];\n";
    static Text texts[100];
    static const void *table[6], *indirect[] = {twice};
    static struct {
        uintptr_t requirements;
        Code code;
    } image;
    strcat(added, getenv("PTX") ?: "");
    memcpy(texts, code->texts, code->textCount * sizeof *texts);
    texts[code->textCount] = (Text){added, strlen(added) + 1};
    int format = atoi(getenv("FORMAT"));
    image.requirements = strtoul(getenv("REQUIRES") ?: "0x200", NULL, 0);
    image.code = *code;
    image.code.texts = texts;
    image.code.textCount++;
    /* In GCC 13's form this is only padding. */
    image.code.indirectCount = format == 2 || strstr(added, "$offload_ind_func_table");
    memcpy(table, hostTable, 4 * sizeof *table);
    table[4] = indirect;
    table[5] = indirect + image.code.indirectCount;
    __real_GOMP_offload_register_ver(format << 16 | (version & 0xffff), table, type, &image);
}

void __real_GOMP_target_ext(int, void (*)(void *), size_t, void *, void *, void *, unsigned, void *, intptr_t *);

/* For a region without `teams`, GCC 12 asks for one team, and later ones for -2. */
void __wrap_GOMP_target_ext(int device, void (*function)(void *), size_t count, void *addresses, void *sizes,
                            void *kinds, unsigned flags, void *depend, intptr_t *words)
{
    enum { TEAMS = 1 << 8 };
    if (words[0] == (1 << 16 | TEAMS))
        words[0] = -2 * 65536 + TEAMS;
    __real_GOMP_target_ext(device, function, count, addresses, sizes, kinds, flags, depend, words);
}

int main(void)
{
    int value = 1;
#pragma omp target map(value)
    value++;
#pragma omp target teams distribute map(value)
    for (int i = 0; i < 1; i++)
        value++;
#pragma omp target teams distribute map(value) num_teams(7) thread_limit(2)
    for (int i = 0; i < 1; i++)
        value++;
    return value != 4;
}
