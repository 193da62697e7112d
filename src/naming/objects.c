#include "naming/objects.h"

#include <string.h>

static const Location nowhere = {NOWHERE, 0};

static int tagOfType(const Object *object)
{
    Dwarf_Die type = object->type;
    return type.addr ? dwarf_tag(&type) : 0;
}

static Dwarf_Attribute *typeAttribute(const Object *object, unsigned name, Dwarf_Attribute *found)
{
    Dwarf_Die type = object->type;
    return type.addr ? dwarf_attr_integrate(&type, name, found) : NULL;
}

static Location follow(Location pointer)
{
    uintptr_t value = pointer.word;
    bool isKnown = pointer.kind == AS_VALUE || (pointer.kind == IN_MEMORY && readMemory(value, &value, sizeof value));
    return isKnown && value ? (Location){IN_MEMORY, value} : nowhere;
}

Object makeObject(Dwarf_Die *entry, Location location, Setting setting)
{
    Object object = {.location = location, .setting = setting};
    Dwarf_Attribute found;
    if (!dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &found), &object.type) ||
        dwarf_peel_type(&object.type, &object.type) != 0)
        object.type = (Dwarf_Die){0};
    int tag = tagOfType(&object);
    bool isReference = tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type;
    return isReference ? makeObject(&object.type, follow(location), setting) : object;
}

Object objectOfVariable(Dwarf_Die *variable, Setting setting)
{
    Dwarf_Attribute found;
    Location location = evaluateAttribute(&setting, dwarf_attr_integrate(variable, DW_AT_location, &found));
    Dwarf_Sword constant;
    if (dwarf_formsdata(dwarf_attr_integrate(variable, DW_AT_const_value, &found), &constant) == 0) {
        bool isSigned = dwarf_whatform(&found) == DW_FORM_sdata || dwarf_whatform(&found) == DW_FORM_implicit_const;
        location = (Location){AS_VALUE, isSigned ? (uintptr_t)constant : numberAttribute(variable, DW_AT_const_value)};
    }
    return makeObject(variable, location, setting);
}

bool isArray(const Object *object)
{
    return tagOfType(object) == DW_TAG_array_type;
}

bool isPointer(const Object *object)
{
    return tagOfType(object) == DW_TAG_pointer_type;
}

bool isStruct(const Object *object)
{
    int tag = tagOfType(object);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool isIndirect(const Object *object)
{
    Dwarf_Attribute found;
    return isPointer(object) || typeAttribute(object, DW_AT_data_location, &found);
}

size_t sizeOfType(const Object *object)
{
    Dwarf_Die type = object->type;
    Dwarf_Word size;
    return type.addr && (!isArray(object) || !isIndirect(object)) && dwarf_aggregate_size(&type, &size) == 0 ? size : 0;
}

bool readValue(const Object *object, int64_t *value)
{
    size_t size = sizeOfType(object);
    uint64_t bits = object->location.kind == AS_VALUE ? object->location.word : 0;
    if (isArray(object) || isStruct(object) || size - 1 >= sizeof bits || object->location.kind == NOWHERE ||
        (object->location.kind == IN_MEMORY && !readMemory(object->location.word, &bits, size)))
        return false;
    Dwarf_Die type = object->type;
    uint64_t encoding = numberAttribute(&type, DW_AT_encoding);
    unsigned unused = 8 * (unsigned)(sizeof bits - size);
    bits <<= unused;
    *value = encoding == DW_ATE_signed ? (int64_t)bits >> unused : (int64_t)(bits >> unused);
    return true;
}

bool stepToPointee(Object *object)
{
    if (!isPointer(object))
        return false;
    Dwarf_Die type = object->type;
    *object = makeObject(&type, follow(object->location), object->setting);
    return true;
}

Object memberOf(const Object *object, Dwarf_Die *member)
{
    Dwarf_Attribute found;
    Dwarf_Word offset = 0;
    /* A virtual base's is an expression, and a union's members have none. */
    bool hasOffset = dwarf_attr(member, DW_AT_data_member_location, &found) ? dwarf_formudata(&found, &offset) == 0
                                                                            : tagOfType(object) == DW_TAG_union_type;
    bool isKnown = hasOffset && object->location.kind == IN_MEMORY;
    return makeObject(member, isKnown ? (Location){IN_MEMORY, object->location.word + offset} : nowhere,
                      object->setting);
}

/* Members are also found in base classes and nameless members, and in Fortran in the parent type and behind a
 * polymorphic variable's `_data`. */
static bool lendsItsMembers(Dwarf_Die *member, const Object *part, bool isFirst)
{
    const char *name = dwarf_diename(member);
    Dwarf_Die type = part->type;
    const char *typeName = isStruct(part) ? dwarf_diename(&type) : NULL;
    return !name || (isFirst && (strcmp(name, "_data") == 0 || (typeName && strcmp(name, typeName) == 0)));
}

bool stepToMember(Object *object, const char *name)
{
    Object whole = *object;
    stepToPointee(&whole);
    Dwarf_Die member;
    for (int isLent = 0; isLent < 2 && isStruct(&whole); isLent++) {
        size_t position = 0;
        FOR_EACH_CHILD (&member, &whole.type) {
            if (dwarf_tag(&member) != DW_TAG_member && dwarf_tag(&member) != DW_TAG_inheritance)
                continue;
            Object part = memberOf(&whole, &member);
            const char *own = dwarf_diename(&member);
            bool isFound = isLent ? lendsItsMembers(&member, &part, position++ == 0) && stepToMember(&part, name)
                                  : own && strcmp(own, name) == 0;
            if (isFound) {
                *object = part;
                return true;
            }
        }
    }
    return false;
}

static Setting settingOfArray(const Object *array)
{
    Setting setting = array->setting;
    setting.object = array->location.kind == IN_MEMORY ? array->location.word : 0;
    return setting;
}

/* A bound is a constant, an expression or another variable. */
static bool readBound(const Object *array, Dwarf_Die *dimension, unsigned name, int64_t *value)
{
    Dwarf_Attribute found;
    Dwarf_Die variable;
    if (!dwarf_attr_integrate(dimension, name, &found))
        return false;
    unsigned form = dwarf_whatform(&found);
    if (form == DW_FORM_exprloc) {
        Setting setting = settingOfArray(array);
        Location result = evaluateAttribute(&setting, &found);
        *value = (int64_t)result.word;
        return result.kind != NOWHERE;
    }
    if (dwarf_formref_die(&found, &variable)) {
        Object bound = objectOfVariable(&variable, array->setting);
        return readValue(&bound, value);
    }
    if (form == DW_FORM_sdata || form == DW_FORM_implicit_const)
        return dwarf_formsdata(&found, value) == 0;
    return dwarf_formudata(&found, (Dwarf_Word *)value) == 0;
}

enum { RANK_LIMIT = 15 };

typedef struct {
    bool hasLowerBound;
    int64_t lowerBound;
    int64_t extent; /* -1 if it is not known */
    int64_t stride; /* in bytes; zero if it is not known */
} Dimension;

typedef struct {
    Location data;
    size_t elementSize;
    unsigned rank;
    Dimension dimensions[RANK_LIMIT];
} Shape;

static Dimension describeDimension(const Object *array, Dwarf_Die *entry, bool isFortran)
{
    Dimension dimension = {true, isFortran, -1, 0};
    int64_t bound;
    if (dwarf_hasattr(entry, DW_AT_lower_bound))
        dimension.hasLowerBound = readBound(array, entry, DW_AT_lower_bound, &dimension.lowerBound);
    if (dimension.hasLowerBound && readBound(array, entry, DW_AT_upper_bound, &bound))
        dimension.extent = bound < dimension.lowerBound ? 0 : (int64_t)((uint64_t)bound - dimension.lowerBound + 1);
    if (readBound(array, entry, DW_AT_byte_stride, &bound))
        dimension.stride = bound;
    return dimension;
}

static Shape shapeOf(const Object *array)
{
    Dwarf_Die type = array->type, entry;
    Object element = makeObject(&type, nowhere, array->setting);
    Shape shape = {.data = array->location.kind == IN_MEMORY ? array->location : nowhere,
                   .elementSize = sizeOfType(&element)};
    Dwarf_Attribute found;
    Setting setting = settingOfArray(array);
    if (typeAttribute(array, DW_AT_data_location, &found))
        shape.data = evaluateAttribute(&setting, &found);
    bool isFortran = isFortranEntry(&type);
    FOR_EACH_CHILD (&entry, &type)
        if (dwarf_tag(&entry) == DW_TAG_subrange_type && shape.rank < RANK_LIMIT)
            shape.dimensions[shape.rank++] = describeDimension(array, &entry, isFortran);
    uint64_t stride = isIndirect(array) ? 0 : shape.elementSize;
    for (unsigned at = 0; at < shape.rank && stride; at++) {
        Dimension *dimension = &shape.dimensions[isFortran ? at : shape.rank - 1 - at];
        dimension->stride = (int64_t)stride;
        stride *= dimension->extent < 0 ? 0 : (uint64_t)dimension->extent;
    }
    return shape;
}

bool findLowerBound(const Object *array, int64_t *bound)
{
    Dimension dimension =
        isArray(array) ? shapeOf(array).dimensions[array->subscriptCount] : (Dimension){true, 0, 0, 0};
    *bound = dimension.lowerBound;
    return dimension.hasLowerBound;
}

bool stepToElement(Object *object, const int64_t *subscript)
{
    if (stepToPointee(object)) {
        size_t size = sizeOfType(object);
        object->location.word += subscript ? (uintptr_t)*subscript * size : 0;
        object->location = subscript && (size || *subscript == 0) ? object->location : nowhere;
        return true;
    }
    Shape shape = isArray(object) ? shapeOf(object) : (Shape){0};
    if (object->subscriptCount >= shape.rank)
        return false;
    const Dimension *dimension = &shape.dimensions[object->subscriptCount++];
    uintptr_t steps = subscript ? (uintptr_t)*subscript - (uintptr_t)dimension->lowerBound : 0;
    object->lacksSubscript |= !subscript || !dimension->hasLowerBound || (steps && !dimension->stride);
    object->offset = (intptr_t)((uintptr_t)object->offset + steps * (uintptr_t)dimension->stride);
    if (object->subscriptCount == shape.rank) {
        bool isKnown = shape.data.kind == IN_MEMORY && shape.data.word && !object->lacksSubscript;
        Dwarf_Die type = object->type;
        *object = makeObject(&type, isKnown ? (Location){IN_MEMORY, shape.data.word + object->offset} : nowhere,
                             object->setting);
    }
    return true;
}

Range dataOf(const Object *object)
{
    Object data = *object;
    stepToPointee(&data);
    if (!isArray(&data))
        return data.location.kind == IN_MEMORY ? (Range){data.location.word, data.location.word + sizeOfType(&data)}
                                               : (Range){0, 0};
    Shape shape = shapeOf(&data);
    if (shape.data.kind != IN_MEMORY || !shape.data.word || data.lacksSubscript)
        return (Range){0, 0};
    uintptr_t begin = shape.data.word + data.offset, size = shape.elementSize;
    for (const Dimension *at = shape.dimensions + data.subscriptCount; at < shape.dimensions + shape.rank; at++)
        size = size && at->extent > 0 && at->stride > 0 ? size + (uintptr_t)(at->extent - 1) * at->stride : 0;
    return (Range){begin, shape.rank ? begin + size : begin};
}
