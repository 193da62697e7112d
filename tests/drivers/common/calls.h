/* What every driver double does on each call: logging, injected failures, and ending the program on misuse.
 *
 *   TEST_DRIVER_LOG=FILE    appends one line per call, its name first
 *   TEST_DRIVER_FAIL=WHICH  fails call N ("7"), call N of a name ("cuInit:1") or every call of a name ("cuInit");
 *                           a trailing + also fails the later ones ("cuMemAlloc_v2:3+")
 *   TEST_DRIVER_DEVICES=N   the number of devices; 1 by default
 *   TEST_DRIVER_MEMORY=N    bytes of memory per device, with an optional K, M or G; 4G by default
 *   TEST_DRIVER_OTHERS=N    how many of those bytes other processes hold; a program may change it as it runs
 */
#ifndef DRIVERS_CALLS_H
#define DRIVERS_CALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_DEVICES = 8 };

/* Logs "NAME DETAILS" and counts the call. True if it is to fail; its line then ends in "injected-failure". */
bool enterCall(const char *name, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A line for something that is no call. */
void noteInLog(const char *name, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints "driver double: ..." and aborts. */
_Noreturn void misuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A number from the environment, with an optional K, M or G. */
uint64_t readSetting(const char *variable, uint64_t fallback);
int deviceCount(void);
uint64_t deviceMemoryBytes(void);

/* Whether this process was forked after its parent's first call. */
bool isForkedChild(void);

/* Zeroed; never null. */
void *allocateOrAbort(size_t size);

#endif
