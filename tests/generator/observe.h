#ifndef OBSERVE_H
#define OBSERVE_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A failure ends the program with status 2, since 1 is a refusal by Ferry. */
void require(bool holds, const char *what);
void requireDeviceAddress(const void *address, const void *storage);
void beginCase(bool ranOnDevice);
void fill(void *storage, size_t size, int salt);
void fillDeviceCopy(const void *storage, size_t size, int salt);
/* Prints the name, the host's bytes and the device's, with -- for each that is not mapped. */
void observe(const char *name, const void *storage, size_t size);

#ifdef __cplusplus
}
#endif

#endif
