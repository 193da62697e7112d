#include "gcc/updates.h"

#include "gcc/naming.h"
#include "mapping/diagnose.h"
#include "support/loaded.h"
#include "support/log.h"

#define SECTION_ADVICE "name a section of each, such as a(:), or use acc_update_device and acc_update_self"

/* What a call lacks. It is never changed or freed once it is published, but for `next`. */
typedef struct KnownUpdate {
    DroppedItems dropped;
    struct KnownUpdate *next; /* for the same call */
    /* The list that it was found for, if that tells which of several directives made the call. */
    size_t count;
    struct {
        uintptr_t address; /* ANY_ADDRESS unless it is static */
        uint16_t kind;
    } listed[];
} KnownUpdate;

DEFINE_LOCK(updateLock, RANK_LEAF, NULL); /* guards changes to the next */
static Index knownUpdates;                /* by return address */

static bool holdsFor(const KnownUpdate *known, const GccList *list)
{
    if (LIKELY(!known->dropped.isShared))
        return true;
    bool isSame = known->count == list->count;
    for (size_t at = 0; isSame && at < list->count; at++)
        isSame = known->listed[at].kind == list->kinds[at] &&
                 (known->listed[at].address == ANY_ADDRESS || known->listed[at].address == addressAt(list, at));
    return isSame;
}

static void addDirective(const Directive *directive, const Target *target)
{
    SourcePlace place = parseConstructPlace(nameDirective(directive, &(Directive){0})->site.place);
    addDirectiveContext(FERRY_UNSUPPORTED, CONSTRUCT_UPDATE, &directive->traits, place, target->device.number);
}

static void reportDoubt(const Directive *directive, const Target *target, const DroppedItems *dropped)
{
    static bool hasWarned;
    if (dropped->rivalLine) {
        fail(FERRY_UNSUPPORTED,
             "the compiler has left this directive's `declare` variables out of its list, and may have merged it with "
             "the one on line %u",
             dropped->rivalLine);
        addAdvice(FERRY_UNSUPPORTED, "compile the file with -O1, or with -fno-ipa-icf -fno-tree-tail-merge "
                                     "-fno-crossjumping; or " SECTION_ADVICE);
    } else if (dropped->obstacle && directive->list.count == 0) {
        fail(FERRY_UNSUPPORTED,
             "the compiler has left this directive's `declare` variables out of its list, and Ferry cannot tell which "
             "they are: %s",
             dropped->obstacle);
        addAdvice(FERRY_UNSUPPORTED, "compile it with -g -O1, and keep its source in place; or " SECTION_ADVICE);
    } else {
        if (!dropped->obstacle || __atomic_exchange_n(&hasWarned, true, __ATOMIC_SEQ_CST))
            return;
        fail(FERRY_UNSUPPORTED,
             "GCC leaves whole `declare` variables out of an update, so such updates may be lost, here and elsewhere. "
             "Ferry cannot check this directive: %s",
             dropped->obstacle);
        addDirective(directive, target);
        say("warning: %s", failureText());
        return;
    }
    addDirective(directive, target);
    exitWithFailure();
}

static COLD const KnownUpdate *learnUpdate(const Directive *directive, const Target *target)
{
    const GccList *list = &directive->list;
    KnownUpdate *known = allocZeroed(1, sizeof *known + list->count * sizeof *known->listed);
    known->dropped = findDropped(directive);
    known->count = list->count;
    for (size_t at = 0; at < list->count; at++) {
        bool isStatic = findLoadedObject(addressAt(list, at), &(LoadedObject){0});
        known->listed[at].address = isStatic ? addressAt(list, at) : ANY_ADDRESS;
        known->listed[at].kind = list->kinds[at];
    }
    reportDoubt(directive, target, &known->dropped);
    lock(&updateLock);
    KnownUpdate *first = findExactly(&knownUpdates, (uintptr_t)directive->site.callSite);
    if (first) {
        known->next = first->next;
        STORE(first->next, known);
    } else {
        insertKey(&knownUpdates, (uintptr_t)directive->site.callSite, known);
    }
    unlock(&updateLock);
    return known;
}

static NOINLINE void runWithDropped(const Directive *directive, Target *target, const DroppedItems *dropped)
{
    const GccList *list = &directive->list;
    size_t count = list->count + dropped->count;
    void **addresses = (void **)resizeArray(NULL, count, sizeof(void *) + sizeof(size_t) + sizeof(uint16_t));
    size_t *sizes = (size_t *)(addresses + count);
    uint16_t *kinds = (uint16_t *)(sizes + count);
    for (size_t at = 0; at < count; at++) {
        DroppedItem item = at < list->count ? (DroppedItem){list->addresses[at], list->sizes[at], list->kinds[at]}
                                            : dropped->items[at - list->count];
        addresses[at] = item.address;
        sizes[at] = item.size;
        kinds[at] = item.kind;
    }
    runGccData(&(Directive){directive->site, directive->traits, {count, addresses, sizes, kinds, NULL}}, target, 0);
    free((void *)addresses);
}

void runMendedUpdate(const Directive *directive, Target *target)
{
    const KnownUpdate *known = findExactly(&knownUpdates, (uintptr_t)directive->site.callSite);
    while (known && !holdsFor(known, &directive->list))
        known = LOAD(known->next);
    if (UNLIKELY(!known))
        known = learnUpdate(directive, target);
    if (known->dropped.count)
        runWithDropped(directive, target, &known->dropped);
    else
        runGccData(directive, target, 0);
}
