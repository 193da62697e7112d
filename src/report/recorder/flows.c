#include "report/recorder/flows.h"

#include "mapping/construct.h"
#include "report/recorder/stacks.h"

#include <stdio.h>
#include <string.h>

Ref addItemNames(const Construct *construct)
{
    char text[1024] = "";
    size_t length = 0;
    FOR_EACH (clause, construct->clauses)
        if (length < sizeof text && !isNameless(clause->name) && !isTemporaryName(clause->name))
            length += (size_t)snprintf(text + length, sizeof text - length, "%s%.*s", length ? ", " : "",
                                       SPAN_ARGUMENTS(variableOfItem(itemName(clause->name))));
    return length ? addText("%s", text) : 0;
}

static void nameFlow(FlowRecord *flow, const Row *row, const Event *event, const FlowRecord *mappedBy)
{
    flow->isTemporary = isTemporaryName(event->name);
    flow->name = event->name ? addText("%s", event->name) : 0;
    if (!isNameless(event->name)) {
        Span item = itemName(event->name);
        Span variable = variableOfItem(item);
        flow->label = addText("%.*s", SPAN_ARGUMENTS(item));
        flow->variableKey = keyOf(variable.begin, (size_t)variable.length, 0);
        return;
    }
    CluesRecord clues;
    gatherClues(event->construct && !event->construct->gcc.convention ? event->construct : NULL, event->host,
                &clues.clues);
    flow->clues = clues.clues.isFortran ? refOf(addRecord(RECORD_CLUES, &clues, sizeof clues)) : 0;
    flow->mappedBy = refOf(mappedBy);
    /* The compiler's order of the items is not the clause's, so a position would mislead. */
    flow->label = mappedBy ? mappedBy->label : addText("(%zu bytes at %s)", event->size, textAt(row->label));
    flow->variableKey = keyOf(textAt(flow->label), strlen(textAt(flow->label)), 0);
    flow->firstHost = event->host;
    flow->staticData = fileAddressOf(event->host);
}

/* Even without names, gfortran's descriptors must not be taken for data. */
static bool hasGccDescriptor(const Construct *construct)
{
    for (size_t at = 0; construct && (construct->itemFlags & MAP_AUXILIARY) && at < construct->items.count; at++)
        if ((construct->items.at[at].flags & MAP_AUXILIARY) && construct->items.at[at].size > sizeof(void *))
            return true;
    return false;
}

static FlowRecord *findFlow(const Row *row, const Event *event, const FlowRecord *mappedBy, uint64_t position)
{
    uintptr_t parts[] = {(uintptr_t)row, (uintptr_t)mappedBy, position};
    uintptr_t key = keyOf(parts, sizeof parts, event->name ? keyOf(event->name, strlen(event->name), 0) : 0);
    FlowRecord *flow = findExactly(&session.flows, key);
    if (!flow) {
        FlowRecord contents = {.row = refOf(row->record),
                               .position = position,
                               .isFortran =
                                   row->isFortran || isFlangName(event->name) || hasGccDescriptor(event->construct)};
        nameFlow(&contents, row, event, mappedBy);
        insertKey(&session.flows, key, flow = addRecord(RECORD_FLOW, &contents, sizeof contents));
    }
    return flow;
}

/* The address of a name is enough to know a named item by. */
FlowRecord *flowOf(const Row *row, const Event *event, const FlowRecord *mappedBy)
{
    uintptr_t parts[] = {(uintptr_t)row, (uintptr_t)event->name, 0, 0};
    uintptr_t key = keyOf(parts, sizeof parts, 0);
    FlowRecord *flow = findExactly(&session.flowsByName, key);
    if (flow)
        return flow;
    if (isNameless(event->name)) {
        parts[2] = positionOfItem(event->construct, event->host) + 1;
        parts[3] = event->name ? 0 : (uintptr_t)mappedBy;
        key = keyOf(parts, sizeof parts, 0);
        flow = findExactly(&session.flowsByName, key);
    }
    if (!flow)
        insertKey(&session.flowsByName, key, flow = findFlow(row, event, (const FlowRecord *)parts[3], parts[2]));
    return flow;
}
