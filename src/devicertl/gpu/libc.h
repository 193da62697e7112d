/* The C library as far as the runtime uses it. NVIDIA's driver supplies the heap and the printing. */
#ifndef FERRY_DEVICERTL_LIBC_H
#define FERRY_DEVICERTL_LIBC_H

#include "hardware.h"

void *malloc(size_t size);
void free(void *address);
int printf(const char *format, ...);
size_t strlen(const char *text);
int memcmp(const void *left, const void *right, size_t size);

/* A program or a real C library may bring its own. */
#define REPLACEABLE __attribute__((weak))

#define HEAP_IS_FULL "the device's heap is full; LIBOMPTARGET_HEAP_SIZE sets its size"

/* Stops the kernel with a message about a line of the program. The file may be null. */
_Noreturn void failAt(const char *message, const char *file, unsigned line) INTERNAL(failAt);

#endif
