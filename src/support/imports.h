/* Finds and redirects a loaded object's calls of a function that another object defines. */
#ifndef FERRY_SUPPORT_IMPORTS_H
#define FERRY_SUPPORT_IMPORTS_H

#include "support/loaded.h"

/* Does nothing if the object has no such import. No other thread may be running the object's code yet. */
void rebindImport(const LoadedObject *object, const char *name, void (*replacement)(void));

/* The same for every reference to a symbol. The function is told what one is bound to, and returns what it should be.
 */
typedef uintptr_t Rebinder(const void *context, const char *name, uintptr_t bound);
void rebindEachImport(const LoadedObject *object, Rebinder *rebind, const void *context);

/* The first that is found of the names, which end in a null, among the symbols that it needs from others. Or null. */
const char *findImport(const LoadedObject *object, const char *const *names);

#endif
