#include "gcc/naming.h"

#include "device/plugins.h"
#include "gcc/namer.h"
#include "mapping/diagnose.h"
#include "support/loaded.h"
#include "support/log.h"
#include "support/symbols.h"

#include <errno.h>

/* A call whose names hold only for some addresses is looked at this often. */
enum { ATTEMPT_LIMIT = 16 };

/* Never changed or freed once it is published. */
typedef struct {
    GccNames named;
    const uint16_t *kinds; /* null if they were on the stack */
    size_t count;
    unsigned attempts;
} KnownCall;

DEFINE_LOCK(namingLock, RANK_SETUP, NULL); /* guards the namer, and changes to the next */
static Index knownCalls;                   /* for each return address, a pointer to its latest KnownCall */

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

/* All null without the namer. */
static GccNames askNamer(const Directive *directive)
{
    int programsError = errno;
    const Namer *namer = loadNamer();
    GccCallFacts facts = {.kind = directive->traits.isStructured ? CONSTRUCT_ENTER_DATA : directive->site.kind,
                          .isOpenAcc = directive->traits.convention == FERRY_CALL_GCC_OPENACC,
                          .isStructured = directive->traits.isStructured,
                          .routine = directive->traits.routine,
                          .callSite = directive->site.callSite,
                          .callerSymbol = findHostSymbol((uintptr_t)directive->site.callSite - 1).name,
                          .function = directive->site.kernelKey,
                          .list = &directive->list};
    lock(&namingLock);
    GccNames named = namer ? namer->name(&facts) : (GccNames){0};
    unlock(&namingLock);
    errno = programsError;
    return named;
}

/* An optimiser may give two directives one call. */
static bool holdsFor(const KnownCall *known, const Directive *directive)
{
    if ((known->kinds && known->kinds != directive->list.kinds) || known->count != directive->list.count)
        return false;
    for (size_t at = 0; known->named.names && at < known->count; at++)
        if (known->named.validAt[at] != ANY_ADDRESS && known->named.validAt[at] != addressAt(&directive->list, at))
            return false;
    return true;
}

static const KnownCall *learnCall(const Directive *directive, unsigned attempts)
{
    KnownCall *known = allocZeroed(1, sizeof *known);
    const uint16_t *kinds =
        findLoadedObject((uintptr_t)directive->list.kinds, &(LoadedObject){0}) ? directive->list.kinds : NULL;
    *known = (KnownCall){askNamer(directive), kinds, directive->list.count, attempts};
    for (size_t at = 0; attempts == ATTEMPT_LIMIT && known->named.names && at < known->count; at++) {
        known->named.names[at] = known->named.validAt[at] == ANY_ADDRESS ? known->named.names[at] : NULL;
        known->named.validAt[at] = ANY_ADDRESS;
    }
    lock(&namingLock);
    KnownCall **latest = (KnownCall **)findExactly(&knownCalls, (uintptr_t)directive->site.callSite);
    if (latest) {
        STORE(*latest, known);
    } else {
        *(latest = (KnownCall **)allocZeroed(1, sizeof(KnownCall *))) = known;
        insertKey(&knownCalls, (uintptr_t)directive->site.callSite, (void *)latest);
    }
    unlock(&namingLock);
    return known;
}

Directive *nameDirective(const Directive *directive, Directive *named)
{
    *named = *directive;
    if (named->site.place)
        return named;
    if (named->traits.routine)
        named->site.callSite = findProgramsCall(named->site.callSite);
    KnownCall **latest = (KnownCall **)findExactly(&knownCalls, (uintptr_t)named->site.callSite);
    const KnownCall *known = latest ? LOAD(*latest) : NULL;
    if (!known || !holdsFor(known, named)) {
        unsigned attempts = known ? known->attempts : 0;
        if (attempts == ATTEMPT_LIMIT) {
            named->site.place = known->named.place;
            return named;
        }
        known = learnCall(named, attempts + 1);
    }
    named->site.place = known->named.place;
    named->list.names = known->named.names;
    return named;
}

static void nameForFailure(Construct *construct)
{
    const Directive *directive = nameDirective(construct->gccDirective, &(Directive){0});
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
