/* What a tool inside the program must save, so that `ferry` can later name an item that flang left without a name. */
#ifndef FERRY_TOOLS_CLUES_H
#define FERRY_TOOLS_CLUES_H

#include "support/base.h"

struct Construct;

enum { CLUE_VARIABLE_LIMIT = 128, CLUE_POINTER_LIMIT = 4, CLUE_NAME_SIZE = 128 };

typedef struct {
    uint64_t staticOffset : 63; /* in the directive's ELF file; zero unless it lies there */
    uint64_t hasParts : 1;      /* it came as a descriptor, or as components */
} VariableClue;

/* Holds no pointer, so it can be written to a file. All zeros says nothing. */
typedef struct {
    bool isFortran;
    uint8_t pointerCount;
    uint16_t variableCount;
    uint16_t position; /* of the item's variable in `variables`, from one; zero if it is not there */
    /* The way from that variable to the item: each pointer's offset in what holds it. */
    uint32_t pointerOffsets[CLUE_POINTER_LIMIT];
    char variableName[CLUE_NAME_SIZE]; /* if a clause names the variable, and only its component is nameless */
    VariableClue variables[CLUE_VARIABLE_LIMIT]; /* those that the region maps implicitly, in flang's order */
} ItemClues;

/* For the item that has the byte at `host`. Call it during an event of the construct. It takes no lock of Ferry's. */
void gatherClues(const struct Construct *construct, uintptr_t host, ItemClues *clues);

/* Tells the nameless items of one construct apart: it is the same in every execution, and differs between variables.
 * It is zero for data that the construct does not name. */
uint64_t positionOfItem(const struct Construct *construct, uintptr_t host);

#endif
