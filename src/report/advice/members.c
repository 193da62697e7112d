#include "report/advice/members.h"

#include "report/advice/symbols.h"
#include "tools/places.h"
#include "tools/wording.h"

#include <ctype.h>

static const char *afterSubscript(const char *bracket)
{
    int depth = 0;
    do {
        depth += (*bracket == '[') - (*bracket == ']');
        bracket++;
    } while (*bracket && depth > 0);
    return bracket;
}

static size_t measureSelector(const char *text)
{
    return *text == '.' ? 1 : strncmp(text, "->", 2) == 0 ? 2 : 0;
}

/* A compiler may leave a class's members to the unit with its constructor, so the headers tell whether they show. */
static bool completeType(const Scope *outer, Dwarf_Die *type)
{
    const char *name = dwarf_diename(type);
    if (!dwarf_hasattr(type, DW_AT_declaration))
        return true;
    return name && findStructNamed(name, type) &&
           includesFile(outer->source, readSource(fileAttribute(type, DW_AT_decl_file)));
}

static bool isAccessible(const Scope *outer, Dwarf_Die *part, Dwarf_Die *type)
{
    const char *owner = dwarf_diename(type);
    return isPublicPart(part, type) ||
           (owner && isSameText(keepText("%.*s", (int)strcspn(owner, "<"), owner), outer->function->className));
}

/* Replaces a struct by its member, which may be a base class's or an anonymous struct's. */
static bool stepToMember(const Scope *outer, Dwarf_Die *entry, const char *name)
{
    Dwarf_Die type = *entry, part;
    if (!completeType(outer, &type))
        return false;
    FOR_EACH_CHILD (&part, &type) {
        if (!isAccessible(outer, &part, &type))
            continue;
        *entry = part;
        const char *partName = dwarf_diename(&part);
        bool lendsMembers = dwarf_tag(&part) == DW_TAG_inheritance || (dwarf_tag(&part) == DW_TAG_member && !partName);
        if (lendsMembers ? stepToType(entry) && stepToMember(outer, entry, name) : isSameText(partName, name))
            return true;
    }
    return false;
}

/* One array type stands for all of its dimensions, so further subscripts may find a number. */
static bool stepToElement(Dwarf_Die *type)
{
    Dwarf_Die container = *type, parameter;
    if (dwarf_tag(type) == DW_TAG_pointer_type || dwarf_tag(type) == DW_TAG_array_type)
        return stepToType(type);
    FOR_EACH_CHILD (&parameter, &container) {
        if (dwarf_tag(&parameter) == DW_TAG_template_type_parameter) {
            *type = parameter;
            return stepToType(type);
        }
    }
    return true;
}

static bool isStandardContainer(Dwarf_Die *type)
{
    const char *file = fileAttribute(type, DW_AT_decl_file);
    return !file || isSystemFile(file);
}

/* `rest` is what follows the variable's name. */
static bool canSelect(const Scope *outer, Dwarf_Die entry, const char *rest, bool isBound)
{
    if (!stepToType(&entry))
        return false;
    for (bool isArray = false; *rest == '['; rest = afterSubscript(rest)) {
        /* An object that merely converts to a pointer has no sections. */
        isArray |= dwarf_tag(&entry) == DW_TAG_array_type;
        bool isSection = !isBound && memchr(rest, ':', (size_t)(afterSubscript(rest) - rest));
        if ((isSection && !isArray && dwarf_tag(&entry) != DW_TAG_pointer_type) || !stepToElement(&entry))
            return false;
    }
    size_t selector = measureSelector(rest);
    if (!selector)
        return !isBound || numberAttribute(&entry, DW_AT_encoding) != DW_ATE_float;
    /* clang 22 maps something else than the section when it lies behind a smart pointer. */
    if ((dwarf_tag(&entry) == DW_TAG_pointer_type) != (*rest == '-') || (*rest == '-' && !stepToType(&entry)))
        return false;
    const char *name = rest + selector, *after = name + measureName(name);
    if (*after == '(' && isStandardContainer(&entry))
        return true;
    return stepToMember(outer, &entry, keepText("%.*s", (int)(after - name), name)) &&
           canSelect(outer, entry, after, isBound);
}

static const Token *findLocalOrLambdaParameter(const Scope *outer, const char *name)
{
    const Token *local = findLocal(outer->function, name, outer->enclosure->begin);
    for (const Token *brace = bracketAround(outer->enclosure->begin); brace && (!local || brace > local);
         brace = bracketAround(brace)) {
        const Token *list = isToken(brace - 1, ")") ? brace[-1].partner : NULL;
        const Token *parameter = list && isToken(list - 1, "]") ? findWord(list, brace, name) : NULL;
        if (parameter)
            return parameter;
    }
    return local;
}

static bool isSoundDesignator(const Scope *outer, const char *text, bool isBound)
{
    const char *rest = text + measureName(text), *name = keepText("%.*s", (int)(rest - text), text);
    if (isdigit((unsigned char)*name))
        return *rest != '.' && (strpbrk(name, "xX") || !strpbrk(name, "eE"));
    if (isSameText(name, "this") && measureSelector(rest))
        return isSoundDesignator(outer, rest + measureSelector(rest), isBound);
    const Token *local = findLocalOrLambdaParameter(outer, name);
    const Variables *variables = local ? findLocals(name, outer->source->path, local->line) : findShared(name);
    for (size_t at = 0; variables && at < variables->count; at++)
        if (canSelect(outer, variables->at[at], rest, isBound))
            return true;
    return !variables && !measureSelector(rest);
}

bool compilesIn(const Scope *outer, const char *item)
{
    int depth = 0;
    for (const char *at = item; *at; at += maxSize(measureName(at), 1)) {
        depth += (*at == '[') - (*at == ']');
        bool isMember = at > item && (at[-1] == '.' || (at > item + 1 && strncmp(at - 2, "->", 2) == 0));
        if (isNameCharacter(*at) && !isMember && !isSoundDesignator(outer, at, depth > 0))
            return false;
    }
    return true;
}
