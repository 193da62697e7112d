#ifndef DRIVERS_TWINSEARCH_H
#define DRIVERS_TWINSEARCH_H

#include <stddef.h>

typedef struct {
    const void *bytes;
    size_t size;
} ImageBytes;

/* The x86-64 image in the loaded object that also holds these bytes as an image; null bytes if there is none.
 * flang cannot build both into one file, so TEST_DRIVER_TWIN may name a CPU build of the program to take it from. */
ImageBytes findTwinImage(ImageBytes gpuImage);

#endif
