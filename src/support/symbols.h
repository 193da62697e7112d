/* The host's variables and functions by address, from the symbol tables of the loaded files. */
#ifndef FERRY_SUPPORT_SYMBOLS_H
#define FERRY_SUPPORT_SYMBOLS_H

#include "support/base.h"

typedef struct {
    Range range;
    const char *name;       /* stays valid; null if no symbol holds the address */
    const char *sourceFile; /* of a local symbol, if the table names one */
} HostSymbol;

/* Reads the file's symbols on the first call for it. The object must never be unloaded. */
HostSymbol findHostSymbol(uintptr_t address);

#endif
