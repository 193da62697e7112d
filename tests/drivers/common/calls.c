#include "calls.h"

#include <ctype.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char *name;     /* null counts calls of any name */
    uint64_t first; /* zero fails nothing */
    bool andLater;
} Failure;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static int logFile = -1;
static Failure failure;
static _Atomic uint64_t matchingCalls;
static bool forked;

void misuse(const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "driver double: %s\n", text);
    abort();
}

static Failure parseFailure(const char *text)
{
    Failure parsed = {.first = 1, .andLater = true};
    const char *number = text;
    if (!isdigit((unsigned char)*text)) {
        parsed.name = strndup(text, strcspn(text, ":"));
        number = strchr(text, ':');
        if (!number)
            return parsed;
        number++;
    }
    char *rest;
    parsed.first = strtoull(number, &rest, 10);
    parsed.andLater = *rest == '+';
    if (parsed.first == 0 || rest[parsed.andLater])
        misuse("TEST_DRIVER_FAIL=%s is not N, NAME or NAME:N", text);
    return parsed;
}

static void noteFork(void)
{
    forked = true;
}

static void setUp(void)
{
    const char *path = getenv("TEST_DRIVER_LOG");
    if (path && *path) {
        logFile = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
        if (logFile < 0)
            misuse("cannot open TEST_DRIVER_LOG=%s", path);
    }
    const char *which = getenv("TEST_DRIVER_FAIL");
    if (which && *which)
        failure = parseFailure(which);
    pthread_atfork(NULL, NULL, noteFork);
}

static bool isDueToFail(const char *name)
{
    if (failure.first == 0 || (failure.name && strcmp(failure.name, name) != 0))
        return false;
    uint64_t number = ++matchingCalls;
    return failure.andLater ? number >= failure.first : number == failure.first;
}

__attribute__((format(printf, 3, 0))) static void writeLine(const char *name, const char *ending, const char *format,
                                                            va_list arguments)
{
    if (logFile < 0)
        return;
    char details[768];
    vsnprintf(details, sizeof details, format, arguments);
    /* One write, so that the lines of several threads do not mix. */
    char line[1024];
    int length = snprintf(line, sizeof line, "%s%s%s%s\n", name, *details ? " " : "", details, ending);
    if (write(logFile, line, length) != length)
        misuse("cannot write to TEST_DRIVER_LOG");
}

bool enterCall(const char *name, const char *format, ...)
{
    pthread_once(&once, setUp);
    bool fails = isDueToFail(name);
    va_list arguments;
    va_start(arguments, format);
    writeLine(name, fails ? " injected-failure" : "", format, arguments);
    va_end(arguments);
    return fails;
}

void noteInLog(const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    writeLine(name, "", format, arguments);
    va_end(arguments);
}

uint64_t readSetting(const char *variable, uint64_t fallback)
{
    static const char suffixes[] = "KMG";
    const char *text = getenv(variable);
    if (!text || !*text)
        return fallback;
    char *rest;
    uint64_t value = strtoull(text, &rest, 0);
    const char *suffix = *rest ? strchr(suffixes, toupper((unsigned char)*rest)) : NULL;
    if (rest == text || rest[suffix != NULL])
        misuse("%s=%s is not a number", variable, text);
    return suffix ? value << (10 * (suffix - suffixes + 1)) : value;
}

int deviceCount(void)
{
    uint64_t count = readSetting("TEST_DRIVER_DEVICES", 1);
    if (count > MAX_DEVICES)
        misuse("TEST_DRIVER_DEVICES is above %d", MAX_DEVICES);
    return (int)count;
}

uint64_t deviceMemoryBytes(void)
{
    return readSetting("TEST_DRIVER_MEMORY", 4ULL << 30);
}

bool isForkedChild(void)
{
    return forked;
}

void *allocateOrAbort(size_t size)
{
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        misuse("the host has no memory left");
    return memory;
}
