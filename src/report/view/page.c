/* The report as one HTML file: the page, the report as data, and the script that draws it. */
#include "report/view/view.h"

#include <err.h>
#include <stdlib.h>

#define EMBED(name, path)                                                                    \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char name[] __attribute__((visibility("hidden")))

EMBED(pageMarkup, "src/report/view/page.html");
EMBED(pageScript, "src/report/view/page.js");

/* In JSON a '<' can only be inside a string, where its escape keeps a name from ending the element. */
static int writeEscaped(const char *text, size_t size, void *stream)
{
    for (size_t at = 0; at < size; at++)
        text[at] == '<' ? fputs("\\u003c", stream) : fputc(text[at], stream);
    return 0;
}

void writePage(const json_t *report, FILE *stream)
{
    fprintf(stream, "%s<script id=\"report\" type=\"application/json\">", pageMarkup);
    if (json_dump_callback(report, writeEscaped, stream, JSON_COMPACT) != 0)
        errx(EXIT_FAILURE, "out of memory");
    fprintf(stream, "</script>\n<script>\n%s</script>\n", pageScript);
}
