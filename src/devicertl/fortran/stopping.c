/* STOP, ERROR STOP and EXIT, which the host carries out once the kernel has ended. */
#include "arrays.h"

#include "devicertl/gpu/print.h"

/* The host must not go on past a kernel that may stop, so it treats one like a kernel that prints. */
__attribute__((used)) static const PrintBuffer *const needsPrintBuffer = &__ferry_printBuffer;

OUT_OF_LINE void FORTRAN(StopStatement)(int code, bool isError, bool isQuiet)
{
    markKernelAsPrinting();
    stopWithNote((StopCause){STOPPED_WITH_CODE, code, .isError = isError, .isQuiet = isQuiet});
}

OUT_OF_LINE void FORTRAN(StopStatementText)(const char *text, size_t length, bool isError, bool isQuiet)
{
    markKernelAsPrinting();
    stopWithNote(
        (StopCause){STOPPED_WITH_TEXT, .isError = isError, .isQuiet = isQuiet, .text = text, .length = length});
}

OUT_OF_LINE void FORTRAN(Exit)(int status)
{
    markKernelAsPrinting();
    stopWithNote((StopCause){STOPPED_BY_EXIT, .code = status});
}
