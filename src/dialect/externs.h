/* What a GPU's kernel needs from its driver, which tells whether it may print. */
#ifndef FERRY_DIALECT_EXTERNS_H
#define FERRY_DIALECT_EXTERNS_H

#include "ferry/plugin.h"

/* The number of an NVIDIA image's symbol for the driver's printf, or zero if it has none. */
uint32_t findPrintfImport(FerryImage image);
/* Directly or through any other function. True if the image does not say. */
bool mayCallImport(FerryImage image, const char *kernelName, uint32_t symbol);

/* For an AMD image, directly or through any other function. True if the image does not say. Ferry's device runtime
 * reads the dispatch's ID where it prints, and nowhere else. */
bool mayReadDispatchId(FerryImage image, const char *kernelName);

#endif
