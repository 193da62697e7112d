#include "tools/clues.h"

#include "dialect/names.h"
#include "mapping/construct.h"
#include "support/loaded.h"

#include <stdio.h>

static bool holds(const MapItem *item, uintptr_t address)
{
    return address - item->begin < item->size;
}

static bool isByValue(const MapItem *clause)
{
    return clause->flags & MAP_FIRSTPRIVATE;
}

/* flang passes a descriptor or a variable's components as an item that moves nothing, and then its parts. Each lies in
 * an earlier one, or is the data to which the item before it points. Gives the item after the last part. */
static const MapItem *endOfVariable(const Construct *construct, const MapItem *first)
{
    const MapItem *end = construct->clauses.at + construct->clauses.count;
    const MapItem *next = first + 1;
    for (bool isPart = !(first->flags & (MAP_TO | MAP_FROM)); isPart && next < end; next += isPart) {
        isPart = next > first + 1 && next[-1].size == sizeof(void *) && next->base == next[-1].begin;
        for (const MapItem *earlier = first; earlier < next; earlier++)
            isPart |= !isByValue(next) && holds(earlier, next->begin);
    }
    return next;
}

/* The first item of the variable whose own storage, or whose descriptor, has the address. */
static const MapItem *variableWith(const Construct *construct, uintptr_t address, bool includesData)
{
    const MapItem *end = construct->clauses.at + construct->clauses.count;
    for (const MapItem *first = construct->clauses.at, *next; first < end; first = next) {
        next = endOfVariable(construct, first);
        for (const MapItem *part = first; part < (includesData ? next : first + 1); part++)
            if (holds(part, address) && !(isByValue(part) && part->size <= sizeof(void *)))
                return first;
    }
    return NULL;
}

static const AttachItem *attachmentTo(const Construct *construct, uintptr_t address)
{
    FOR_EACH (attach, construct->attaches)
        if (holds(&construct->items.at[attach->pointee], address))
            return attach;
    return NULL;
}

/* Walks back from the item, through the pointers that are attached to it, to the variable. */
static const MapItem *findWay(const Construct *construct, uintptr_t host, ItemClues *clues)
{
    uintptr_t pointers[CLUE_POINTER_LIMIT], bases[CLUE_POINTER_LIMIT + 1];
    size_t count = 0;
    const MapItem *variable = variableWith(construct, host, false);
    for (uintptr_t address = host; !variable && count < CLUE_POINTER_LIMIT; count++) {
        const AttachItem *attach = attachmentTo(construct, address);
        if (!attach)
            break;
        bases[count] = attach->value;
        address = pointers[count] = attach->pointer;
        variable = variableWith(construct, address, false);
    }
    if (!variable)
        return variableWith(construct, host, true);
    bases[count] = baseOf(variable);
    for (size_t step = count; step-- > 0;)
        clues->pointerOffsets[clues->pointerCount++] = (uint32_t)(pointers[step] - bases[step + 1]);
    return variable;
}

static bool isImplicitVariable(const MapItem *first, const MapItem *end)
{
    return !isByValue(first) && (end[-1].flags & MAP_IMPLICIT || isNameless(first->name)) &&
           (first + 1 == end ? isNameless(first->name) : isNameless(first[1].name));
}

static void listImplicitVariables(const Construct *construct, const MapItem *wanted, ItemClues *clues)
{
    LoadedObject module;
    findLoadedObject((uintptr_t)construct->callSite, &module);
    const MapItem *end = construct->clauses.at + construct->clauses.count;
    for (const MapItem *first = construct->clauses.at, *next; first < end; first = next) {
        next = endOfVariable(construct, first);
        if (!isImplicitVariable(first, next))
            continue;
        if (clues->variableCount == CLUE_VARIABLE_LIMIT) {
            clues->position = 0;
            return;
        }
        bool isStatic = containsRange(module.extent, (Range){baseOf(first), baseOf(first) + 1});
        clues->variables[clues->variableCount++] =
            (VariableClue){isStatic ? baseOf(first) - module.bias : 0, next > first + 1};
        if (first == wanted)
            clues->position = clues->variableCount;
    }
}

void gatherClues(const Construct *construct, uintptr_t host, ItemClues *clues)
{
    *clues = (ItemClues){0};
    const MapItem *variable = construct ? findWay(construct, host, clues) : NULL;
    if (!variable || !isFlangName(variable->name))
        return;
    clues->isFortran = true;
    if (!isNameless(variable->name))
        snprintf(clues->variableName, sizeof clues->variableName, "%.*s", SPAN_ARGUMENTS(itemName(variable->name)));
    else if (construct->kind == CONSTRUCT_TARGET)
        listImplicitVariables(construct, variable, clues);
}

uint64_t positionOfItem(const Construct *construct, uintptr_t host)
{
    for (size_t at = 0; construct && at < construct->clauses.count; at++) {
        const MapItem *clause = &construct->clauses.at[at];
        if (holds(clause, host))
            return at + 1;
    }
    /* What a mapper adds is known by the pointer that leads to it, if a listed scalar holds that. */
    const AttachItem *attach = construct ? attachmentTo(construct, host) : NULL;
    const MapItem *variable = attach ? variableWith(construct, attach->pointer, false) : NULL;
    uint64_t offset = variable ? attach->pointer - variable->begin : 0;
    enum { LARGEST_SCALAR = 1 << 16 };
    return variable && variable->size < LARGEST_SCALAR ? (offset + 1) << 32 | (variable - construct->clauses.at) : 0;
}
