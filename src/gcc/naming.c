#include "gcc/naming.h"

#include "device/plugins.h"
#include "mapping/diagnose.h"
#include "support/loaded.h"
#include "support/log.h"
#include "support/symbols.h"

#include <errno.h>

/* For one return address, which may have several lists: an optimiser may give two directives one call, and some names
 * hold only for some addresses. */
enum { LIST_LIMIT = 32 };

/* It is never freed, and only `next` changes once it is published. */
typedef struct KnownCall {
    GccNames named;
    struct KnownCall *next; /* with the same return address */
    const void *function;
    const uint16_t *constantKinds; /* null if they were on the stack */
    size_t count;
    uint16_t kinds[];
} KnownCall;

DEFINE_LOCK(namingLock, RANK_SETUP, NULL); /* guards the namer, and changes to the next */
static Index knownCalls;                   /* by return address */

/* Null if it cannot be loaded. The failure that is being reported stays the thread's last. */
static const Namer *loadNamer(void)
{
    static void *namer;
    static bool isMissing;
    if (LOAD(namer) || LOAD(isMissing))
        return LOAD(namer);
    char *earlier = copyText(failureText());
    void *entry;
    if (openComponent("", "names", NAMER_ENTRY_NAME, &entry) == FERRY_OK) {
        STORE(namer, entry);
    } else {
        say("warning: GCC's directives get no lines or names: %s", failureText());
        fail(FERRY_FAILED, "%s", earlier);
        STORE(isMissing, true);
    }
    free(earlier);
    return LOAD(namer);
}

const void *findProgramsCall(const void *callSite)
{
    LoadedObject caller;
    if (!findLoadedObject((uintptr_t)callSite, &caller) ||
        strncmp(basename(caller.path), "libgomp.", strlen("libgomp.")) != 0)
        return callSite;
    const Namer *namer = loadNamer();
    if (!namer)
        return callSite;
    lock(&namingLock);
    const void *outer = namer->stepOut(caller.extent);
    unlock(&namingLock);
    return outer ? outer : callSite;
}

static GccCallFacts factsOf(const Directive *directive, const void *laterSite)
{
    return (GccCallFacts){.kind = directive->traits.isStructured ? CONSTRUCT_ENTER_DATA : directive->site.kind,
                          .isOpenAcc = directive->traits.convention == FERRY_CALL_GCC_OPENACC,
                          .isStructured = directive->traits.isStructured,
                          .routine = directive->traits.routine,
                          .callSite = directive->site.callSite,
                          .laterSite = laterSite,
                          .function = directive->site.kernelKey,
                          .list = &directive->list};
}

/* All null without the namer. */
static GccNames askNamer(const Directive *directive, const void *laterSite)
{
    int programsError = errno;
    const Namer *namer = loadNamer();
    GccCallFacts facts = factsOf(directive, laterSite);
    facts.callerSymbol = findHostSymbol((uintptr_t)directive->site.callSite - 1).name;
    lock(&namingLock);
    GccNames named = namer ? namer->name(&facts) : (GccNames){0};
    unlock(&namingLock);
    errno = programsError;
    return named;
}

DroppedItems findDropped(const Directive *update)
{
    int programsError = errno;
    const Namer *namer = loadNamer();
    GccCallFacts facts = factsOf(update, NULL);
    lock(&namingLock);
    DroppedItems dropped = namer ? namer->findDropped(&facts) : (DroppedItems){.obstacle = "names.so is not loaded"};
    unlock(&namingLock);
    errno = programsError;
    return dropped;
}

ClauseState findRegionClause(const Directive *directive, const char *clause)
{
    int programsError = errno;
    const Namer *namer = loadNamer();
    GccCallFacts facts = factsOf(directive, NULL);
    lock(&namingLock);
    ClauseState state = namer ? namer->findRegionClause(&facts, clause) : CLAUSE_UNKNOWN;
    unlock(&namingLock);
    errno = programsError;
    return state;
}

static bool isSameDirective(const KnownCall *known, const Directive *directive)
{
    const GccList *list = &directive->list;
    if (known->function != directive->site.kernelKey || known->count != list->count)
        return false;
    return known->constantKinds
               ? known->constantKinds == list->kinds
               : !list->count || memcmp(known->kinds, list->kinds, list->count * sizeof *list->kinds) == 0;
}

static bool holdsAtAddresses(const KnownCall *known, const GccList *list)
{
    for (size_t at = 0; known->named.names && at < known->count; at++)
        if (known->named.validAt[at] != ANY_ADDRESS && known->named.validAt[at] != addressAt(list, at))
            return false;
    return true;
}

/* The last one keeps only the names that hold at any address. */
static const KnownCall *learnCall(const Directive *directive, bool isLast)
{
    const GccList *list = &directive->list;
    KnownCall *known = allocZeroed(1, sizeof *known + list->count * sizeof *known->kinds);
    bool isConstant = findLoadedObject((uintptr_t)list->kinds, &(LoadedObject){0});
    *known = (KnownCall){askNamer(directive, NULL), NULL, directive->site.kernelKey, isConstant ? list->kinds : NULL,
                         list->count};
    for (size_t at = 0; at < list->count; at++) {
        known->kinds[at] = list->kinds[at];
        if (isLast && known->named.names && known->named.validAt[at] != ANY_ADDRESS) {
            known->named.names[at] = NULL;
            known->named.validAt[at] = ANY_ADDRESS;
        }
    }
    lock(&namingLock);
    KnownCall *last = findExactly(&knownCalls, (uintptr_t)directive->site.callSite);
    while (last && last->next)
        last = last->next;
    if (last)
        STORE(last->next, known);
    else
        insertKey(&knownCalls, (uintptr_t)directive->site.callSite, known);
    unlock(&namingLock);
    return known;
}

static GccNames findNames(const Directive *directive)
{
    const KnownCall *first = findExactly(&knownCalls, (uintptr_t)directive->site.callSite);
    size_t count = 0;
    for (const KnownCall *known = first; known; known = LOAD(known->next), count++)
        if (isSameDirective(known, directive) && holdsAtAddresses(known, &directive->list))
            return known->named;
    if (first && count >= LIST_LIMIT)
        return (GccNames){.place = first->named.place};
    return learnCall(directive, count + 1 == LIST_LIMIT)->named;
}

Directive *nameDirective(const Directive *directive, Directive *named)
{
    *named = *directive;
    if (named->site.place)
        return named;
    if (named->traits.routine)
        named->site.callSite = findProgramsCall(named->site.callSite);
    GccNames found = findNames(named);
    named->site.place = found.place;
    named->list.names = found.names;
    return named;
}

const char *const *nameItemsByAddress(const Directive *directive)
{
    Directive unwritten = *directive;
    unwritten.traits.routine = "(none)"; /* so that no directive on that line is taken for it */
    GccNames named = askNamer(&unwritten, NULL);
    free(named.validAt);
    return named.names;
}

/* The end of a data region has no list, so its items are put to the namer as one. */
static void nameEndOfRegion(Construct *construct, Directive beginning)
{
    size_t count = construct->items.count;
    void **addresses = (void **)allocZeroed(count + 1, sizeof *addresses);
    size_t *sizes = allocZeroed(count + 1, sizeof *sizes);
    uint16_t *kinds = allocZeroed(count + 1, sizeof *kinds);
    for (size_t at = 0; at < count; at++) {
        const MapItem *item = &construct->items.at[at];
        addresses[at] = (void *)item->begin;
        sizes[at] = item->size;
        kinds[at] = item->flags & (MAP_AUXILIARY | MAP_SPANS_MEMBERS | MAP_PART) ? KIND_STRUCT
                                                                                 : item->flags & (MAP_TO | MAP_FROM);
    }
    beginning.list = (GccList){count, addresses, sizes, kinds, NULL};
    GccNames named = askNamer(&beginning, construct->callSite);
    construct->place = named.place;
    for (size_t at = 0; named.names && at < count; at++)
        construct->items.at[at].name = named.names[at];
    free((void *)named.names);
    free(named.validAt);
    free((void *)addresses);
    free(sizes);
    free(kinds);
}

/* A region that was left running has outlived its list, so only its place can be found. */
static void placeRunningRegion(Construct *construct)
{
    Site site = {.kind = construct->kind, .callSite = construct->callSite, .kernelKey = construct->kernelKey};
    GccNames named = askNamer(&(Directive){site, construct->gcc, {0}}, NULL);
    construct->place = named.place;
    free((void *)named.names);
    free(named.validAt);
}

static void nameForFailure(Construct *construct)
{
    const Directive *given = construct->gccDirective;
    if (!given) {
        if (construct->gcc.staysRunning)
            placeRunningRegion(construct);
        return;
    }
    if (given->site.kind != construct->kind) {
        nameEndOfRegion(construct, *given);
        return;
    }
    Directive named;
    const Directive *directive = nameDirective(given, &named);
    const GccList *list = &directive->list;
    construct->place = directive->site.place;
    FOR_EACH (item, construct->items)
        for (size_t at = 0; at < list->count && !item->name; at++)
            if (addressAt(list, at) == item->begin && (list->sizes[at] == item->size || !item->size))
                item->name = gccNameAt(list, at);
}

__attribute__((constructor)) static void offerNames(void)
{
    nameGccConstruct = nameForFailure;
}
