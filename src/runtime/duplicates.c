#include "runtime/duplicates.h"

#include "device/transfer.h"
#include "support/loaded.h"

typedef struct {
    uintptr_t device;
    const char *name; /* in its own library's memory */
} ImageCopy;

typedef struct DuplicatedVariable {
    Range host;
    VECTOR(ImageCopy) copies; /* the first is the one in the table */
    char *agreed;             /* the value that they last had in common; null for a constant */
} DuplicatedVariable;

/* As the target's lastWriter: kernels of more than one image have run since the copies agreed. */
static const Module severalModules;

static size_t sizeOf(const DuplicatedVariable *variable)
{
    return variable->host.end - variable->host.begin;
}

static Status readCopy(Queue *queue, uintptr_t device, size_t size, char *bytes)
{
    retrieveData(queue, (uintptr_t)bytes, device, size, device + size);
    return finishQueue(queue);
}

/* Leaves the other bytes alone, since a kernel may be writing them. */
static Status writeDifferences(Queue *queue, uintptr_t device, size_t size, const char *present, const char *wanted)
{
    for (size_t begin = 0, end; begin < size; begin = end + 1) {
        for (end = begin; end < size && present[end] != wanted[end];)
            end++;
        if (end > begin)
            submitData(queue, device + begin, (uintptr_t)wanted + begin, end - begin, device + size);
    }
    return finishQueue(queue);
}

static Status mergeChanges(const DuplicatedVariable *variable, const char *copy, char *merged)
{
    for (size_t at = 0; at < sizeOf(variable); at++) {
        if (copy[at] == variable->agreed[at])
            continue;
        if (merged[at] != variable->agreed[at]) {
            fail(FERRY_FAILED,
                 "several libraries have their own device copy of %s, and two of those were written at the same time, "
                 "so one write would be lost",
                 variable->copies.at[0].name);
            return addAdvice(FERRY_FAILED,
                             "let those regions take turns, or keep the code that writes it in one library");
        }
        merged[at] = copy[at];
    }
    return FERRY_OK;
}

/* `values` has room for each copy's bytes, and then for their merged value. */
static Status reconcileVariable(Queue *queue, DuplicatedVariable *variable, char *values)
{
    size_t size = sizeOf(variable);
    char *merged = memcpy(values + variable->copies.count * size, variable->agreed, size);
    bool hasChanged = false;
    for (size_t at = 0; at < variable->copies.count; at++) {
        TRY(readCopy(queue, variable->copies.at[at].device, size, values + at * size));
        if (memcmp(values + at * size, variable->agreed, size) != 0) {
            TRY(mergeChanges(variable, values + at * size, merged));
            hasChanged = true;
        }
    }
    for (size_t at = 0; hasChanged && at < variable->copies.count; at++)
        TRY(writeDifferences(queue, variable->copies.at[at].device, size, values + at * size, merged));
    memcpy(variable->agreed, merged, size);
    return FERRY_OK;
}

/* The target's lock is held. */
static Status reconcile(Target *target, DuplicatedVariable *variable)
{
    if (!variable->agreed)
        return FERRY_OK;
    Queue *queue;
    TRY(takeQueue(&target->device, &queue));
    char *values = resizeArray(NULL, variable->copies.count + 1, sizeOf(variable));
    Status status = reconcileVariable(queue, variable, values);
    free(values);
    returnQueue(queue);
    return status;
}

static DuplicatedVariable *findDuplicated(const Target *target, uintptr_t host)
{
    FOR_EACH (variable, target->duplicates)
        if ((*variable)->host.begin == host)
            return *variable;
    return NULL;
}

/* Either gives the newcomer the value that the others agree on, or, as the first, supplies that value. */
static Status addCopy(Target *target, DuplicatedVariable *variable, ImageCopy copy)
{
    *PUSH(variable->copies) = copy;
    if (!variable->agreed)
        return FERRY_OK;
    Queue *queue;
    TRY(takeQueue(&target->device, &queue));
    if (variable->copies.count == 1)
        retrieveData(queue, (uintptr_t)variable->agreed, copy.device, sizeOf(variable), copy.device + sizeOf(variable));
    else
        submitData(queue, copy.device, (uintptr_t)variable->agreed, sizeOf(variable), copy.device + sizeOf(variable));
    TRY(finishQueue(queue));
    returnQueue(queue);
    return FERRY_OK;
}

Status addDuplicate(Target *target, const Variable *added)
{
    Range host = {added->symbol->host, added->symbol->host + added->size};
    Sighting seen;
    if (lookupMapping(&target->table, host, &seen) != MATCH_INSIDE || seen.state.origin != ORIGIN_GLOBAL ||
        seen.host.begin != host.begin || seen.host.end != host.end)
        return FERRY_NOT_FOUND;
    DuplicatedVariable *variable = findDuplicated(target, host.begin);
    if (!variable) {
        variable = *PUSH(target->duplicates) = allocZeroed(1, sizeof *variable);
        variable->host = host;
        variable->agreed = isConstantData(host.begin) ? NULL : allocZeroed(1, added->size);
        TRY(addCopy(target, variable, (ImageCopy){deviceAddressOf(seen.mapping), readDetails(seen.mapping).name}));
    }
    if (variable->agreed) {
        STORE(target->lastWriter, &severalModules);
        STORE(target->hasDuplicates, true);
        updateAllowsLoans(target);
    }
    return addCopy(target, variable, (ImageCopy){added->device, added->symbol->name});
}

static void forgetDuplicated(Target *target, DuplicatedVariable *forgotten)
{
    size_t kept = 0;
    bool hasDuplicates = false;
    FOR_EACH (variable, target->duplicates) {
        if (*variable != forgotten) {
            hasDuplicates |= (*variable)->agreed != NULL;
            target->duplicates.at[kept++] = *variable;
        }
    }
    target->duplicates.count = kept;
    STORE(target->hasDuplicates, hasDuplicates);
    updateAllowsLoans(target);
    free(forgotten->copies.at);
    free(forgotten->agreed);
    free(forgotten);
}

Status removeDuplicate(Target *target, const Variable *removed)
{
    DuplicatedVariable *variable = findDuplicated(target, removed->symbol->host);
    if (!variable)
        return FERRY_NOT_FOUND;
    Status status = reconcile(target, variable);
    ImageCopy *copy = variable->copies.at;
    while (copy->device != removed->device)
        copy++;
    *copy = variable->copies.at[--variable->copies.count];
    if (copy == variable->copies.at) {
        disassociatePtr(&target->table, variable->host.begin, ORIGIN_GLOBAL);
        associatePtr(&target->table, variable->host, copy->device, ORIGIN_GLOBAL, copy->name);
    }
    if (variable->copies.count == 1)
        forgetDuplicated(target, variable);
    return status;
}

static bool isNamedBy(const DuplicatedVariable *variable, const Construct *construct)
{
    FOR_EACH (item, construct->items)
        if (rangesOverlap(rangeOf(item), variable->host))
            return true;
    return false;
}

/* Without a construct, all of them. */
static Status reconcileEach(Target *target, const Construct *construct)
{
    Status status = FERRY_OK;
    lock(&target->lock);
    if (!construct)
        STORE(target->lastWriter, NULL);
    for (size_t at = 0; status == FERRY_OK && at < target->duplicates.count; at++) {
        DuplicatedVariable *variable = target->duplicates.at[at];
        if (construct && !isNamedBy(variable, construct))
            continue;
        status = construct ? finishQueue(construct->queue) : FERRY_OK;
        if (status == FERRY_OK)
            status = reconcile(target, variable);
    }
    unlock(&target->lock);
    return status;
}

Status reconcileNamedDuplicates(Target *target, const Construct *construct)
{
    return reconcileEach(target, construct);
}

Status reconcileBeforeKernel(Target *target, const Construct *construct, const Module *module)
{
    TRY(reconcileEach(target, construct));
    const Module *writer = LOAD(target->lastWriter);
    return writer && writer != module ? reconcileEach(target, NULL) : FERRY_OK;
}

Status reconcileAfterKernel(Target *target, const Construct *construct, const Module *module)
{
    TRY(finishQueue(construct->queue));
    lock(&target->lock);
    STORE(target->lastWriter, !target->lastWriter || target->lastWriter == module ? module : &severalModules);
    unlock(&target->lock);
    return reconcileEach(target, construct);
}
