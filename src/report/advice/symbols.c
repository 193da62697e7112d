#include "report/advice/symbols.h"

#include "tools/debuginfo.h"
#include "tools/places.h"

#include <gelf.h>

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
    function += *function == '~'; /* a destructor goes by its class, as a constructor does */
    Texts **files = (Texts **)keptValue("function %.*s", (int)strcspn(function, "<"), function);
    if (!*files)
        *files = KEEP_NEW(Texts);
    return *files;
}

bool isPublicPart(Dwarf_Die *part, Dwarf_Die *type)
{
    uint64_t access = numberAttribute(part, DW_AT_accessibility);
    return access ? access == DW_ACCESS_public : dwarf_tag(type) != DW_TAG_class_type;
}

static void noteEntry(Dwarf_Die *entry, Dwarf_Die *parent)
{
    int tag = dwarf_tag(entry);
    const char *name = tag == DW_TAG_subprogram || tag == DW_TAG_member ? dwarf_diename(entry) : NULL;
    const char *file = name ? fileAttribute(entry, DW_AT_decl_file) : NULL;
    const char *owner = dwarf_diename(parent);
    if (!file || isSystemFile(file))
        return;
    if (tag == DW_TAG_subprogram) {
        addText(filesOf(name), file);
    } else if (owner) {
        *keptValue("member %.*s %s", (int)strcspn(owner, "<"), owner, name) =
            (void *)(uintptr_t)(isPublicPart(entry, parent) ? PUBLIC_MEMBER : HIDDEN_MEMBER);
        Dwarf_Die **definition = (Dwarf_Die **)keptValue("struct %s", owner);
        if (!*definition)
            *(*definition = KEEP_NEW(Dwarf_Die)) = *parent;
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

static Variables **localsAt(const char *name, const char *file, uint64_t line)
{
    return (Variables **)keptValue("local %s %s %zu", name, basename(file), (size_t)line);
}

static Variables **sharedNamed(const char *name)
{
    return (Variables **)keptValue("shared %s", name);
}

static void noteVariable(Dwarf_Die *entry, bool isLocal)
{
    const char *name = dwarf_hasattr(entry, DW_AT_name) ? dwarf_diename(entry) : NULL;
    const char *file = name ? fileAttribute(entry, DW_AT_decl_file) : NULL;
    if (!file || isSystemFile(file))
        return;
    Variables **known = isLocal ? localsAt(name, file, numberAttribute(entry, DW_AT_decl_line)) : sharedNamed(name);
    if (!*known)
        *known = KEEP_NEW(Variables);
    *PUSH(**known) = *entry;
}

/* The standard library's insides, and the blocks in which GCC passes variables to a region. */
static bool holdsNoneOfTheProgram(Dwarf_Die *entry)
{
    return isSameText(dwarf_diename(entry), "std") ||
           (dwarf_tag(entry) == DW_TAG_structure_type && dwarf_hasattr(entry, DW_AT_artificial));
}

static void readVariables(Dwarf_Die *parent, bool isInFunction)
{
    Dwarf_Die entry;
    FOR_EACH_CHILD (&entry, parent) {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter || tag == DW_TAG_member)
            noteVariable(&entry, isInFunction && tag != DW_TAG_member);
        else if (tag != DW_TAG_inlined_subroutine && !holdsNoneOfTheProgram(&entry))
            readVariables(&entry, isInFunction || tag == DW_TAG_subprogram);
    }
}

/* Of C++'s mangled names, only those outside classes and namespaces are taken. */
static void noteSymbol(const char *symbol)
{
    size_t length = strlen(symbol);
    if (strncmp(symbol, "_Z", strlen("_Z")) == 0)
        length = strtoul(symbol + strlen("_Z"), (char **)&symbol, 10);
    *keptValue("linked %.*s", (int)length, symbol) = (void *)symbol;
}

static void readSymbols(Elf *elf)
{
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        GElf_Sym symbol;
        Elf_Data *data =
            gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB ? elf_getdata(section, NULL) : NULL;
        for (int at = 0; data && gelf_getsym(data, at, &symbol); at++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
                noteSymbol(name);
        }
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
            if (file)
                *keptValue("producer %s", file) = (void *)textAttribute(&unit, DW_AT_producer);
            if (file && isFortranFile(file))
                addText(&fortranUnits, file);
            else
                readVariables(&unit, false);
        }
        readSymbols(dwarf_getelf(dwarf));
    }
}

const Texts *filesWithFunction(const char *name)
{
    readModules();
    return filesOf(name);
}

bool isLinkedIn(const char *function)
{
    readModules();
    return *keptValue("linked %s", function);
}

static TypeFacts typeOfAll(const Variables *variables, Leads ifUnknown)
{
    TypeFacts facts = {.leads = variables ? LEADS_NOWHERE : ifUnknown, .mayBorrow = !variables};
    for (size_t at = 0; variables && at < variables->count; at++)
        addTypeFacts(&facts, variables->at[at]);
    return facts;
}

const Variables *findLocals(const char *name, const char *file, unsigned line)
{
    readModules();
    return *localsAt(name, file, line);
}

const Variables *findShared(const char *name)
{
    readModules();
    return *sharedNamed(name);
}

bool findStructNamed(const char *name, Dwarf_Die *definition)
{
    readModules();
    const Dwarf_Die *known = *keptValue("struct %s", name);
    *definition = known ? *known : *definition;
    return known;
}

TypeFacts typeOfLocal(const char *name, const char *file, unsigned line)
{
    return typeOfAll(findLocals(name, file, line), LEADS_ANYWHERE);
}

TypeFacts typeOfShared(const char *name)
{
    return typeOfAll(findShared(name), LEADS_NOWHERE);
}

/* It reads as "GNU Fortran2008 12.2.0 -g -fopenacc". */
GccBuild findGccBuild(const char *file)
{
    readModules();
    const char *producer = *keptValue("producer %s", file);
    const char *release =
        producer && strncmp(producer, "GNU ", strlen("GNU ")) == 0 ? strchr(producer + strlen("GNU "), ' ') : NULL;
    if (!release)
        return (GccBuild){0};
    const char *flags = strstr(release, " -") ? keepText("%s ", release) : NULL;
    return (GccBuild){(unsigned)strtoul(release, NULL, 10), flags && !strstr(flags, " -fopenmp "),
                      flags && !strstr(flags, " -fopenacc ")};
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
