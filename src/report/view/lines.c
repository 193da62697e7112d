#include "report/view/lines.h"

#include "cli/tree.h"
#include "report/text.h"

#include <elfutils/libdw.h>
#include <fcntl.h>
#include <unistd.h>

char *findSourceLine(const char *modulePath, uint64_t offset, int *line)
{
    int module = open(modulePath, O_RDONLY | O_CLOEXEC);
    if (module < 0)
        return NULL;
    Dwarf *dwarf = dwarf_begin(module, DWARF_C_READ);
    Dwarf_Line *found = NULL;
    Dwarf_Die unit;
    /* Clang writes no table of the units' addresses, so each is asked. */
    for (Dwarf_CU *next = NULL; dwarf && !found && dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL) == 0;)
        if (dwarf_haspc(&unit, offset) > 0)
            found = dwarf_getsrc_die(&unit, offset);
    const char *source = found && dwarf_lineno(found, line) == 0 && *line > 0 ? dwarf_linesrc(found, NULL, NULL) : NULL;
    char *file = source ? formatText("%s", source) : NULL;
    if (file)
        cleanText(file);
    dwarf_end(dwarf);
    close(module);
    return file;
}
