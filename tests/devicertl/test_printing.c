/* printf on AMD GPUs, from a kernel's call to the host's output, beside the C library's. */
#include "simulator.h"

#include "devicertl/cpu/records.h"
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
    printRecords(stream, __ferry_printBuffer.records, size);
    assert_int_equal(fclose(stream), 0);
    return text;
}

static void runFresh(uint32_t threads, void (*body)(void))
{
    __ferry_printBuffer.used = __ferry_printBuffer.lostRecords = 0;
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
    char *text = printOnHost(__ferry_printBuffer.used);
    size_t lines = strlen(text) / LINE_BYTES;
    assert_true(__ferry_printBuffer.lostRecords > 0);
    assert_int_equal(lines + __ferry_printBuffer.lostRecords, THREADS * LINES);
    for (const char *line = text; *line; line += LINE_BYTES)
        assert_int_equal(strspn(line, (char[]){*line, '\0'}), LINE_BYTES - 1);
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conversionsMatchTheLibrary),
        cmocka_unit_test(unsupportedConversionsStayText),
        cmocka_unit_test(linesStayWholeAndLossesAreCounted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
