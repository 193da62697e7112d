/* Looks for the pointer that led a kernel to a host address: among its arguments, and in its data. Any word of that
 * data might hold such bits, so the journal gets several candidates, and `ferry check` chooses by their types. */
#include "check/tool/findings.h"
#include "check/tool/host.h"

#include "dialect/names.h"
#include "mapping/construct.h"

#include <string.h>

/* How far an access may be from its pointer, in memory of unknown extent such as a stack. */
#define REACH (8 * MIB)

enum { CANDIDATE_LIMIT = 32 };

typedef struct {
    size_t distance;
    const MapItem *item;  /* that is not mapped, or else */
    const Buffer *buffer; /* that holds the pointer */
    int64_t offset;       /* of the access from the item's base, or of the pointer from the buffer's */
} Candidate;

typedef struct {
    uintptr_t address;
    Range plausible;
    size_t count;
    Candidate nearest[CANDIDATE_LIMIT + 1];
} Search;

static void consider(Search *search, uintptr_t pointer, Candidate candidate)
{
    if (!isWithin(pointer, search->plausible))
        return;
    candidate.distance = pointer <= search->address ? search->address - pointer : REACH + (pointer - search->address);
    size_t at = search->count;
    for (; at > 0 && candidate.distance < search->nearest[at - 1].distance; at--)
        search->nearest[at] = search->nearest[at - 1];
    search->nearest[at] = candidate;
    search->count = minSize(search->count + 1, CANDIDATE_LIMIT);
}

static void considerItem(Search *search, const MapItem *item)
{
    if (item->name)
        consider(search, item->base, (Candidate){.item = item, .offset = (int64_t)(search->address - item->base)});
}

static void considerContents(Search *search, const Buffer *buffer)
{
    size_t first = -buffer->device.begin % sizeof(uintptr_t), taken = 0;
    uintptr_t previous = 0;
    for (size_t at = first; buffer->home && at + sizeof(uintptr_t) <= sizeOf(buffer->device); at += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, viewOf(VIEW_OPEN, buffer->home + at), sizeof word);
        /* A member between those that are mapped may be null on the device. */
        if ((!word && sizeOf(buffer->device) > PAGE_BYTES) || !isWithin(word, search->plausible))
            continue;
        /* An array that is full of one value must not crowd out the others. */
        taken = word == previous ? taken + 1 : 1;
        previous = word;
        if (taken <= CANDIDATE_LIMIT / 2)
            consider(search, word, (Candidate){.buffer = buffer, .offset = (int64_t)(buffer->baseOffset + at)});
    }
}

/* In OpenACC, GCC passes a pointer that no clause names as any other scalar, which `kernels` also copies back. */
static void considerScalar(Search *search, const MapItem *clause)
{
    uintptr_t pointer;
    if ((clause->flags & ~(uint32_t)MAP_FROM) == MAP_TO && clause->size == sizeof pointer &&
        isImplicitName(clause->name) && !isFlangName(clause->name) && tryToReadHost(&pointer, rangeOf(clause)) &&
        pointer)
        consider(search, pointer, (Candidate){.item = clause, .offset = (int64_t)(search->address - pointer)});
}

/* OpenACC's `parallel` only looks up the target of a pointer that no clause names. */
static bool isOpenAccPointer(const MapItem *item)
{
    return isOpenAcc(runningConstruct) && !item->size && !(item->flags & MAP_AUXILIARY);
}

static void findCandidates(Search *search)
{
    if (runningConstruct) {
        FOR_EACH (item, runningConstruct->items)
            if (!item->use && (!(item->flags & MAP_LOOKUP) || isOpenAccPointer(item)))
                considerItem(search, item);
        FOR_EACH (clause, runningConstruct->clauses)
            if ((clause->flags & MAP_FIRSTPRIVATE) && clause->base)
                considerItem(search, clause);
            else
                considerScalar(search, clause);
    }
    FOR_EACH_BUFFER (buffer, &liveBuffers)
        considerContents(search, buffer);
}

static void writeCandidate(CheckFinding *finding, const Fault *fault)
{
    const Buffer *target = findLiveBufferOfHost(fault->address);
    finding->isTargetMapped = target != NULL;
    saveText(finding->otherName, target ? target->name : NULL);
    finding->address = fault->address;
    setFault(finding, fault);
    writeFinding();
}

void reportWildAccess(const Fault *fault)
{
    uintptr_t address = fault->address;
    HostBlock block = findHostBlock(address);
    Search search = {.address = address, .plausible = {address - minSize(address, REACH), address + 1}};
    if (block.range.end)
        search.plausible = (Range){block.range.begin, block.range.end + 1};
    findCandidates(&search);
    for (const Candidate *each = search.nearest; each < search.nearest + search.count; each++) {
        CheckFinding *finding = each->item ? beginFinding(CAUSE_UNMAPPED_ITEM, each->item->name)
                                           : beginFindingOn(CAUSE_UNMAPPED_MEMBER, each->buffer);
        setOffset(finding, each->offset);
        finding->distance = each->distance;
        writeCandidate(finding, fault);
    }
    CheckFinding *finding = beginFinding(CAUSE_UNMAPPED_ADDRESS, block.name);
    if (block.name)
        setOffset(finding, (int64_t)(address - block.range.begin));
    writeCandidate(finding, fault);
}
