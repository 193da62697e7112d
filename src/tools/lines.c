#include "tools/lines.h"

#include "support/memory.h"
#include "tools/text.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char *path;
    Dwarf *dwarf; /* null if it has none */
} OpenModule;

static Dwarf *openModule(const char *path)
{
    static VECTOR(OpenModule) modules;
    FOR_EACH (module, modules)
        if (strcmp(module->path, path) == 0)
            return module->dwarf;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    Dwarf *dwarf = file < 0 ? NULL : dwarf_begin(file, DWARF_C_READ);
    if (file >= 0)
        close(file); /* it is mapped by now */
    *PUSH(modules) = (OpenModule){copyText(path), dwarf};
    return dwarf;
}

bool findUnit(const char *modulePath, uint64_t offset, Dwarf_Die *unit)
{
    Dwarf *dwarf = openModule(modulePath);
    /* Clang writes no table of the units' addresses, so each is asked. */
    for (Dwarf_CU *next = NULL; dwarf && dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, offset) > 0)
            return true;
    return false;
}

char *findSourceLine(const char *modulePath, uint64_t offset, int *line)
{
    Dwarf_Die unit;
    Dwarf_Line *found = findUnit(modulePath, offset, &unit) ? dwarf_getsrc_die(&unit, offset) : NULL;
    const char *source = found && dwarf_lineno(found, line) == 0 && *line > 0 ? dwarf_linesrc(found, NULL, NULL) : NULL;
    char *file = source ? formatText("%s", source) : NULL;
    if (file)
        cleanText(file);
    return file;
}
