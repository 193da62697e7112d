/* A CPU image for test_plugin.c. Any shared object will do, so this one needs no OpenMP compiler. */
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#pragma GCC visibility push(default)
int omp_get_device_num(void);
void *__llvm_omp_indirect_call_lookup(void *function);

extern int64_t counter, constructedOn, *exitLog;
void count(void);
void sumWeighted(uint64_t *sum, uint64_t length, ...);
void sumPointed(uint64_t **arguments);
void translate(void **function);

int64_t counter = 10, constructedOn = -1, *exitLog;
static _Thread_local int64_t calls;

void count(void)
{
    counter += ++calls;
}

void sumWeighted(uint64_t *sum, uint64_t length, ...)
{
    va_list list;
    va_start(list, length);
    for (uint64_t i = 1; i <= length; i++)
        *sum += i * va_arg(list, uint64_t);
    va_end(list);
}

void sumPointed(uint64_t **arguments)
{
    *(uint64_t *)*arguments[0] = *arguments[1] + *arguments[2];
}

void translate(void **function)
{
    *function = __llvm_omp_indirect_call_lookup(*function);
}

static void logExit(int64_t digit)
{
    if (exitLog)
        *exitLog = *exitLog * 10 + digit;
}

static void handleExit(void)
{
    logExit(1);
}

__attribute__((constructor)) static void construct(void)
{
    constructedOn = omp_get_device_num();
    atexit(handleExit);
}

__attribute__((destructor)) static void destroy(void)
{
    logExit(2);
}
