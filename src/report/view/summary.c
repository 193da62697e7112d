/* The report on one screen. */
#include "report/view/table.h"
#include "report/view/view.h"
#include "support/base.h"
#include "tools/text.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_CONSTRUCTS = 8, SHOWN_VARIABLES = 4, SHOWN_WASTE = 5, SHOWN_HOST_REGIONS = 3, SHOWN_PROCESSES = 6 };
enum { SHOWN_DEVICES = 4, FUNCTION_WIDTH = 30 };

typedef struct {
    const json_t *report;
    bool showsAll;
    FILE *stream;
} Summary;

#define TIME(object, field) asTime((double)numberIn(object, field)).text
#define BYTES(object, field) asBytes((double)numberIn(object, field)).text
#define COUNT(object, field) asCount(numberIn(object, field)).text

char *labelOf(const json_t *construct)
{
    const char *file = textIn(construct, "file");
    json_int_t line = numberIn(construct, "line");
    if (!line)
        return formatText("%s", textIn(construct, "site"));
    return formatText("%s:%lld", *file ? basename(file) : textIn(construct, "function"), line);
}

static json_t *listOf(const Summary *summary, const char *name)
{
    return json_object_get(summary->report, name);
}

static double sumOf(const json_t *list, const char *field)
{
    double sum = 0;
    for (size_t at = 0; at < json_array_size(list); at++)
        sum += (double)numberIn(json_array_get(list, at), field);
    return sum;
}

static double totalNsOfList(const json_t *list)
{
    return sumOf(list, "kernelNs") + sumOf(list, "copyNs") + sumOf(list, "overheadNs");
}

typedef void RowWriter(const Summary *summary, json_t *table, const json_t *row);

static void printList(const Summary *summary, const json_t *list, size_t limit, const char *heading,
                      const char *alignment, RowWriter *writeRow)
{
    size_t count = json_array_size(list);
    if (!count)
        return;
    size_t shown = summary->showsAll || count <= limit + 1 ? count : limit;
    json_t *table = json_array();
    addLine(table, "%s", heading);
    for (size_t at = 0; at < shown; at++)
        writeRow(summary, table, json_array_get(list, at));
    if (shown < count)
        addLine(table, "  and %zu more (--all)", count - shown);
    fputc('\n', summary->stream);
    printTable(table, alignment, summary->stream);
}

/* The slowest process's time over the mean of all. */
static Quantity asImbalance(const Summary *summary, double slowestNs, double totalNs)
{
    size_t count = json_array_size(listOf(summary, "processes"));
    Quantity quantity = {""};
    if (count > 1 && totalNs > 0)
        snprintf(quantity.text, sizeof quantity.text, "%.2fx", slowestNs * (double)count / totalNs);
    return quantity;
}

static void writeConstruct(const Summary *summary, json_t *table, const json_t *row)
{
    char *label = labelOf(row);
    const char *function = textIn(row, "function");
    /* A long name is cut at its beginning, which is mostly namespaces. */
    size_t skipped = summary->showsAll ? 0 : strlen(function) - minSize(strlen(function), FUNCTION_WIDTH);
    while ((function[skipped] & 0xc0) == 0x80)
        skipped++;
    Quantity imbalance = asImbalance(summary, (double)numberIn(row, "maxProcessNs"), totalNsOf(row));
    addLine(table, "  %s\t%s\t%s%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", label, textIn(row, "kind"), skipped ? ".." : "",
            function + skipped, COUNT(row, "count"), TIME(row, "kernelNs"), TIME(row, "copyNs"),
            TIME(row, "overheadNs"), BYTES(row, "bytesToDevice"), BYTES(row, "bytesFromDevice"), imbalance.text);
    free(label);
}

static void writeVariable(const Summary *summary, json_t *table, const json_t *row)
{
    (void)summary;
    char *label = labelOf(row);
    addLine(table, "  %s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", textIn(row, "name"), label, BYTES(row, "bytesToDevice"),
            COUNT(row, "transfersToDevice"), BYTES(row, "bytesFromDevice"), COUNT(row, "transfersFromDevice"),
            TIME(row, "copyNs"), COUNT(row, "allocations"));
    free(label);
}

static void writeWaste(const Summary *summary, json_t *table, const json_t *row)
{
    const json_t *place = row;
    size_t at;
    json_t *construct;
    json_array_foreach (listOf(summary, "constructs"), at, construct)
        if (strcmp(textIn(construct, "fingerprint"), textIn(row, "construct")) == 0)
            place = construct;
    char *label = labelOf(place);
    json_int_t count = numberIn(row, "count");
    addLine(table, "  %s\t%s\t%s at %s: %s (%s, %s%s)", TIME(row, "timeNs"), textIn(row, "kind"),
            textIn(row, "variable"), label, textIn(row, "reason"), BYTES(row, "bytes"),
            count == 1 ? "once" : asCount(count).text, count == 1 ? "" : " times");
    addLine(table, "      fix: %s", textIn(row, "fix"));
    free(label);
}

static void writeHostRegion(const Summary *summary, json_t *table, const json_t *row)
{
    (void)summary;
    char *label = labelOf(row);
    addLine(table, "  %s\t%s\t%s\t%s", label, textIn(row, "function"), COUNT(row, "count"), textIn(row, "reason"));
    free(label);
}

static char *nameOfProcess(const json_t *process)
{
    if (json_is_integer(json_object_get(process, "rank")))
        return formatText("rank %lld", numberIn(process, "rank"));
    return formatText("%s (%lld)", textIn(process, "program"), numberIn(process, "pid"));
}

static void writeProcess(const Summary *summary, json_t *table, const json_t *row)
{
    (void)summary;
    json_int_t peak = 0;
    size_t at;
    json_t *device;
    json_array_foreach (json_object_get(row, "devices"), at, device)
        peak = numberIn(device, "peakBytes") > peak ? numberIn(device, "peakBytes") : peak;
    char *name = nameOfProcess(row);
    addLine(table, "  %s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", name, textIn(row, "host"), TIME(row, "wallNs"),
            TIME(row, "kernelNs"), TIME(row, "copyNs"), TIME(row, "overheadNs"), BYTES(row, "bytesToDevice"),
            BYTES(row, "bytesFromDevice"), asBytes((double)peak).text);
    free(name);
}

static void writeDevice(const Summary *summary, json_t *table, const json_t *row)
{
    (void)summary;
    addLine(table, "  %lld: %s\t%s\t%s", numberIn(row, "number"), textIn(row, "name"), BYTES(row, "peakBytes"),
            TIME(row, "startupNs"));
}

static void printImbalance(const Summary *summary, const json_t *processes)
{
    const json_t *slowest = json_array_get(processes, 0);
    const json_t *fastest = slowest;
    size_t at;
    json_t *process;
    json_array_foreach (processes, at, process) {
        slowest = totalNsOf(process) > totalNsOf(slowest) ? process : slowest;
        fastest = totalNsOf(process) < totalNsOf(fastest) ? process : fastest;
    }
    if (slowest == fastest)
        return;
    char *slowName = nameOfProcess(slowest);
    char *fastName = nameOfProcess(fastest);
    fprintf(summary->stream, "  imbalance: %s offloads for %s, %s the mean; %s for %s\n", slowName,
            asTime(totalNsOf(slowest)).text, asImbalance(summary, totalNsOf(slowest), totalNsOfList(processes)).text,
            fastName, totalNsOf(fastest) > 0 ? asTime(totalNsOf(fastest)).text : "no time");
    free(slowName);
    free(fastName);
}

static void printHeadline(const Summary *summary, const json_t *processes)
{
    const json_t *first = json_array_get(processes, 0);
    const json_t *constructs = listOf(summary, "constructs");
    FILE *stream = summary->stream;
    fprintf(stream, "ferry report: %s", textIn(first, "program"));
    if (json_array_size(processes) > 1)
        fprintf(stream, ", %zu processes together", json_array_size(processes));
    else if (json_is_integer(json_object_get(first, "rank")))
        fprintf(stream, ", rank %lld", numberIn(first, "rank"));
    fprintf(stream, ", %s", asTime(sumOf(processes, "wallNs")).text);
    if (!json_array_size(constructs)) {
        fputs(": nothing ran on a device\n", stream);
        return;
    }
    fprintf(stream, ": kernels %s, copies %s, runtime %s; to devices %s, from them %s\n",
            asTime(sumOf(constructs, "kernelNs")).text, asTime(sumOf(constructs, "copyNs")).text,
            asTime(sumOf(constructs, "overheadNs")).text, asBytes(sumOf(constructs, "bytesToDevice")).text,
            asBytes(sumOf(constructs, "bytesFromDevice")).text);
}

static bool lacksNames(const json_t *constructs)
{
    for (size_t at = 0; at < json_array_size(constructs); at++)
        if (!*textIn(json_array_get(constructs, at), "file"))
            return true;
    return false;
}

static void printNotes(const Summary *summary)
{
    const json_t *constructs = listOf(summary, "constructs");
    double unfinished = sumOf(listOf(summary, "processes"), "unfinishedConstructs");
    double estimated = sumOf(constructs, "estimatedCount");
    json_t *notes = json_array();
    addLine(notes, "%s", "");
    if (json_array_size(constructs) && !json_array_size(listOf(summary, "waste")))
        addLine(notes, "No waste found.");
    if (unfinished > 0)
        addLine(notes, "Constructs still running when the program ended: %.0f. They are counted, but not timed.",
                unfinished);
    if (estimated > 0)
        addLine(notes, "The GPU timed a sample of the short constructs; %.0f%% of executions are estimated from it.",
                100 * estimated / sumOf(constructs, "count"));
    if (lacksNames(constructs) || lacksNames(listOf(summary, "hostRegions")))
        addLine(notes, "Build with -g, which would name the variables, files and lines.");
    if (json_array_size(notes) == 1)
        json_array_clear(notes);
    printTable(notes, "", summary->stream);
}

static void printSections(const Summary *summary)
{
    const json_t *processes = listOf(summary, "processes");
    bool isMerged = json_array_size(processes) > 1;
    if (!json_array_size(processes)) {
        fputs("ferry report: nothing was recorded, because no process loaded an OpenMP offload runtime\n",
              summary->stream);
        return;
    }
    printHeadline(summary, processes);
#define CONSTRUCT_HEADING "Constructs\tkind\tfunction\tcount\tkernel\tcopy\toverhead\tto device\tfrom device"
    printList(summary, listOf(summary, "constructs"), SHOWN_CONSTRUCTS,
              isMerged ? CONSTRUCT_HEADING "\timbalance" : CONSTRUCT_HEADING, "lllrrrrrrr", writeConstruct);
    printList(summary, listOf(summary, "variables"), SHOWN_VARIABLES,
              "Variables\tdeclared\tto device\ttimes\tfrom device\ttimes\tcopy\tallocations", "llrrrrrr",
              writeVariable);
    if (isMerged) {
        printList(summary, processes, SHOWN_PROCESSES,
                  "Processes\thost\twall\tkernel\tcopy\toverhead\tto device\tfrom device\tpeak memory", "llrrrrrrr",
                  writeProcess);
        printImbalance(summary, processes);
    } else {
        printList(summary, json_object_get(json_array_get(processes, 0), "devices"), SHOWN_DEVICES,
                  "Devices\tpeak memory\tstart-up", "lrr", writeDevice);
    }
    printList(summary, listOf(summary, "hostRegions"), SHOWN_HOST_REGIONS, "Ran on the host\tfunction\tcount\treason",
              "llrl", writeHostRegion);
    printList(summary, listOf(summary, "waste"), SHOWN_WASTE, "Waste, by the time it cost", "rll", writeWaste);
    printNotes(summary);
}

/* In one write, so that the screens of several ranks do not mix. */
void printSummary(const json_t *report, bool showsAll, FILE *stream)
{
    char *text;
    size_t size;
    FILE *buffer = open_memstream(&text, &size);
    if (!buffer)
        err(EXIT_FAILURE, "cannot make the summary");
    printSections(&(Summary){report, showsAll, buffer});
    fclose(buffer);
    fwrite(text, 1, size, stream);
    free(text);
}
