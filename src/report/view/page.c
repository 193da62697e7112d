/* A sheet as one HTML file: the page, the sheet as data, and the scripts that draw it. */
#include "report/view/figures.h"
#include "report/view/sheet.h"
#include "report/view/timelines.h"

#include <err.h>
#include <stdlib.h>

#define EMBED(name, path)                                                                    \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char name[] __attribute__((visibility("hidden")))

EMBED(pageMarkup, "src/report/view/page.html");
EMBED(pageScript, "src/report/view/page.js");
EMBED(drawingScript, "src/report/view/tracks.js");
EMBED(timelineScript, "src/report/view/timeline.js");

/* What a tooltip says of each construct, by fingerprint. */
static json_t *describeConstructs(const Run *run)
{
    json_t *descriptions = json_object();
    const char *fingerprint;
    json_t *row;
    json_object_foreach (run->byFingerprint, fingerprint, row) {
        json_t *description = json_pack("{sO sO}", "count", json_object_get(row, "count"), "estimatedCount",
                                        json_object_get(row, "estimatedCount"));
        setText(description, "name", describeConstruct(run, fingerprint));
        json_object_set_new(descriptions, fingerprint, description);
    }
    return descriptions;
}

void addTimelines(Sheet *sheet, const Run *run, const char *name)
{
    static const char *const fields[] = {"name",    "role",         "startUnixUs", "wallNs",
                                         "devices", "resolutionNs", "unfinished"};
    json_t *chosen = chooseDrawnProcesses(run), *drawn = json_array();
    size_t at;
    json_t *process;
    json_array_foreach (chosen, at, process) {
        json_t *each = json_pack("{so so sb}", "timeline", loadPieces(process, "timeline"), "memory",
                                 loadPieces(process, "memory"), "wasCutShort", wasCutShort(process));
        for (size_t field = 0; field < COUNT_OF(fields); field++)
            if (json_object_get(process, fields[field]))
                json_object_set(each, fields[field], json_object_get(process, fields[field]));
        json_array_append_new(drawn, each);
    }
    json_array_append_new(listIn(sheet->json, "runs"),
                          json_pack("{ss sI so so}", "name", name, "processCount",
                                    (json_int_t)json_array_size(run->processes), "processes", drawn, "constructs",
                                    describeConstructs(run)));
    json_decref(chosen);
}

json_t *layOutPage(const json_t *before, const json_t *report)
{
    Sheet sheet = createSheet(true, true);
    layOut(&sheet, before, report);
    return sheet.json;
}

/* In JSON a '<' can only be inside a string, where its escape keeps a name from ending the element. */
static int writeEscaped(const char *text, size_t size, void *stream)
{
    for (size_t at = 0; at < size; at++)
        text[at] == '<' ? fputs("\\u003c", stream) : putc_unlocked(text[at], stream);
    return 0;
}

void writePage(const json_t *page, FILE *stream)
{
    fprintf(stream, "%s<script id=\"sheet\" type=\"application/json\">", pageMarkup);
    if (json_dump_callback(page, writeEscaped, stream, JSON_COMPACT) != 0)
        errx(EXIT_FAILURE, "out of memory");
    fprintf(stream, "</script>\n<script>\n%s%s%s</script>\n", pageScript, drawingScript, timelineScript);
}
