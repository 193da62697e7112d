/* The pending constructs, and the order that their dependences give them. */
#include "check/tool/order/order.h"

#include <unistd.h>

/* A construct's slot is its number modulo the limit, and so is its bit in a set. */
static Pending slots[PENDING_LIMIT];
static uint64_t oldest = 1, newest;

uint64_t oldestPending(void)
{
    return LOAD(oldest);
}

uint64_t newestPending(void)
{
    return LOAD(newest);
}

bool isAnyPending(void)
{
    return oldestPending() <= newestPending() && !isForkedChild;
}

Pending *findPending(uint64_t number)
{
    Pending *pending = &slots[number % PENDING_LIMIT];
    return number && pending->number == number ? pending : NULL;
}

static size_t wordOf(uint64_t number)
{
    return number % PENDING_LIMIT / 64;
}

static uint64_t bitOf(uint64_t number)
{
    return (uint64_t)1 << number % 64;
}

bool isAmong(const Predecessors *predecessors, const Pending *pending)
{
    return pending->number <= predecessors->newest &&
           (predecessors->bits[wordOf(pending->number)] & bitOf(pending->number));
}

void addPredecessor(Predecessors *predecessors, const Pending *pending)
{
    predecessors->newest = maxSize(predecessors->newest, pending->number);
    predecessors->bits[wordOf(pending->number)] |= bitOf(pending->number);
}

Predecessors joinPredecessors(const Predecessors *first, const Predecessors *second)
{
    Predecessors joined = {0};
    FOR_EACH_PENDING (pending)
        if (isAmong(first, pending) || isAmong(second, pending))
            addPredecessor(&joined, pending);
    return joined;
}

void forEachAmong(Predecessors predecessors, void (*act)(Pending *))
{
    FOR_EACH_PENDING (pending)
        if (isAmong(&predecessors, pending))
            act(pending);
}

bool isPrivateTo(const Pending *pending, Range host)
{
    FOR_EACH (storage, pending->privateStorage)
        if (rangesOverlap(*storage, host))
            return true;
    return false;
}

Pending *addPending(TaskScope scope)
{
    uint64_t number = newest + 1;
    Pending *added = &slots[number % PENDING_LIMIT];
    if (added->number)
        forgetPending(added);
    FOR_EACH_PENDING (other)
        other->predecessors.bits[wordOf(number)] &= ~bitOf(number);
    *added = (Pending){.number = number, .scope = scope, .creator = gettid()};
    STORE(newest, number);
    return added;
}

void forgetPending(Pending *pending)
{
    releaseGuards(pending);
    releaseFootprints(pending);
    free(pending->dependences.at);
    free(pending->privateStorage.at);
    pending->number = 0;
    while (oldest <= newest && !findPending(oldest))
        STORE(oldest, oldest + 1);
}

void endPending(Pending *pending)
{
    liftGuards(pending);
    forgetPending(pending);
}

/* Older releases of libomp give omp_all_memory no type, and one of these addresses. */
static bool isAllMemory(Dependence dependence)
{
    return dependence.type >= DEPEND_ALL_MEMORY || !dependence.address || dependence.address == UINTPTR_MAX;
}

/* Tasks with mutexinoutset have no order, but they never run together, which serves as well. */
static bool areOrdered(Dependence a, Dependence b)
{
    bool mayRunTogether = a.type == b.type && (a.type == DEPEND_IN || a.type == DEPEND_INOUTSET);
    return isAllMemory(a) || isAllMemory(b) || (a.address == b.address && !mayRunTogether);
}

static bool dependsOn(const Pending *sibling, const Dependence *dependences, size_t count)
{
    FOR_EACH (theirs, sibling->dependences)
        for (const Dependence *ours = dependences; ours < dependences + count; ours++)
            if (areOrdered(*theirs, *ours))
                return true;
    return false;
}

Predecessors findPredecessors(uint64_t parent, const Dependence *dependences, size_t count)
{
    Predecessors found = {.newest = newest};
    for (uint64_t number = newest; count && number >= oldest; number--) {
        const Pending *sibling = findPending(number);
        if (!sibling || sibling->scope.parent != parent || isAmong(&found, sibling) ||
            !dependsOn(sibling, dependences, count))
            continue;
        for (size_t word = 0; word < COUNT_OF(found.bits); word++)
            found.bits[word] |= sibling->predecessors.bits[word];
        found.bits[wordOf(number)] |= bitOf(number);
    }
    return found;
}

static void passOnDependence(Pending *pending, Dependence added)
{
    FOR_EACH (known, pending->dependences)
        if (known->address == added.address && known->type == added.type)
            return;
    *PUSH(pending->dependences) = added;
}

Predecessors addHostSuccessor(uint64_t parent, const Dependence *dependences, size_t count)
{
    enum { MOST_DEPENDENCES = 256 };
    Predecessors found = findPredecessors(parent, dependences, count);
    FOR_EACH_PENDING (pending) {
        for (size_t at = 0; isAmong(&found, pending) && at < count; at++)
            passOnDependence(pending, dependences[at]);
        if (isAmong(&found, pending) && pending->dependences.count > MOST_DEPENDENCES)
            forgetPending(pending);
    }
    return found;
}
