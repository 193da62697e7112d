#ifndef FERRY_DEVICERTL_RECORDS_H
#define FERRY_DEVICERTL_RECORDS_H

#include <stdio.h>

/* Prints the whole statements among a KernelOutput's records: printf's on the stream, and Fortran's on their units.
 * A stray kernel may have overwritten them, so they are checked. Gives null, or the name of what was missing. */
const char *printRecords(FILE *stream, const char *records, size_t size);

#endif
