#include "mapping/construct.h"

/* A construct that grew beyond this is not kept. */
enum { KEPT_ITEM_LIMIT = 1 << 18 };

static THREAD_LOCAL Construct *spare;
static THREAD_LOCAL bool isCounted;
static pthread_key_t threadEndKey;
static unsigned offloadingThreads;

static void destroyConstruct(Construct *construct)
{
    free(construct->clauses.at);
    free(construct->items.at);
    free(construct->attaches.at);
    free(construct->sections.at);
    free(construct->translations.at);
    free(construct->arguments.at);
    free(construct->uses.at);
    free(construct->useSlots.at);
    free(construct->absent.at);
    free(construct->requests.at);
    free(construct->attached.at);
    destroyRemains(&construct->remains);
    free(construct);
}

static void endThread(void *unused)
{
    (void)unused;
    if (spare)
        destroyConstruct(spare);
    spare = NULL;
    isCounted = false;
    FETCH_ADD(offloadingThreads, -1);
}

__attribute__((constructor(102))) static void watchThreadEnds(void)
{
    pthread_key_create(&threadEndKey, endThread);
}

bool isOnlyOffloadingThread(void)
{
    return LOAD(offloadingThreads) == isCounted;
}

static COLD Construct *createConstruct(void)
{
    if (!isCounted) {
        isCounted = true;
        FETCH_ADD(offloadingThreads, 1);
        pthread_setspecific(threadEndKey, &threadEndKey);
    }
    Construct *construct = allocCacheLines(sizeof *construct);
    *PUSH(construct->uses) = (Use){0};
    return construct;
}

Construct *borrowConstruct(ConstructKind kind, MappingTable *table)
{
    Construct *construct = LIKELY(spare) ? spare : createConstruct();
    spare = NULL;
    construct->kind = kind;
    construct->table = table;
    construct->kernelKey = construct->kernelName = NULL;
    construct->items.count = construct->attaches.count = construct->sections.count = 0;
    construct->clauses.count = construct->translations.count = construct->arguments.count = 0;
    construct->uses.count = 1;
    construct->itemFlags = construct->useFlags = construct->sharedUse = 0;
    construct->useFilter = construct->hashedUses = construct->requests.count = 0;
    return construct;
}

void returnConstruct(Construct *construct)
{
    if (LIKELY(!spare && isCounted && construct->items.count <= KEPT_ITEM_LIMIT))
        spare = construct;
    else
        destroyConstruct(construct);
}

const char *constructKindName(ConstructKind kind)
{
    static const char *const names[] = {"target", "target enter data", "target exit data", "target update"};
    return names[kind];
}
