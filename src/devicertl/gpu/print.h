#ifndef FERRY_DEVICERTL_PRINT_H
#define FERRY_DEVICERTL_PRINT_H

#include "devicertl/printing.h"
#include "hardware.h"

#include <stdarg.h>

extern PrintBuffer __ferry_printBuffer;

/* Negative if the buffer is full. */
int recordPrint(const char *format, va_list arguments) INTERNAL(recordPrint);

#endif
