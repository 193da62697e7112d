/* The driver's own functions that an NVIDIA kernel calls. */
#ifndef FERRY_DIALECT_EXTERNS_H
#define FERRY_DIALECT_EXTERNS_H

#include "ferry/plugin.h"

/* The number of the image's symbol for the driver's printf, or zero if it has none. */
uint32_t findPrintfImport(FerryImage image);
/* Directly or through any other function. True if the image does not say. */
bool mayCallImport(FerryImage image, const char *kernelName, uint32_t symbol);

#endif
