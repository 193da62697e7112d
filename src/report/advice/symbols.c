#include "report/advice/symbols.h"

#include "tools/debuginfo.h"
#include "tools/places.h"

static Texts modules;
static Texts directories;
static Texts fortranUnits;
static size_t readModuleCount;

void searchModuleToo(const char *modulePath)
{
    addText(&modules, modulePath);
}

static Texts *filesOf(const char *function)
{
    Texts **files = (Texts **)keptValue("function %.*s", (int)strcspn(function, "<"), function);
    if (!*files)
        *files = KEEP_NEW(Texts);
    return *files;
}

static void noteEntry(Dwarf_Die *entry, Dwarf_Die *parent)
{
    int tag = dwarf_tag(entry), parentTag = dwarf_tag(parent);
    bool isModuleVariable = tag == DW_TAG_variable && parentTag == DW_TAG_module;
    const char *name =
        tag == DW_TAG_subprogram || tag == DW_TAG_member || isModuleVariable ? dwarf_diename(entry) : NULL;
    const char *file = name ? fileAttribute(entry, DW_AT_decl_file) : NULL;
    const char *owner = dwarf_diename(parent);
    if (!file || isSystemFile(file))
        return;
    if (tag == DW_TAG_subprogram) {
        addText(filesOf(name), file);
    } else if (isModuleVariable && owner) {
        *keptValue("module %s %s", owner, name) = (void *)file;
    } else if (owner) {
        uint64_t access = numberAttribute(entry, DW_AT_accessibility);
        bool isPublic = access ? access == DW_ACCESS_public : parentTag != DW_TAG_class_type;
        *keptValue("member %.*s %s", (int)strcspn(owner, "<"), owner, name) =
            (void *)(uintptr_t)(isPublic ? PUBLIC_MEMBER : HIDDEN_MEMBER);
    }
}

static void readEntries(Dwarf_Die *parent)
{
    Dwarf_Die entry;
    FOR_EACH_CHILD (&entry, parent) {
        noteEntry(&entry, parent);
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_module || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
            (tag == DW_TAG_namespace && !isSameText(dwarf_diename(&entry), "std")))
            readEntries(&entry);
    }
}

static void readDirectories(Dwarf_Die *unit)
{
    Dwarf_Files *files;
    size_t count = 0;
    dwarf_getsrcfiles(unit, &files, &count);
    for (size_t at = 0; at < count; at++) {
        const char *file = sourcePathIn(unit, dwarf_filesrc(files, at, NULL, NULL));
        if (file && !isSystemFile(file))
            addText(&directories, keepText("%.*s", (int)(basename(file) - file), file));
    }
}

static void readModules(void)
{
    for (; readModuleCount < modules.count; readModuleCount++) {
        Dwarf *dwarf = openDebugInfo(modules.at[readModuleCount]);
        Dwarf_Die unit;
        FOR_EACH_UNIT (&unit, dwarf) {
            readEntries(&unit);
            readDirectories(&unit);
            const char *file = sourcePathIn(&unit, dwarf_diename(&unit));
            if (file && isFortranFile(file))
                addText(&fortranUnits, file);
        }
    }
}

const Texts *filesWithFunction(const char *name)
{
    readModules();
    return filesOf(name);
}

const Texts *fortranFiles(void)
{
    readModules();
    return &fortranUnits;
}

const Texts *sourceDirectories(void)
{
    readModules();
    return &directories;
}

Membership findMembership(const char *className, const char *member)
{
    readModules();
    return (Membership)(uintptr_t)*keptValue("member %s %s", className, member);
}

const char *fileOfModuleVariable(const char *module, const char *variable)
{
    readModules();
    return *keptValue("module %s %s", module, variable);
}
