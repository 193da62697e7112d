/* What flang's list items name, where that is not simply the range that it passes. */
#ifndef FERRY_DIALECT_FORTRAN_H
#define FERRY_DIALECT_FORTRAN_H

#include "dialect/descriptors.h"
#include "support/strided.h"

typedef enum {
    SHAPE_CONTIGUOUS, /* the item is the range that it says */
    SHAPE_STRIDED,    /* the item is the section */
    SHAPE_UNPROVEN,   /* its name allows either, and nothing was passed that would tell */
} Shape;

typedef struct {
    ListItem *item; /* becomes what flang should have passed; its name is the variable's */
    Shape shape;
    Section section;
    /* Unless this is zero, the elements are larger than their declared type, which is all that a mapper knows of. */
    size_t declaredSize;
} FortranItem;

typedef enum { CLAUSE_OF_REGION, CLAUSE_OF_DATA_DIRECTIVE, CLAUSE_OF_UPDATE } ClauseUse;

/* flang cuts a variable into pieces round its pointers, and also passes the pieces of no size. */
static inline bool isEmptyPiece(const MapList *list, int32_t at)
{
    return list->sizes[at] == 0 && parentOf(list->types[at]) >= 0 &&
           !(list->types[at] & (TYPE_POINTER_AND_OBJECT | TYPE_ARGUMENT | TYPE_RETURNED));
}

/* `read->item` holds the item at `at`. */
Status readFortranItem(const MapList *list, int32_t at, ListDialect dialect, ClauseUse use, FortranItem *read);

/* flang passes a region's firstprivate variable as if a map clause named it, but without the name. Says whether one
 * begins at `at`. If it spans members, they are those of isWholeVariable. */
bool isFirstprivateVariable(const MapList *list, int32_t at);

/* Whether the item's name has subscripts that must be read. */
bool mayBeFortranSection(const MapList *list, int32_t at);

/* For an item that turned out to be SHAPE_UNPROVEN, or SHAPE_STRIDED where that cannot be done. */
COLD Status failUnprovenShape(const char *name);
COLD Status failNotContiguous(const char *name);

/* Under use_device_addr, flang's host code reads a whole descriptor through the address that it gets back. */
typedef struct {
    Range descriptor;
    uintptr_t data;    /* the first element that the directive names */
    int32_t firstSlot; /* it reads one of the answers from here to the data's, depending on where the variable lives */
} ReturnedDescriptor;

/* False unless the item at `at` is the last of such an array. */
bool findReturnedDescriptor(const MapList *list, int32_t at, ReturnedDescriptor *returned);

/* From fortransections.c. The item is the data that the descriptor describes, or has no descriptor. */
Status readDescribedSection(const ArrayDescriptor *descriptor, ClauseUse use, FortranItem *read);
Status readUndescribedSection(ClauseUse use, FortranItem *read);

#endif
