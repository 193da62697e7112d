/* The C library as far as the runtime uses it. NVIDIA's driver supplies the heap and the printing. */
#ifndef FERRY_DEVICERTL_LIBC_H
#define FERRY_DEVICERTL_LIBC_H

#include <stddef.h>

void *malloc(size_t size);
void free(void *address);
int printf(const char *format, ...);

#endif
