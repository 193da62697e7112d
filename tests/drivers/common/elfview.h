/* The little that the doubles read from ELF files. Shares no code with Ferry, whose reading it checks. */
#ifndef DRIVERS_ELFVIEW_H
#define DRIVERS_ELFVIEW_H

#include <elf.h>
#include <stddef.h>

typedef struct {
    const Elf64_Sym *begin;
    const Elf64_Sym *end;
    const char *names;
} SymbolTable;

/* The length of a file of which only the start is known. */
size_t elfFileSize(const void *file);
const Elf64_Shdr *elfSectionAt(const void *file, size_t index);
/* Null if there is none. */
const Elf64_Shdr *elfSectionNamed(const void *file, const char *name);
SymbolTable elfSymbolsOf(const void *file, const Elf64_Shdr *section);
/* From the full table if the file has one, else from the dynamic one. */
SymbolTable elfSymbols(const void *file);
/* Null unless the file defines it. */
const Elf64_Sym *elfSymbolNamed(const void *file, const char *name);
/* Null for a symbol that starts as zeros. */
const void *elfSymbolBytes(const void *file, const Elf64_Sym *symbol);

#endif
