#include "gcc/allocatables.h"

#include "device/async.h"
#include "gcc/naming.h"
#include "gcc/objects.h"
#include "gcc/references.h"
#include "mapping/openacc.h"
#include "support/symbols.h"

enum { RANK_LIMIT = 15 };

/* gfortran's. A variable has only as many dimensions as its rank. */
typedef struct {
    uintptr_t data;
    ptrdiff_t offset;
    size_t elementSize;
    int32_t version;
    uint8_t rank;
    uint8_t type;
    int16_t attribute;
    ptrdiff_t span;
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[RANK_LIMIT];
} ArrayDescriptor;

/* It is never freed. */
typedef struct DeclaredArray {
    Range descriptor;
    struct DeclaredArray *next;
    const char *const *names; /* atomic; of the items that make its copy, once they are asked for */
    uintptr_t mappedData;     /* atomic; under the check, where its data was when a clause last mapped it */
} DeclaredArray;

/* A device copy that was made here. */
typedef struct {
    const DeclaredArray *array;
    Target *target;
    Range data;
    ptrdiff_t offset; /* the descriptor's, which changes with the bounds */
} Copy;

/* The arrays that a region's code names directly, as its device routines do. It is never freed or changed. */
typedef struct {
    VECTOR(const DeclaredArray *) arrays;
} DirectUses;

DEFINE_LOCK(arraysLock, RANK_LEAF, NULL); /* guards the copies, and changes to the next two */
DeclaredArray *declaredArrays;
static Index directUses; /* by the region's function */
static VECTOR(Copy) copies;

static size_t descriptorSize(size_t rank)
{
    return offsetof(ArrayDescriptor, dimensions) + rank * sizeof(((ArrayDescriptor *)NULL)->dimensions[0]);
}

static const ArrayDescriptor *descriptorOf(const DeclaredArray *array)
{
    return (const ArrayDescriptor *)array->descriptor.begin;
}

/* Empty unless the variable describes a contiguous array, in every field. */
static Range dataOf(const DeclaredArray *array)
{
    const ArrayDescriptor *descriptor = descriptorOf(array);
    if (!descriptor->data || descriptor->version ||
        descriptorSize(descriptor->rank) != array->descriptor.end - array->descriptor.begin)
        return (Range){0, 0};
    size_t count = 1, offset = 0;
    for (size_t at = 0; at < descriptor->rank; at++) {
        __auto_type dimension = descriptor->dimensions[at];
        if ((size_t)dimension.stride != count || dimension.upper < dimension.lower)
            return (Range){0, 0};
        offset -= count * (size_t)dimension.lower;
        count *= (size_t)dimension.upper - (size_t)dimension.lower + 1;
    }
    size_t size = offset == (size_t)descriptor->offset ? count * descriptor->elementSize : 0;
    return (Range){descriptor->data, descriptor->data + size};
}

static const DeclaredArray *findArrayWith(Range host)
{
    const DeclaredArray *array = LOAD(declaredArrays);
    while (array && !(descriptorOf(array)->data <= host.begin && containsRange(dataOf(array), host)))
        array = array->next;
    return array;
}

void noteDeclaredVariable(Range host)
{
    size_t rank = 1;
    while (rank <= RANK_LIMIT && descriptorSize(rank) != host.end - host.begin)
        rank++;
    if (rank > RANK_LIMIT || host.begin % _Alignof(ArrayDescriptor))
        return;
    lock(&arraysLock);
    const DeclaredArray *known = declaredArrays;
    while (known && known->descriptor.begin != host.begin)
        known = known->next;
    if (!known) {
        DeclaredArray *array = allocZeroed(1, sizeof *array);
        *array = (DeclaredArray){host, declaredArrays, NULL, 0};
        STORE(declaredArrays, array);
    }
    unlock(&arraysLock);
}

void noteDeclaredInRegion(const GccList *list)
{
    for (size_t at = 1; at < list->count; at++)
        if ((uint8_t)list->kinds[at - 1] == (KIND_ALLOC | KIND_FORCED) && meaningAt(list, at).role == ROLE_DESCRIPTOR &&
            liesInStatics(addressAt(list, at)))
            noteDeclaredVariable(rangeAt(list, at));
}

/* As a C function's `declare` would, at the place of the directive that is running. */
static void runForCopy(const Directive *cause, const Copy *copy, uint16_t itemKind)
{
    ConstructKind kind = itemKind == KIND_DELETE ? CONSTRUCT_EXIT_DATA : CONSTRUCT_ENTER_DATA;
    Range descriptor = copy->array->descriptor;
    void *addresses[] = {(void *)copy->data.begin, (void *)descriptor.begin, (void *)descriptor.begin};
    size_t sizes[] = {copy->data.end - copy->data.begin, descriptor.end - descriptor.begin, 0};
    uint16_t kinds[] = {itemKind, KIND_DESCRIPTOR, KIND_POINTER};
    Site site = nameDirective(cause, &(Directive){0})->site;
    Directive directive = {{.kind = kind, .place = site.place, .callSite = site.callSite},
                           {.convention = FERRY_CALL_GCC_OPENACC, .isStructured = true, .asyncQueue = NO_QUEUE},
                           {kind == CONSTRUCT_ENTER_DATA ? 3 : 1, addresses, sizes, kinds, NULL}};
    const char *names[COUNT_OF(addresses)] = {NULL};
    if (OBSERVING) {
        DeclaredArray *array = (DeclaredArray *)copy->array;
        if (!LOAD(array->names) && kind == CONSTRUCT_ENTER_DATA)
            STORE(array->names, nameItemsByAddress(&directive));
        const char *const *found = LOAD(array->names);
        for (size_t at = 0; at < COUNT_OF(names); at++)
            names[at] = found && found[at] ? found[at] : findHostSymbol(descriptor.begin).name;
    }
    directive.list.names = names;
    runGccDataPlainly(&directive, copy->target);
}

static bool isSameRange(Range one, Range other)
{
    return one.begin == other.begin && one.end == other.end;
}

static bool sendsWhole(const Directive *directive, Range data)
{
    for (size_t at = 0; at < directive->list.count && directive->site.kind == CONSTRUCT_UPDATE; at++)
        if ((meaningAt(&directive->list, at).flags & MAP_TO) && isSameRange(rangeAt(&directive->list, at), data))
            return true;
    return false;
}

static bool mayHaveBeenCopiedBack(Range data)
{
    const DeclaredArray *array = LOAD(declaredArrays);
    while (array && LOAD(array->mappedData) != data.begin)
        array = array->next;
    return array != NULL;
}

/* The copy's first values are undefined. It gets the host's, which earlier regions may have copied back. The check
 * leaves them out where none can have, and so finds a forgotten update. */
static void makeCopy(const Directive *cause, Target *target, const DeclaredArray *array)
{
    Copy copy = {array, target, dataOf(array), descriptorOf(array)->offset};
    bool isUndefined = *options.checkDirectory && !mayHaveBeenCopiedBack(copy.data);
    runForCopy(cause, &copy, isUndefined || sendsWhole(cause, copy.data) ? KIND_ALLOC : KIND_TO);
    lock(&arraysLock);
    *PUSH(copies) = copy;
    unlock(&arraysLock);
}

static bool takeStaleCopy(const Target *target, Copy *stale)
{
    lock(&arraysLock);
    Copy *found = NULL;
    FOR_EACH (copy, copies)
        if (copy->target == target &&
            (!isSameRange(dataOf(copy->array), copy->data) || descriptorOf(copy->array)->offset != copy->offset))
            found = copy;
    if (found) {
        *stale = *found;
        *found = copies.at[--copies.count];
    }
    unlock(&arraysLock);
    return found != NULL;
}

static bool presumesPresence(const Directive *directive, size_t at)
{
    Meaning meaning = meaningAt(&directive->list, at);
    return (meaning.role == ROLE_DATA || meaning.role == ROLE_USE_DEVICE) && directive->list.addresses[at] &&
           (directive->site.kind == CONSTRUCT_UPDATE || (meaning.flags & MAP_PRESENT));
}

static void noteReference(void *context, uintptr_t address)
{
    DirectUses *uses = context;
    const DeclaredArray *array = LOAD(declaredArrays);
    while (array && !containsRange(array->descriptor, (Range){address + 1, address + 2}))
        array = array->next;
    FOR_EACH (known, uses->arrays)
        array = *known == array ? NULL : array;
    if (array)
        *PUSH(uses->arrays) = array;
}

static const DirectUses *findDirectUses(const void *function)
{
    const DirectUses *known = findExactly(&directUses, (uintptr_t)function);
    if (known)
        return known;
    DirectUses *uses = allocZeroed(1, sizeof *uses);
    forEachReference(function, noteReference, uses);
    lock(&arraysLock);
    known = findExactly(&directUses, (uintptr_t)function);
    if (!known)
        insertKey(&directUses, (uintptr_t)function, uses);
    unlock(&arraysLock);
    if (!known)
        return uses;
    free((void *)uses->arrays.at);
    free(uses);
    return known;
}

static bool listsPartOf(const GccList *list, Range data)
{
    for (size_t at = 0; at < list->count; at++)
        if (meaningAt(list, at).role == ROLE_DATA && addressAt(list, at) - data.begin < data.end - data.begin)
            return true;
    return false;
}

static bool isAbsent(Target *target, Range data)
{
    return data.end > data.begin && lookupMapping(&target->table, data, &(Sighting){0}) == MATCH_ABSENT;
}

static COLD void noteMappedArrays(const GccList *list, Target *target)
{
    for (DeclaredArray *array = LOAD(declaredArrays); array; array = array->next)
        if (listsPartOf(list, dataOf(array)) && isAbsent(target, dataOf(array)))
            STORE(array->mappedData, dataOf(array).begin);
}

void followDeclaredArrays(const Directive *directive, Target *target)
{
    for (Copy stale; takeStaleCopy(target, &stale);) {
        /* move_alloc keeps the data, under another descriptor. */
        const DeclaredArray *heir = findArrayWith(stale.data);
        if (heir && isSameRange(dataOf(heir), stale.data))
            makeCopy(directive, target, heir);
        else
            runForCopy(directive, &stale, KIND_DELETE);
    }
    const GccList *list = &directive->list;
    for (size_t at = 0; at < list->count && directive->traits.convention == FERRY_CALL_GCC_OPENACC; at++) {
        Range first = {addressAt(list, at), addressAt(list, at) + 1};
        const DeclaredArray *array =
            presumesPresence(directive, at) && !isWhollyPresent(&target->table, first) ? findArrayWith(first) : NULL;
        if (array && isAbsent(target, dataOf(array)))
            makeCopy(directive, target, array);
    }
    if (*options.checkDirectory)
        noteMappedArrays(list, target);
    if (directive->site.kind != CONSTRUCT_TARGET || directive->traits.convention != FERRY_CALL_GCC_OPENACC)
        return;
    FOR_EACH (array, findDirectUses(directive->site.kernelKey)->arrays)
        if (isAbsent(target, dataOf(*array)) && !listsPartOf(list, dataOf(*array)))
            makeCopy(directive, target, *array);
}
