#include "cli/linkage.h"

#include "cli/compile/words.h"
#include "support/elf.h"
#include "support/log.h"

#include <stdlib.h>
#include <string.h>

static void noteOwnOffloading(void *isStatic, const ElfSymbol *symbol)
{
    if (symbol->section != SHN_UNDEF &&
        (strcmp(symbol->name, "GOACC_parallel_keyed") == 0 || strcmp(symbol->name, "GOMP_target_ext") == 0))
        *(bool *)isStatic = true;
}

static void examineProgram(void *isStatic, FerryImage file)
{
    size_t size;
    const char *names = findElfSection(file, ".dynstr", &size);
    /* A large program's symbols take long to read, and one that loads an offload runtime has none of its own. */
    if (!names || !(memmem(names, size, "libomptarget", strlen("libomptarget")) ||
                    memmem(names, size, "libgomp", strlen("libgomp"))))
        forEachElfSymbol(file, noteOwnOffloading, isStatic);
}

void mentionStaticLibgomp(const char *command)
{
    char *path = findProgram(command);
    bool isStatic = false;
    if (path)
        visitElfFile(path, examineProgram, &isStatic);
    if (isStatic)
        say("warning: %s has a static libgomp, so its offloading goes past Ferry; link it with libgomp.so", path);
    free(path);
}
