/* Source positions of calls that carry none of their own: routines, and flang's directives. */
#ifndef FERRY_TOOLS_LINES_H
#define FERRY_TOOLS_LINES_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

/* The compilation unit with the instruction at an offset in an ELF file. It stays valid. */
bool findUnit(const char *modulePath, uint64_t offset, Dwarf_Die *unit);

/* Null if the module has no line table for the offset. The caller frees the file's name. */
char *findSourceLine(const char *modulePath, uint64_t offset, int *line);

#endif
