#include "support/status.h"

#include "support/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_key_t failureKey;
static void (*exitHandlers[3])(void);
static void (*lastStep)(void);

__attribute__((constructor(101))) static void createFailureKey(void)
{
    pthread_key_create(&failureKey, free);
}

const char *failureText(void)
{
    const char *text = pthread_getspecific(failureKey);
    return text ? text : "out of host memory";
}

__attribute__((format(printf, 3, 0))) static void record(const char *before, const char *lead, const char *format,
                                                         va_list arguments, const char *trail, const char *after)
{
    char *middle;
    char *whole = NULL;
    if (vasprintf(&middle, format, arguments) >= 0) {
        if (asprintf(&whole, "%s%s%s%s%s", before, lead, middle, trail, after) < 0)
            whole = NULL;
        free(middle);
    }
    free(pthread_getspecific(failureKey));
    pthread_setspecific(failureKey, whole);
}

Status fail(Status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record("", "", format, arguments, "", "");
    va_end(arguments);
    return status;
}

Status addContext(Status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record("", "", format, arguments, ": ", failureText());
    va_end(arguments);
    return status;
}

Status addAdvice(Status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(failureText(), "\n  fix: ", format, arguments, "", "");
    va_end(arguments);
    return status;
}

void onFailureExit(void (*handler)(void))
{
    for (size_t at = 0; at < COUNT_OF(exitHandlers); at++) {
        void (*present)(void) = NULL;
        __atomic_compare_exchange_n(&exitHandlers[at], &present, handler, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
        if (!present || present == handler)
            return;
    }
}

void onLastFailureStep(void (*step)(void))
{
    lastStep = step;
}

void exitAtOnce(int status)
{
    for (size_t at = 0; at < COUNT_OF(exitHandlers) && exitHandlers[at]; at++)
        exitHandlers[at]();
    if (status == EXIT_FAILURE && lastStep)
        lastStep();
    fcloseall(); /* the program's own buffered output must not be lost */
    _exit(status);
}

void exitWithFailure(void)
{
    static pid_t exitingProcess;
    static THREAD_LOCAL bool isExitingThread;
    if (isExitingThread)
        _exit(EXIT_FAILURE);
    isExitingThread = true;
    /* Threads that fail together would repeat the message and cut the first one's short. */
    pid_t self = getpid();
    if (__atomic_exchange_n(&exitingProcess, self, __ATOMIC_SEQ_CST) == self)
        for (;;)
            pause();

    fflush(stdout);
    say("error: %s", failureText());
    exitAtOnce(EXIT_FAILURE);
}
