/* The variables that the source can name at a call. */
#ifndef FERRY_NAMING_SCOPES_H
#define FERRY_NAMING_SCOPES_H

#include "naming/objects.h"

typedef struct {
    const char *name;
    Dwarf_Die entry;
    Object object;
    bool isStatic;
} Variable;

/* Visits the innermost first, until a visit returns true. Returns whether one did. With a name, it visits only
 * variables that have it. */
typedef bool VariableVisitor(void *context, const Variable *variable);
bool searchVariables(const Call *call, const char *name, VariableVisitor *visit, void *context);

/* In a C++ method, a member of `this` counts too. */
bool findVariable(const Call *call, const char *name, Variable *found);

#endif
