#include "report/advice/types.h"

#include <string.h>

enum { SIZE_BITS = 61 }; /* a prime, since sizes are mostly multiples of 8 */

static Leads leadsOf(Dwarf_Die holder, bool isPointee);

static bool beginsWith(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static bool isStruct(Dwarf_Die *type)
{
    int tag = dwarf_tag(type);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static bool isTextOrStream(Dwarf_Die *type)
{
    const char *name = dwarf_diename(type);
    return name && (strcmp(name, "_IO_FILE") == 0 || beginsWith(name, "basic_"));
}

static Leads leadsOfPointer(Dwarf_Die pointer)
{
    Dwarf_Die pointee = pointer;
    if (!stepToType(&pointee) || dwarf_tag(&pointee) == DW_TAG_subroutine_type)
        return LEADS_ANYWHERE;
    const char *name = dwarf_diename(&pointee);
    if (dwarf_hasattr(&pointee, DW_AT_declaration) || isTextOrStream(&pointee) || (name && strcmp(name, "char") == 0))
        return LEADS_TO_OTHER_KINDS;
    return leadsOf(pointer, true) == LEADS_NOWHERE ? LEADS_TO_ARRAY : LEADS_ANYWHERE;
}

static Leads leadsOfStruct(Dwarf_Die *type, bool isPointee)
{
    if (isTextOrStream(type))
        return LEADS_TO_OTHER_KINDS;
    Leads most = dwarf_hasattr(type, DW_AT_declaration) ? LEADS_ANYWHERE : LEADS_NOWHERE;
    Dwarf_Die part;
    FOR_EACH_CHILD (&part, type) {
        bool isStored = dwarf_tag(&part) == DW_TAG_inheritance ||
                        (dwarf_tag(&part) == DW_TAG_member && !dwarf_hasattr(&part, DW_AT_declaration));
        Leads leads = isStored && most < LEADS_ANYWHERE ? leadsOf(part, isPointee) : LEADS_NOWHERE;
        most = leads > most ? leads : most;
    }
    return most;
}

static bool isReference(Dwarf_Die holder)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(&holder, DW_AT_type, &attribute), &holder) &&
           dwarf_peel_type(&holder, &holder) == 0 &&
           (dwarf_tag(&holder) == DW_TAG_reference_type || dwarf_tag(&holder) == DW_TAG_rvalue_reference_type);
}

/* Of the holder's type. Pointers in a pointee are not followed, since types may refer to themselves. */
static Leads leadsOf(Dwarf_Die holder, bool isPointee)
{
    Dwarf_Die type = holder;
    if (!stepToType(&type) || (dwarf_tag(&holder) == DW_TAG_member && isReference(holder)))
        return LEADS_ANYWHERE;
    if (dwarf_tag(&type) == DW_TAG_pointer_type)
        return isPointee ? LEADS_ANYWHERE : leadsOfPointer(type);
    if (dwarf_tag(&type) == DW_TAG_array_type) {
        Leads leads = leadsOf(type, isPointee);
        return leads == LEADS_TO_ARRAY ? LEADS_ANYWHERE : leads;
    }
    return isStruct(&type) ? leadsOfStruct(&type, isPointee) : LEADS_NOWHERE;
}

void addTypeFacts(TypeFacts *facts, Dwarf_Die variable)
{
    Leads leads = leadsOf(variable, false);
    if (leads == LEADS_NOWHERE && isReference(variable))
        leads = LEADS_TO_OTHER_KINDS;
    facts->leads = leads > facts->leads ? leads : facts->leads;
    Dwarf_Die type = variable;
    bool hasType = stepToType(&type);
    const char *name = hasType && !isReference(variable) ? dwarf_diename(&type) : NULL;
    facts->mayBorrow |= !name || !(beginsWith(name, "vector<") || beginsWith(name, "array<"));
    bool hasElements = hasType && (dwarf_tag(&type) == DW_TAG_pointer_type || dwarf_tag(&type) == DW_TAG_array_type);
    if (hasElements && stepToType(&type) && isStruct(&type))
        facts->structSizes |= UINT64_C(1) << numberAttribute(&type, DW_AT_byte_size) % SIZE_BITS;
}
