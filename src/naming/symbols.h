/* Variables by their symbols, for those to which debugging information gives no address, or the wrong copy's. */
#ifndef FERRY_NAMING_SYMBOLS_H
#define FERRY_NAMING_SYMBOLS_H

#include "support/loaded.h"

/* False for the CPU device's copies of the program. */
bool isHostObject(const LoadedObject *object);

/* The storage that the code in `user` would reach. Empty if there is none. */
Range findSymbol(const LoadedObject *user, const char *symbol);

#endif
