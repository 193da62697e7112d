/* The records of many threads, from a kernel's calls to the host's output: printf beside the C library's, Fortran's
 * statements on a mock of flang's runtime, and the note of a kernel that stops. */
#include "simulator.h"

#include "devicertl/cpu/records.h"
#include "devicertl/descriptor.h"
#include "devicertl/gpu/print.h"

#include <stdlib.h>
#include <string.h>

static int printOnDevice(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = recordPrint(format, arguments);
    va_end(arguments);
    return result;
}

static char expected[1024];
static size_t expectedLength;

#define PRINT_BOTH(...) (printOnDevice(__VA_ARGS__), expectedLength += sprintf(expected + expectedLength, __VA_ARGS__))

/* The caller frees the result. */
static char *printOnHost(size_t size)
{
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    assert_null(printRecords(stream, __ferry_output->records, size));
    assert_int_equal(fclose(stream), 0);
    return text;
}

static void emptyOutput(void)
{
    free(__ferry_output);
    __ferry_output = calloc(sizeof(KernelOutput) + PRINT_BUFFER_BYTES, 1);
    __ferry_printBuffer = (PrintBuffer){0};
}

static void runFresh(uint32_t threads, void (*body)(void))
{
    emptyOutput();
    runKernel((Launch){.warpSize = 64, .blocks = 1, .threads = threads, .mode = MODE_SPMD}, body);
}

static void printEveryConversion(void)
{
    const char unterminated[3] = {'a', 'b', 'c'};
    PRINT_BOTH("plain, 100%%\n");
    PRINT_BOTH("%d %5u %-4x| %hhd %c %ld %llu %zu %p\n", -1, 2u, 255u, (signed char)-3, 'q', -(1l << 40), ~0ull,
               (size_t)7, (void *)64);
    PRINT_BOTH("%f %+.2e %8.3g %a\n", 1.5, -1e100, 3.14159, 0.25);
    PRINT_BOTH("%s|%6s|%.2s|%.*s|%*d|%*.*f|%.*d\n", "text", "", unterminated, 3, unterminated, -4, 1, 7, 2, 2.5, -1, 9);
}

static void conversionsMatchTheLibrary(void **state UNUSED)
{
    runFresh(1, printEveryConversion);
    char *text = printOnHost(__ferry_printBuffer.used);
    assert_string_equal(text, expected);
    free(text);
    for (size_t size = 0; size < __ferry_printBuffer.used; size++) {
        text = printOnHost(size);
        assert_true(strlen(text) < sizeof expected);
        free(text);
    }
}

static void printUnsupported(void)
{
    printOnDevice("%n %q %d %", 5);
}

static void unsupportedConversionsStayText(void **state UNUSED)
{
    runFresh(1, printUnsupported);
    char *text = printOnHost(__ferry_printBuffer.used);
    assert_string_equal(text, "%n %q 5 %");
    free(text);
}

enum { THREADS = 100, LINES = 3, LINE_BYTES = 5000 };

static void printLongLines(void)
{
    char line[LINE_BYTES] = "";
    memset(line, 'a' + (int)threadInBlock() % 26, LINE_BYTES - 1);
    for (int at = 0; at < LINES; at++)
        printOnDevice("%s\n", line);
}

static void linesStayWholeAndLossesAreCounted(void **state UNUSED)
{
    runFresh(THREADS, printLongLines);
    char *text = printOnHost(PRINT_BUFFER_BYTES);
    size_t lines = strlen(text) / LINE_BYTES;
    assert_true(__ferry_printBuffer.lostStatements > 0);
    assert_int_equal(lines + __ferry_printBuffer.lostStatements, THREADS * LINES);
    for (const char *line = text; *line; line += LINE_BYTES)
        assert_int_equal(strspn(line, (char[]){*line, '\0'}), LINE_BYTES - 1);
    free(text);
}

/* The mock takes statements whose items are a thread's number and then the counts up to ITEMS. */
enum { ITEMS = 5 };
static int statementsEnded, itemsSeen, unitOfStatement;

void *_FortranAioBeginExternalListOutput(int unit, const char *file, int line)
{
    assert_string_equal(file, "f");
    assert_int_equal(line, 7);
    assert_int_equal(itemsSeen, 0);
    unitOfStatement = unit;
    return &itemsSeen;
}

bool _FortranAioOutputInteger32(void *statement UNUSED, int32_t value)
{
    assert_int_equal(value, unitOfStatement * ITEMS + itemsSeen++);
    return true;
}

int _FortranAioEndIoStatement(void *statement UNUSED)
{
    assert_int_equal(itemsSeen, ITEMS);
    itemsSeen = 0;
    statementsEnded++;
    return 0;
}

static const Record *appendRecord(RecordKind kind, const Record *first, const void *contents, size_t size)
{
    Record *record = openRecord(kind, first, size);
    if (record) {
        record->type = INTEGER_4;
        memcpy(contentsOfRecord(record), contents, size);
        closeRecord(record);
    }
    return record;
}

static int statementsWritten;

static void writeStatement(void)
{
    int32_t unit = (int32_t)(__gpu_block_id_x() * blockSize() + threadInBlock());
    struct {
        StatementStart start;
        char file[2];
    } begin = {{unit, 7}, "f"};
    const Record *first = appendRecord(RECORD_LIST, NULL, &begin, sizeof begin);
    for (int32_t value = unit * ITEMS; value < (unit + 1) * ITEMS; value++)
        appendRecord(RECORD_SCALAR, first, &value, sizeof value);
    statementsWritten += appendRecord(RECORD_END, first, "", 0) != NULL;
}

static void runAndReplay(Launch launch, void (*body)(void))
{
    emptyOutput();
    statementsWritten = statementsEnded = 0;
    launch.mode = MODE_SPMD;
    runKernel(launch, body);
    free(printOnHost(PRINT_BUFFER_BYTES));
    assert_true(statementsWritten > 0);
    assert_int_equal(statementsEnded, statementsWritten);
}

static void statementsStayWhole(void **state UNUSED)
{
    for (int round = 0; round < 10; round++)
        runAndReplay(randomLaunch(4), writeStatement);
}

static void writeManyStatements(void)
{
    for (int at = 0; at < 70; at++)
        writeStatement();
}

static void aFullBufferLosesWholeStatements(void **state UNUSED)
{
    runAndReplay((Launch){.warpSize = 32, .blocks = 1, .threads = THREADS}, writeManyStatements);
    assert_true(__ferry_printBuffer.lostStatements > 0);
    assert_int_equal(statementsEnded + __ferry_printBuffer.lostStatements, 70 * THREADS);
}

static void writeThenStop(void)
{
    char text[] = {(char)('a' + threadInBlock() % 26), '!'};
    writeStatement();
    stopWithNote((StopCause){STOPPED_WITH_TEXT, text[0], .text = text, .length = sizeof text});
}

/* A process gets one trap, as a device does. */
static void aStopKeepsEarlierOutputAndOneNote(void **state UNUSED)
{
    runAndReplay((Launch){.warpSize = 64, .blocks = 3, .threads = THREADS, .mustTrap = true}, writeThenStop);
    const StopNote *note = &__ferry_output->stop;
    assert_true(statementsWritten < 3 * THREADS);
    assert_int_equal(note->kind, STOPPED_WITH_TEXT);
    assert_string_equal(note->text, ((char[]){(char)note->code, '!', '\0'}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conversionsMatchTheLibrary),        cmocka_unit_test(unsupportedConversionsStayText),
        cmocka_unit_test(linesStayWholeAndLossesAreCounted), cmocka_unit_test(statementsStayWhole),
        cmocka_unit_test(aFullBufferLosesWholeStatements),   cmocka_unit_test(aStopKeepsEarlierOutputAndOneNote),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
