#include "tools/debuginfo.h"

#include "support/memory.h"
#include "tools/text.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char *path;
    Dwarf *dwarf;
} OpenModule;

Dwarf *openDebugInfo(const char *modulePath)
{
    static VECTOR(OpenModule) modules;
    FOR_EACH (module, modules)
        if (strcmp(module->path, modulePath) == 0)
            return module->dwarf;
    int file = open(modulePath, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    Dwarf *dwarf = file < 0 ? NULL : dwarf_begin(file, DWARF_C_READ);
    if (file >= 0)
        close(file); /* it is mapped by now */
    *PUSH(modules) = (OpenModule){copyText(modulePath), dwarf};
    return dwarf;
}

bool findUnit(const char *modulePath, uint64_t offset, Dwarf_Die *unit)
{
    Dwarf *dwarf = openDebugInfo(modulePath);
    /* Clang writes no table of the units' addresses, so each is asked. */
    FOR_EACH_UNIT (unit, dwarf)
        if (dwarf_haspc(unit, offset) > 0)
            return true;
    return false;
}

uint64_t numberAttribute(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), &number);
    return number;
}

const char *textAttribute(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(entry, attribute, &found));
}

const char *sourcePathIn(Dwarf_Die *unit, const char *file)
{
    const char *directory = unit ? textAttribute(unit, DW_AT_comp_dir) : NULL;
    if (file && *file != '/' && directory && *directory == '/')
        file = keepText("%s/%s", directory, file);
    /* One file must have one name, however it was reached. */
    char *direct = file && *file == '/' && (strstr(file, "/./") || strstr(file, "/../")) ? realpath(file, NULL) : NULL;
    file = direct ? keepText("%s", direct) : file;
    free(direct);
    return file;
}

/* dwarf_decl_file takes file 0, which is the main one since DWARF 5, for none. */
const char *fileAttribute(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Die unit;
    Dwarf_Files *files;
    bool isKnown = dwarf_attr_integrate(entry, attribute, &found) &&
                   dwarf_cu_die(found.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) &&
                   dwarf_getsrcfiles(&unit, &files, NULL) == 0;
    return isKnown ? sourcePathIn(&unit, dwarf_filesrc(files, numberAttribute(entry, attribute), NULL, NULL)) : NULL;
}

bool stepToType(Dwarf_Die *entry)
{
    Dwarf_Attribute type;
    if (!dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &type), entry) || dwarf_peel_type(entry, entry) != 0)
        return false;
    int tag = dwarf_tag(entry);
    return (tag != DW_TAG_reference_type && tag != DW_TAG_rvalue_reference_type) || stepToType(entry);
}
