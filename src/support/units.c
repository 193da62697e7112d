#include "support/units.h"

#include "support/elf.h"
#include "support/loaded.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Closes every unit and calls exit(0). A program has only those parts of flang's runtime that it calls, so it always
 * has this, and seldom a way to flush. The linker exports it from a program that is linked with Ferry. */
__attribute__((weak, visibility("default"))) void _FortranAProgramEndStatement(void);

static void noteEndStatement(void *found, const ElfSymbol *symbol)
{
    if (symbol->section != SHN_UNDEF && strcmp(symbol->name, "_FortranAProgramEndStatement") == 0)
        *(uintptr_t *)found = symbol->address;
}

/* For a program that was linked with another OpenMP runtime. Zero if it is stripped. */
static uintptr_t findInSymbolTable(void)
{
    LoadedObject program;
    uintptr_t address = 0;
    if (findLoadedObject(getauxval(AT_PHDR), &program) && program.isProgram)
        forEachSymbolInFile(program.path, noteEndStatement, &address);
    return address ? program.bias + address : 0;
}

static void exitFailing(void)
{
    fcloseall();
    _exit(EXIT_FAILURE);
}

void failKeepingFortranOutput(void)
{
    void (*endProgram)(void) = _FortranAProgramEndStatement ?: (void (*)(void))findInSymbolTable();
    /* The newest handler runs first. */
    if (endProgram && atexit(exitFailing) == 0)
        endProgram();
}
