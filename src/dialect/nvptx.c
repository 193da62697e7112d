#include "dialect/nvptx.h"

#include <stdio.h>
#include <string.h>

void readNvptxImage(const GccHostTable *host, const NvptxCode *code, Contents *contents)
{
    Image *image = PUSH(contents->images);
    *image = (Image){.nvptx = code, .plugin = PLUGIN_CUDA};
    size_t functionCount = (size_t)(host->functionsEnd - host->functions);
    size_t variableCount = (size_t)(host->variablesEnd - host->variables);
    if (!code->textCount || functionCount != code->kernelCount || variableCount != code->variableCount) {
        fail(FERRY_FAILED, "the host has %zu regions and %zu variables, and GCC's %u texts of PTX have %u and %u",
             functionCount, variableCount, code->textCount, code->kernelCount, code->variableCount);
        image->whyUnusable = copyText(failureText());
        return;
    }
    image->elf = code->texts[0];
    for (size_t at = 0; at < functionCount; at++)
        *PUSH(contents->symbols) = (Symbol){SYMBOL_KERNEL, host->functions[at], 0, code->kernels[at].name};
    for (size_t at = 0; at < variableCount; at++) {
        ListedVariable listed = host->variables[at];
        *PUSH(contents->symbols) = (Symbol){listed.size & IS_LINK ? SYMBOL_LINKED : SYMBOL_VARIABLE, listed.address,
                                            listed.size & ~IS_LINK, code->variableNames[at]};
    }
    contents->hasState = variableCount > 0;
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
