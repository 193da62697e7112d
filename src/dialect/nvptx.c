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

bool mayNvptxCodePrint(const NvptxCode *code)
{
    static const char *const printers[] = {"printf", "vprintf", "putchar", "puts", NULL};
    for (const FerryImage *text = code->texts; text < code->texts + code->textCount; text++)
        if (marksAny(*text, "DECL", printers) && !marksAny(*text, "DEF", printers) &&
            !marksAny(*text, "DEF", (const char *const[]){"gomp_fatal", NULL}))
            return true;
    return false;
}
