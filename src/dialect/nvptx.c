#include "dialect/nvptx.h"

#include <stdio.h>
#include <string.h>

static bool isLinkName(const char *name)
{
    return strstr(name, "$linkptr") != NULL;
}

/* GCC's assembler moves the names of `link` variables behind the others, so each kind is matched by itself. */
static bool addVariables(const GccHostTable *host, const NvptxCode *code, Contents *contents)
{
    size_t nextNames[2] = {0, 0};
    for (const ListedVariable *listed = host->variables; listed < host->variablesEnd; listed++) {
        bool isLink = (listed->size & IS_LINK) != 0;
        size_t *next = &nextNames[isLink];
        while (*next < code->variableCount && isLinkName(code->variableNames[*next]) != isLink)
            ++*next;
        if (*next == code->variableCount)
            return false;
        *PUSH(contents->symbols) = (Symbol){isLink ? SYMBOL_LINKED : SYMBOL_VARIABLE, listed->address,
                                            listed->size & ~IS_LINK, code->variableNames[(*next)++]};
    }
    return host->variablesEnd - host->variables == code->variableCount;
}

void readNvptxImage(const GccHostTable *host, const NvptxCode *code, Contents *contents)
{
    bool isSound = code->textCount && host->functionsEnd - host->functions == code->kernelCount;
    if (code->indirectCount)
        isSound &= host->indirectFunctionsEnd - host->indirectFunctions == code->indirectCount;
    for (size_t at = 0; isSound && at < code->kernelCount; at++)
        *PUSH(contents->symbols) = (Symbol){SYMBOL_KERNEL, host->functions[at], 0, code->kernels[at].name};
    Image *image = PUSH(contents->images);
    *image = (Image){.nvptx = code, .plugin = PLUGIN_CUDA};
    if (isSound && addVariables(host, code, contents))
        image->elf = code->texts[0];
    else
        image->whyUnusable =
            copyText("GCC's image for NVIDIA GPUs has other regions or variables than the host's code");
    contents->hasState = code->variableCount > 0;
}

/* GCC marks each function with a comment, by which its own linker works. */
static bool marksAny(FerryImage text, const char *kind, const char *const *names)
{
    for (char mark[64]; *names; names++) {
        int length = snprintf(mark, sizeof mark, "GLOBAL FUNCTION %s: %s\n", kind, *names);
        if (memmem(text.bytes, text.size, mark, (size_t)length))
            return true;
    }
    return false;
}

/* Each of the runtime's own texts that calls one of these defines another. */
static bool changesTeamSettings(FerryImage text)
{
    static const char *const setters[] = {"omp_set_num_teams",
                                          "omp_set_num_teams_",
                                          "omp_set_num_teams_8_",
                                          "omp_set_teams_thread_limit",
                                          "omp_set_teams_thread_limit_",
                                          "omp_set_teams_thread_limit_8_",
                                          NULL};
    return marksAny(text, "DECL", setters) && !marksAny(text, "DEF", setters);
}

static const char *findUnservedRequirement(uintptr_t mask)
{
    enum {
        UNIFIED_ADDRESS = 0x10,
        SHARED_MEMORY = 0x20,
        REVERSE_OFFLOAD = 0x80,
        HAS_TARGET = 0x200,
        SELF_MAPS = 0x400
    };
    if (mask & REVERSE_OFFLOAD)
        return "requires reverse_offload";
    if (mask & SELF_MAPS)
        return "requires self_maps";
    if (mask & SHARED_MEMORY)
        return "requires unified_shared_memory";
    return mask & ~(uintptr_t)(UNIFIED_ADDRESS | HAS_TARGET) ? "has a requirement that is not known" : NULL;
}

static const char *findUnservedFeature(const NvptxCode *code)
{
    static const char hashTable[] = "VAR DEF: __gomp_indirect_addr_hmap\n";
    for (const FerryImage *text = code->texts; text < code->texts + code->textCount; text++) {
        if (changesTeamSettings(*text))
            return "calls omp_set_num_teams or omp_set_teams_thread_limit in a kernel";
        if (code->indirectCount && memmem(text->bytes, text->size, hashTable, strlen(hashTable)))
            return "has indirect functions in the form of GCC 16";
    }
    return NULL;
}

const char *readNvptxCode(unsigned version, const GccHostTable *host, const void *registered, NvptxCode *code)
{
    enum { NVPTX_VERSION = 1 };
    *code = (NvptxCode){.format = version >> 16};
    if ((uint16_t)version != NVPTX_VERSION || code->format < FORMAT_GCC_12 || code->format > FORMAT_GCC_14)
        return "has an image whose version is not known";
    /* GCC 13 put the `requires` directives in front, and 14 added a count behind. */
    const uintptr_t *words = registered;
    memcpy(code, words + (code->format >= FORMAT_GCC_13),
           code->format >= FORMAT_GCC_14 ? offsetof(NvptxCode, indirectFunctions) : offsetof(NvptxCode, indirectCount));
    if (code->indirectCount)
        code->indirectFunctions = host->indirectFunctions;
    return code->format == FORMAT_GCC_12 ? NULL : findUnservedRequirement(*words) ?: findUnservedFeature(code);
}

bool mayNvptxCodePrint(const NvptxCode *code)
{
    /* The C library's streams are in every image of GCC 15, but only the last two of these put anything into one. */
    static const char *const printers[] = {"printf", "vprintf",      "putchar",   "puts",
                                           "write",  "__sfvwrite_r", "__swbuf_r", NULL};
    for (const FerryImage *text = code->texts; text < code->texts + code->textCount; text++)
        if (marksAny(*text, "DECL", printers) && !marksAny(*text, "DEF", printers) &&
            !marksAny(*text, "DEF", (const char *const[]){"gomp_fatal", "_write_r", NULL}))
            return true;
    return false;
}
