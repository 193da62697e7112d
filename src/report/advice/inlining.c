#include "report/advice/inlining.h"

#include "report/advice/keep.h"
#include "tools/debuginfo.h"

#include <gelf.h>

static bool isAt(const char *file, unsigned line, DirectiveLines directive)
{
    return line >= directive.place.line && line <= directive.lastLine && file &&
           strcmp(basename(file), basename(directive.place.file)) == 0;
}

static bool isOfDirective(Dwarf_Line *row, DirectiveLines directive)
{
    int line = 0;
    dwarf_lineno(row, &line);
    return row && isAt(dwarf_linesrc(row, NULL, NULL), (unsigned)line, directive);
}

/* The functions that the compiler made of a region all have the directive's line. */
static Places callsAround(const char *modulePath, uint64_t offset, DirectiveLines directive)
{
    Places places = findPlaces(modulePath, offset);
    size_t own = 0;
    while (own < places.count && isAt(places.at[own].file, places.at[own].line, directive))
        own++;
    places.count -= own;
    memmove(places.at, places.at + own, places.count * sizeof *places.at);
    return places;
}

static bool areSameCalls(const Places *first, const Places *second)
{
    for (size_t at = 0; at < first->count && at < second->count; at++)
        if (first->at[at].line != second->at[at].line || first->at[at].column != second->at[at].column)
            return false;
    return first->count == second->count;
}

/* Null unless the file has so many bytes of code there. */
static const uint8_t *codeAt(const char *modulePath, uint64_t offset, size_t size)
{
    Elf *elf = dwarf_getelf(openDebugInfo(modulePath));
    GElf_Shdr header;
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        bool isCode = gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) && offset >= header.sh_addr;
        const Elf_Data *data = isCode ? elf_rawdata(section, NULL) : NULL;
        if (data && data->d_buf && offset - header.sh_addr + size <= data->d_size)
            return (const uint8_t *)data->d_buf + (offset - header.sh_addr);
    }
    return NULL;
}

/* A launch is followed by `test eax, eax` and a jump, one way of which runs the region on the host. Zero if it is not.
 */
static uint64_t findHostVersion(const char *modulePath, uint64_t afterCall)
{
    enum {
        TEST_SIZE = 2,
        SHORT_SIZE = 2,
        NEAR_SIZE = 6,
        SHORT_IF_ZERO = 0x74,
        NEAR_PREFIX = 0x0f,
        NEAR_IF_ZERO = 0x84
    };
    const uint8_t *code = codeAt(modulePath, afterCall, TEST_SIZE + NEAR_SIZE);
    if (!code || memcmp(code, "\x85\xc0", TEST_SIZE) != 0)
        return 0;
    const uint8_t *jump = code + TEST_SIZE;
    bool isNear = *jump == NEAR_PREFIX;
    int condition = isNear ? jump[1] - NEAR_IF_ZERO : *jump - SHORT_IF_ZERO;
    int32_t distance = jump[1] - (jump[1] > INT8_MAX ? UINT8_MAX + 1 : 0);
    if (isNear)
        memcpy(&distance, jump + 2, sizeof distance);
    uint64_t next = afterCall + TEST_SIZE + (isNear ? NEAR_SIZE : SHORT_SIZE);
    return condition == 0 ? next : condition == 1 ? next + distance : 0;
}

bool findInlinedCalls(const char *modulePath, uint64_t offset, DirectiveLines directive, Places *calls)
{
    enum { REACH = 128 };
    Dwarf_Die unit;
    *calls = (Places){0};
    if (!modulePath || !directive.place.file || !findUnit(modulePath, offset, &unit))
        return false;
    uint64_t found = isOfDirective(dwarf_getsrc_die(&unit, offset), directive) ? offset : 0;
    uint64_t host = found ? 0 : findHostVersion(modulePath, offset + 1);
    for (uint64_t at = host; host && !found && at < host + REACH; at++)
        found = isOfDirective(dwarf_getsrc_die(&unit, at), directive) ? at : 0;
    if (found) {
        *calls = callsAround(modulePath, found, directive);
        return true;
    }
    /* Otherwise the function must have only one copy of the directive. */
    Places around = findPlaces(modulePath, offset);
    Dwarf_Lines *rows;
    size_t count = 0;
    dwarf_getsrclines(&unit, &rows, &count);
    for (size_t at = 0; at < count; at++) {
        Dwarf_Addr address = 0;
        dwarf_lineaddr(dwarf_onesrcline(rows, at), &address);
        if (address < around.code.begin || address >= around.code.end ||
            !isOfDirective(dwarf_onesrcline(rows, at), directive))
            continue;
        Places other = callsAround(modulePath, address, directive);
        if (found && !areSameCalls(calls, &other)) {
            calls->count = 0;
            return false;
        }
        *calls = other;
        found = address;
    }
    return found || (around.count && isSameText(around.at[around.count - 1].function, directive.place.function));
}
