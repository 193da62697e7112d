/* What a list item is called, and its type. For the `ferry` command; all texts stay valid. */
#ifndef FERRY_TOOLS_VARIABLES_H
#define FERRY_TOOLS_VARIABLES_H

#include "tools/clues.h"
#include "tools/debuginfo.h"
#include "tools/places.h"

typedef struct {
    const char *item;     /* with its section, such as `a[0:n]` or `op%weights(1:n)`; null if the name is not known */
    const char *variable; /* without it */
    const char *file;     /* of its declaration; null if that is not known */
    unsigned line;
    bool isFortran;
} ItemName;

/* `encoded` is the item's name in an event; see dialect/names.h. flang leaves an implicitly mapped array without one.
 * That is found from the clues, which may be null, and from the source of the directive that they were gathered in. */
ItemName findItemName(const char *encoded, const ItemClues *clues, const Directive *directive);

/* Looks for a variable or member of that name, first in the compilation unit of an instruction, and prefers one that
 * is declared on `line`. */
bool findVariableType(const char *modulePath, uint64_t instruction, const char *name, unsigned line, Dwarf_Die *type);

/* Whether the name is that of a variable with storage of its own, and not of an argument or a reference. A pointer's
 * name stands for its target, and so counts only with `meansPointer`. */
bool hasOwnStorage(const char *modulePath, uint64_t instruction, const ItemName *name, bool meansPointer);

/* The member or base class of a struct that has the byte at the offset. */
bool findMember(Dwarf_Die *type, uint64_t offset, Dwarf_Die *found);

#endif
