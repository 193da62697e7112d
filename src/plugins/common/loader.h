/* Opens a vendor's library, and fills a struct of function pointers from a table of its symbols. */
#ifndef FERRY_PLUGINS_LOADER_H
#define FERRY_PLUGINS_LOADER_H

#include <ferry/plugin.h>

typedef struct {
    const char *name;
    size_t offset; /* of its pointer in the struct */
} DriverSymbol;

/* The library is never closed. */
FerryStatus loadDriver(const FerryCore *core, const char *soname, const DriverSymbol *symbols, size_t count,
                       void *functions);

/* Returns from the calling function unless the expression gives FERRY_OK. */
#define TRY(expression)                   \
    do {                                  \
        FerryStatus tried = (expression); \
        if (tried != FERRY_OK)            \
            return tried;                 \
    } while (0)

#endif
