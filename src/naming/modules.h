/* The Fortran modules of the process that were compiled with -g. gfortran records only a procedure's `use` statements,
 * so a module's own are read from its source. */
#ifndef FERRY_NAMING_MODULES_H
#define FERRY_NAMING_MODULES_H

#include "support/loaded.h"
#include "support/memory.h"
#include "tools/debuginfo.h"

typedef struct {
    const char *name;
    bool isPrivate;
} Access;

typedef struct {
    const char *name;
    LoadedObject object;
    Dwarf_Die entry;
    /* For isPrivateIn. */
    bool hasReadAccess;
    bool isPrivateByDefault;
    VECTOR(Access) accesses;
} Module;

/* Null if there is none. It stays valid. */
Module *findModule(const char *name);

/* These visit until a visit returns true, and return whether one did. */
typedef bool ModuleVisitor(void *context, Module *module, const char *name);
/* The name of each visit is null. */
bool searchAllModules(ModuleVisitor *visit, void *context);
/* Those from which the module of this entry could have a name, each with what it is called there. */
bool searchUsedModules(Dwarf_Die *user, const char *name, ModuleVisitor *visit, void *context);

/* False if the module's source cannot be read. */
bool isPrivateIn(Module *module, const char *name);

#endif
