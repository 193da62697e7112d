/* Whether a C or C++ variable can lead to other storage, as its type in the debugging information tells. */
#ifndef FERRY_REPORT_TYPES_H
#define FERRY_REPORT_TYPES_H

#include "tools/debuginfo.h"

typedef enum {
    LEADS_NOWHERE,
    LEADS_TO_OTHER_KINDS, /* such as text, a stream or a library's handle, which are not what programs map */
    LEADS_TO_ARRAY,       /* of elements that lead nowhere */
    LEADS_ANYWHERE,       /* by pointers to pointers, or to code */
} Leads;

typedef struct {
    Leads leads;
    uint64_t structSizes; /* of its elements, if they are structs: a bit for each size, which tells most types apart */
    bool mayBorrow;       /* it is not a standard container, whose elements are its own */
} TypeFacts;

/* Adds what holds for a variable, parameter or member. */
void addTypeFacts(TypeFacts *facts, Dwarf_Die variable);

#endif
