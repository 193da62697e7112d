/* Access to the DWARF of a program or library, for the `ferry` command. What these return stays valid. */
#ifndef FERRY_TOOLS_DEBUGINFO_H
#define FERRY_TOOLS_DEBUGINFO_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

/* Null if the file has none. */
Dwarf *openDebugInfo(const char *modulePath);

#define FOR_EACH_UNIT(unit, dwarf)  \
    for (Dwarf_CU *nextUnit = NULL; \
         (dwarf) && dwarf_get_units(dwarf, nextUnit, &nextUnit, NULL, NULL, unit, NULL) == 0;)
#define FOR_EACH_CHILD(child, parent) \
    for (int isPastEnd = dwarf_child(parent, child); !isPastEnd; isPastEnd = dwarf_siblingof(child, child))

/* The compilation unit with the instruction at an offset in an ELF file. */
bool findUnit(const char *modulePath, uint64_t offset, Dwarf_Die *unit);

/* Zero or null if the entry lacks the attribute. */
uint64_t numberAttribute(Dwarf_Die *entry, unsigned attribute);
const char *textAttribute(Dwarf_Die *entry, unsigned attribute);

/* The source file that an attribute such as DW_AT_decl_file refers to, as a path that can be opened from anywhere. */
const char *fileAttribute(Dwarf_Die *entry, unsigned attribute);
const char *sourcePathIn(Dwarf_Die *unit, const char *file);

/* Replaces an entry by its type, without typedefs, qualifiers and references. */
bool stepToType(Dwarf_Die *entry);

#endif
