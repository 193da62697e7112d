#ifndef FERRY_DEVICERTL_RECORDS_H
#define FERRY_DEVICERTL_RECORDS_H

#include <stdio.h>

/* Prints the records of a PrintBuffer. A stray kernel may have overwritten them, so they are checked. */
void printRecords(FILE *stream, const char *records, size_t size);

#endif
