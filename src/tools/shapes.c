#include "tools/shapes.h"

#include "tools/text.h"
#include "tools/wording.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static size_t sizeOfType(Dwarf_Die *type)
{
    Dwarf_Word size;
    return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

static bool isPointer(Dwarf_Die *type)
{
    return dwarf_tag(type) == DW_TAG_pointer_type || dwarf_hasattr(type, DW_AT_data_location);
}

static bool readConstant(Dwarf_Die *entry, unsigned attribute, int64_t *value)
{
    Dwarf_Attribute found;
    if (!dwarf_attr(entry, attribute, &found))
        return false;
    /* Only DW_FORM_sdata has a sign. */
    return dwarf_whatform(&found) == DW_FORM_sdata ? dwarf_formsdata(&found, value) == 0
                                                   : dwarf_formudata(&found, (Dwarf_Word *)value) == 0;
}

static void readDimensions(Dwarf_Die *array, VariableShape *shape)
{
    Dwarf_Die range;
    FOR_EACH_CHILD (&range, array) {
        if (dwarf_tag(&range) != DW_TAG_subrange_type || shape->rank == SHAPE_RANK_LIMIT)
            continue;
        ShapeDimension *dimension = &shape->dimensions[shape->rank++];
        dimension->lowerBound = 1;
        dimension->hasLowerBound = !dwarf_hasattr(&range, DW_AT_lower_bound) ||
                                   readConstant(&range, DW_AT_lower_bound, &dimension->lowerBound);
        readConstant(&range, DW_AT_count, &dimension->extent);
    }
}

static bool stepToElement(Dwarf_Die *type)
{
    do {
        if (!stepToType(type))
            return false;
    } while (dwarf_tag(type) == DW_TAG_array_type);
    return true;
}

static bool stepToComponent(Dwarf_Die *type, const char *name, size_t length)
{
    while (dwarf_tag(type) != DW_TAG_structure_type)
        if (!stepToType(type))
            return false;
    Dwarf_Die member;
    FOR_EACH_CHILD (&member, type) {
        const char *own = dwarf_diename(&member);
        if (own && strlen(own) == length && strncmp(own, name, length) == 0) {
            *type = member;
            return stepToType(type);
        }
    }
    return false;
}

/* clang gives the line on which a member is declared. flang does not, so its components are followed from the root. */
static bool findItemType(const char *modulePath, uint64_t instruction, const ItemName *name, Dwarf_Die *type)
{
    const char *variable = name->variable;
    const char *root =
        name->isFortran ? keepText("%.*s", (int)strcspn(variable, "%("), variable) : lastIdentifier(variable);
    bool isFound = findVariableType(modulePath, instruction, root, name->line, type);
    for (const char *at = variable; isFound && name->isFortran && (at = strchr(at, '%'));) {
        at++;
        isFound = stepToComponent(type, at, strcspn(at, "%("));
    }
    return isFound;
}

static ValueKind kindOfScalar(Dwarf_Die *type)
{
    if (isPointer(type))
        return VALUE_POINTER;
    uint64_t encoding = numberAttribute(type, DW_AT_encoding);
    bool isFloating = encoding == DW_ATE_float || encoding == DW_ATE_complex_float;
    bool isShort = sizeOfType(type) > 1 && sizeOfType(type) < sizeof(void *);
    return dwarf_tag(type) == DW_TAG_base_type && (isFloating || isShort) ? VALUE_NUMBER : VALUE_UNKNOWN;
}

/* The insides of std::vector or of c_ptr are nothing that the program could name. */
static bool isReserved(const char *name)
{
    return name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1]));
}

static void findValue(Dwarf_Die *type, uint64_t offset, bool isFortran, VariableShape *shape)
{
    const char *path = "";
    bool hasName = true, isFound = true;
    Dwarf_Die member;
    while (isFound && !isPointer(type) && dwarf_tag(type) != DW_TAG_union_type) {
        if (dwarf_tag(type) == DW_TAG_array_type) {
            VariableShape inner = {0};
            readDimensions(type, &inner);
            size_t size = stepToElement(type) ? sizeOfType(type) : 0;
            isFound = size > 0;
            if (!isFound)
                break;
            int64_t index = (int64_t)(offset / size);
            offset %= size;
            hasName &= inner.rank == 1;
            if (hasName)
                path = isFortran ? keepText("%s(%" PRId64 ")", path, inner.dimensions[0].lowerBound + index)
                                 : keepText("%s[%" PRId64 "]", path, index);
        } else if (findMember(type, offset, &member)) {
            const char *name = dwarf_diename(&member); /* a base class has none */
            hasName &= !name || !(isFortran ? *name == '_' : isReserved(name));
            if (name && hasName)
                path = keepText("%s%c%s", path, isFortran ? '%' : '.', name);
            offset -= numberAttribute(&member, DW_AT_data_member_location);
            *type = member;
            isFound = stepToType(type);
        } else {
            break;
        }
    }
    shape->members = *path ? path : NULL;
    shape->value = isFound ? kindOfScalar(type) : VALUE_UNKNOWN;
    if (shape->value == VALUE_POINTER && !hasName)
        shape->value = VALUE_UNKNOWN;
}

/* GCC leaves the type unnamed, but not its constructors. */
static bool isClosure(Dwarf_Die *type)
{
    Dwarf_Die member;
    FOR_EACH_CHILD (&member, type)
        if (dwarf_diename(&member) && strstr(dwarf_diename(&member), "<lambda>"))
            return true;
    return false;
}

VariableShape findShape(const char *modulePath, uint64_t instruction, const ItemName *name, int64_t offset)
{
    Dwarf_Die type;
    VariableShape shape = {0};
    bool isFound = findItemType(modulePath, instruction, name, &type);
    while (isFound && name->isFortran && dwarf_tag(&type) == DW_TAG_pointer_type)
        isFound = stepToType(&type);
    bool hasElements = isFound && (dwarf_tag(&type) == DW_TAG_pointer_type || dwarf_tag(&type) == DW_TAG_array_type);
    if (hasElements && name->isFortran)
        readDimensions(&type, &shape);
    if (hasElements)
        isFound = stepToElement(&type);
    size_t size = isFound ? sizeOfType(&type) : 0;
    if (!size)
        return (VariableShape){0};
    shape.isKnown = true;
    shape.isClosure = isClosure(&type);
    shape.elementSize = hasElements ? size : 0;
    if (offset >= 0 && (hasElements || (uint64_t)offset < size))
        findValue(&type, (uint64_t)offset % size, name->isFortran, &shape);
    return shape;
}
