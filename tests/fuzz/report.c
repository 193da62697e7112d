/* A saved report: whatever loads must merge, print and draw. */
#include "fuzz.h"

#include "report/view/view.h"

#include <setjmp.h>
#include <sys/mman.h>
#include <unistd.h>

static jmp_buf refusal;

/* A refusal ends the command, so what it was holding is no leak. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}

_Noreturn void __wrap_errx(int status, const char *format, ...);
void __wrap_errx(int status, const char *format, ...)
{
    INSIST(status != 0 && *format);
    longjmp(refusal, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[64];
    int file = memfd_create("report", 0);
    FILE *nowhere = fopen("/dev/null", "w");
    INSIST(nowhere && write(file, data, size) == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (setjmp(refusal) == 0) {
        json_t *loaded = loadReport(path);
        json_t *merge = beginMerge();
        addToMerge(merge, loaded);
        addToMerge(merge, loaded);
        json_t *merged = finishMerge(merge);
        printSummary(NULL, merged, true, nowhere);
        printSummary(merged, merged, false, nowhere);
        json_t *page = layOutPage(NULL, merged);
        writePage(page, nowhere);
        json_decref(page);
        json_decref(merged);
        json_decref(loaded);
    }
    fclose(nowhere);
    close(file);
    return 0;
}
